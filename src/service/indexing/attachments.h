/* Inside the service: building mail with the decoder, for as long as the caller can wait. */
#pragma once

#include "service/user.h"

/* Gives the service its decoder, if one is configured, and its builder the settings. */
void ms_attachments_open(struct ms_service *service);

/* As ms_builder_build(). The mail is incomplete if patience ran out or the decoder failed. */
const struct ms_mail *ms_attachments_build(struct ms_service *service,
                                           const struct ms_stored_message *stored,
                                           struct ms_patience patience);

/* The same for the holder of the write lock, who can spare only a moment of a commit that began at
 * that time. Counts the decoder's share in the metrics. */
const struct ms_mail *ms_attachments_build_for_index(const struct ms_user *user,
                                                     const struct ms_stored_message *stored,
                                                     int64_t began);

/* Leaves followup work if the mailbox has such messages and we can read them again. */
void ms_attachments_request_completion(struct ms_user *user, const struct ms_mailbox *mailbox);
