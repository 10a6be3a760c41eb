#include "proto/line.h"

#include <stdckdint.h>
#include <string.h>

char *ms_number_format(char *out, uint64_t number)
{
    char digits[MS_NUMBER_TEXT_MAX];
    size_t count = 0;
    do {
        digits[count++] = (char)('0' + number % 10);
        number /= 10;
    } while (number != 0);
    while (count > 0)
        *out++ = digits[--count];
    return out;
}

bool ms_number_take(const char **text, uint64_t max, uint64_t *number_r)
{
    const char *start = *text;
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; (*text)++) {
        if (ckd_mul(&number, number, 10) || ckd_add(&number, number, **text - '0'))
            return false;
    }
    *number_r = number;
    return *text > start && number <= max;
}

bool ms_number_parse(const char *text, uint64_t max, uint64_t *number_r)
{
    return ms_number_take(&text, max, number_r) && *text == '\0';
}

bool ms_number_parse_u32(const char *text, uint32_t *number_r)
{
    uint64_t number;
    if (!ms_number_parse(text, UINT32_MAX, &number))
        return false;
    *number_r = (uint32_t)number;
    return true;
}

bool ms_number_parse_signed(const char *text, int64_t *number_r)
{
    bool negative = *text == '-';
    if (negative || *text == '+')
        text++;
    uint64_t magnitude;
    if (!ms_number_parse(text, (uint64_t)INT64_MAX + negative, &magnitude))
        return false;
    *number_r = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

/* Each special byte, and at the same place the letter that stands for it. */
static const char special_bytes[] = {'\t', '\n', '\r', '\0', '\\'};
static const char escape_letters[] = {'t', 'n', 'r', '0', '\\'};

size_t ms_escape(const char *text, size_t len, char *out)
{
    char *end = out;
    for (size_t i = 0; i < len; i++) {
        bool plain = (unsigned char)text[i] > '\r' && text[i] != '\\';
        const char *special =
            plain ? nullptr : memchr(special_bytes, text[i], sizeof special_bytes);
        if (special == nullptr) {
            *end++ = text[i];
        } else {
            *end++ = '\\';
            *end++ = escape_letters[special - special_bytes];
        }
    }
    return (size_t)(end - out);
}

bool ms_unescape(char *field, size_t *len_r)
{
    char *end = field + strcspn(field, "\\");
    for (const char *next = end; *next != '\0'; next++) {
        if (*next != '\\') {
            *end++ = *next;
            continue;
        }
        const char *letter = memchr(escape_letters, *++next, sizeof escape_letters);
        if (letter == nullptr)
            return false;
        *end++ = special_bytes[letter - escape_letters];
    }
    *end = '\0';
    *len_r = (size_t)(end - field);
    return true;
}
