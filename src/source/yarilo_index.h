/* Reads yarilo's mail index of one folder, which alone knows the folder's identity and UIDs. */
#pragma once

#include "base/mailbox_id.h"
#include "source/bookmark.h"
#include "source/roster.h"
#include "source/stamp.h"

/* What one file says of UIDs, as far as it was read. */
struct ms_yarilo_uids {
    struct ms_bookmark bookmark;
    struct ms_uids added;
    /* Only of the log: */
    struct ms_uids expunged;
    uint32_t next_uid;
};

/* It remembers what it has read, so that it need only read what yarilo has appended. A damaged
 * file is MS_FAILED: yarilo may yet repair it. */
struct ms_yarilo_index {
    /* The caller sets these two, and zeroes the rest. `dir` is beneath the root. */
    const struct ms_root *root;
    char *dir;
    struct ms_yarilo_uids base;
    struct ms_yarilo_uids log;
    struct ms_bookmark names;
};

/* Frees what it remembers, so that the next calls read everything. */
void ms_yarilo_index_forget(struct ms_yarilo_index *index);

/* Of the three files of the index. */
struct ms_stamp ms_yarilo_index_stamp(const struct ms_yarilo_index *index);

/* Reads only the header. MS_NOT_FOUND: the folder was never opened, and has no index. */
enum ms_status ms_yarilo_index_identify(const struct ms_yarilo_index *index,
                                        struct ms_mailbox_id *id_r, struct ms_error *err);

/* The same, and fills the empty set with the live messages. */
enum ms_status ms_yarilo_index_read(struct ms_yarilo_index *index, struct ms_mailbox_id *id_r,
                                    struct ms_uids *live, uint32_t *last_uid_r,
                                    struct ms_error *err);

/* Brings the roster, which holds what the last call left in it, up to date with the names of the
 * files. A key is that of ms_maildir_key(), or 0 for an empty name. */
enum ms_status ms_yarilo_index_read_names(struct ms_yarilo_index *index, struct ms_roster *roster,
                                          struct ms_error *err);
