/* Reading UTF-8, and what each character is to the tokenizer and the stemmer. */
#pragma once

#include <glib.h>

#include "language/tokens.h"

#define MS_CODE_POINTS 0x110000

/* Returns the character at *next, which is before `end`, and steps over it. A byte that starts no
 * whole character reads as U+FFFD, so that damaged text cannot lead a caller out of bounds. */
static inline gunichar ms_character_read(const char **next, const char *end)
{
    const uint8_t *bytes = (const uint8_t *)*next;
    ptrdiff_t left = end - *next;
    gunichar lead = bytes[0];
    if (lead < 0x80) {
        *next += 1;
        return lead;
    }
    if (lead >= 0xc2 && lead < 0xe0 && left >= 2) {
        *next += 2;
        return (lead & 0x1f) << 6 | (bytes[1] & 0x3fU);
    }
    if (lead >= 0xe0 && lead < 0xf0 && left >= 3) {
        *next += 3;
        return (lead & 0x0f) << 12 | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU);
    }
    if (lead >= 0xf0 && left >= 4) {
        *next += 4;
        gunichar code = (lead & 0x07) << 18 | (bytes[1] & 0x3fU) << 12 | (bytes[2] & 0x3fU) << 6 |
                        (bytes[3] & 0x3fU);
        return code < MS_CODE_POINTS ? code : 0xfffd;
    }
    *next += 1;
    return 0xfffd;
}

enum ms_character_class {
    MS_CHARACTER_UNKNOWN, /* not looked up yet */
    MS_CHARACTER_LETTER,  /* a letter or mark of a script that uses spaces */
    MS_CHARACTER_DIGIT,
    MS_CHARACTER_GLYPH,
    MS_CHARACTER_SEPARATOR,
};

/* Private to ms_character_class(): the classes met so far, and what fills them in. */
extern uint8_t ms_character_classes[MS_CODE_POINTS];
enum ms_character_class ms_character_classify(gunichar code);

static inline enum ms_character_class ms_character_class(gunichar code)
{
    enum ms_character_class known = ms_character_classes[code];
    return G_LIKELY(known != MS_CHARACTER_UNKNOWN) ? known : ms_character_classify(code);
}

static inline enum ms_token_kind ms_character_kind(gunichar code)
{
    switch (ms_character_class(code)) {
    case MS_CHARACTER_GLYPH:
        return MS_TOKEN_GLYPH;
    case MS_CHARACTER_SEPARATOR:
        return MS_TOKEN_SEPARATOR;
    default:
        return MS_TOKEN_WORD;
    }
}

/* The end of the run of characters of one kind that starts at `from`. */
const char *ms_characters_run_end(const char *from, const char *end, enum ms_token_kind kind);
/* The start of such a run that ends at `to`. */
const char *ms_characters_run_start(const char *start, const char *to, enum ms_token_kind kind);
