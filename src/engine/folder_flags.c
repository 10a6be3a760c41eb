/* MS_TABLE_FLAGS: the key is the mailbox's number and the flag's name, and the value its UIDs. */
#include "engine/folder_flags.h"

#include "engine/changes.h"
#include "query/filter.h"

static char *name_in(struct ms_bytes key)
{
    size_t start = MIN(key.len, sizeof(uint32_t));
    return g_strndup((const char *)key.data + start, key.len - start);
}

static GString *key_of(uint32_t mailbox, const char *name)
{
    struct ms_bytes number = MS_KEY(mailbox);
    return g_string_append(g_string_new_len((const char *)number.data, (gssize)number.len), name);
}

static enum ms_status decode(void *flags, struct ms_bytes key, struct ms_bytes record,
                             struct ms_error *err)
{
    g_autofree char *name = name_in(key);
    struct ms_reader reader = ms_reader_of(record);
    ms_uids_decode(ms_flags_uids(flags, name), &reader);
    return reader.failed ? ms_fail(err, MS_CORRUPT, "a record of flags is malformed") : MS_OK;
}

enum ms_status ms_folder_flags_load(struct ms_txn *txn, uint32_t mailbox, GHashTable **flags_r,
                                    struct ms_error *err)
{
    g_autoptr(GHashTable) flags = ms_flags_new();
    MS_TRY(ms_txn_each(txn, MS_TABLE_FLAGS, MS_KEY(mailbox), decode, flags, err));
    *flags_r = g_steal_pointer(&flags);
    return MS_OK;
}

static enum ms_status note_name(void *names, struct ms_bytes key,
                                [[maybe_unused]] struct ms_bytes record, struct ms_error *)
{
    g_hash_table_add(names, name_in(key));
    return MS_OK;
}

/* `uids` may be NULL for none. */
static enum ms_status store_flag(struct ms_txn *txn, uint32_t mailbox, const char *name,
                                 const struct ms_uids *uids, struct ms_error *err)
{
    g_autoptr(GString) key = key_of(mailbox, name);
    g_autoptr(GString) record = g_string_new(nullptr);
    if (uids != nullptr && uids->count > 0)
        ms_uids_encode(uids, record);
    struct ms_bytes stored = {(const uint8_t *)"", 0};
    MS_TRY(ms_allow_missing(ms_txn_get(txn, MS_TABLE_FLAGS, ms_bytes_of(key), &stored, err)));
    if (stored.len == record->len && memcmp(stored.data, record->str, stored.len) == 0)
        return MS_OK;
    MS_TRY(ms_changes_raise(txn, err));
    if (record->len == 0)
        return ms_txn_delete(txn, MS_TABLE_FLAGS, ms_bytes_of(key), err);
    return ms_txn_put(txn, MS_TABLE_FLAGS, ms_bytes_of(key), ms_bytes_of(record), err);
}

enum ms_status ms_folder_flags_store(struct ms_txn *txn, uint32_t mailbox, GHashTable *flags,
                                     struct ms_error *err)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    MS_TRY(ms_txn_each(txn, MS_TABLE_FLAGS, MS_KEY(mailbox), note_name, names, err));
    GHashTableIter iter;
    void *name;
    for (g_hash_table_iter_init(&iter, flags); g_hash_table_iter_next(&iter, &name, nullptr);) {
        if (strlen(name) <= MS_LABEL_MAX_BYTES)
            g_hash_table_add(names, g_strdup(name));
    }
    for (g_hash_table_iter_init(&iter, names); g_hash_table_iter_next(&iter, &name, nullptr);)
        MS_TRY(store_flag(txn, mailbox, name, g_hash_table_lookup(flags, name), err));
    return MS_OK;
}
