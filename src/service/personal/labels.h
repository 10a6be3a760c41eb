/* Which messages have a label: those that a person gave it, and those whose indexed copies,
 * in all folders, have it as a flag by fts_merge. What was worked out is kept from one search to
 * the next. */
#pragma once

#include "service/access.h"

struct ms_labels *ms_labels_new(void);
void ms_labels_free(struct ms_labels **labels);

/* Brings user->labels up to the snapshot, the personal store and the source. The calls below
 * follow it while the snapshot lasts. `all` has the records of all folders as
 * ms_resolve_for_reading() gave them and lasts as long, or is NULL. Ends the loan of any folder. */
enum ms_status ms_labels_update(struct ms_user *user, const struct ms_snapshot *snapshot,
                                GPtrArray *all, struct ms_error *err);

/* The indexed messages that have the label or one below it. The name is from ms_label_name(). The
 * set is borrowed until the next update, and may hold messages that have no place. */
enum ms_status ms_labels_find(struct ms_user *user, const char *name,
                              const struct ms_bitset **messages_r, struct ms_error *err);

/* Whether a copy that is not indexed has a label that ms_labels_find() was asked for. */
bool ms_labels_has(const struct ms_user *user, const char *name, const char *folder, uint32_t uid,
                   const struct ms_stored_message *stored);

/* The messages that have a place in any folder. NULL if there is no index to use. */
const struct ms_bitset *ms_labels_placed(const struct ms_user *user);
/* The resolved names of all flags in use and of people's labels, sorted. The caller owns the array,
 * which owns them. */
GPtrArray *ms_labels_names(const struct ms_user *user);
/* As in struct ms_personal. Borrowed until the next update. */
GHashTable *ms_labels_aliases(const struct ms_user *user);
