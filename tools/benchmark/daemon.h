/* A running mailseekd and a client of it. */
#pragma once

#include <mailseek.h>

#include "contender.h"

/* Returns from the caller unless the call, which is given &client_err, succeeds. */
#define TRY_CLIENT(call)                                           \
    do {                                                           \
        struct mailseek_error client_err;                          \
        if ((call) != MAILSEEK_OK)                                 \
            return ms_fail(err, MS_FAILED, "%s", client_err.text); \
    } while (0)

#define DAEMON_STATE_DIR "state" /* below the entry's directory */

extern const struct mailseek_mailbox corpus_folder;

struct daemon {
    /* The caller sets these. Every user has the entry's corpus as mail; with no corpus, the daemon
     * runs on pushed mail. */
    const struct entry *entry;
    const char *settings; /* further lines for the `fts:` section, or NULL */

    char *socket_dir; /* a path in the entry's directory could be too long for a socket */
    char *config;
    GSubprocess *process;
    struct mailseek *client; /* with a connection for every thread that uses it */
};

/* The caller frees the path. */
char *daemon_config_path(const struct entry *entry);

/* Returns once the daemon answers. daemon_stop() takes it in any state, and it can start again. */
enum ms_status daemon_start(struct daemon *daemon, struct ms_error *err);
void daemon_stop(struct daemon *daemon);

/* Has all of the corpus indexed for the user, and waits until it is searchable. */
enum ms_status daemon_index(const struct daemon *daemon, const char *user, struct ms_error *err);
/* Waits until the work that the daemon gives itself, such as merging, has ended. */
void daemon_wait_for_upkeep(void);
/* Runs one verb of the CLI for the corpus's user. `argument` may be NULL. */
enum ms_status daemon_run_cli(const struct daemon *daemon, const char *verb, const char *argument,
                              struct ms_error *err);
/* Fills in an empty answer from the user's folder. */
enum ms_status daemon_search(const struct daemon *daemon, const char *user, const char *query,
                             bool strict, struct answer *answer, struct ms_error *err);
