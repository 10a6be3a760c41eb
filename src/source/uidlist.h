/* Reads dovecot-uidlist, versions 1 and 3. */
#pragma once

#include "base/mailbox_id.h"
#include "source/records.h"
#include "source/root.h"

#define MS_UIDLIST_NAME "dovecot-uidlist"

struct ms_uidlist {
    struct ms_mailbox_id id;
    uint32_t last_uid;
};

/* Appends the records in UID order, keyed by ms_maildir_key(). Some may be of mail that is gone. If
 * `records` is NULL, it reads only the header. MS_NOT_FOUND: there is no such file. */
enum ms_status ms_uidlist_read(const struct ms_root *root, const char *path, GArray *records,
                               struct ms_uidlist *list_r, struct ms_error *err);
