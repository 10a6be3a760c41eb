/* MS_TABLE_ENGINE, by a segment's first message number: the varints last, document_count and
 * bytes, then the u64 ids of its two blobs. */
#include "engine/lmdb/manifest.h"

#include "engine/blob.h"
#include "engine/meta.h"

static uint32_t last_number(const GArray *records)
{
    return records->len > 0
               ? g_array_index(records, struct ms_segment_record, records->len - 1).last
               : 0;
}

static enum ms_status collect(void *records, struct ms_bytes key, struct ms_bytes value,
                              struct ms_error *err)
{
    struct ms_reader reader = ms_reader_of(value);
    struct ms_segment_record record = {.first = ms_key_number(key, 0)};
    record.last = (uint32_t)ms_read_varint(&reader);
    record.document_count = (uint32_t)ms_read_varint(&reader);
    record.bytes = ms_read_varint(&reader);
    record.words_blob = ms_read_u64(&reader);
    record.postings_blob = ms_read_u64(&reader);
    if (reader.failed || record.first != last_number(records) + 1 || record.last < record.first)
        return ms_fail(err, MS_CORRUPT, "the list of segments is broken at message %u",
                       record.first);
    g_array_append_val(records, record);
    return MS_OK;
}

enum ms_status ms_manifest_load(struct ms_txn *txn, GArray **records_r, struct ms_error *err)
{
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct ms_segment_record));
    MS_TRY(ms_txn_each(txn, MS_TABLE_ENGINE, MS_KEY_ALL, collect, records, err));
    struct ms_meta meta;
    MS_TRY(ms_meta_get(txn, &meta, err));
    if (last_number(records) + 1 != meta.next_message)
        return ms_fail(err, MS_CORRUPT, "the segments end at message %u, not %u",
                       last_number(records), meta.next_message - 1);
    *records_r = g_steal_pointer(&records);
    return MS_OK;
}

enum ms_status ms_manifest_put(struct ms_txn *txn, const struct ms_segment_record *record,
                               struct ms_error *err)
{
    g_autoptr(GString) value = g_string_new(nullptr);
    ms_put_varint(value, record->last);
    ms_put_varint(value, record->document_count);
    ms_put_varint(value, record->bytes);
    ms_put_u64(value, record->words_blob);
    ms_put_u64(value, record->postings_blob);
    return ms_txn_put(txn, MS_TABLE_ENGINE, MS_KEY(record->first), ms_bytes_of(value), err);
}

enum ms_status ms_manifest_delete(struct ms_txn *txn, const struct ms_segment_record *record,
                                  struct ms_error *err)
{
    MS_TRY(ms_blob_delete(txn, record->words_blob, err));
    MS_TRY(ms_blob_delete(txn, record->postings_blob, err));
    return ms_txn_delete(txn, MS_TABLE_ENGINE, MS_KEY(record->first), err);
}

/* Searches index their sets with these numbers. */
static bool holds_its_messages(const struct ms_segment *segment,
                               const struct ms_segment_record *record)
{
    bool inside = segment->document_count == record->document_count;
    for (uint32_t i = 0; i < segment->document_count; i++)
        inside &= ms_segment_number(segment, i) - record->first <= record->last - record->first;
    return inside;
}

enum ms_status ms_manifest_open(struct ms_txn *txn, const struct ms_segment_record *record,
                                struct ms_segment *segment_r, struct ms_error *err)
{
    g_autoptr(GBytes) words = nullptr;
    g_autoptr(GBytes) postings = nullptr;
    MS_TRY(ms_blob_hold(txn, record->words_blob, &words, err));
    MS_TRY(ms_blob_hold(txn, record->postings_blob, &postings, err));
    MS_TRY(ms_segment_open(words, postings, segment_r, err));
    segment_r->first_number = record->first;
    if (holds_its_messages(segment_r, record))
        return MS_OK;
    ms_segment_close(segment_r);
    return ms_segment_damaged(err, "it holds other messages than its record says");
}

void ms_open_segments_clear(struct ms_open_segments *open)
{
    for (guint i = 0; open->records != nullptr && i < open->records->len; i++)
        ms_segment_close(&open->segments[i]);
    g_clear_pointer(&open->records, g_array_unref);
    g_free(open->segments);
    *open = (struct ms_open_segments){};
}

/* Moves the record's segment out of `open`, if it is there. */
static bool take_over(struct ms_open_segments *open, const struct ms_segment_record *record,
                      struct ms_segment *segment_r)
{
    for (guint i = 0; open->records != nullptr && i < open->records->len; i++) {
        if (g_array_index(open->records, struct ms_segment_record, i).postings_blob ==
            record->postings_blob) {
            *segment_r = open->segments[i];
            open->segments[i] = (struct ms_segment){};
            return true;
        }
    }
    return false;
}

enum ms_status ms_open_segments_update(struct ms_open_segments *open, struct ms_txn *txn,
                                       struct ms_error *err)
{
    if (open->version == ms_txn_version(txn))
        return MS_OK;
    MS_AUTO(ms_open_segments_clear) struct ms_open_segments before = *open;
    *open = (struct ms_open_segments){};
    MS_AUTO(ms_open_segments_clear) struct ms_open_segments now = {.version = ms_txn_version(txn)};
    MS_TRY(ms_manifest_load(txn, &now.records, err));
    now.segments = g_new0(struct ms_segment, now.records->len);
    for (guint i = 0; i < now.records->len; i++) {
        const struct ms_segment_record *record =
            &g_array_index(now.records, struct ms_segment_record, i);
        if (!take_over(&before, record, &now.segments[i]))
            MS_TRY(ms_manifest_open(txn, record, &now.segments[i], err));
    }
    *open = now;
    now = (struct ms_open_segments){};
    return MS_OK;
}
