/* The folders of an mbox store: one file, which is INBOX, or a directory tree of files. */
#pragma once

#include "source/driver.h"

/* A driver's `check`, `detect` and `discover`. A folder's place is its path beneath the root. */
enum ms_status ms_mbox_check(const struct ms_location *location, struct ms_error *err);
const char *ms_mbox_detect(const struct ms_root *root);
enum ms_status ms_mbox_discover(struct ms_store *store, struct ms_folder_table **table_r,
                                struct ms_error *err);
