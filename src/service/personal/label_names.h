/* A user's vocabulary of labels. Messages have labels by id, and flags are looked up as a search
 * runs, so no change to a name touches a message. All names are as ms_label_name() gives them. */
#pragma once

#include "service/personal/personal.h"

/* What the name stands for: itself, unless it or one of its parents is an alias. The caller frees
 * it. */
char *ms_label_resolve(GHashTable *aliases, const char *name);

/* An id that the resolved name has, or is now given. */
uint32_t ms_label_intern(struct ms_personal *personal, const char *name);

/* Renames a label and those below it. If the new name is in use, the two become one. */
enum ms_status ms_label_rename(struct ms_personal *personal, const char *name, const char *new_name,
                               struct ms_error *err);
/* The same, and the old name goes on to stand for the new one, as a flag and in queries. */
enum ms_status ms_label_alias(struct ms_personal *personal, const char *alias, const char *name,
                              struct ms_error *err);
/* Ends an alias, or else takes the label, but not those below it, from every message. */
enum ms_status ms_label_delete(struct ms_personal *personal, const char *name,
                               struct ms_error *err);
