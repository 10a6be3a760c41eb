/* Compaction and deletion, which both write a new shard and leave the old ones untouched. */
#pragma once

#include "engine/flatcurve/plan.h"

/* Writes the live documents of the run's shards to a compact, durable database. On MS_OK the caller
 * owns *shard_r, which is NULL if no document is live. It has no vocabulary yet, and its
 * has_stale_words is about those of the run. Scratch directories are left to ms_shards_sweep(). */
enum ms_status ms_shards_rewrite(const struct ms_catalog *catalog, struct ms_shard_run run,
                                 const struct ms_uids *live, struct ms_shard **shard_r,
                                 struct ms_error *err);
