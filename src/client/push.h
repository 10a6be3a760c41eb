/* What single pushes and batches share. */
#pragma once

#include "client/call.h"

/* The line of a PUSH, or of one that omits a message that is too large. */
struct ms_call ms_push_call_begin(struct mailseek *client, const char *user,
                                  const struct mailseek_mailbox *mailbox, uint32_t uid,
                                  int64_t received, uint64_t len);
