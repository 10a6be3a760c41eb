/* MS_TABLE_META, key "changes": a u64. */
#include "engine/changes.h"

#define KEY MS_KEY_TEXT("changes")

enum ms_status ms_changes_get(struct ms_txn *txn, uint64_t *changes_r, struct ms_error *err)
{
    struct ms_bytes record = {};
    MS_TRY(ms_allow_missing(ms_txn_get(txn, MS_TABLE_META, KEY, &record, err)));
    *changes_r = record.len == sizeof *changes_r ? ms_load_u64(record.data) : 0;
    return MS_OK;
}

enum ms_status ms_changes_raise(struct ms_txn *txn, struct ms_error *err)
{
    uint64_t changes;
    MS_TRY(ms_changes_get(txn, &changes, err));
    uint64_t now = (uint64_t)g_get_real_time();
    uint8_t record[sizeof changes];
    ms_store_u64(record, MAX(changes + 1, now));
    return ms_txn_put(txn, MS_TABLE_META, KEY, (struct ms_bytes){record, sizeof record}, err);
}
