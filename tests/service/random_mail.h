/* Seeded mail, and searches cut from it, for property tests. */
#pragma once

#include "language/document.h"
#include "query/query.h"

/* Queries ask for dates in this many days from 1 March 2026. */
#define RANDOM_DAYS 9

/* A raw message of awkward text: many scripts, accents, stems, punctuation and long words. The
 * caller frees it. */
char *random_mail(GRand *random);

/* A tree of AND, OR and NOT whose values are slices of the documents, an array of struct
 * ms_document, or other forms of their words. The caller owns it. */
struct ms_query *random_query(GRand *random, const GArray *documents);

/* The tree in the query language, for failure messages. */
void describe_query(const struct ms_query *query, GString *out);
