/* Which message has which UID. */
#pragma once

#include "base/uids.h"

#define MS_NS_PER_SEC 1000000000

struct ms_record {
    uint32_t uid;
    uint32_t len;    /* the message's bytes, at most UINT32_MAX; 0 if the UID is not ours */
    uint64_t offset; /* mbox: where they start; Maildir: the file's mtime in ns, or 0 if unknown */
    uint64_t key;    /* a hash of what tells the message from others: its file name or content */
};

static inline GArray *ms_records_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct ms_record));
}

static inline struct ms_record *ms_records_at(const GArray *records, size_t index)
{
    return &g_array_index(records, struct ms_record, index);
}

/* Puts them in UID order. Those of one UID keep theirs. */
void ms_records_sort(GArray *records);

/* The calls below take records in that order. */

/* The index of the first with that UID or a higher one; their count if there is none. */
guint ms_records_seek(const GArray *records, uint32_t uid);
/* NULL if none has the UID. */
const struct ms_record *ms_records_find(const GArray *records, uint32_t uid);

/* The key of that record, or 0. */
static inline uint64_t ms_records_key(const GArray *records, uint32_t uid)
{
    const struct ms_record *record = ms_records_find(records, uid);
    return record != nullptr ? record->key : 0;
}

void ms_records_add_uids(const GArray *records, struct ms_uids *uids);
void ms_records_remove_uids(const GArray *records, struct ms_uids *uids);
