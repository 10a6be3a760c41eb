#include "source/records.h"

#include <stdlib.h>

int ms_record_compare(const void *left, const void *right)
{
    uint32_t a = ((const struct ms_record *)left)->uid;
    uint32_t b = ((const struct ms_record *)right)->uid;
    return (a > b) - (a < b);
}

const struct ms_record *ms_records_find(const GArray *records, uint32_t uid)
{
    if (records->len == 0)
        return NULL;
    struct ms_record wanted = {.uid = uid};
    return bsearch(&wanted, records->data, records->len, sizeof wanted, ms_record_compare);
}

void ms_records_add_uids(const GArray *records, struct ms_uids *uids)
{
    for (guint i = 0; i < records->len; i++)
        ms_uids_add(uids, ms_records_at(records, i)->uid);
}
