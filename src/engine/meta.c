/* MS_TABLE_META, key "index": the five numbers of struct ms_meta as varints, then the key. */
#include "engine/meta.h"

#include <stdlib.h>

#define KEY MS_KEY_TEXT("index")

enum ms_status ms_meta_get(struct ms_txn *txn, struct ms_meta *meta_r, struct ms_error *err)
{
    struct ms_bytes record;
    enum ms_status status = ms_txn_get(txn, MS_TABLE_META, KEY, &record, err);
    if (status == MS_NOT_FOUND) {
        *meta_r = (struct ms_meta){.next_mailbox = 1, .next_message = 1};
        arc4random_buf(meta_r->identity_key, sizeof meta_r->identity_key);
        return MS_OK;
    }
    MS_TRY(status);

    struct ms_reader reader = ms_reader_of(record);
    meta_r->settings = (uint32_t)ms_read_varint(&reader);
    meta_r->next_mailbox = (uint32_t)ms_read_varint(&reader);
    meta_r->next_message = (uint32_t)ms_read_varint(&reader);
    meta_r->recovered = ms_read_varint(&reader) != 0;
    meta_r->build = ms_read_varint(&reader);
    struct ms_bytes key = ms_read_fixed(&reader, sizeof meta_r->identity_key);
    if (reader.failed)
        return ms_fail(err, MS_CORRUPT, "the catalog's index record is malformed");
    memcpy(meta_r->identity_key, key.data, key.len);
    return MS_OK;
}

enum ms_status ms_meta_put(struct ms_txn *txn, const struct ms_meta *meta, struct ms_error *err)
{
    g_autoptr(GString) record = g_string_new(nullptr);
    ms_put_varint(record, meta->settings);
    ms_put_varint(record, meta->next_mailbox);
    ms_put_varint(record, meta->next_message);
    ms_put_varint(record, meta->recovered);
    ms_put_varint(record, meta->build);
    g_string_append_len(record, (const char *)meta->identity_key, sizeof meta->identity_key);
    return ms_txn_put(txn, MS_TABLE_META, KEY, ms_bytes_of(record), err);
}
