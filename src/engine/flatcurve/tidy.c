/* Carries out one plan at a time: the slow work first, then one short commit that swaps it in.
 * Under the write lock shards do not change and places can only vanish, so the plan stays valid. */
#include "engine/flatcurve/tidy.h"

#include "base/metrics.h"
#include "base/random.h"
#include "engine/flatcurve/rewrite.h"
#include "engine/flatcurve/state.h"
#include "engine/flatcurve/words.h"

static enum ms_status load_live(struct ms_txn *txn, uint32_t mailbox, struct ms_uids *live,
                                struct ms_error *err)
{
    g_autoptr(GArray) places = nullptr;
    MS_TRY(ms_places_load(txn, mailbox, &places, err));
    ms_uids_clear(live);
    for (size_t i = 0; i < places->len; i++)
        ms_uids_add(live, g_array_index(places, struct ms_place, i).uid);
    return MS_OK;
}

static enum ms_status plan_folder(const struct ms_engine *engine, struct ms_txn *txn,
                                  struct ms_shard_run folder, bool thorough, struct ms_uids *live,
                                  struct ms_plan *plan_r, struct ms_error *err)
{
    uint32_t number = folder.shards[0]->mailbox;
    if (thorough) {
        MS_TRY(load_live(txn, number, live, err));
        *plan_r = ms_plan_thorough(folder, live);
        return MS_OK;
    }
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    enum ms_status status = ms_mailbox_get(txn, number, &mailbox, err);
    if (status != MS_OK && status != MS_NOT_FOUND)
        return status;
    bool is_idle = mailbox == nullptr || mailbox->pending.count == 0;
    if (mailbox != nullptr) {
        /* Places cost in proportion to the folder. Its record shows whether they are needed. */
        *plan_r = ms_plan_routine(folder, &mailbox->indexed, is_idle, engine->env.settings);
        if (plan_r->job == MS_JOB_NONE || plan_r->job == MS_JOB_MERGE_WORDS)
            return MS_OK;
    }
    MS_TRY(load_live(txn, number, live, err));
    *plan_r = ms_plan_routine(folder, live, is_idle, engine->env.settings);
    return MS_OK;
}

/* The first folder's plan that has a job, and for a rewrite the folder's live UIDs. */
static enum ms_status find_plan(const struct ms_engine *engine, struct ms_txn *txn,
                                const GPtrArray *all_shards, uint32_t only, bool thorough,
                                struct ms_uids *live, struct ms_plan *plan_r, struct ms_error *err)
{
    *plan_r = (struct ms_plan){.job = MS_JOB_NONE};
    struct ms_shard **shards = (struct ms_shard **)all_shards->pdata;
    for (size_t first = 0, end = 0; first < all_shards->len && plan_r->job == MS_JOB_NONE;
         first = end) {
        while (end < all_shards->len && shards[end]->mailbox == shards[first]->mailbox)
            end++;
        struct ms_shard_run folder = {shards + first, end - first};
        if (only == 0 || only == shards[first]->mailbox)
            MS_TRY(plan_folder(engine, txn, folder, thorough, live, plan_r, err));
    }
    return MS_OK;
}

/* Merges the vocabularies of the run's shards, from index `first` on in each. */
static enum ms_status write_words(struct ms_catalog *catalog, struct ms_shard_run run, size_t first,
                                  struct ms_xapian *filter, struct ms_words_writer *words,
                                  struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_read(catalog, &txn, err));
    g_autoptr(GArray) vocabularies = g_array_new(FALSE, FALSE, sizeof(struct ms_vocabulary));
    for (size_t i = 0; i < run.count; i++)
        MS_TRY(ms_words_open(txn, run.shards[i], first, vocabularies, err));
    MS_TRY(ms_words_writer_merge(words, vocabularies, filter, err));
    return ms_words_writer_finish(words, err);
}

