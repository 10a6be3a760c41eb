/* The verbs that catching up needs in more than their public form. */
#pragma once

#include <mailseek.h>

/* As mailseek_checkpoint(), with a timeout of its own. */
enum mailseek_status ms_client_checkpoint(struct mailseek *client, const char *user,
                                          const struct mailseek_mailbox *mailbox,
                                          uint32_t timeout_ms, uint32_t *checkpoint_r,
                                          uint32_t *checksum_r, struct mailseek_error *err);

/* As mailseek_search(). While the folder's checkpoint is below min_checkpoint, the result holds
 * that checkpoint and no answer. */
enum mailseek_status ms_client_search(struct mailseek *client, const char *user,
                                      const struct mailseek_mailbox *mailbox,
                                      const struct mailseek_search *search, uint32_t min_checkpoint,
                                      struct mailseek_result **result_r,
                                      struct mailseek_error *err);
