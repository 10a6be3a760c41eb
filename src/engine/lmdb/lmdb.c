#include "engine/lmdb/lmdb.h"

#include "engine/lmdb/flush.h"
#include "engine/lmdb/list.h"
#include "engine/lmdb/match.h"
#include "engine/lmdb/merge.h"
#include "engine/lmdb/merge_policy.h"
#include "engine/lmdb/span.h"
#include "engine/message.h"

struct ms_engine {
    struct ms_engine_env env;
    struct ms_open_segments open;
    struct ms_merge *merge; /* under way, or NULL */
};

struct ms_batch {
    const struct ms_engine_env *env;
    struct ms_inverter *inverter;
    struct ms_segment_writer *writer; /* NULL until the flush */
};

static struct ms_engine *engine_open(const struct ms_engine_env *env)
{
    struct ms_engine *engine = g_new0(struct ms_engine, 1);
    engine->env = *env;
    return engine;
}

static void engine_close(struct ms_engine *engine)
{
    ms_merge_free(&engine->merge);
    ms_open_segments_clear(&engine->open);
    g_free(engine);
}

static enum ms_status batch_begin(struct ms_engine *engine, struct ms_txn *,
                                  const struct ms_mailbox *, struct ms_batch **batch_r,
                                  struct ms_error *)
{
    *batch_r = g_new(struct ms_batch, 1);
    **batch_r = (struct ms_batch){.env = &engine->env, .inverter = ms_inverter_new()};
    return MS_OK;
}

static enum ms_status batch_add(struct ms_batch *batch, const struct ms_place *,
                                const struct ms_document *document, struct ms_error *)
{
    ms_inverter_add(batch->inverter, document);
    return MS_OK;
}

static bool batch_is_full(const struct ms_batch *batch)
{
    const struct ms_inverted *inverted = ms_inverter_result(batch->inverter);
    return inverted->document_count == MS_INVERTER_MAX_DOCUMENTS ||
           ms_flush_memory(inverted) >= (size_t)batch->env->settings->lmdb.batch_mb << 20;
}

static enum ms_status batch_flush(struct ms_batch *batch, struct ms_error *err)
{
    const struct ms_inverted *inverted = ms_inverter_result(batch->inverter);
    batch->writer = ms_segment_writer_new(batch->env, inverted->document_count);
    return ms_flush(inverted, batch->writer, err);
}

static enum ms_status batch_publish(struct ms_batch *batch, struct ms_txn *txn, bool *untidy_r,
                                    struct ms_error *err)
{
    struct ms_meta meta;
    MS_TRY(ms_meta_get(txn, &meta, err));
    uint32_t count = ms_inverter_result(batch->inverter)->document_count;
    MS_TRY(ms_segment_writer_publish(batch->writer, txn, meta.next_message - count,
                                     meta.next_message - 1, err));
    g_autoptr(GArray) records = nullptr;
    MS_TRY(ms_manifest_load(txn, &records, err));
    *untidy_r = ms_merge_choose(records, &(struct ms_uids){}, false).count > 0;
    return MS_OK;
}

static void batch_free(struct ms_batch *batch)
{
    ms_inverter_free(&batch->inverter);
    ms_segment_writer_free(&batch->writer);
    g_free(batch);
}

/* Leaves in engine->merge the merge to go on with, if there is one. */
static enum ms_status choose_merge(struct ms_engine *engine, bool thorough, struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_read(engine->env.catalog, &txn, err));
    g_autoptr(GArray) records = nullptr;
    MS_TRY(ms_manifest_load(txn, &records, err));
    if (engine->merge != nullptr && ms_merge_is_current(engine->merge, records))
        return MS_OK;
    ms_merge_free(&engine->merge);

    MS_AUTO_UIDS struct ms_uids deleted = {};
    MS_TRY(ms_messages_deleted(txn, &deleted, err));
    struct ms_merge_choice choice = ms_merge_choose(records, &deleted, thorough);
    if (choice.count == 0)
        return MS_OK;
    return ms_merge_begin(&engine->env, txn,
                          &g_array_index(records, struct ms_segment_record, choice.first),
                          choice.count, &deleted, &engine->merge, err);
}

static enum ms_status tidy(struct ms_engine *engine, bool thorough, bool *more_r,
                           struct ms_error *err)
{
    MS_TRY(choose_merge(engine, thorough, err));
    *more_r = engine->merge != nullptr;
    if (engine->merge == nullptr)
        return MS_OK;
    bool done;
    enum ms_status status = ms_merge_step(engine->merge, &done, err);
    if (status != MS_OK || done)
        ms_merge_free(&engine->merge);
    return status;
}

static bool is_wanted(const struct ms_engine *engine, guint segment, const struct ms_bitset *wanted)
{
    const struct ms_segment_record *record =
        &g_array_index(engine->open.records, struct ms_segment_record, segment);
    return ms_bitset_next(wanted, record->first) <= record->last;
}

static enum ms_status match(struct ms_engine *engine, const struct ms_scope *scope,
                            const struct ms_value *value, struct ms_match *found,
                            struct ms_error *err)
{
    MS_TRY(ms_open_segments_update(&engine->open, scope->txn, err));
    for (guint i = 0; i < engine->open.records->len; i++) {
        if (is_wanted(engine, i, found->wanted))
            MS_TRY(ms_segment_match(&engine->open.segments[i], value, engine->env.stemmer, found,
                                    err));
    }
    return MS_OK;
}

static enum ms_status measure_spans(struct ms_engine *engine, const struct ms_scope *scope,
                                    struct ms_spans *spans, struct ms_error *err)
{
    MS_TRY(ms_open_segments_update(&engine->open, scope->txn, err));
    for (guint i = 0; i < engine->open.records->len; i++) {
        if (is_wanted(engine, i, spans->wanted))
            MS_TRY(ms_segment_spans(&engine->open.segments[i], engine->env.stemmer, spans, err));
    }
    return MS_OK;
}

static enum ms_status check(struct ms_engine *, const struct ms_scope *scope, struct ms_error *err)
{
    MS_AUTO(ms_open_segments_clear) struct ms_open_segments open = {};
    MS_TRY(ms_open_segments_update(&open, scope->txn, err));
    MS_AUTO_BITSET struct ms_bitset held = ms_bitset_new(scope->message_limit);
    for (const struct ms_segment *segment = open.segments;
         segment < open.segments + open.records->len; segment++) {
        MS_TRY(ms_lists_check(segment, err));
        for (uint32_t i = 0; i < segment->document_count; i++)
            ms_bitset_add(&held, ms_segment_number(segment, i));
    }
    for (size_t i = 0; i < scope->folder_count; i++) {
        const GArray *places = scope->folders[i].places;
        for (guint j = 0; j < places->len; j++) {
            uint32_t number = g_array_index(places, struct ms_place, j).message;
            if (!ms_bitset_has(&held, number))
                return ms_fail(err, MS_CORRUPT, "no segment holds message %u", number);
        }
    }
    return MS_OK;
}

const struct ms_engine_driver ms_lmdb_driver = {
    .name = "lmdb",
    .format_version = MS_SEGMENT_VERSION,
    .shares_messages = true,
    .parallel_batches = true,
    .open = engine_open,
    .close = engine_close,
    .batch_begin = batch_begin,
    .batch_add = batch_add,
    .batch_is_full = batch_is_full,
    .batch_flush = batch_flush,
    .batch_publish = batch_publish,
    .batch_free = batch_free,
    .tidy = tidy,
    .match = match,
    .measure_spans = measure_spans,
    .check = check,
};
