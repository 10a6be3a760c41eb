/* Reads dovecot-uidlist, versions 1 and 3. */
#pragma once

#include "base/mailbox_id.h"
#include "source/bookmark.h"
#include "source/roster.h"

#define MS_UIDLIST_NAME "dovecot-uidlist"

struct ms_uidlist {
    /* The caller sets these two, and zeroes the rest. */
    const struct ms_root *root;
    char *path;
    struct ms_bookmark bookmark; /* after the last record that was read */
    uint32_t last_uid;
};

/* Reads only the header. MS_NOT_FOUND: there is no such file. */
enum ms_status ms_uidlist_identify(const struct ms_uidlist *list, struct ms_mailbox_id *id_r,
                                   struct ms_error *err);

/* The same, and brings the roster up to date, which holds what the last call left in it unless that
 * found no file. Keys are those of ms_maildir_key(). Some records may be of mail that is gone. */
enum ms_status ms_uidlist_read(struct ms_uidlist *list, struct ms_roster *roster,
                               struct ms_mailbox_id *id_r, struct ms_error *err);
