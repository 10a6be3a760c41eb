#include "engine/lmdb/merge.h"

#include "base/cpu.h"
#include "base/metrics.h"
#include "engine/lmdb/list.h"

enum {
    /* A step ends after this much work, counted in postings. It takes some 20 ms. */
    STEP_WORK = 2 * 1000 * 1000,
    WORK_PER_TERM = 30,
};

#define DROPPED UINT32_MAX

struct input {
    struct ms_segment_record record;
    struct ms_segment segment;
    struct ms_entry_finder entries;
    uint32_t *renumbered; /* by document: its index in the result, or DROPPED */
};

struct ms_merge {
    struct ms_catalog *catalog;
    struct input *inputs;
    struct ms_vocabulary_cursor *cursors; /* one for each input */
    size_t count;
    GArray *documents; /* of struct ms_segment_document */
    struct ms_segment_writer *writer;
    uint64_t work; /* done in this step */
};

void ms_merge_free(struct ms_merge **merge)
{
    g_autofree struct ms_merge *done = g_steal_pointer(merge);
    if (done == nullptr)
        return;
    for (size_t i = 0; i < done->count; i++) {
        ms_segment_close(&done->inputs[i].segment);
        g_free(done->inputs[i].renumbered);
    }
    g_free(done->inputs);
    g_free(done->cursors);
    g_array_unref(done->documents);
    ms_segment_writer_free(&done->writer);
}

static void keep_documents(struct input *input, uint32_t first, const struct ms_uids *deleted,
                           GArray *documents)
{
    const struct ms_segment *segment = &input->segment;
    input->renumbered = g_new(uint32_t, segment->document_count);
    for (uint32_t i = 0; i < segment->document_count; i++) {
        struct ms_segment_document document = {.number = ms_segment_number(segment, i)};
        if (ms_uids_contains(deleted, document.number)) {
            input->renumbered[i] = DROPPED;
            continue;
        }
        for (enum ms_rank_zone zone = 0; zone < MS_ZONES; zone++)
            document.zones[zone] = ms_segment_zone(segment, zone, i);
        document.number -= first;
        input->renumbered[i] = documents->len;
        g_array_append_val(documents, document);
    }
}

enum ms_status ms_merge_begin(const struct ms_engine_env *env, struct ms_txn *txn,
                              const struct ms_segment_record *inputs, size_t count,
                              const struct ms_uids *deleted, struct ms_merge **merge_r,
                              struct ms_error *err)
{
    MS_AUTO(ms_merge_free) struct ms_merge *merge = g_new(struct ms_merge, 1);
    *merge = (struct ms_merge){
        .catalog = env->catalog,
        .inputs = g_new0(struct input, count),
        .cursors = g_new0(struct ms_vocabulary_cursor, count),
        .count = count,
        .documents = g_array_new(FALSE, FALSE, sizeof(struct ms_segment_document)),
    };
    for (size_t i = 0; i < count; i++) {
        struct input *input = &merge->inputs[i];
        input->record = inputs[i];
        MS_TRY(ms_manifest_open(txn, &inputs[i], &input->segment, err));
        input->entries.segment = &input->segment;
        keep_documents(input, inputs[0].first, deleted, merge->documents);
        merge->cursors[i].vocabulary = &input->segment.words;
        MS_TRY(ms_vocabulary_next(&merge->cursors[i], err));
    }
    merge->writer = ms_segment_writer_new(env, merge->documents->len);
    *merge_r = g_steal_pointer(&merge);
    return MS_OK;
}

bool ms_merge_is_current(const struct ms_merge *merge, const GArray *records)
{
    size_t found = 0;
    for (guint i = 0; i < records->len && found < merge->count; i++)
        found += g_array_index(records, struct ms_segment_record, i).postings_blob ==
                 merge->inputs[found].record.postings_blob;
    return found == merge->count;
}

/* Positions do not depend on the segment, so they are copied as they are. */
MS_HOT_LOOP
static void copy_block(const struct input *input, struct ms_list *list, struct ms_list_writer *out)
{
    uint64_t offsets[MS_BLOCK_DOCUMENTS + 1];
    if (list->has_positions && !ms_list_find_positions(list, list->count, offsets))
        return;
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t document = input->renumbered[list->documents[i]];
        if (document == DROPPED)
            continue;
        ms_list_writer_add(out, document, list->has_positions ? list->frequencies[i] : 0);
        if (list->has_positions)
            ms_bits_copy(&out->positions, input->segment.pages.data, offsets[i],
                         offsets[i + 1] - offsets[i]);
    }
}

static enum ms_status copy_lists(struct ms_merge *merge, struct input *input, uint32_t ordinal,
                                 struct ms_error *err)
{
    struct ms_entry entry;
    MS_TRY(ms_entry_find(&input->entries, ordinal, &entry, err));
    for (enum ms_rank_zone zone = 0; zone < MS_ZONES; zone++) {
        struct ms_list list;
        MS_TRY(ms_list_open(&list, &input->segment, entry, zone, err));
        for (; ms_list_next(&list, nullptr); merge->work += list.count)
            copy_block(input, &list, &ms_segment_writer_lists(merge->writer)[zone]);
        MS_TRY(ms_list_close(&list, err));
    }
    return MS_OK;
}

static enum ms_status merge_term(struct ms_merge *merge, const struct ms_word *term,
                                 struct ms_error *err)
{
    for (size_t i = 0; i < merge->count; i++) {
        struct ms_vocabulary_cursor *cursor = &merge->cursors[i];
        if (!ms_vocabulary_stands_on(cursor, term))
            continue;
        MS_TRY(copy_lists(merge, &merge->inputs[i], cursor->word.ordinal, err));
        MS_TRY(ms_vocabulary_next(cursor, err));
    }
    merge->work += WORK_PER_TERM;
    return ms_segment_writer_term(merge->writer, term, err);
}

static enum ms_status commit(struct ms_merge *merge, struct ms_error *err)
{
    enum ms_status status = ms_segment_writer_finish(
        merge->writer, (const struct ms_segment_document *)merge->documents->data, err);
    /* Another process swept the unfinished files away. Nothing is lost but this work. */
    if (status == MS_STALE)
        return MS_OK;
    MS_TRY(status);
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_write(merge->catalog, &txn, err));
    for (size_t i = 0; i < merge->count; i++)
        MS_TRY(ms_manifest_delete(txn, &merge->inputs[i].record, err));
    MS_TRY(ms_segment_writer_publish(merge->writer, txn, merge->inputs[0].record.first,
                                     merge->inputs[merge->count - 1].record.last, err));
    return ms_txn_commit(&txn, err);
}

enum ms_status ms_merge_step(struct ms_merge *merge, bool *done_r, struct ms_error *err)
{
    *done_r = false;
    for (merge->work = 0; merge->work < STEP_WORK;) {
        struct ms_word term = ms_vocabulary_lowest(merge->cursors, merge->count);
        if (term.text == nullptr) {
            *done_r = true;
            ms_metric_count(MS_METRIC_OPTIMIZE_RUNS);
            ms_metric_add(MS_METRIC_OPTIMIZE_SHARDS_MERGED, (int64_t)merge->count);
            return commit(merge, err);
        }
        MS_TRY(merge_term(merge, &term, err));
    }
    return MS_OK;
}
