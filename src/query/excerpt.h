/* The second half of a snippet: a span that was chosen in folded text, as the mail shows it. */
#pragma once

#include "query/snippet.h"

/* Offsets into folded text. */
struct ms_span {
    size_t start;
    size_t end;
};

/* How many characters of a line lead up to its match, and how many it has. */
#define MS_EXCERPT_LEAD 40
#define MS_EXCERPT_CHARACTERS 160

/* A line's worth of `folded` around the match, which may be empty, cut between words. */
struct ms_span ms_excerpt_around(const GString *folded, struct ms_span match);

/* Appends what folds to `span` in the text `shown`, with white space collapsed. `marked` says for
 * each byte of the span whether it is highlighted. */
void ms_excerpt_append(const char *shown, size_t len, struct ms_span span, const bool *marked,
                       GString *text, GArray *highlights);
