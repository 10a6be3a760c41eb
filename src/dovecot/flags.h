/* The flags and keywords of messages, on their way to the daemon, where they are labels. */
#pragma once

#include "dovecot/account.h"

/* The mail's, parted by spaces. From the data stack. */
const char *ms_flags_of(struct mail *mail);

/* States the present flags of those UIDs. A failure is logged, and a rescan makes up for it. */
void ms_flags_send(struct mailbox *box, const ARRAY_TYPE(seq_range) * uids);
