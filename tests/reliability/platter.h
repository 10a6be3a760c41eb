/* What would be left of a tree after a power cut that drops every write that was not synced. The
 * directory `platter` has a file for each inode, with its bytes or entries as of its last sync. */
#pragma once

#include <sys/types.h>

/* Each is false if it fails. */
bool platter_note_sync(const char *platter, const char *path);
/* For a write to a file that was opened with O_DSYNC, which syncs those bytes only. */
bool platter_note_write(const char *platter, const char *path, const void *data, size_t len,
                        off_t offset);
/* Replaces what is in the directory `root` with what is left of it. */
bool platter_restore(const char *platter, const char *root);
