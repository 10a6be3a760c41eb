/* How a message becomes terms with positions.
 *
 * A message has four zones, those of rank.h, and each counts its positions from 0. Every token of
 * every field has one, separators included, so the terms of a zone spell out its text and a
 * phrase needs nothing else. A header's name is not cut into tokens. A field is:
 *
 *   a header of the message   02 "name:", the tokens of its value, 02 "name:" again
 *   any other header          03 "name:", the tokens of its value
 *   any other text            a position left empty, then its tokens
 *
 * so no phrase runs from one field into the next. Terms that start with 01 (MS_WORD_ACCENTED) are
 * there for their stems alone and have no positions: accented forms, and the words of header
 * names. Folded text holds no control characters, so no token looks like any of these. */
#pragma once

#include "engine/vocabulary.h"

#define MS_ZONES (MS_ZONE_OTHER + 1)

#define MS_MARK_OWN_HEADER '\x02'
#define MS_MARK_OTHER_HEADER '\x03'

static inline bool ms_term_is_mark(const char *term)
{
    return term[0] == MS_MARK_OWN_HEADER || term[0] == MS_MARK_OTHER_HEADER;
}

/* The zone of the message's own header with this name, in lower case. */
enum ms_rank_zone ms_zone_of_header(const char *name, size_t len);

/* Makes `out` the term that marks the header. */
void ms_term_set_mark(GString *out, char mark, const char *name, size_t len);

/* A bit for each of 0-9 and a-z in the text. One such character is in most words, so a zone's
 * letters answer for it, in place of all their postings. */
#define MS_LETTER_BITS 36
uint64_t ms_letters_of(const char *text, size_t len);
