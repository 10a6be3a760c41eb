/* Our overrides of mailboxes' and mails' functions, for what the FTS interface lacks. The fts
 * plugin loads first, and so its own overrides run around ours. */
#pragma once

#include "dovecot/host.h"

void ms_hook_mailbox(struct mailbox *box);
void ms_hook_mail(struct mail *mail);

/* The flags of a message in a hooked mailbox have changed. The next commit sends them. */
void ms_note_flags(struct mailbox *box, uint32_t uid);
