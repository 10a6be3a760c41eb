#include "source/mbox_format.h"

#include "base/bytes.h"
#include "source/lines.h"
#include "source/mbox_separator.h"
#include "source/source.h"

enum {
    SNIFF_BYTES = 4096
};

/* What mail programs add to a stored message, or change, as it is read and flagged. */
static const char *const status_headers[] = {
    "Content-Length:", "Lines:",     "Status:",   "X-Evolution:", "X-IMAPbase:",
    "X-Keywords:",     "X-Mozilla-", "X-Status:", "X-UID:",
};

/* A message so far. Its key leaves out the "From " line, status headers, the kind of line end and
 * blank lines at the end, all of which a rewrite may change. */
struct message {
    uint64_t offset;
    uint64_t end;
    uint64_t key;
    uint64_t blank_lines; /* since the last line of text */
    bool has_text;
    bool in_body;
    bool in_status_header;
    bool mid_line;
};

static struct message message_start(struct ms_line separator)
{
    return (struct message){
        .offset = separator.offset,
        .end = separator.end,
        .mid_line = !separator.finished,
    };
}

static bool is_status_header(struct ms_line line)
{
    for (size_t i = 0; i < G_N_ELEMENTS(status_headers); i++) {
        size_t len = strlen(status_headers[i]);
        if (line.len >= len && g_ascii_toupper(line.text[0]) == status_headers[i][0] &&
            g_ascii_strncasecmp(line.text, status_headers[i], len) == 0)
            return true;
    }
    return false;
}

static void message_add(struct message *message, struct ms_line line)
{
    bool starts_line = !message->mid_line;
    message->mid_line = !line.finished;
    if (starts_line && line.len == 0) {
        message->end = line.offset;
        message->blank_lines++;
        message->in_body = true;
        message->in_status_header = false;
        return;
    }

    if (starts_line && !message->in_body && line.text[0] != ' ' && line.text[0] != '\t')
        message->in_status_header = is_status_header(line);
    if (!message->in_status_header)
        message->key = ms_hash(line.text, line.len, message->key + message->blank_lines);
    message->end = line.end;
    message->blank_lines = 0;
    message->has_text = true;
}

static void message_finish(const struct message *message, GArray *records)
{
    struct ms_record record = {
        .offset = message->offset,
        .len = (uint32_t)MIN(message->end - message->offset, UINT32_MAX),
        .key = message->key,
    };
    if (message->has_text)
        g_array_append_val(records, record);
}

static bool next_text_line(struct ms_lines *lines, struct ms_line *line_r)
{
    while (ms_lines_next(lines, line_r)) {
        for (size_t i = 0; i < line_r->len; i++) {
            if (!g_ascii_isspace(line_r->text[i]))
                return true;
        }
    }
    return false;
}

/* Prose may start with "From " as well. A date is proof enough here, whatever follows it. */
static bool opens_mbox(const struct ms_lines *lines, struct ms_line line)
{
    if (!ms_mbox_starts_with_from(line))
        return ms_mbox_may_become_from(line);
    struct ms_line next;
    ms_lines_peek(lines, &next);
    return ms_mbox_separator_date(line) != 0 || !next.finished || ms_mbox_may_start_message(next);
}

static enum ms_status check_first_line(const struct ms_lines *lines, struct ms_line line,
                                       struct ms_error *err)
{
    if (!opens_mbox(lines, line))
        return ms_fail(err, MS_INVALID,
                       "not an mbox file: it does not start with a \"From \" line and a header");
    const char *cr = memchr(line.text, '\r', line.len);
    if (cr != nullptr && cr < line.text + line.len - 1)
        return ms_fail(err, MS_INVALID, "its lines end with CR alone: convert them to LF or CRLF");
    return MS_OK;
}

bool ms_mbox_is_mbox(struct ms_mbox_file *file)
{
    MS_AUTO(ms_lines_clear) struct ms_lines lines = ms_lines_of_reader(ms_mbox_file_read, file);
    lines.limit = SNIFF_BYTES;
    struct ms_line line;
    return next_text_line(&lines, &line) && opens_mbox(&lines, line);
}

static bool ends_message(const struct message *message, const struct ms_lines *lines,
                         struct ms_line line, uint64_t last_key)
{
    if (message->mid_line || line.len == 0 || line.text[0] != 'F')
        return false;
    struct ms_line next;
    ms_lines_peek(lines, &next);
    enum ms_separator verdict = ms_mbox_judge_separator(line, next, message->blank_lines > 0);
    return verdict == MS_SEPARATOR_YES ||
           (verdict == MS_SEPARATOR_UNFINISHED && message->key == last_key);
}

enum ms_status ms_mbox_scan(struct ms_mbox_file *file, uint64_t offset, uint64_t last_key,
                            GArray *records, struct ms_error *err)
{
    MS_AUTO(ms_lines_clear) struct ms_lines lines = ms_lines_of_reader(ms_mbox_file_read, file);
    lines.offset = offset;
    struct ms_line line;
    if (next_text_line(&lines, &line)) {
        MS_TRY(check_first_line(&lines, line, err));
        struct message message = message_start(line);
        while (ms_lines_next(&lines, &line)) {
            if (ends_message(&message, &lines, line, last_key)) {
                message_finish(&message, records);
                message = message_start(line);
            } else {
                message_add(&message, line);
            }
        }
        message_finish(&message, records);
    }
    if (lines.status != MS_OK)
        *err = lines.error;
    return lines.status;
}

/* ">From " and ">>From " each lose one ">", as in the mboxrd variant. */
static bool is_quoted_from(struct ms_line line)
{
    size_t quotes = 0;
    while (quotes < line.len && line.text[quotes] == '>')
        quotes++;
    line.text += quotes;
    line.len -= quotes;
    return quotes > 0 && ms_mbox_starts_with_from(line);
}

/* Strips the framing in place, and returns the message's key. */
static uint64_t unframe(GString *data, int64_t *received_r)
{
    struct ms_lines lines = ms_lines_of_memory(data->str, data->len);
    struct ms_line line;
    ms_lines_next(&lines, &line);
    *received_r = ms_mbox_separator_date(line);

    struct message message = message_start(line);
    size_t len = 0;
    while (ms_lines_next(&lines, &line)) {
        size_t start = line.offset + (!message.mid_line && is_quoted_from(line));
        message_add(&message, line);
        memmove(data->str + len, data->str + start, line.end - start);
        len += line.end - start;
    }
    g_string_truncate(data, len);
    return message.key;
}

enum ms_status ms_mbox_read(struct ms_mbox_file *file, const struct ms_record *record,
                            GString *message, int64_t *received_r, struct ms_error *err)
{
    if (record->len > MS_MESSAGE_MAX_BYTES)
        return ms_fail(err, MS_LIMIT, "it is larger than %zu bytes", MS_MESSAGE_MAX_BYTES);
    g_string_set_size(message, record->len);
    size_t len;
    MS_TRY(ms_mbox_file_read(file, message->str, message->len, record->offset, &len, err));
    if (len < record->len || !g_str_has_prefix(message->str, "From ") ||
        unframe(message, received_r) != record->key)
        return ms_fail(err, MS_STALE, "the file keeps changing");
    return MS_OK;
}
