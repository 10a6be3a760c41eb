#include "source/roster.h"

void ms_roster_init(struct ms_roster *roster, struct ms_key_changes *changes)
{
    *roster = (struct ms_roster){.records = ms_records_new(), .changes = changes};
}

void ms_roster_clear(struct ms_roster *roster)
{
    g_clear_pointer(&roster->records, g_array_unref);
    ms_key_table_clear(&roster->uids);
}

void ms_roster_empty(struct ms_roster *roster)
{
    ms_roster_clear(roster);
    ms_roster_init(roster, roster->changes);
    ms_key_changes_add_all(roster->changes);
}

uint32_t ms_roster_uid(const struct ms_roster *roster, uint64_t key)
{
    return GPOINTER_TO_UINT(ms_key_table_get(&roster->uids, key));
}

static void note_key(struct ms_roster *roster, const struct ms_record *record)
{
    uint32_t before = ms_roster_uid(roster, record->key);
    roster->shares_keys |= before != 0 && before != record->uid;
    if (record->uid > before)
        ms_key_table_put(&roster->uids, record->key, GUINT_TO_POINTER(record->uid));
    ms_key_changes_add(roster->changes, record->key);
}

static void add_record(struct ms_roster *roster, const struct ms_record *record)
{
    guint index = ms_records_seek(roster->records, record->uid);
    if (index == roster->records->len || ms_records_at(roster->records, index)->uid != record->uid)
        g_array_insert_vals(roster->records, index, record, 1);
    else if (ms_records_at(roster->records, index)->key != record->key)
        ms_key_changes_add_all(roster->changes);
    *ms_records_at(roster->records, index) = *record;
    if (record->key != 0)
        note_key(roster, record);
}

void ms_roster_add(struct ms_roster *roster, GArray *records)
{
    ms_records_sort(records);
    ms_key_table_reserve(&roster->uids, roster->uids.count + records->len);
    for (guint i = 0; i < records->len; i++)
        add_record(roster, ms_records_at(records, i));
}

GArray *ms_roster_changed(struct ms_roster *roster)
{
    struct ms_key_changes *changes = roster->changes;
    if (roster->shares_keys)
        ms_key_changes_add_all(changes);
    if (changes->all)
        return g_array_ref(roster->records);
    GArray *changed = ms_records_new();
    for (const struct ms_key_slot *slot = nullptr;
         (slot = ms_key_table_next(&changes->keys, slot)) != nullptr;) {
        const struct ms_record *record =
            ms_records_find(roster->records, ms_roster_uid(roster, slot->key));
        if (record != nullptr)
            g_array_append_vals(changed, record, 1);
    }
    ms_records_sort(changed);
    return changed;
}
