#include "buildmail/lines.h"

#include "buildmail/transfer.h"

enum {
    BLOB_MIN_LINES = 3,
    BLOB_MIN_LINE_LEN = 60,
};

static void end_at(GString *text, const char *end)
{
    g_string_truncate(text, (size_t)(end - text->str));
}

static bool is_quote_mark(char byte)
{
    return byte == '>';
}

void ms_lines_unflow(GString *text, size_t from, bool delsp)
{
    struct ms_span rest = ms_span_tail(text, from);
    char *to = text->str + from;
    bool is_open = false; /* the last line was flowed, and its break is not written yet */
    size_t open_depth = 0;
    while (!ms_span_is_empty(rest)) {
        struct ms_span line = ms_span_take_line(&rest);
        struct ms_span content = line;
        size_t depth = ms_span_len(ms_span_take_while(&content, is_quote_mark));
        ms_span_take(&content, ' ');
        bool is_signature = ms_span_is(content, "-- ");
        bool continues = is_open && depth == open_depth && !is_signature;
        if (is_open && !continues)
            *to++ = '\n';

        is_open = !is_signature && !ms_span_is_empty(content) && content.end[-1] == ' ';
        open_depth = depth;
        to = ms_span_move(to, continues || depth == 0 ? content : line);
        if (is_open && delsp)
            to--;
        if (!is_open && line.end < rest.start)
            *to++ = '\n';
    }
    end_at(text, to);
}

static bool is_blob_line(struct ms_span line)
{
    if (ms_span_len(line) < BLOB_MIN_LINE_LEN)
        return false;
    line = ms_span_trim(line);
    return ms_span_len(line) >= BLOB_MIN_LINE_LEN && ms_is_base64(line);
}

/* The first blob without its last line end, or an empty span at the end of the text. */
static struct ms_span find_blob(struct ms_span rest)
{
    for (const char *probe; (probe = ms_base64_probe(rest, BLOB_MIN_LINE_LEN)) < rest.end;) {
        const char *line_end = memrchr(rest.start, '\n', (size_t)(probe - rest.start));
        if (line_end != nullptr)
            rest.start = line_end + 1;
        struct ms_span blob = rest;
        size_t lines = 0;
        for (struct ms_span line; is_blob_line(line = ms_span_take_line(&rest)); lines++)
            blob.end = line.end;
        if (lines >= BLOB_MIN_LINES)
            return blob;
    }
    return (struct ms_span){rest.end, rest.end};
}

void ms_lines_drop_blobs(GString *text, size_t from)
{
    struct ms_span rest = ms_span_tail(text, from);
    char *to = text->str + from;
    for (;;) {
        struct ms_span blob = find_blob(rest);
        to = ms_span_move(to, (struct ms_span){rest.start, blob.start});
        if (ms_span_is_empty(blob))
            break;
        *to++ = ' ';
        rest.start = blob.end;
    }
    end_at(text, to);
}

void ms_lines_unfold(GString *text, size_t from)
{
    struct ms_span rest = ms_span_tail(text, from);
    char *to = text->str + from;
    for (;;) {
        to = ms_span_move(to, ms_span_take_line(&rest));
        if (ms_span_is_empty(rest))
            break;
        ms_span_take_while(&rest, ms_is_blank);
        *to++ = ' ';
    }
    end_at(text, to);
}

void ms_lines_trim(GString *text, size_t from)
{
    end_at(text, ms_span_move(text->str + from, ms_span_trim(ms_span_tail(text, from))));
}
