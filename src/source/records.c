#include "source/records.h"

static int compare_uids(const void *left, const void *right)
{
    uint32_t a = ((const struct ms_record *)left)->uid;
    uint32_t b = ((const struct ms_record *)right)->uid;
    return (a > b) - (a < b);
}

void ms_records_sort(GArray *records)
{
    guint sorted = 1;
    while (sorted < records->len &&
           ms_records_at(records, sorted - 1)->uid <= ms_records_at(records, sorted)->uid)
        sorted++;
    if (sorted < records->len)
        g_array_sort(records, compare_uids);
}

guint ms_records_seek(const GArray *records, uint32_t uid)
{
    guint high = records->len;
    if (high == 0 || ms_records_at(records, high - 1)->uid < uid)
        return high;
    guint low = 0;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (ms_records_at(records, middle)->uid < uid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct ms_record *ms_records_find(const GArray *records, uint32_t uid)
{
    guint index = ms_records_seek(records, uid);
    bool found = index < records->len && ms_records_at(records, index)->uid == uid;
    return found ? ms_records_at(records, index) : nullptr;
}

void ms_records_add_uids(const GArray *records, struct ms_uids *uids)
{
    MS_AUTO_UIDS struct ms_uids added = {};
    for (guint i = 0; i < records->len; i++)
        ms_uids_add(&added, ms_records_at(records, i)->uid);
    ms_uids_unite(uids, &added);
}

void ms_records_remove_uids(const GArray *records, struct ms_uids *uids)
{
    MS_AUTO_UIDS struct ms_uids removed = {};
    ms_records_add_uids(records, &removed);
    ms_uids_subtract(uids, &removed);
}
