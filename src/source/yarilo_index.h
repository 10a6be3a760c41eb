/* Reads yarilo's mail index of one folder, which alone knows the folder's identity and UIDs. */
#pragma once

#include "base/mailbox_id.h"
#include "source/records.h"
#include "source/stamp.h"

/* `dir` is beneath the root. A damaged file is MS_FAILED: yarilo may yet repair it. */

/* Adds the three files of the index. */
void ms_yarilo_index_stamp(const struct ms_root *root, const char *dir, struct ms_stamp *stamp);

/* Reads only the header. MS_NOT_FOUND: the folder was never opened, and has no index. */
enum ms_status ms_yarilo_index_identify(const struct ms_root *root, const char *dir,
                                        struct ms_mailbox_id *id_r, struct ms_error *err);

/* The same, and appends the live messages in UID order, with key 0. */
enum ms_status ms_yarilo_index_read(const struct ms_root *root, const char *dir,
                                    struct ms_mailbox_id *id_r, GArray *records,
                                    uint32_t *last_uid_r, struct ms_error *err);

/* Sets each record's key to the ms_maildir_key() of its file. It stays 0 if none is named. */
enum ms_status ms_yarilo_index_name(const struct ms_root *root, const char *dir, GArray *records,
                                    struct ms_error *err);
