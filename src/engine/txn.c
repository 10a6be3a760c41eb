/* Records in a catalog transaction.
 *
 * LMDB has no checksums, so each stored value ends with one: the low 32 bits, little-endian, of
 * XXH3(value) seeded with XXH3(key). */
#include "base/fault_guard.h"
#include "engine/catalog_private.h"

enum {
    CHECKSUM_BYTES = 4
};

static MDB_val to_lmdb(struct ms_bytes bytes)
{
    return (MDB_val){.mv_size = bytes.len, .mv_data = (void *)bytes.data};
}

static struct ms_bytes from_lmdb(MDB_val value)
{
    return (struct ms_bytes){value.mv_data, value.mv_size};
}

static uint32_t checksum(struct ms_bytes key, struct ms_bytes value)
{
    return (uint32_t)ms_hash(value.data, value.len, ms_hash(key.data, key.len, 0));
}

static enum ms_status verify(struct ms_bytes key, MDB_val stored, struct ms_bytes *value_r,
                             struct ms_error *err)
{
    struct ms_bytes value = {stored.mv_data, stored.mv_size - CHECKSUM_BYTES};
    if (stored.mv_size < CHECKSUM_BYTES ||
        checksum(key, value) != ms_load_u32(value.data + value.len))
        return ms_fail(err, MS_CORRUPT, "a catalog record fails its checksum");
    *value_r = value;
    return MS_OK;
}

uint64_t ms_txn_version(const struct ms_txn *txn)
{
    return txn->version;
}

enum ms_status ms_txn_get(struct ms_txn *txn, enum ms_table table, struct ms_bytes key,
                          struct ms_bytes *value_r, struct ms_error *err)
{
    MS_GUARD_FAULTS(err, "the catalog");
    MDB_val lmdb_key = to_lmdb(key);
    MDB_val stored;
    int result = mdb_get(txn->txn, txn->tables[table], &lmdb_key, &stored);
    MS_TRY(ms_lmdb_check(result, "read the catalog", err));
    return verify(key, stored, value_r, err);
}

enum ms_status ms_txn_put(struct ms_txn *txn, enum ms_table table, struct ms_bytes key,
                          struct ms_bytes value, struct ms_error *err)
{
    MS_GUARD_FAULTS(err, "the catalog");
    MDB_val lmdb_key = to_lmdb(key);
    MDB_val room = {.mv_size = value.len + CHECKSUM_BYTES};
    /* Appending fills pages; an ordinary put would leave them half empty. */
    int result = mdb_put(txn->txn, txn->tables[table], &lmdb_key, &room, MDB_RESERVE | MDB_APPEND);
    if (result == MDB_KEYEXIST) {
        room.mv_size = value.len + CHECKSUM_BYTES;
        result = mdb_put(txn->txn, txn->tables[table], &lmdb_key, &room, MDB_RESERVE);
    }
    MS_TRY(ms_lmdb_check(result, "write to the catalog", err));
    if (value.len > 0)
        memcpy(room.mv_data, value.data, value.len);
    ms_store_u32((uint8_t *)room.mv_data + value.len, checksum(key, value));
    return MS_OK;
}

enum ms_status ms_txn_delete(struct ms_txn *txn, enum ms_table table, struct ms_bytes key,
                             struct ms_error *err)
{
    MS_GUARD_FAULTS(err, "the catalog");
    MDB_val lmdb_key = to_lmdb(key);
    int result = mdb_del(txn->txn, txn->tables[table], &lmdb_key, nullptr);
    return result == MDB_NOTFOUND ? MS_OK : ms_lmdb_check(result, "delete from the catalog", err);
}

struct cursor {
    MDB_cursor *lmdb;
    MDB_val key;
    MDB_val stored;
};

static void cursor_close(struct cursor *cursor)
{
    g_clear_pointer(&cursor->lmdb, mdb_cursor_close);
}

/* Moves to the first record at or after the key, and returns LMDB's result. */
static int cursor_open(struct cursor *cursor, struct ms_txn *txn, enum ms_table table,
                       struct ms_bytes key)
{
    int result = mdb_cursor_open(txn->txn, txn->tables[table], &cursor->lmdb);
    if (result != MDB_SUCCESS)
        return result;
    cursor->key = to_lmdb(key);
    return mdb_cursor_get(cursor->lmdb, &cursor->key, &cursor->stored,
                          key.len > 0 ? MDB_SET_RANGE : MDB_FIRST);
}

static bool has_prefix(struct ms_bytes key, struct ms_bytes prefix)
{
    return prefix.len == 0 ||
           (key.len >= prefix.len && memcmp(key.data, prefix.data, prefix.len) == 0);
}

enum ms_status ms_txn_seek(struct ms_txn *txn, enum ms_table table, struct ms_bytes key,
                           struct ms_bytes *key_r, struct ms_bytes *value_r, struct ms_error *err)
{
    MS_AUTO(cursor_close) struct cursor cursor = {};
    MS_GUARD_FAULTS(err, "the catalog");
    MS_TRY(ms_lmdb_check(cursor_open(&cursor, txn, table, key), "read the catalog", err));
    *key_r = from_lmdb(cursor.key);
    return verify(*key_r, cursor.stored, value_r, err);
}

enum ms_status ms_record_accept(void *, [[maybe_unused]] struct ms_bytes key,
                                [[maybe_unused]] struct ms_bytes value, struct ms_error *)
{
    return MS_OK;
}

enum ms_status ms_txn_each(struct ms_txn *txn, enum ms_table table, struct ms_bytes prefix,
                           ms_record_fn *visit, void *context, struct ms_error *err)
{
    MS_AUTO(cursor_close) struct cursor cursor = {};
    MS_GUARD_FAULTS(err, "the catalog");
    int result = cursor_open(&cursor, txn, table, prefix);
    while (result == MDB_SUCCESS) {
        /* Verified first, so that a damaged key cannot pass for the end of the range. */
        struct ms_bytes value;
        MS_TRY(verify(from_lmdb(cursor.key), cursor.stored, &value, err));
        if (!has_prefix(from_lmdb(cursor.key), prefix))
            return MS_OK;
        MS_TRY(visit(context, from_lmdb(cursor.key), value, err));
        result = mdb_cursor_get(cursor.lmdb, &cursor.key, &cursor.stored, MDB_NEXT);
    }
    return result == MDB_NOTFOUND ? MS_OK : ms_lmdb_check(result, "read the catalog", err);
}

enum ms_status ms_txn_delete_prefix(struct ms_txn *txn, enum ms_table table, struct ms_bytes prefix,
                                    struct ms_error *err)
{
    MS_GUARD_FAULTS(err, "the catalog");
    if (prefix.len == 0)
        return ms_lmdb_check(mdb_drop(txn->txn, txn->tables[table], 0), "empty a table", err);
    for (;;) {
        MS_AUTO(cursor_close) struct cursor cursor = {};
        int result = cursor_open(&cursor, txn, table, prefix);
        if (result == MDB_NOTFOUND ||
            (result == MDB_SUCCESS && !has_prefix(from_lmdb(cursor.key), prefix)))
            return MS_OK;
        if (result == MDB_SUCCESS)
            result = mdb_cursor_del(cursor.lmdb, 0);
        MS_TRY(ms_lmdb_check(result, "delete from the catalog", err));
    }
}

uint32_t ms_key_number(struct ms_bytes key, size_t index)
{
    uint32_t number = 0;
    if (key.len >= (index + 1) * sizeof number)
        memcpy(&number, key.data + index * sizeof number, sizeof number);
    return GUINT32_FROM_BE(number);
}
