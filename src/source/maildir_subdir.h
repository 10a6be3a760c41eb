/* The message files in cur or in new. A large directory is read once and then followed by a watch,
 * where there is one to be had. */
#pragma once

#include "source/key_changes.h"
#include "source/stamp.h"
#include "source/watcher.h"

struct ms_subdir {
    const struct ms_root *root;
    char *path;
    struct ms_open_file dir;
    struct ms_key_table files; /* from keys to names, as of the last scan */

    struct ms_key_changes *changes;
    struct ms_stamp stamp;
    GStringChunk *names;
    size_t dead_names; /* in `names`, but no longer in `files` */
    bool has_twins;    /* two names may share a key, and `files` has only one of them */
    struct ms_watcher *watcher;
    struct ms_dir_watch *watch; /* or NULL */
};

/* Where the part of a name with its flags starts, or else the name ends. */
const char *ms_maildir_name_flags(const char *name, size_t len);
/* The key of a file name: a hash of the part before its flags. */
uint64_t ms_maildir_key(const char *name, size_t len);

/* Takes over the path and borrows the rest; `watcher` may be NULL. Scans add to `changes` each key
 * whose file may have come, left or been renamed. Touches no file. */
void ms_subdir_init(struct ms_subdir *subdir, const struct ms_root *root, char *path,
                    struct ms_watcher *watcher, struct ms_key_changes *changes);
void ms_subdir_clear(struct ms_subdir *subdir);

/* Opens `dir` unless it is open. MS_NOT_FOUND: the directory is missing. */
enum ms_status ms_subdir_open(struct ms_subdir *subdir, struct ms_error *err);

/* Brings `files` up to date, and misses no file that is being renamed inside the directory. With
 * `keep_old` it drops none. A missing directory is empty. */
enum ms_status ms_subdir_scan(struct ms_subdir *subdir, bool keep_old, struct ms_error *err);
/* Has the next scan read the directory, whatever its stamp and its watch say. */
void ms_subdir_doubt(struct ms_subdir *subdir);
