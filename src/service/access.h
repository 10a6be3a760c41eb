/* Reading and writing a user's index so that a damaged or outdated one never gives an answer. */
#pragma once

#include "engine/meta.h"
#include "service/user.h"

struct ms_snapshot {
    struct ms_txn *txn; /* NULL if there is no catalog that can be read */
    struct ms_meta meta;
    bool usable;        /* otherwise only the mailbox records count, and nothing is indexed */
    const char *damage; /* why the index is known to be damaged, or NULL */
};

typedef enum ms_status ms_read_fn(struct ms_user *user, const struct ms_snapshot *snapshot,
                                  void *context, struct ms_error *err);

/* Runs `read` on the latest snapshot. It may run again: on a newer snapshot after MS_STALE, and
 * after MS_CORRUPT on one that trusts less, while a rebuild is left as followup. */
enum ms_status ms_user_read(struct ms_user *user, ms_read_fn *read, void *context,
                            struct ms_error *err);

/* The user's change counter. It rises with each commit that can alter the answer to a search, in
 * the catalog or the personal store, and never goes back, whatever becomes of the index. It is 0
 * while there is no index to use. Take it before what it is to vouch for. What the source holds
 * beyond the catalog is not counted: a mailbox's two stamps differ then, or it has pending mail. */
enum ms_status ms_user_changes(const struct ms_user *user, const struct ms_snapshot *snapshot,
                               uint64_t *changes_r, struct ms_error *err);

/* Takes the user's write lock, or gives MS_BUSY. The caller closes *fd_r, also after a failure. */
enum ms_status ms_user_lock(const struct ms_user *user, int *fd_r, struct ms_error *err);

typedef enum ms_status ms_write_fn(struct ms_user *user, void *context, struct ms_error *err);

/* Runs `write` under the user's write lock, on a catalog that exists and has today's settings. If
 * it finds damage, the index is emptied for a rebuild and it runs once more. */
enum ms_status ms_user_write(struct ms_user *user, ms_write_fn *write, void *context,
                             struct ms_error *err);

/* The same beside other such writers, which only add mail. An index that needs repair is MS_BUSY:
 * that is for a writer that has it alone. */
enum ms_status ms_user_write_shared(struct ms_user *user, ms_write_fn *write, void *context,
                                    struct ms_error *err);

/* Tells every process to distrust the index until a writer has emptied it. */
void ms_user_report_damage(struct ms_user *user, const struct ms_error *cause);
