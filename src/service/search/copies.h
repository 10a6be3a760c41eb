/* One value for a message whose copies disagree, by the strategies of fts_merge. */
#pragma once

#include "engine/engine.h"
#include "service/config/config_ranking.h"

/* By message number, when it was received. The caller frees the array. */
uint32_t *ms_copies_received(const struct ms_scope *scope, enum ms_merge strategy);

/* Adds to the set the messages that have a flag. `flagged`, as in base/flags.h, leads from the name
 * of each folder to the UIDs of the copies that have it. */
void ms_copies_add_flagged(const struct ms_scope *scope, enum ms_merge strategy,
                           GHashTable *flagged, struct ms_bitset *messages);
