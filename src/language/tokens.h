/* Folded text as tokens. A character's kind never depends on its neighbours, so a piece of a text
 * has the text's own tokens, with at most the first and the last cut short. Nothing is dropped but
 * a lone space between two words, so the tokens spell out the text. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum ms_token_kind {
    MS_TOKEN_WORD,      /* a run of letters, marks and digits of scripts that use spaces */
    MS_TOKEN_GLYPH,     /* one character of a script that does not: Han, kana, Thai and so on */
    MS_TOKEN_SEPARATOR, /* a run of anything else, spaces included */
};

struct ms_token {
    const char *text; /* points into the folded text */
    uint32_t len;
    enum ms_token_kind kind;
};

struct ms_tokenizer {
    const char *next;
    const char *end;
    bool after_word;
};

static inline struct ms_tokenizer ms_tokenizer_of(const char *folded, size_t len)
{
    return (struct ms_tokenizer){.next = folded, .end = folded + len};
}

/* Fills `tokens` with up to `room` more and returns how many; 0 at the end of the text. */
size_t ms_tokenizer_read(struct ms_tokenizer *tokenizer, struct ms_token *tokens, size_t room);
