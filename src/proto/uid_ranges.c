#include "proto/uid_ranges.h"

/* Replies hold up to millions of numbers, and snprintf would be most of their cost. */
static char *put_uid(char *out, uint32_t uid)
{
    char digits[10];
    size_t count = 0;
    do {
        digits[count++] = (char)('0' + uid % 10);
        uid /= 10;
    } while (uid != 0);
    while (count > 0)
        *out++ = digits[--count];
    return out;
}

size_t ms_uid_ranges_format(const struct ms_uid_range *ranges, size_t count, char *out)
{
    char *end = out;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            *end++ = ',';
        end = put_uid(end, ranges[i].first);
        if (ranges[i].last != ranges[i].first) {
            *end++ = ':';
            end = put_uid(end, ranges[i].last);
        }
    }
    return (size_t)(end - out);
}

/* Returns 0, which is no UID, for anything but a number in range. */
static uint32_t take_uid(const char **text)
{
    uint64_t uid = 0;
    for (; **text >= '0' && **text <= '9'; (*text)++) {
        uid = uid * 10 + (uint64_t)(**text - '0');
        if (uid > UINT32_MAX)
            return 0;
    }
    return (uint32_t)uid;
}

bool ms_uid_range_parse(const char **text, uint32_t after, struct ms_uid_range *range_r)
{
    range_r->first = range_r->last = take_uid(text);
    if (**text == ':') {
        (*text)++;
        range_r->last = take_uid(text);
    }
    if (range_r->first <= after || range_r->last < range_r->first)
        return false;
    if (**text == ',')
        return *++*text != '\0';
    return **text == '\0';
}
