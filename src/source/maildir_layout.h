/* Where the folders of a Maildir tree are: Maildir++, or nested directories. */
#pragma once

#include "source/driver.h"

/* The `detect` and `discover` of a driver. A folder's place is its path beneath the root. */
const char *ms_maildir_detect(const struct ms_root *root);
enum ms_status ms_maildir_discover(struct ms_store *store, struct ms_folder_table **table_r,
                                   struct ms_error *err);
