/* When to delete and what to compact. */
#include "engine/flatcurve/plan.h"

#include "engine/flatcurve/words.h"

enum {
    /* Compaction makes no larger shard, which keeps deleting from one to a few seconds. */
    MERGED_MESSAGES_MAX = 20 * 1000,
    MERGED_SHARDS_MAX = 64, /* all are open at once */
    /* Deleting writes the shard's other messages anew, so it waits until one message in this many
     * is dead. */
    DEAD_RATIO = 4,
    /* Growth leaves a third of a shard's blocks unused. Compacting a message costs a twentieth of
     * indexing it, so that is done again once the shard has grown by this much: */
    REPACK_MESSAGES = 200,
    REPACK_RATIO = 8,
    /* While more mail waits, so does merging this few: a shard that fills has them merged once. */
    BUSY_VOCABULARIES = 16,
};

struct ms_uids ms_shard_live(const struct ms_shard *shard, const struct ms_uids *live)
{
    struct ms_uids uids = ms_uids_copy(&shard->uids);
    if (live != nullptr)
        ms_uids_intersect(&uids, live);
    return uids;
}

static uint64_t size_at(struct ms_shard_run folder, size_t index)
{
    return ms_uids_size(&folder.shards[index]->uids);
}

static uint64_t dead_at(struct ms_shard_run folder, size_t index, const struct ms_uids *live)
{
    MS_AUTO_UIDS struct ms_uids kept = ms_shard_live(folder.shards[index], live);
    return size_at(folder, index) - ms_uids_size(&kept);
}

static struct ms_plan plan_of(enum ms_job job, struct ms_shard_run folder, size_t first, size_t end)
{
    return (struct ms_plan){job, {folder.shards + first, end - first}};
}

/* Shards that are too large to merge with their like do not count towards the limit. */
static bool has_too_many(struct ms_shard_run folder, uint32_t limit)
{
    size_t small = 0;
    for (size_t i = 0; i < folder.count; i++)
        small += size_at(folder, i) <= MERGED_MESSAGES_MAX / 2;
    return limit > 0 && small >= limit;
}

/* Whether a neighbour joins a merge that has `total` messages. A much larger one stays as it is,
 * so that a message is rewritten a logarithmic number of times. */
static bool joins(uint64_t neighbour, uint64_t total)
{
    return neighbour <= 2 * total && neighbour + total <= MERGED_MESSAGES_MAX;
}

/* The smallest pair of neighbours, and the shards of like size around them. */
static struct ms_plan plan_merge(struct ms_shard_run folder)
{
    size_t first = 0;
    uint64_t total = UINT64_MAX;
    for (size_t i = 0; i + 1 < folder.count; i++) {
        uint64_t pair = size_at(folder, i) + size_at(folder, i + 1);
        if (pair < total) {
            total = pair;
            first = i;
        }
    }
    if (total > MERGED_MESSAGES_MAX)
        return (struct ms_plan){.job = MS_JOB_NONE};
    size_t end = first + 2;
    while (end - first < MERGED_SHARDS_MAX) {
        if (end < folder.count && joins(size_at(folder, end), total))
            total += size_at(folder, end++);
        else if (first > 0 && joins(size_at(folder, first - 1), total))
            total += size_at(folder, --first);
        else
            break;
    }
    return plan_of(MS_JOB_REWRITE, folder, first, end);
}

static bool has_grown(const struct ms_shard *shard)
{
    uint32_t growth = ms_uids_size(&shard->uids) - shard->packed;
    return shard->state == MS_SHARD_OPEN &&
           growth >= MAX(REPACK_MESSAGES, shard->packed / REPACK_RATIO);
}

static bool has_words_due(const struct ms_shard *shard, bool is_idle)
{
    size_t count = shard->vocabularies->len;
    return (is_idle || count > BUSY_VOCABULARIES) && ms_words_due(shard) < count;
}

struct ms_plan ms_plan_routine(struct ms_shard_run folder, const struct ms_uids *live, bool is_idle,
                               const struct ms_engine_settings *settings)
{
    for (size_t i = 0; i < folder.count; i++) {
        bool has_filled = folder.shards[i]->state == MS_SHARD_OPEN &&
                          size_at(folder, i) >= settings->flatcurve.rotate_count;
        if (has_filled || dead_at(folder, i, live) * DEAD_RATIO >= size_at(folder, i))
            return plan_of(MS_JOB_REWRITE, folder, i, i + 1);
    }
    if (has_too_many(folder, settings->flatcurve.optimize_limit)) {
        struct ms_plan merge = plan_merge(folder);
        if (merge.job != MS_JOB_NONE)
            return merge;
    }
    for (size_t i = 0; i < folder.count; i++) {
        if (is_idle && has_grown(folder.shards[i]))
            return plan_of(MS_JOB_REPACK, folder, i, i + 1);
        if (has_words_due(folder.shards[i], is_idle))
            return plan_of(MS_JOB_MERGE_WORDS, folder, i, i + 1);
    }
    return (struct ms_plan){.job = MS_JOB_NONE};
}

struct ms_plan ms_plan_thorough(struct ms_shard_run folder, const struct ms_uids *live)
{
    for (size_t first = 0; first < folder.count; first++) {
        uint64_t dead = dead_at(folder, first, live);
        uint64_t total = size_at(folder, first) - dead;
        size_t end = first + 1;
        for (; end < folder.count && end - first < MERGED_SHARDS_MAX; end++) {
            total += size_at(folder, end) - dead_at(folder, end, live);
            if (total > MERGED_MESSAGES_MAX)
                break;
        }
        if (end - first > 1 || dead > 0 || folder.shards[first]->state != MS_SHARD_COMPACT)
            return plan_of(MS_JOB_REWRITE, folder, first, end);
    }
    return (struct ms_plan){.job = MS_JOB_NONE};
}
