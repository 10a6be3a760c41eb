/* The distinct words of some indexed text, searchable by any piece and by stem. This is how an
 * engine matches substrings while it indexes each word once: it finds the words here, then joins
 * their postings. A vocabulary is an immutable byte string; vocabulary_format.h describes it.
 *
 * A word is any non-empty text without NUL. Its ordinal is its position in byte order. */
#pragma once

#include "base/bytes.h"
#include "base/scope.h"
#include "engine/pages.h"
#include "engine/rank.h"
#include "language/stemmer.h"

/* The first byte of a word that is an accented form. Such a word is found by stem only. Folded
 * text holds no control characters, so no other word starts like this. */
#define MS_WORD_ACCENTED '\x01'

struct ms_word {
    const char *text; /* in a vocabulary: borrowed from its bytes, and followed by NUL */
    size_t len;
    uint32_t ordinal;
};

/* Byte order, as memcmp() gives it, with a prefix before what it starts. */
int ms_word_compare(const char *a, size_t a_len, const char *b, size_t b_len);

/* Building */

struct ms_vocabulary_builder;

/* The builder appends the vocabulary to `out`, which the caller may drain between calls. It keeps
 * a fraction of the vocabulary's size in memory. Both arguments are borrowed. */
struct ms_vocabulary_builder *ms_vocabulary_builder_new(struct ms_stemmer *stemmer, GString *out);
/* Each word must come after the one before it. */
void ms_vocabulary_builder_add(struct ms_vocabulary_builder *builder, const char *word, size_t len);
void ms_vocabulary_builder_finish(struct ms_vocabulary_builder *builder);
void ms_vocabulary_builder_free(struct ms_vocabulary_builder **builder);

/* Reading. Each call verifies the bytes that it reads, and no others: damage is MS_CORRUPT. */

/* A view of borrowed bytes, with nothing to free. Only `word_count` is for callers. */
struct ms_vocabulary {
    struct ms_pages pages;
    uint32_t word_count;
    uint32_t block_count;
    uint32_t stem_count;
    uint64_t directory, filter, stems; /* where these sections start */
};

/* Takes constant time. */
enum ms_status ms_vocabulary_open(struct ms_bytes bytes, struct ms_vocabulary *vocabulary_r,
                                  struct ms_error *err);
/* Verifies every byte. */
enum ms_status ms_vocabulary_check(const struct ms_vocabulary *vocabulary, struct ms_error *err);

/* A piece of a word. With both flags it is the word itself; with neither, any infix. */
struct ms_pattern {
    const char *text; /* not empty */
    size_t len;
    bool at_start;
    bool at_end;
};

/* Whether the word holds the pattern and, if so, how it fits at best. */
bool ms_pattern_matches(const struct ms_pattern *pattern, const char *word, size_t len,
                        enum ms_fit *fit_r);

typedef void ms_word_fn(void *context, const struct ms_word *word, enum ms_fit fit);

/* Visits each word that holds the pattern, once and in order. */
enum ms_status ms_vocabulary_find(const struct ms_vocabulary *vocabulary,
                                  const struct ms_pattern *pattern, ms_word_fn *visit,
                                  void *context, struct ms_error *err);
/* Visits each word that has the stem, once, as MS_FIT_STEM. `stemmer` has the languages that the
 * builder's had, and does not own the stem's text. */
enum ms_status ms_vocabulary_find_stem(const struct ms_vocabulary *vocabulary,
                                       struct ms_stemmer *stemmer, const struct ms_stem *stem,
                                       ms_word_fn *visit, void *context, struct ms_error *err);

/* Walks the words in order. Start from {.vocabulary = ...}. */
struct ms_vocabulary_cursor {
    const struct ms_vocabulary *vocabulary;
    struct ms_word word; /* its text is NULL before the first word and after the last */
    uint32_t next_block;
    uint32_t next_ordinal;
    const char *next, *end; /* what is left of the current block */
};

enum ms_status ms_vocabulary_next(struct ms_vocabulary_cursor *cursor, struct ms_error *err);

/* For walking several vocabularies as one: the first in order of the words that the cursors stand
 * on. Its text is NULL once all of them are at their end. */
struct ms_word ms_vocabulary_lowest(const struct ms_vocabulary_cursor *cursors, size_t count);
bool ms_vocabulary_stands_on(const struct ms_vocabulary_cursor *cursor, const struct ms_word *word);

/* Any status but MS_OK ends the walk and is returned. `cursors` has one for each vocabulary; those
 * that hold the word stand on it. */
typedef enum ms_status ms_merged_word_fn(void *context, const struct ms_word *word,
                                         const struct ms_vocabulary_cursor *cursors,
                                         struct ms_error *err);
/* Visits the words of all the vocabularies, each once and in order. */
enum ms_status ms_vocabulary_merge(const struct ms_vocabulary *vocabularies, size_t count,
                                   ms_merged_word_fn *visit, void *context, struct ms_error *err);
