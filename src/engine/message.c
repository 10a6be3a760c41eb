/* MS_TABLE_MESSAGES, by number: the identity; the varints date, length, size and is_shallow; then
 * the sender and the subject, each after its varint length. Number 0 is no message, and holds what
 * the last collection left: its varint time, the set of deleted numbers, and that of those without
 * a place.
 *
 * MS_TABLE_IDENTITIES: from the first 8 bytes of an identity to the number. */
#include "engine/message.h"

#include <sodium.h>
#include <time.h>

#include "engine/flaws.h"
#include "engine/mailbox.h"
#include "engine/places.h"
#include "engine/traits.h"

enum {
    IDENTITY_KEY_BYTES = 8,
    COLLECTION_RECORD = 0,
    GRACE_SECS = 3600,
};

static_assert(sizeof(struct ms_identity) == crypto_shorthash_siphashx24_BYTES);
static_assert(MS_IDENTITY_KEY_BYTES == crypto_shorthash_siphashx24_KEYBYTES);

void ms_message_clear(struct ms_message *message)
{
    g_clear_pointer(&message->from, g_free);
    g_clear_pointer(&message->subject, g_free);
}

/* Returns the length of the copy. */
static size_t copy_with_lf(const char *raw, size_t len, char *copy)
{
    char *out = copy;
    for (const char *end = raw + len; raw < end;) {
        const char *cr = memchr(raw, '\r', (size_t)(end - raw));
        if (cr == nullptr)
            return (size_t)((char *)mempcpy(out, raw, (size_t)(end - raw)) - copy);
        bool ends_line = cr + 1 < end && cr[1] == '\n';
        out = mempcpy(out, raw, (size_t)(cr - raw) + !ends_line);
        raw = cr + 1;
    }
    return (size_t)(out - copy);
}

struct ms_identity ms_identity_of(const struct ms_meta *meta, const char *raw, size_t len)
{
    g_autofree char *copy = nullptr;
    if (len > 0 && memchr(raw, '\r', len) != nullptr) {
        copy = g_malloc(len);
        len = copy_with_lf(raw, len, copy);
        raw = copy;
    }
    struct ms_identity identity;
    crypto_shorthash_siphashx24(identity.bytes, (const uint8_t *)raw, len, meta->identity_key);
    return identity;
}

static guint identity_hash(const void *identity)
{
    return ms_load_u32(identity);
}

static gboolean identity_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct ms_identity)) == 0;
}

GHashTable *ms_identity_table_new(void)
{
    return g_hash_table_new(identity_hash, identity_equal);
}

static struct ms_bytes identity_key(const struct ms_identity *identity)
{
    return (struct ms_bytes){identity->bytes, IDENTITY_KEY_BYTES};
}

enum ms_status ms_message_get(struct ms_txn *txn, uint32_t number, struct ms_message *message_r,
                              struct ms_error *err)
{
    struct ms_bytes record = {};
    MS_TRY(ms_allow_missing(ms_txn_get(txn, MS_TABLE_MESSAGES, MS_KEY(number), &record, err)));
    if (record.len < sizeof message_r->identity)
        return ms_fail(err, MS_CORRUPT, "the catalog has lost message %u", number);
    struct ms_reader reader = ms_reader_of(record);
    struct ms_bytes identity = ms_read_fixed(&reader, sizeof message_r->identity);
    memcpy(&message_r->identity, identity.data, identity.len);
    message_r->date = (uint32_t)ms_read_varint(&reader);
    message_r->length = (uint32_t)ms_read_varint(&reader);
    message_r->size = (uint32_t)ms_read_varint(&reader);
    message_r->is_shallow = ms_read_varint(&reader) != 0;
    message_r->from = ms_read_string(&reader);
    message_r->subject = ms_read_string(&reader);
    return MS_OK;
}

enum ms_status ms_message_find(struct ms_txn *txn, const struct ms_identity *identity,
                               uint32_t *number_r, struct ms_message *message_r,
                               struct ms_error *err)
{
    struct ms_bytes number;
    MS_TRY(ms_txn_get(txn, MS_TABLE_IDENTITIES, identity_key(identity), &number, err));
    MS_TRY(ms_message_get(txn, ms_key_number(number, 0), message_r, err));
    if (memcmp(&message_r->identity, identity, sizeof *identity) != 0) {
        ms_message_clear(message_r);
        return ms_fail(err, MS_NOT_FOUND, "no such message in the catalog");
    }
    *number_r = ms_key_number(number, 0);
    return MS_OK;
}

enum ms_status ms_message_put(struct ms_txn *txn, uint32_t number, const struct ms_message *message,
                              bool complete, struct ms_error *err)
{
    g_autoptr(GString) record = g_string_sized_new(256);
    g_string_append_len(record, (const char *)&message->identity, sizeof message->identity);
    ms_put_varint(record, message->date);
    ms_put_varint(record, message->length);
    ms_put_varint(record, message->size);
    ms_put_varint(record, message->is_shallow);
    ms_put_string(record, message->from);
    ms_put_string(record, message->subject);
    MS_TRY(ms_txn_put(txn, MS_TABLE_MESSAGES, MS_KEY(number), ms_bytes_of(record), err));
    if (!complete)
        return MS_OK;
    return ms_txn_put(txn, MS_TABLE_IDENTITIES, identity_key(&message->identity), MS_KEY(number),
                      err);
}

