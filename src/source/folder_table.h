/* The folders of a store, by name. A requested name is only ever looked up here and never made
 * into a path, so no name can lead out of the store. */
#pragma once

#include "source/stamp.h"

#define MS_INBOX "INBOX"

struct ms_folder_entry {
    char *name;  /* UTF-8 */
    char *place; /* where the driver finds it */
};

struct ms_folder_table;

/* The ways in which a request may spell a name. */
struct ms_naming {
    char separator;       /* between the levels of a name */
    char other_separator; /* may stand in its place */
    bool exact_unicode;   /* each normal form is a name of its own */
    const char *prefix;   /* of the namespace, which may come first; borrowed, or NULL */
};

#define MS_NAMING(between) ((struct ms_naming){.separator = (between), .other_separator = '/'})

struct ms_folder_table *ms_folder_table_new(struct ms_naming naming);
void ms_folder_table_free(struct ms_folder_table **table);

/* Adds a folder. If its place is known already, the name becomes an alias, which is not listed. A
 * name that is taken gets a number. */
void ms_folder_table_add(struct ms_folder_table *table, const char *name, const char *place);

/* Notes a path, before it is read, whose change may add or remove folders. */
void ms_folder_table_watch(struct ms_folder_table *table, const struct ms_root *root,
                           const char *path);
/* Whether some paths are watched, and none has changed. */
bool ms_folder_table_is_current(const struct ms_folder_table *table, const struct ms_root *root);

/* Prefers the exact spelling, then allows INBOX in any case and what the naming allows. */
const struct ms_folder_entry *ms_folder_table_find(const struct ms_folder_table *table,
                                                   const char *name);
size_t ms_folder_table_size(const struct ms_folder_table *table);
/* As ms_source_list_folders() returns them. */
GPtrArray *ms_folder_table_names(struct ms_folder_table *table);
