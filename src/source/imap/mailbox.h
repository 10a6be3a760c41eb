/* What a session can ask about folders. A `place` is the server's own spelling of a name.
 *
 * The only SEARCH is for ALL: one for text could lead the server to ask us in turn. */
#pragma once

#include "source/folder_table.h"
#include "source/imap/session.h"
#include "source/source.h"

struct ms_imap_state {
    uint32_t uidvalidity;
    uint32_t uidnext; /* 0 if the server does not say */
    uint32_t messages;
};

/* The folders that can be opened; at least one. On MS_OK the caller owns *table_r. */
enum ms_status ms_imap_list_folders(struct ms_imap_session *session,
                                    struct ms_folder_table **table_r, struct ms_error *err);

/* These return MS_NOT_FOUND only for a folder that is known to be gone, or closed to the user. */

/* One command. */
enum ms_status ms_imap_ask_state(struct ms_imap_session *session, const char *place,
                                 struct ms_imap_state *state_r, struct ms_error *err);
/* Opens the folder for reading, unless it is open. session->uidvalidity is then its own. */
enum ms_status ms_imap_open(struct ms_imap_session *session, const char *place,
                            struct ms_error *err);
/* Opens the folder afresh, and replaces the listing. */
enum ms_status ms_imap_list_uids(struct ms_imap_session *session, const char *place,
                                 struct ms_listing *listing, struct ms_error *err);
