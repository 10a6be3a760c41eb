/* Snowball stems in the configured languages.
 *
 * A word's stems are those of its folded form and, if folding took accents from it, those of its
 * accented form. Two words share a stem if, in one language, a stem of each is equal. */
#pragma once

#include "base/error.h"

#define MS_STEMMER_MAX_WORD_BYTES 128

struct ms_stem {
    uint32_t language; /* below ms_stemmer_count() */
    const char *text;  /* folded */
    size_t len;
};

static inline bool ms_stem_equal(const struct ms_stem *a, const struct ms_stem *b)
{
    return a->language == b->language && a->len == b->len && memcmp(a->text, b->text, a->len) == 0;
}

struct ms_stemmer;

/* Whether there is an algorithm for this code or name, in lower case. */
bool ms_stemmer_knows(const char *language);

/* `languages` ends with NULL and holds ISO 639 codes or libstemmer's names. An unknown one is
 * MS_INVALID. On MS_OK the caller owns *stemmer_r. */
enum ms_status ms_stemmer_new(const char *const *languages, struct ms_stemmer **stemmer_r,
                              struct ms_error *err);
void ms_stemmer_free(struct ms_stemmer **stemmer);

uint32_t ms_stemmer_count(const struct ms_stemmer *stemmer);

/* Whether the text is one word of letters, short enough to be a word of a language. No other
 * text has stems. */
bool ms_stemmer_accepts(const char *word, size_t len);

/* The stem of an accepted word, folded or accented. Its text lasts until the stemmer's next call.
 */
struct ms_stem ms_stemmer_stem(struct ms_stemmer *stemmer, uint32_t language, const char *word,
                               size_t len);
/* The same for a word that will not come again, and so is not worth remembering. */
struct ms_stem ms_stemmer_stem_once(struct ms_stemmer *stemmer, uint32_t language, const char *word,
                                    size_t len);
