/* Turns documents into postings in memory. Each message is inverted while it is in the cache, and
 * its positions are encoded at once, so a batch holds little more than its segment will. */
#pragma once

#include "engine/lmdb/positions.h"
#include "engine/lmdb/terms.h"
#include "engine/term_table.h"
#include "language/document.h"

/* What one message says about one term in one zone. */
struct ms_posting {
    uint32_t list;      /* term number * MS_ZONES + zone */
    uint32_t frequency; /* 0 for a term without positions */
};

struct ms_inverted_document {
    uint32_t lengths[MS_ZONES];
    uint32_t postings_end;
};

/* The messages so far. Only inverter.c changes it. */
struct ms_inverted {
    struct ms_term_table *terms;
    GArray *documents;           /* of struct ms_inverted_document */
    struct ms_posting *postings; /* document by document */
    uint32_t posting_count;
    struct ms_bit_writer positions; /* of each posting in turn */
};

struct ms_inverter;

struct ms_inverter *ms_inverter_new(void);
void ms_inverter_free(struct ms_inverter **inverter);

void ms_inverter_add(struct ms_inverter *inverter, const struct ms_document *document);

const struct ms_inverted *ms_inverter_result(const struct ms_inverter *inverter);
