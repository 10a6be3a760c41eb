/* The plain scan: the definition of a match. It settles maybes, and tests hold the engines to it.
 */
#pragma once

#include "language/document.h"
#include "query/query.h"

/* `stemmer` is the one that gave the query its stems. The query has no filters. */
bool ms_scan_matches(const struct ms_query *query, const struct ms_document *document,
                     struct ms_stemmer *stemmer);

/* The same for any query. */
bool ms_scan_matches_with(const struct ms_query *query, const struct ms_document *document,
                          const struct ms_facts *facts, struct ms_stemmer *stemmer);

/* Whether that answer would stand if the message had further body text, whatever it says. */
bool ms_scan_is_certain(const struct ms_query *query, const struct ms_document *document,
                        const struct ms_facts *facts, struct ms_stemmer *stemmer);
