/* Chooses the next piece of upkeep for one folder. It touches no file. */
#pragma once

#include "engine/engine.h"
#include "engine/flatcurve/shard.h"

/* Neighbouring shards of one folder, borrowed. */
struct ms_shard_run {
    struct ms_shard **shards;
    size_t count;
};

enum ms_job {
    MS_JOB_NONE,
    MS_JOB_REWRITE,     /* one compact shard of their live documents takes the run's place */
    MS_JOB_REPACK,      /* the same for one open shard, which stays open */
    MS_JOB_MERGE_WORDS, /* of the run's one shard */
};

struct ms_plan {
    enum ms_job job;
    struct ms_shard_run run;
};

/* Only work that pays for itself. `live` has the UIDs with a place; NULL stands for all.
 * `is_idle` says that no more messages are waiting. */
struct ms_plan ms_plan_routine(struct ms_shard_run folder, const struct ms_uids *live, bool is_idle,
                               const struct ms_engine_settings *settings);

/* Any work that is left before the folder is as few compact shards as it can be, all live. */
struct ms_plan ms_plan_thorough(struct ms_shard_run folder, const struct ms_uids *live);

/* The shard's live UIDs. The caller clears them. */
struct ms_uids ms_shard_live(const struct ms_shard *shard, const struct ms_uids *live);
