/* One user's mail behind a libmailseek client. The verbs are written against this, so they are
 * the same through the daemon and embedded. */
#pragma once

#include <stdatomic.h>

#include "embedded.h"
#include "service/config/config.h"

struct session {
    struct mailseek *client;
    const char *user;                       /* NULL if the command line names none, or many */
    const struct mailseek_mailbox *mailbox; /* NULL for all folders */
    const char *config_path;                /* NULL when embedded */
    struct ms_config *config;               /* NULL when embedded */
    struct embedded *embedded;              /* NULL through the daemon */
    struct mailseek_mailbox named_folder;

    uint32_t lanes;       /* how many users are worked on at a time */
    _Atomic float *share; /* where a lane tells how far its user is, in place of a progress bar */
};

/* Borrows the options. The caller closes *session_r, also after a failure. */
enum ms_status session_open(const struct options *options, struct session *session_r,
                            struct ms_error *err);
void session_close(struct session *session);

/* Turns a failed call of the client into an error that says what to do. */
enum ms_status session_explain(const struct session *session, const struct mailseek_error *failure,
                               struct ms_error *err);

/* The state of the session's folders. On MS_OK the caller owns *folders_r. */
enum ms_status session_folders(const struct session *session, struct mailseek_result **folders_r,
                               struct ms_error *err);
