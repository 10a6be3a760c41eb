#include "engine/lmdb/merge_policy.h"

enum {
    /* Bounds a merge's memory and extra disk space, and a phrase's memory. */
    MERGED_BYTES_MAX = 128 << 20,
    MERGED_SEGMENTS_MAX = 32,
    /* A routine merge takes at least so many segments, and its result is so many times its largest
     * input. A message is thus rewritten a logarithmic number of times. */
    MERGED_SEGMENTS_MIN = 4,
    GROWTH = 3,
    /* Dropping deleted mail rewrites its segment, so it waits for one message in this many. */
    DEAD_RATIO = 4,
};

static const struct ms_segment_record *record_at(const GArray *records, size_t index)
{
    return &g_array_index(records, struct ms_segment_record, index);
}

static uint64_t dead_in(const struct ms_segment_record *record, const struct ms_uids *deleted)
{
    MS_AUTO_UIDS struct ms_uids live = {};
    ms_uids_add_range(&live, record->first, record->last);
    ms_uids_subtract(&live, deleted);
    return record->document_count - MIN(record->document_count, ms_uids_size(&live));
}

/* The most segments from `first` on that may be merged. */
static size_t longest_run(const GArray *records, size_t first, bool thorough)
{
    size_t best = 0;
    uint64_t total = 0;
    uint64_t largest = 0;
    for (size_t count = 1; count <= MERGED_SEGMENTS_MAX && first + count <= records->len; count++) {
        uint64_t bytes = record_at(records, first + count - 1)->bytes;
        total += bytes;
        largest = MAX(largest, bytes);
        if (total > MERGED_BYTES_MAX)
            break;
        if (thorough ? count > 1 : count >= MERGED_SEGMENTS_MIN && total >= GROWTH * largest)
            best = count;
    }
    return best;
}

struct ms_merge_choice ms_merge_choose(const GArray *records, const struct ms_uids *deleted,
                                       bool thorough)
{
    for (size_t first = 0; first < records->len; first++) {
        size_t count = longest_run(records, first, thorough);
        if (count > 0)
            return (struct ms_merge_choice){first, count};
        const struct ms_segment_record *record = record_at(records, first);
        uint64_t dead = dead_in(record, deleted);
        if (dead > 0 && (thorough || dead * DEAD_RATIO >= record->document_count))
            return (struct ms_merge_choice){first, 1};
    }
    return (struct ms_merge_choice){};
}