enum ms_status ms_message_retire(struct ms_txn *txn, uint32_t number, struct ms_error *err)
{
    MS_AUTO(ms_message_clear) struct ms_message message = {};
    MS_TRY(ms_message_get(txn, number, &message, err));
    struct ms_bytes key = identity_key(&message.identity);
    struct ms_bytes found = {};
    MS_TRY(ms_allow_missing(ms_txn_get(txn, MS_TABLE_IDENTITIES, key, &found, err)));
    if (ms_key_number(found, 0) == number)
        MS_TRY(ms_txn_delete(txn, MS_TABLE_IDENTITIES, key, err));
    return ms_txn_delete(txn, MS_TABLE_FLAWS, MS_KEY2(MS_FLAWS_BY_MESSAGE, number), err);
}

static enum ms_status delete_message(struct ms_txn *txn, uint32_t number,
                                     const struct ms_uids *deleted, struct ms_error *err)
{
    MS_TRY(ms_traits_drop(txn, number, deleted, err));
    MS_TRY(ms_message_retire(txn, number, err));
    MS_TRY(ms_file_names_delete(txn, number, err));
    return ms_txn_delete(txn, MS_TABLE_MESSAGES, MS_KEY(number), err);
}

struct collection {
    int64_t time;
    struct ms_uids deleted;
    struct ms_uids placeless;
};

static void collection_clear(struct collection *collection)
{
    ms_uids_clear(&collection->deleted);
    ms_uids_clear(&collection->placeless);
}

static enum ms_status collection_get(struct ms_txn *txn, struct collection *collection,
                                     struct ms_error *err)
{
    struct ms_bytes record;
    enum ms_status status =
        ms_txn_get(txn, MS_TABLE_MESSAGES, MS_KEY(COLLECTION_RECORD), &record, err);
    if (status != MS_OK)
        return ms_allow_missing(status);
    struct ms_reader reader = ms_reader_of(record);
    collection->time = (int64_t)ms_read_varint(&reader);
    ms_uids_decode(&collection->deleted, &reader);
    ms_uids_decode(&collection->placeless, &reader);
    return reader.failed ? ms_fail(err, MS_CORRUPT, "the collection record is malformed") : MS_OK;
}

static enum ms_status collection_put(struct ms_txn *txn, const struct collection *collection,
                                     struct ms_error *err)
{
    g_autoptr(GString) record = g_string_new(nullptr);
    ms_put_varint(record, (uint64_t)collection->time);
    ms_uids_encode(&collection->deleted, record);
    ms_uids_encode(&collection->placeless, record);
    return ms_txn_put(txn, MS_TABLE_MESSAGES, MS_KEY(COLLECTION_RECORD), ms_bytes_of(record), err);
}

enum ms_status ms_messages_deleted(struct ms_txn *txn, struct ms_uids *numbers,
                                   struct ms_error *err)
{
    MS_AUTO(collection_clear) struct collection collection = {};
    MS_TRY(collection_get(txn, &collection, err));
    ms_uids_unite(numbers, &collection.deleted);
    return MS_OK;
}

static enum ms_status find_placeless(struct ms_txn *txn, struct ms_uids *numbers,
                                     struct ms_error *err)
{
    struct ms_meta meta;
    MS_TRY(ms_meta_get(txn, &meta, err));
    g_autoptr(GPtrArray) mailboxes = nullptr;
    MS_TRY(ms_mailbox_list(txn, &mailboxes, err));
    MS_AUTO_BITSET struct ms_bitset placed = ms_bitset_new(meta.next_message);
    for (guint i = 0; i < mailboxes->len; i++) {
        g_autoptr(GArray) places = nullptr;
        MS_TRY(ms_places_load_checked(txn, mailboxes->pdata[i], &placed, &places, err));
    }
    for (uint32_t number = 1; number < meta.next_message; number++) {
        if (!ms_bitset_has(&placed, number))
            ms_uids_add(numbers, number);
    }
    return MS_OK;
}

enum ms_status ms_messages_collect(struct ms_catalog *catalog, bool now, struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_read(catalog, &txn, err));
    MS_AUTO(collection_clear) struct collection last = {};
    MS_TRY(collection_get(txn, &last, err));
    if (!now && ABS(time(nullptr) - last.time) < GRACE_SECS)
        return MS_OK;
    MS_AUTO(collection_clear) struct collection next = {.time = time(nullptr)};
    MS_TRY(find_placeless(txn, &next.placeless, err));
    ms_uids_subtract(&next.placeless, &last.deleted);
    ms_txn_end(&txn);
    if (next.placeless.count == 0 && last.placeless.count == 0)
        return MS_OK;

    /* Only the holder of the write lock adds places, so none of these has gained one. */
    MS_AUTO_UIDS struct ms_uids due = ms_uids_copy(&next.placeless);
    if (!now)
        ms_uids_intersect(&due, &last.placeless);
    ms_uids_subtract(&next.placeless, &due);
    next.deleted = ms_uids_copy(&last.deleted);
    ms_uids_unite(&next.deleted, &due);
    MS_TRY(ms_txn_begin_write(catalog, &txn, err));
    for (uint32_t number = 0; (number = ms_uids_next(&due, number)) != 0;)
        MS_TRY(delete_message(txn, number, &next.deleted, err));
    MS_TRY(collection_put(txn, &next, err));
    MS_TRY(ms_txn_commit(&txn, err));
    return !now && due.count > 0 ? ms_catalog_shrink(catalog, err) : MS_OK;
}
