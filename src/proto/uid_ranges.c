#include "proto/uid_ranges.h"

#include "proto/line.h"

size_t ms_uid_ranges_format(const struct ms_uid_range *ranges, size_t count, char *out)
{
    char *end = out;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            *end++ = ',';
        end = ms_number_format(end, ranges[i].first);
        if (ranges[i].last != ranges[i].first) {
            *end++ = ':';
            end = ms_number_format(end, ranges[i].last);
        }
    }
    return (size_t)(end - out);
}

/* Returns 0, which is no UID, for anything but a number in range. */
static uint32_t take_uid(const char **text)
{
    uint64_t uid;
    return ms_number_take(text, UINT32_MAX, &uid) ? (uint32_t)uid : 0;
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
