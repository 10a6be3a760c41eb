/* MS_TABLE_TRAITS has two kinds of record, each with a key of two numbers:
 *
 *   TRAITS, message / 64   for each message of the chunk, up to the last that there is: the u64
 *                          mark, the u32 size, a byte of the bits below, and the language's byte
 *   FILE_NAMES, message    the names, and a NUL
 *
 * A chunk goes once all of its 64 messages are deleted. */
#include "engine/traits.h"

enum {
    TRAITS,
    FILE_NAMES,
};

enum {
    CHUNK_MESSAGES = 64,
    AT_SIZE = 8,
    AT_BITS = 12,
    AT_LANGUAGE = 13,
    ENTRY_BYTES = 14,
    HAS_ATTACHMENT = 1 << 0,
    IS_PARTIAL = 1 << 1,
};

static void encode(const struct ms_traits *traits, uint8_t *entry)
{
    ms_store_u64(entry, traits->mark);
    ms_store_u32(entry + AT_SIZE, traits->size);
    entry[AT_BITS] =
        (traits->has_attachment ? HAS_ATTACHMENT : 0) | (traits->is_partial ? IS_PARTIAL : 0);
    entry[AT_LANGUAGE] = traits->language;
}

enum ms_status ms_traits_append(struct ms_txn *txn, uint32_t first, const struct ms_traits *traits,
                                size_t count, struct ms_error *err)
{
    for (size_t i = 0; i < count;) {
        struct ms_bytes key = MS_KEY2(TRAITS, (uint32_t)(first + i) / CHUNK_MESSAGES);
        uint8_t chunk[CHUNK_MESSAGES * ENTRY_BYTES] = {};
        struct ms_bytes stored = {(const uint8_t *)"", 0};
        MS_TRY(ms_allow_missing(ms_txn_get(txn, MS_TABLE_TRAITS, key, &stored, err)));
        memcpy(chunk, stored.data, MIN(stored.len, sizeof chunk));
        size_t len = (first + i) % CHUNK_MESSAGES * ENTRY_BYTES;
        for (; i < count && len < sizeof chunk; len += ENTRY_BYTES)
            encode(&traits[i++], chunk + len);
        MS_TRY(ms_txn_put(txn, MS_TABLE_TRAITS, key, (struct ms_bytes){chunk, len}, err));
    }
    return MS_OK;
}

enum ms_status ms_traits_read(struct ms_traits_reader *reader, uint32_t number,
                              struct ms_traits *traits_r, struct ms_error *err)
{
    if (reader->record.len == 0 || reader->chunk != number / CHUNK_MESSAGES) {
        reader->chunk = number / CHUNK_MESSAGES;
        reader->record.len = 0;
        MS_TRY(ms_allow_missing(ms_txn_get(reader->txn, MS_TABLE_TRAITS,
                                           MS_KEY2(TRAITS, reader->chunk), &reader->record, err)));
    }
    size_t at = (size_t)(number % CHUNK_MESSAGES) * ENTRY_BYTES;
    if (reader->record.len < at + ENTRY_BYTES)
        return ms_fail(err, MS_CORRUPT, "the catalog has lost the traits of message %u", number);
    const uint8_t *entry = reader->record.data + at;
    *traits_r = (struct ms_traits){
        .mark = ms_load_u64(entry),
        .size = ms_load_u32(entry + AT_SIZE),
        .has_attachment = (entry[AT_BITS] & HAS_ATTACHMENT) != 0,
        .is_partial = (entry[AT_BITS] & IS_PARTIAL) != 0,
        .language = entry[AT_LANGUAGE],
    };
    return MS_OK;
}

enum ms_status ms_traits_drop(struct ms_txn *txn, uint32_t number, const struct ms_uids *deleted,
                              struct ms_error *err)
{
    uint32_t first = MAX(number - number % CHUNK_MESSAGES, 1);
    if (ms_uids_run_end(deleted, first - 1) < (number | (CHUNK_MESSAGES - 1)))
        return MS_OK;
    return ms_txn_delete(txn, MS_TABLE_TRAITS, MS_KEY2(TRAITS, number / CHUNK_MESSAGES), err);
}

enum ms_status ms_file_names_put(struct ms_txn *txn, uint32_t number, const char *names,
                                 struct ms_error *err)
{
    return ms_txn_put(txn, MS_TABLE_TRAITS, MS_KEY2(FILE_NAMES, number),
                      (struct ms_bytes){(const uint8_t *)names, strlen(names) + 1}, err);
}

enum ms_status ms_file_names_delete(struct ms_txn *txn, uint32_t number, struct ms_error *err)
{
    return ms_txn_delete(txn, MS_TABLE_TRAITS, MS_KEY2(FILE_NAMES, number), err);
}

struct walk {
    ms_file_names_fn *visit;
    void *context;
};

static enum ms_status visit_names(void *context, struct ms_bytes key, struct ms_bytes record,
                                  struct ms_error *err)
{
    const struct walk *walk = context;
    if (record.len == 0 || record.data[record.len - 1] != '\0')
        return ms_fail(err, MS_CORRUPT, "a record of file names is malformed");
    walk->visit(walk->context, ms_key_number(key, 1), (const char *)record.data);
    return MS_OK;
}

enum ms_status ms_file_names_each(struct ms_txn *txn, ms_file_names_fn *visit, void *context,
                                  struct ms_error *err)
{
    return ms_txn_each(txn, MS_TABLE_TRAITS, MS_KEY(FILE_NAMES), visit_names,
                       &(struct walk){visit, context}, err);
}
