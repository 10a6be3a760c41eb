/* Fills a folder table from a directory tree. The driver says what is a folder. */
#pragma once

#include "source/folder_table.h"

/* The deepest level at which a folder is looked for. */
#define MS_FOLDER_MAX_DEPTH 64

struct ms_walk_entry {
    const char *file_name;
    const char *path; /* beneath the root, with links resolved */
    bool is_dir;      /* or else a regular file */
};

struct ms_walk_verdict {
    char *level; /* this level of the folder name as on disk, or NULL to pass over the entry */
    bool is_folder;
    bool descend;
};

struct ms_walk {
    const struct ms_root *root;
    struct ms_folder_table *table;
    bool utf8;
    struct ms_walk_verdict (*judge)(const struct ms_walk *walk, const struct ms_walk_entry *entry);
    /* Optional. Makes a new string of a decoded level, for a store with its own spelling. */
    char *(*rename)(const char *level, const void *context);
    const void *context;
};

/* A name on disk in UTF-8. The caller frees it. */
char *ms_walk_decode(const char *level, bool utf8);

/* Watches the directories that it reads. A link to a folder becomes an alias of that folder. */
enum ms_status ms_walk_folders(const struct ms_walk *walk, struct ms_error *err);
