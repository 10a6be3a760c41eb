/* Where a phrase starts, in one zone of one segment.
 *
 * The candidate documents lie end to end in a bitmap with a bit for each of their positions. Each
 * slot keeps only the starts that it agrees with, so its terms are read one after another, however
 * many they are, and positions are decoded only in the documents that are still in the running. */
#pragma once

#include "base/bitset.h"
#include "engine/budget.h"
#include "engine/lmdb/slots.h"

/* The documents that can hold a match, and their places in the bitmap. */
struct ms_candidates {
    const struct ms_segment *segment;
    enum ms_rank_zone zone;
    struct ms_bitset documents;
    uint32_t *offsets; /* by document: the bit of its position 0, a multiple of 64 */
    uint32_t bits;
};

struct ms_located {
    struct ms_bitset documents; /* those with a start */
    struct ms_bitset starts;
    bool cut_short; /* the budget ran out, and some slots were not applied */
};

/* Begins with the documents whose messages are wanted and that hold the phrase's rarest slot.
 * The caller clears *candidates_r, whatever the status. */
enum ms_status ms_candidates_find(const struct ms_segment *segment, enum ms_rank_zone zone,
                                  GArray *slots, const struct ms_bitset *wanted,
                                  struct ms_candidates *candidates_r, struct ms_error *err);
void ms_candidates_clear(struct ms_candidates *candidates);

enum ms_locate_detail {
    MS_LOCATE_DOCUMENTS, /* some of their starts may be missing */
    MS_LOCATE_STARTS,
};

/* `header` is NULL, or the slot of the marks between which the phrase must lie. Reorders the
 * slots. The caller clears *located_r, whatever the status. */
enum ms_status ms_locate(const struct ms_candidates *candidates, GArray *slots,
                         const struct ms_slot *header, enum ms_locate_detail detail,
                         const struct ms_budget *budget, struct ms_located *located_r,
                         struct ms_error *err);
void ms_located_clear(struct ms_located *located);

/* How many starts the document has. */
uint32_t ms_located_count(const struct ms_located *located, const struct ms_candidates *candidates,
                          uint32_t document);
