/* Where the folders of a Maildir tree are: Maildir++, or nested directories. */
#pragma once

#include "source/driver.h"
#include "source/walk.h"

/* Whether the directory has a cur or a new. */
bool ms_maildir_is_folder(const struct ms_root *root, const char *path);
/* The judge for a walk over a Maildir++ tree. */
struct ms_walk_verdict ms_maildir_judge_plus(const struct ms_walk *walk,
                                             const struct ms_walk_entry *entry);

/* The `detect` and `discover` of a driver. A folder's place is its path beneath the root. */
const char *ms_maildir_detect(const struct ms_root *root);
enum ms_status ms_maildir_discover(struct ms_store *store, struct ms_folder_table **table_r,
                                   struct ms_error *err);
