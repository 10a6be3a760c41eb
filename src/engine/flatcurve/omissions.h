/* The words that an operator's settings leave out of the index to save space.
 *
 * In their place a message gets one mark for each kind of word that it lost: a term of
 * MS_TERM_OMITTED and the kind, with a wdf like any other. A search works out which kinds of word
 * could meet a condition, and takes the messages with such a mark as maybes. So no match is lost.
 *
 * Only words go. Punctuation, glyphs and accented forms always stay. */
#pragma once

#include "engine/engine.h"
#include "engine/flatcurve/conditions.h"
#include "engine/flatcurve/terms.h"

enum ms_omission {
    MS_OMIT_NOTHING,
    MS_OMIT_LONG,     /* past the token length, or part of an address that is past its own */
    MS_OMIT_SHORT,    /* below the minimum size, as are its stems */
    MS_OMIT_STOPWORD, /* of the first language; the other languages follow */
};

struct ms_mark {
    char text[2];
};

static inline struct ms_mark ms_mark_of(enum ms_omission kind)
{
    return (struct ms_mark){{MS_TERM_OMITTED, (char)kind}};
}

/* Whether the settings leave anything out. */
bool ms_omissions_apply(const struct ms_engine_env *env);

/* Sorts the pieces of one text, which must come in order. */
struct ms_sieve {
    const struct ms_engine_env *env;
    const char *start, *end;
    const char *address, *address_end; /* the next overlong address; both `end` if there is none */
    uint32_t language;
    const struct ms_stopwords *stopwords; /* NULL if the text loses none */
};

/* Only a body loses stopwords: names and subjects are short, and often made of them. */
struct ms_sieve ms_sieve_of(const struct ms_engine_env *env, const char *text, size_t len,
                            bool is_body);
enum ms_omission ms_sieve_sort(struct ms_sieve *sieve, const struct ms_piece *piece);

/* The marks of the kinds of word that could meet the condition. The caller owns the array of
 * struct ms_mark. */
GArray *ms_omissions_meeting(const struct ms_engine_env *env, const struct ms_condition *condition);
