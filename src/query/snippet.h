/* A line of a message that shows why it matches. */
#pragma once

#include "base/fields.h"
#include "query/query.h"

/* Bytes of a snippet that match the query. */
struct ms_highlight {
    uint32_t start;
    uint32_t len;
};

/* Appends about 160 characters of `shown`, the fields before folding, to `text`: from around the
 * best match in the body, else in a header other than Subject and From, else from the start of the
 * body. White space is collapsed. Appends ascending struct ms_highlight to `highlights`. */
void ms_snippet_make(const struct ms_query *query, const struct ms_fields *shown,
                     struct ms_stemmer *stemmer, GString *text, GArray *highlights);