static enum ms_status merge_words(const struct ms_engine_env *env, struct ms_shard_run run,
                                  struct ms_error *err)
{
    struct ms_shard *shard = run.shards[0];
    size_t first = ms_words_due(shard);
    MS_AUTO(ms_words_writer_free)
    struct ms_words_writer *words = ms_words_writer_new(env->catalog, env->stemmer);
    MS_TRY(write_words(env->catalog, run, first, nullptr, words, err));

    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_write(env->catalog, &txn, err));
    MS_TRY(ms_words_delete(txn, shard, first, err));
    MS_TRY(ms_words_writer_publish(words, txn, shard, err));
    MS_TRY(ms_shard_put(txn, shard, err));
    return ms_txn_commit(&txn, err);
}

static enum ms_status rewrite(const struct ms_engine_env *env, struct ms_plan plan,
                              const struct ms_uids *live, struct ms_error *err)
{
    struct ms_shard_run run = plan.run;
    MS_AUTO_SHARD struct ms_shard *merged = nullptr;
    MS_TRY(ms_shards_rewrite(env->catalog, run, live, &merged, err));
    MS_AUTO(ms_words_writer_free)
    struct ms_words_writer *words = ms_words_writer_new(env->catalog, env->stemmer);
    if (merged != nullptr) {
        MS_AUTO_XAPIAN struct ms_xapian *db = nullptr;
        MS_TRY(ms_shard_open(env->catalog, merged, MS_XAPIAN_READ, &db, err));
        merged->revision = ms_xapian_revision(db);
        MS_TRY(
            write_words(env->catalog, run, 0, merged->has_stale_words ? db : nullptr, words, err));
        merged->has_stale_words = false;
        if (plan.job == MS_JOB_REPACK)
            merged->state = MS_SHARD_OPEN;
    }

    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_write(env->catalog, &txn, err));
    for (size_t i = 0; i < run.count; i++) {
        MS_TRY(ms_words_delete(txn, run.shards[i], 0, err));
        MS_TRY(ms_shard_delete(txn, run.shards[i], err));
    }
    if (merged != nullptr) {
        MS_TRY(ms_words_writer_publish(words, txn, merged, err));
        MS_TRY(ms_shard_put(txn, merged, err));
    }
    return ms_txn_commit(&txn, err);
}

/* `only` is the number of one mailbox, or 0 for all. */
static enum ms_status step(struct ms_engine *engine, uint32_t only, bool thorough, bool *more_r,
                           struct ms_error *err)
{
    const struct ms_engine_env *env = &engine->env;
    *more_r = false;
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    enum ms_status status = ms_txn_begin_read(env->catalog, &txn, err);
    if (status != MS_OK)
        return status == MS_NOT_FOUND ? MS_OK : status;

    g_autoptr(GPtrArray) shards = nullptr;
    MS_AUTO_UIDS struct ms_uids live = {};
    struct ms_plan plan;
    MS_TRY(ms_shards_load(txn, 0, &shards, err));
    MS_TRY(find_plan(engine, txn, shards, only, thorough, &live, &plan, err));
    ms_txn_end(&txn);

    /* Before the job, so that the last one's leftovers make room for it. A sweep lists every
     * folder, so with many shards only some steps have one. */
    ms_flatcurve_close_readers(engine);
    if (plan.job == MS_JOB_NONE || ms_random_u64() % (shards->len / 64 + 1) == 0)
        MS_TRY(ms_shards_sweep(env->catalog, shards, err));
    MS_TRY(ms_blobs_sweep(env->catalog, err));
    if (plan.job == MS_JOB_NONE)
        return MS_OK;
    *more_r = true;
    if (plan.job == MS_JOB_MERGE_WORDS)
        return merge_words(env, plan.run, err);
    MS_TRY(rewrite(env, plan, &live, err));
    ms_metric_count(MS_METRIC_OPTIMIZE_RUNS);
    ms_metric_add(MS_METRIC_OPTIMIZE_SHARDS_MERGED, (int64_t)plan.run.count);
    return MS_OK;
}

enum ms_status ms_flatcurve_tidy(struct ms_engine *engine, bool thorough, bool *more_r,
                                 struct ms_error *err)
{
    return step(engine, 0, thorough, more_r, err);
}

enum ms_status ms_flatcurve_compact_folder(struct ms_engine *engine, uint32_t mailbox, bool *more_r,
                                           struct ms_error *err)
{
    return step(engine, mailbox, true, more_r, err);
}
