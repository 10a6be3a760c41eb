#include "source/lines.h"

#include "source/root.h"

/* The window always holds this line and the next. */
#define LOOKAHEAD_BYTES (2 * MS_LINE_MAX_BYTES)
#define BUFFER_BYTES (8 * MS_LINE_MAX_BYTES)

static const char byte_order_mark[] = "\xef\xbb\xbf";

struct ms_lines ms_lines_of_reader(ms_lines_reader *read, void *input)
{
    return (struct ms_lines){.read = read, .input = input, .limit = UINT64_MAX, .window = ""};
}

struct ms_lines ms_lines_of_file(int *fd)
{
    return ms_lines_of_reader(ms_read_range, fd);
}

struct ms_lines ms_lines_of_memory(const char *data, size_t len)
{
    return (struct ms_lines){.window = data, .window_len = len};
}

void ms_lines_clear(struct ms_lines *lines)
{
    g_clear_pointer(&lines->buffer, g_free);
}

static void fill(struct ms_lines *lines)
{
    uint64_t from = lines->offset + lines->window_len;
    size_t room = MIN(BUFFER_BYTES - lines->window_len, lines->limit - from);
    if (lines->buffer == nullptr)
        lines->buffer = g_malloc(room + 1);
    lines->window = memmove(lines->buffer, lines->window, lines->window_len);

    size_t got = 0;
    lines->status = lines->read(lines->input, lines->buffer + lines->window_len, room, from, &got,
                                &lines->error);
    lines->window_len = lines->status == MS_OK ? lines->window_len + got : 0;
    if (lines->window_len < BUFFER_BYTES)
        lines->read = nullptr;
}

static void advance(struct ms_lines *lines, size_t len)
{
    lines->window += len;
    lines->window_len -= len;
    lines->offset += len;
}

bool ms_lines_peek(const struct ms_lines *lines, struct ms_line *line_r)
{
    size_t len = MIN(lines->window_len, MS_LINE_MAX_BYTES);
    const char *newline = memchr(lines->window, '\n', len);
    if (newline != nullptr)
        len = (size_t)(newline - lines->window);
    *line_r = (struct ms_line){
        .text = lines->window,
        .len = len - (len > 0 && lines->window[len - 1] == '\r'),
        .offset = lines->offset,
        .end = lines->offset + len + (newline != nullptr),
        .finished = newline != nullptr,
    };
    return lines->window_len > 0;
}

bool ms_lines_next(struct ms_lines *lines, struct ms_line *line_r)
{
    if (lines->read != nullptr && lines->window_len < LOOKAHEAD_BYTES)
        fill(lines);
    size_t mark_len = sizeof byte_order_mark - 1;
    if (lines->offset == 0 && lines->window_len >= mark_len &&
        memcmp(lines->window, byte_order_mark, mark_len) == 0)
        advance(lines, mark_len);

    if (!ms_lines_peek(lines, line_r))
        return false;
    advance(lines, line_r->end - line_r->offset);
    return true;
}
