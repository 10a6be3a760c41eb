/* MS_TABLE_FLAWS: the key is the mailbox's number and the UID. The value is the varint kind, then
 * the cause after its varint length. */
#include "engine/flaws.h"

const char *ms_flaw_kind_name(enum ms_flaw_kind kind)
{
    static const char *const names[MS_FLAW_KINDS] = {[MS_FLAW_SKIPPED] = "skipped",
                                                     [MS_FLAW_DEGRADED] = "degraded",
                                                     [MS_FLAW_WAITING] = "waiting"};
    return names[kind];
}

void ms_flaw_clear(struct ms_flaw *flaw)
{
    g_clear_pointer(&flaw->cause, g_free);
}

static void clear_element(void *flaw)
{
    ms_flaw_clear(flaw);
}

GArray *ms_flaw_array_new(void)
{
    GArray *flaws = g_array_new(FALSE, FALSE, sizeof(struct ms_flaw));
    g_array_set_clear_func(flaws, clear_element);
    return flaws;
}

enum ms_status ms_flaw_put(struct ms_txn *txn, uint32_t mailbox, const struct ms_flaw *flaw,
                           struct ms_error *err)
{
    g_autoptr(GString) record = g_string_new(nullptr);
    ms_put_varint(record, flaw->kind);
    ms_put_string(record, flaw->cause);
    return ms_txn_put(txn, MS_TABLE_FLAWS, MS_KEY2(mailbox, flaw->uid), ms_bytes_of(record), err);
}

static enum ms_status decode(uint32_t uid, struct ms_bytes record, struct ms_flaw *flaw_r,
                             struct ms_error *err)
{
    struct ms_reader reader = ms_reader_of(record);
    uint64_t kind = ms_read_varint(&reader);
    g_autofree char *cause = ms_read_string(&reader);
    if (reader.failed || kind >= MS_FLAW_KINDS)
        return ms_fail(err, MS_CORRUPT, "the note on UID %u is malformed", uid);
    *flaw_r = (struct ms_flaw){uid, (enum ms_flaw_kind)kind, g_steal_pointer(&cause)};
    return MS_OK;
}

enum ms_status ms_flaw_get(struct ms_txn *txn, uint32_t mailbox, uint32_t uid,
                           struct ms_flaw *flaw_r, struct ms_error *err)
{
    struct ms_bytes record;
    MS_TRY(ms_txn_get(txn, MS_TABLE_FLAWS, MS_KEY2(mailbox, uid), &record, err));
    return decode(uid, record, flaw_r, err);
}

static enum ms_status collect(void *flaws, struct ms_bytes key, struct ms_bytes record,
                              struct ms_error *err)
{
    struct ms_flaw flaw;
    MS_TRY(decode(ms_key_number(key, 1), record, &flaw, err));
    g_array_append_val(flaws, flaw);
    return MS_OK;
}

enum ms_status ms_flaws_load(struct ms_txn *txn, uint32_t mailbox, GArray **flaws_r,
                             struct ms_error *err)
{
    g_autoptr(GArray) flaws = ms_flaw_array_new();
    MS_TRY(ms_txn_each(txn, MS_TABLE_FLAWS, MS_KEY(mailbox), collect, flaws, err));
    *flaws_r = g_steal_pointer(&flaws);
    return MS_OK;
}

enum ms_status ms_flaws_remove(struct ms_txn *txn, uint32_t mailbox, const struct ms_uids *uids,
                               struct ms_error *err)
{
    /* Notes are few, so this goes from note to note and not from UID to UID. */
    for (uint32_t uid = 0; (uid = ms_uids_next(uids, uid)) != 0;) {
        struct ms_bytes key = {};
        struct ms_bytes record;
        MS_TRY(ms_allow_missing(
            ms_txn_seek(txn, MS_TABLE_FLAWS, MS_KEY2(mailbox, uid), &key, &record, err)));
        if (key.len == 0 || ms_key_number(key, 0) != mailbox)
            break;
        uid = ms_key_number(key, 1);
        if (ms_uids_contains(uids, uid))
            MS_TRY(ms_txn_delete(txn, MS_TABLE_FLAWS, MS_KEY2(mailbox, uid), err));
    }
    return MS_OK;
}
