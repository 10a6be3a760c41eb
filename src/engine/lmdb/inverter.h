/* Turns documents into postings in memory. Each message is inverted while it is in the cache, and
 * its positions are encoded at once, so a batch holds little more than its segment will.
 *
 * A term's postings are one string. Each says what one zone of one document holds of the term:
 *
 *   u32        zone number << 15 | frequency << 10 | size of the positions in bits
 *   u32        the frequency, only if it is MS_POSTING_MANY or more; the size above is then 0
 *   positions  as in positions.h, padded to whole bytes; none if the frequency is 0
 *
 * A zone's number is its document's index * MS_ZONES + the zone. */
#pragma once

#include "engine/lmdb/arena.h"
#include "engine/lmdb/positions.h"
#include "engine/lmdb/terms.h"
#include "engine/term_table.h"
#include "language/document.h"

enum {
    MS_EMPTY_POSITION = 0, /* the number of a term that is in no text, and in no segment */
    MS_POSTING_SIZE_BITS = 10,
    MS_POSTING_ZONE_SHIFT = 15,
    MS_POSTING_MANY = (1 << (MS_POSTING_ZONE_SHIFT - MS_POSTING_SIZE_BITS)) - 1,
    MS_INVERTER_MAX_DOCUMENTS = (1 << (32 - MS_POSTING_ZONE_SHIFT)) / MS_ZONES,
};

struct ms_inverted_term {
    struct ms_arena_string postings;
    uint32_t last_posting; /* the postings of all terms are numbered from 1 as they are made */
};

/* The messages so far. Only inverter.c changes it. */
struct ms_inverted {
    struct ms_term_table *table;
    GArray *terms; /* of struct ms_inverted_term, by their numbers in the table */
    struct ms_arena arena;
    GArray *lengths; /* of uint32_t, by zone number: how many positions each has */
    uint32_t document_count;
};

struct ms_inverter;

struct ms_inverter *ms_inverter_new(void);
void ms_inverter_free(struct ms_inverter **inverter);

/* Takes up to MS_INVERTER_MAX_DOCUMENTS. */
void ms_inverter_add(struct ms_inverter *inverter, const struct ms_document *document);

const struct ms_inverted *ms_inverter_result(const struct ms_inverter *inverter);
