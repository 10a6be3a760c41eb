/* Character classes, from ICU's properties. Only the table's pages that are used take memory. */
#include "language/characters.h"

#include <unicode/uchar.h>
#include <unicode/uscript.h>

uint8_t ms_character_classes[MS_CODE_POINTS];

static bool is_written_without_spaces(UChar32 code)
{
    static const UScriptCode scripts[] = {
        USCRIPT_HAN, USCRIPT_HIRAGANA, USCRIPT_KATAKANA, USCRIPT_BOPOMOFO,
        USCRIPT_YI,  USCRIPT_TIBETAN,  USCRIPT_JAVANESE, USCRIPT_BALINESE,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        if (uscript_hasScript(code, scripts[i]))
            return true;
    }
    /* Thai, Lao, Khmer, Myanmar and their relatives. */
    return u_getIntPropertyValue(code, UCHAR_LINE_BREAK) == U_LB_COMPLEX_CONTEXT;
}

static enum ms_character_class class_of(UChar32 code)
{
    uint32_t category = U_GET_GC_MASK(code);
    if ((category & (U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK)) == 0)
        return MS_CHARACTER_SEPARATOR;
    if (is_written_without_spaces(code))
        return MS_CHARACTER_GLYPH;
    return (category & U_GC_N_MASK) != 0 ? MS_CHARACTER_DIGIT : MS_CHARACTER_LETTER;
}

enum ms_character_class ms_character_classify(gunichar code)
{
    enum ms_character_class found = class_of((UChar32)code);
    ms_character_classes[code] = (uint8_t)found;
    return found;
}

const char *ms_characters_run_end(const char *from, const char *end, enum ms_token_kind kind)
{
    const char *next = from;
    while (next < end && ms_character_kind(ms_character_read(&next, end)) == kind)
        from = next;
    return from;
}

const char *ms_characters_run_start(const char *start, const char *to, enum ms_token_kind kind)
{
    const char *previous;
    while ((previous = g_utf8_find_prev_char(start, to)) != nullptr) {
        const char *next = previous;
        if (ms_character_kind(ms_character_read(&next, to)) != kind)
            break;
        to = previous;
    }
    return to;
}
