/* The verbs that the rest of the library needs in more than their public form. */
#pragma once

#include "client/call.h"

/* As mailseek_prepend(). Sets *pushed_only_r if the daemon has no source, so that no pass comes. */
enum mailseek_status ms_client_prepend(struct mailseek *client, const char *user,
                                       const struct mailseek_mailbox *mailbox, uint32_t max_uid,
                                       bool *pushed_only_r, struct mailseek_error *err);

struct ms_wait {
    uint32_t uid;
    uint32_t ms;         /* 0 for no wait */
    uint32_t timeout_ms; /* for the whole call */
};

/* As mailseek_checkpoint() and mailseek_wait() in one. */
enum mailseek_status ms_client_checkpoint(struct mailseek *client, const char *user,
                                          const struct mailseek_mailbox *mailbox,
                                          struct ms_wait wait, uint32_t *checkpoint_r,
                                          uint32_t *checksum_r, struct mailseek_error *err);

/* Runs the call and parses its reply, which with `one_folder` must be about exactly one. */
enum mailseek_status ms_call_run_for_result(struct ms_call *call, bool one_folder,
                                            struct mailseek_result **result_r,
                                            struct mailseek_error *err);

/* As mailseek_search(). While the folder's checkpoint is below min_checkpoint, the result holds
 * that checkpoint and no answer. */
enum mailseek_status ms_client_search(struct mailseek *client, const char *user,
                                      const struct mailseek_mailbox *mailbox,
                                      const struct mailseek_search *search, uint32_t min_checkpoint,
                                      struct mailseek_result **result_r,
                                      struct mailseek_error *err);
