/* Draws searches from the mail itself. The same seed and the same mail give the same searches. */
#pragma once

#include "corpus.h"
#include "term.h"

/* The kinds before KIND_RANDOM are what people type; those are timed. */
enum kind {
    KIND_RARE_WORD,
    KIND_COMMON_WORD,
    KIND_PREFIX,
    KIND_INFIX,
    KIND_PHRASE,
    KIND_PUNCTUATION,
    KIND_ONE_LETTER,
    KIND_HEADER,
    KIND_BOOLEAN,
    KIND_RANDOM, /* any slices of any fields, under AND, OR and NOT */
    KIND_COUNT,
};

const char *kind_name(enum kind kind);

struct draw;

/* Borrows the corpus, and counts the words of its sample. The caller frees *draw_r. */
enum ms_status draw_new(struct corpus *corpus, uint32_t seed, struct draw **draw_r,
                        struct ms_error *err);
void draw_free(struct draw **draw);

/* The caller frees *term_r. MS_NOT_FOUND: the mail seems to hold nothing of that kind. */
enum ms_status draw_term(struct draw *draw, enum kind kind, struct term **term_r,
                         struct ms_error *err);
