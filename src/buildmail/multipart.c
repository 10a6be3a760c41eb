#include "buildmail/multipart.h"

/* The whole line must match: nested boundaries often differ only by a suffix. */
static bool is_delimiter(struct ms_span line, struct ms_span boundary, bool *closes_r)
{
    size_t len = ms_span_len(boundary);
    if (ms_span_len(line) < 2 + len || !ms_span_starts(line, "--") ||
        memcmp(line.start + 2, boundary.start, len) != 0)
        return false;
    struct ms_span suffix = ms_span_trim((struct ms_span){line.start + 2 + len, line.end});
    *closes_r = ms_span_is(suffix, "--");
    return *closes_r || ms_span_is_empty(suffix);
}

/* Takes the text up to the next delimiter, and the delimiter. Looking for dashes rather than for
 * lines passes over a base64 attachment in one step. */
static struct ms_span take_part(struct ms_multipart *multipart)
{
    struct ms_span *rest = &multipart->rest;
    const char *start = rest->start;
    while ((rest->start = ms_span_find(*rest, '-')) < rest->end) {
        struct ms_span line = ms_span_take_line(rest);
        ++*multipart->dash_lines;
        if (line.start > start && line.start[-1] != '\n')
            continue;
        if (!is_delimiter(line, multipart->boundary, &multipart->is_closed))
            continue;
        /* The line break before a delimiter is part of it. */
        const char *end = line.start > start ? line.start - 1 : start;
        return (struct ms_span){start, end > start && end[-1] == '\r' ? end - 1 : end};
    }
    return (struct ms_span){start, rest->end};
}

static bool has_more(const struct ms_multipart *multipart)
{
    return !multipart->is_closed && !ms_span_is_empty(multipart->rest);
}

bool ms_multipart_open(struct ms_multipart *multipart, struct ms_span body, struct ms_span boundary,
                       size_t *dash_lines)
{
    *multipart = (struct ms_multipart){
        .boundary = ms_span_trim(boundary), .rest = body, .dash_lines = dash_lines};
    if (ms_span_is_empty(multipart->boundary))
        return false;
    take_part(multipart);
    return has_more(multipart);
}

bool ms_multipart_next(struct ms_multipart *multipart, struct ms_span *part_r)
{
    if (!has_more(multipart))
        return false;
    *part_r = take_part(multipart);
    return true;
}
