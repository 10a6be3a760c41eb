#include "buildmail/header_block.h"

static ms_block ends_name(ms_block block)
{
    return (block <= ' ') | (block == 0x7f) | (block == ':');
}

/* A line that starts with a URL is no header, though it has the form of one. */
static bool parse_line(struct ms_span line, struct ms_header *header_r)
{
    header_r->name = ms_span_take_blocks(&line, ends_name);
    ms_span_take_while(&line, ms_is_blank);
    bool has_colon = ms_span_take(&line, ':');
    header_r->value = line;
    return has_colon && !ms_span_is_empty(header_r->name) && !ms_span_starts(line, "//");
}

/* Whether prose is unlikely to start a line with this name and a colon. */
static bool is_well_known(struct ms_span name)
{
    static const char *const names[] = {
        "cc",       "date",     "from",        "in-reply-to", "message-id", "mime-version",
        "received", "reply-to", "return-path", "references",  "subject",    "to",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (ms_span_is(name, names[i]))
            return true;
    }
    return ms_span_starts(name, "content-") || ms_span_starts(name, "list-") ||
           ms_span_starts(name, "x-");
}

/* A line that is no header is either damage among the headers or the start of a body that lacks
 * its empty line. The lines from it on decide. If an empty line ends them, the headers go on to the
 * last well-known name, or to the last of any name if most lines are headers. If the end or a
 * boundary comes first, at least half must be headers. Returns the start of `rest` if none follow.
 */
static const char *find_last_header(struct ms_span rest)
{
    const char *none = rest.start;
    const char *last_well_known = none;
    const char *last = none;
    ptrdiff_t balance = 0;
    while (!ms_span_is_empty(rest) && !ms_span_starts(rest, "--")) {
        struct ms_span line = ms_span_take_line(&rest);
        struct ms_header header;
        if (ms_span_is_empty(line))
            return balance > 0 ? last : last_well_known;
        if (parse_line(line, &header)) {
            balance++;
            last = line.start;
            if (is_well_known(header.name))
                last_well_known = line.start;
        } else if (!ms_is_blank(*line.start)) {
            balance--;
        }
    }
    return balance >= 0 ? last_well_known : none;
}

static bool is_before_a_header(struct ms_header_block *block, const char *line)
{
    if (block->last_header == nullptr)
        block->last_header = find_last_header((struct ms_span){line, block->rest.end});
    return line < block->last_header;
}

bool ms_header_block_next(struct ms_header_block *block, struct ms_header *header_r)
{
    struct ms_span *rest = &block->rest;
    for (;;) {
        struct ms_span line = ms_span_take_line(rest);
        if (ms_span_is_empty(line))
            return false;
        if (parse_line(line, header_r))
            break;
        if (!is_before_a_header(block, line.start)) {
            block->repair = "no empty line before the body";
            rest->start = line.start;
            return false;
        }
        block->repair = "malformed header line";
    }
    while (!ms_span_is_empty(*rest) && ms_is_blank(*rest->start))
        header_r->value.end = ms_span_take_line(rest).end;
    header_r->value = ms_span_trim(header_r->value);
    return true;
}

struct ms_span ms_skip_envelope(struct ms_span message)
{
    if (ms_span_starts(message, "\xef\xbb\xbf"))
        message.start += 3;
    if (!ms_span_starts(message, "from ") && !ms_span_starts(message, ">from "))
        return message;

    struct ms_header header;
    struct ms_span rest = message;
    if (parse_line(ms_span_take_line(&rest), &header))
        return message;
    struct ms_span next = rest;
    return parse_line(ms_span_take_line(&next), &header) ? rest : message;
}
