/* A Maildir folder that was copied with its dovecot-uidlist has the GUID and UIDVALIDITY of its
 * original, but soon other mail under the same UIDs. The first of them to be indexed keeps the
 * GUID. Each other gets one that is made from its directory's inode, and so outlasts a rename. */
#pragma once

#include "dovecot/account.h"

/* Replaces the GUID of a folder that is such a copy. Asks the daemon once for a mailbox that is
 * indexed. Returns 0, or logs the cause and gives -1. */
int ms_copies_tell_apart(struct ms_folder *folder);
