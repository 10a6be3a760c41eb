/* A segment: the immutable index of some messages, in two blobs. One is the vocabulary of its
 * terms (vocabulary_format.h). The other is the content below, with the checksums of pages.h.
 * Inside a segment the messages are documents 0, 1, 2... in the order of their numbers.
 *
 *   entries    One for each term, in the vocabulary's order, each padded to whole bytes.
 *   sizes      Each entry's size in bytes, as a varint.
 *   groups     For every MS_GROUP_TERMS-th term: u32 offset of its entry, u32 offset in `sizes`.
 *   numbers    For each document: u32 message number, less the first of the segment's record.
 *   zones      For each zone, for each document: u64 positions << 36 | ms_letters_of() its tokens.
 *   summary    u32 each: format version, terms, documents, size of `entries`, size of `sizes`.
 *
 * Integers are little-endian. An entry is a stream of bits (bits.h), in which size(bits, k) is
 * code(bits / 8, k) and 3 bits for the remainder:
 *
 *   4 bits     the zones that hold the term, MS_ZONE_BODY lowest
 *   1 bit      whether the term has positions
 *   then for each of those zones, a list:
 *     size(the rest of the list, 2), except in the last list
 *     blocks of MS_BLOCK_DOCUMENTS documents, and a last one of that many or fewer
 *
 * A block's span is the documents from the one after the previous block's last (or from 0) to its
 * own last, or to the segment's last if it ends the list. A search steps over whole blocks.
 *
 *   1 bit      whether another block follows
 *   if so      code(span - MS_BLOCK_DOCUMENTS, 6), size(the rest of the block, 7)
 *   if not     code(documents - 1, 0)
 *   for each document: code(documents skipped since the one before, ms_gap_order()) and, if the
 *                      term has positions, code(their count - 1, 0)
 *   for each document: its positions (positions.h)
 */
#pragma once

#include "base/scope.h"
#include "engine/lmdb/positions.h"
#include "engine/lmdb/terms.h"
#include "engine/pages.h"

enum {
    MS_SEGMENT_VERSION = 1,
    MS_GROUP_TERMS = 32,
    MS_GROUP_BYTES = 8,
    MS_BLOCK_DOCUMENTS = 64,
    MS_LIST_SIZE_ORDER = 2,
    MS_BLOCK_SPAN_ORDER = 6,
    MS_BLOCK_SIZE_ORDER = 7,
};

/* The k that suits the gaps between `count` of `all` documents. Mail comes in threads, so gaps are
 * more often small than their average suggests. */
static inline unsigned ms_gap_order(uint32_t count, uint32_t all)
{
    unsigned order = ms_log2(all) - ms_log2(count);
    return order - MIN(order, count == 1 ? 1U : 2U);
}

struct ms_segment {
    GBytes *words_blob;
    GBytes *postings_blob;
    struct ms_vocabulary words;
    struct ms_pages pages;
    uint32_t first_number;
    uint32_t document_count;
    uint32_t sizes, groups; /* where these sections start */
    const uint8_t *numbers;
    const uint8_t *zones;
};

/* Keeps references to the blobs. On MS_OK the caller ends *segment_r with ms_segment_close(). */
enum ms_status ms_segment_open(GBytes *words, GBytes *postings, struct ms_segment *segment_r,
                               struct ms_error *err);
void ms_segment_close(struct ms_segment *segment);

static inline uint32_t ms_segment_number(const struct ms_segment *segment, uint32_t document)
{
    return segment->first_number +
           ms_load_u32(segment->numbers + (size_t)document * sizeof(uint32_t));
}

/* The document's u64 in the section `zones`. */
static inline uint64_t ms_segment_zone(const struct ms_segment *segment, enum ms_rank_zone zone,
                                       uint32_t document)
{
    return ms_load_u64(segment->zones +
                       ((size_t)zone * segment->document_count + document) * sizeof(uint64_t));
}

static inline uint32_t ms_segment_length(const struct ms_segment *segment, enum ms_rank_zone zone,
                                         uint32_t document)
{
    return (uint32_t)(ms_segment_zone(segment, zone, document) >> MS_LETTER_BITS);
}

#define ms_segment_damaged(err, what) ms_fail((err), MS_CORRUPT, "damaged segment: %s", (what))
