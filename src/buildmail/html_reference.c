#include "buildmail/html_reference.h"

#include <stdlib.h>

#include "buildmail/charset.h"

#include "entities.inc"

enum {
    BEYOND_UNICODE = 0x110000,
    REPLACEMENT_CHARACTER = 0xfffd,
};

/* Both readers get the text after "&" or "&#". If a reference is there, they append its
 * characters and return its end; otherwise they return NULL. */
static const char *read_number(GString *out, struct ms_span text)
{
    int base = ms_span_take(&text, 'x') || ms_span_take(&text, 'X') ? 16 : 10;
    const char *digits = text.start;
    gunichar code = 0;
    for (; !ms_span_is_empty(text); text.start++) {
        int digit = g_ascii_xdigit_value(*text.start);
        if (digit < 0 || digit >= base)
            break;
        code = MIN(code * (gunichar)base + (gunichar)digit, BEYOND_UNICODE);
    }
    if (text.start == digits)
        return nullptr;
    ms_span_take(&text, ';');

    if (code == 0 || !g_unichar_validate(code))
        code = REPLACEMENT_CHARACTER;
    else if (code >= 0x80 && code <= 0xff)
        code = ms_windows_1252_char((guchar)code);
    g_string_append_unichar(out, code);
    return text.start;
}

static int compare_entity(const void *name, const void *entity)
{
    return strcmp(name, ((const struct entity *)entity)->name);
}

static bool is_name_char(char byte)
{
    return g_ascii_isalnum(byte);
}

/* The longest name wins. The oldest ones need no semicolon, even before a letter. */
static const char *read_name(GString *out, struct ms_span text)
{
    struct ms_span rest = ms_span_head(text, ENTITY_NAME_MAX);
    ms_span_take_while(&rest, is_name_char);
    ms_span_take(&rest, ';');
    size_t len = (size_t)(rest.start - text.start);

    char name[ENTITY_NAME_MAX + 1];
    memcpy(name, text.start, len);
    for (; len > 1; len = MIN(len - 1, BARE_ENTITY_NAME_MAX)) {
        name[len] = '\0';
        const struct entity *entity =
            bsearch(name, ENTITIES, G_N_ELEMENTS(ENTITIES), sizeof *ENTITIES, compare_entity);
        if (entity != nullptr) {
            g_string_append(out, entity->text);
            return text.start + len;
        }
    }
    return nullptr;
}

void ms_html_references_append(GString *out, struct ms_span text)
{
    for (;;) {
        struct ms_span plain = ms_span_take_until(&text, '&');
        ms_span_append(out, plain);
        if (plain.end == text.end)
            return;
        struct ms_span rest = text;
        const char *end = ms_span_take(&rest, '#') ? read_number(out, rest) : read_name(out, rest);
        if (end != nullptr)
            text.start = end;
        else
            g_string_append_c(out, '&');
    }
}
