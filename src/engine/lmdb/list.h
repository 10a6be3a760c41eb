/* Reads the lists of a segment, block by block. No bytes make it read outside the segment. */
#pragma once

#include "engine/lmdb/segment.h"

/* Where a term's entry lies, in bytes. */
struct ms_entry {
    uint32_t offset;
    uint32_t size;
};

/* Finds entries, and is quickest with ascending terms. Start from {.segment = ...}. */
struct ms_entry_finder {
    const struct ms_segment *segment;
    uint32_t ordinal; /* the term whose entry and size start at these two: */
    uint32_t offset;
    struct ms_reader sizes;
};

enum ms_status ms_entry_find(struct ms_entry_finder *finder, uint32_t ordinal,
                             struct ms_entry *entry_r, struct ms_error *err);

struct ms_list {
    const struct ms_segment *segment;
    enum ms_rank_zone zone;
    bool has_positions;
    bool damaged;           /* the list ends early; ms_list_close() reports it */
    uint32_t next_document; /* where the next block's span starts */
    uint64_t next, end;     /* in bits: the blocks that are left */

    /* The block that was read last: */
    uint32_t count;
    uint64_t positions; /* where those of its first document start; the block ends at `next` */
    uint32_t documents[MS_BLOCK_DOCUMENTS];
    uint32_t frequencies[MS_BLOCK_DOCUMENTS]; /* all 1 if the term has no positions */
};

/* The list is empty if the zone does not hold the term. To visit all of it:
 *
 *     MS_TRY(ms_list_open(&list, ...));
 *     while (ms_list_next(&list, NULL))
 *         ...
 *     MS_TRY(ms_list_close(&list, err));
 */
enum ms_status ms_list_open(struct ms_list *list, const struct ms_segment *segment,
                            struct ms_entry entry, enum ms_rank_zone zone, struct ms_error *err);
/* Reads the next block or, unless `wanted` is NULL, the next whose span has one of its documents.
 */
bool ms_list_next(struct ms_list *list, const struct ms_bitset *wanted);

static inline enum ms_status ms_list_close(const struct ms_list *list, struct ms_error *err)
{
    return list->damaged ? ms_segment_damaged(err, "a list overruns its end") : MS_OK;
}

/* Fills count + 1 offsets: where the positions of the block's first `count` documents start, and
 * where those of the last end. Returns false if the list is damaged. */
static inline bool ms_list_find_positions(struct ms_list *list, uint32_t count, uint64_t *offsets)
{
    const struct ms_segment segment = *list->segment;
    enum ms_rank_zone zone = list->zone;
    uint64_t offset = list->positions;
    for (uint32_t i = 0; i < count; i++) {
        offsets[i] = offset;
        uint32_t length = ms_segment_length(&segment, zone, list->documents[i]);
        if (G_UNLIKELY(list->frequencies[i] - 1 >= length)) {
            list->damaged = true;
            return false;
        }
        offset += ms_positions_size(list->frequencies[i], length);
    }
    offsets[count] = offset;
    list->damaged |= offset > list->next;
    return !list->damaged;
}

/* Verifies every byte of the segment, and decodes every list. */
enum ms_status ms_lists_check(const struct ms_segment *segment, struct ms_error *err);
