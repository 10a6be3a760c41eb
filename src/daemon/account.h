/* The account that a daemon started as root becomes. */
#pragma once

#include <sys/types.h>

#include "service/config/config.h"

struct ms_account {
    char *name; /* NULL for a number that the user database does not know */
    uid_t uid;
    gid_t gid;
};

/* Reads "USER" or "USER:GROUP", each a name or a number. The caller clears *account_r, also after
 * a failure. */
enum ms_status ms_account_find(const char *text, struct ms_account *account_r,
                               struct ms_error *err);
void ms_account_clear(struct ms_account *account);

/* Fails unless the process already runs as the account's user. */
enum ms_status ms_account_check_current(const struct ms_account *account, struct ms_error *err);

/* Creates the state directory and those of the unix sockets for the account, where they are
 * missing. What exists keeps its owner: it may be /run or /tmp. */
enum ms_status ms_account_make_dirs(const struct ms_account *account,
                                    const struct ms_config *config, struct ms_error *err);

/* Gives root up for good, for this process and all that it starts. */
enum ms_status ms_account_become(const struct ms_account *account, struct ms_error *err);
