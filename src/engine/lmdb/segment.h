/* A segment: the immutable index of some messages, in two blobs. One is the vocabulary of its
 * terms (vocabulary_format.h). The other is the content below, with the checksums of pages.h.
 * Inside a segment the messages are documents 0, 1, 2... in the order of their numbers.
 *
 *   entries    One for each term, in the vocabulary's order, each padded to whole bytes.
 *   sizes      Each entry's size in bytes, as a varint.
 *   groups     For every MS_GROUP_TERMS-th term: u32 offset of its entry, u32 offset in `sizes`.
 *   numbers    For each document: u32 message number.
 *   zones      For each zone, for each document: u64 positions << 36 | ms_letters_of() its tokens.
 *   summary    u32 each: format version, terms, documents, size of `entries`, size of `sizes`.
 *
 * Integers are little-endian. An entry is a stream of bits (bits.h):
 *
 *   4 bits     the zones that hold the term, MS_ZONE_BODY lowest
 *   1 bit      whether the term has positions
 *   then for each of those zones, a list:
 *     code(size of the rest of the list / 8, 2), then 3 bits for its remainder; not in the last
 *     code(documents - 1, 0)
 *     for each document: code(documents skipped since the one before, ms_gap_order()) and, if the
 *                        term has positions, code(their count - 1, 0)
 *     for each document: its positions (positions.h)
 */
#pragma once

#include "base/scope.h"
#include "engine/lmdb/positions.h"
#include "engine/lmdb/terms.h"
#include "engine/pages.h"

enum {
    MS_SEGMENT_VERSION = 1,
    MS_GROUP_TERMS = 32,
    MS_LIST_SIZE_ORDER = 2,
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
    uint32_t document_count;
    uint32_t sizes, groups; /* where these sections start */
    const uint8_t *numbers;
    const uint8_t *zones;
};

/* Keeps references to the blobs. On MS_OK the caller ends *segment_r with ms_segment_close(). */
enum ms_status ms_segment_open(GBytes *words, GBytes *postings, struct ms_segment *segment_r,
                               struct ms_error *err);
void ms_segment_close(struct ms_segment *segment);

/* Verifies every byte, and decodes every list. */
enum ms_status ms_segment_check(const struct ms_segment *segment, struct ms_error *err);

static inline uint32_t ms_segment_number(const struct ms_segment *segment, uint32_t document)
{
    return ms_load_u32(segment->numbers + (size_t)document * sizeof(uint32_t));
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

/* Where a term's entry lies, in bytes. */
struct ms_entry {
    uint32_t offset;
    uint32_t size;
};

/* Reads the lists of one segment, one at a time. It is quickest with terms in ascending order.
 * Start from {.segment = ...}. */
struct ms_list_reader {
    const struct ms_segment *segment;

    /* The list that was read last: */
    uint32_t count; /* of documents; 0 if the zone does not hold the term */
    uint32_t *documents;
    uint32_t *frequencies; /* all 1 if the term has no positions */
    bool has_positions;
    uint64_t positions; /* the offset in bits of the first document's */
    uint64_t end;       /* and of the end of the list */

    uint32_t capacity;
    uint32_t next_ordinal; /* the term whose entry and size start at these two: */
    uint32_t next_offset;
    struct ms_reader next_size;
    uint64_t verified_from, verified_to; /* whole pages of entries */
};

void ms_list_reader_clear(struct ms_list_reader *reader);
#define MS_AUTO_LIST_READER MS_AUTO(ms_list_reader_clear)

enum ms_status ms_list_find(struct ms_list_reader *reader, uint32_t ordinal,
                            struct ms_entry *entry_r, struct ms_error *err);
/* Reads the documents that hold the term in the zone. */
enum ms_status ms_list_read(struct ms_list_reader *reader, struct ms_entry entry,
                            enum ms_rank_zone zone, struct ms_error *err);

/* The size in bits of the positions of the list's i-th document, which start at `offset`. It is
 * UINT64_MAX if they do not fit in the zone or in the list. */
static inline uint64_t ms_list_positions_size(const struct ms_list_reader *reader,
                                              enum ms_rank_zone zone, uint32_t i, uint64_t offset)
{
    uint32_t length = ms_segment_length(reader->segment, zone, reader->documents[i]);
    if (reader->frequencies[i] > length)
        return UINT64_MAX;
    uint64_t size = ms_positions_size(reader->frequencies[i], length);
    return size <= reader->end - offset ? size : UINT64_MAX;
}

/* Verifies these bits of the entries. Positions need it before they are used. */
enum ms_status ms_list_verify(struct ms_list_reader *reader, uint64_t from, uint64_t to,
                              struct ms_error *err);

#define ms_segment_damaged(err, what) ms_fail((err), MS_CORRUPT, "damaged segment: %s", (what))
