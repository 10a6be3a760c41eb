/* Reports indexed mail that has left the store with no EXPUNGE. A mail server removes the file
 * first, so the verdict waits a while. The notes are in memory, and no answer depends on them. */
#pragma once

#include "service/service.h"

struct ms_user;

void ms_vanished_note(struct ms_user *user, uint32_t mailbox, const struct ms_uids *uids);
/* Logs and counts the mail whose time is up. Call it between requests. */
void ms_vanished_report(struct ms_service *service);
/* Drops the notes unreported. */
void ms_vanished_clear(struct ms_service *service);
