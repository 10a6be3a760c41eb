/* Reads the messages of one folder, and those that will be wanted next along with them. */
#pragma once

#include "source/imap/session.h"
#include "source/source.h"

struct ms_imap_fetcher {
    struct ms_uids expected; /* will be read, and have not been asked for */
    GHashTable *messages;    /* by UID: the next ones' sizes, and the text of some */
};

void ms_imap_fetcher_init(struct ms_imap_fetcher *fetcher);
/* Drops all that it holds and expects. */
void ms_imap_fetcher_reset(struct ms_imap_fetcher *fetcher);
void ms_imap_fetcher_clear(struct ms_imap_fetcher *fetcher);

/* Fetches the message from the open folder. MS_NOT_FOUND: it is gone. */
enum ms_status ms_imap_fetcher_fetch(struct ms_imap_fetcher *fetcher,
                                     struct ms_imap_session *session, uint32_t uid,
                                     struct ms_error *err);
/* Hands over a message that has been fetched, or returns NULL. */
GString *ms_imap_fetcher_take(struct ms_imap_fetcher *fetcher, uint32_t uid, int64_t *received_r);
