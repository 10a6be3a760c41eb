/* The words of a text that have stems, one at a time. */
#pragma once

#include "language/tokens.h"

struct ms_words {
    struct ms_tokenizer tokenizer;
    struct ms_token tokens[32];
    size_t count;
    size_t next;
};

/* `text` is folded text, or a list of accented words from ms_fold(). */
void ms_words_init(struct ms_words *words, const char *text, size_t len);

/* The next word that ms_stemmer_accepts(), or NULL. It lasts until the next call. */
const struct ms_token *ms_words_next(struct ms_words *words);
