#include "source/imap/syntax.h"

bool ms_imap_at_end(struct ms_imap_cursor *cursor)
{
    while (cursor->next < cursor->end && *cursor->next == ' ')
        cursor->next++;
    return cursor->next == cursor->end;
}

bool ms_imap_take_char(struct ms_imap_cursor *cursor, char wanted)
{
    if (ms_imap_at_end(cursor) || *cursor->next != wanted)
        return false;
    cursor->next++;
    return true;
}

bool ms_imap_take_word(struct ms_imap_cursor *cursor, const char *word)
{
    size_t len = strlen(word);
    if (ms_imap_at_end(cursor) || (size_t)(cursor->end - cursor->next) < len ||
        g_ascii_strncasecmp(cursor->next, word, len) != 0)
        return false;
    const char *after = cursor->next + len;
    if (after < cursor->end && strchr(" ()]", *after) == nullptr)
        return false;
    cursor->next = after;
    return true;
}

/* A number that 32 bits cannot hold comes out as some other such number. */
static bool take_digits(struct ms_imap_cursor *cursor, uint64_t *number_r)
{
    const char *start = cursor->next;
    *number_r = 0;
    for (; cursor->next < cursor->end && g_ascii_isdigit(*cursor->next); cursor->next++)
        *number_r = MIN(*number_r, UINT32_MAX) * 10 + (uint64_t)(*cursor->next - '0');
    return cursor->next > start;
}

bool ms_imap_take_number(struct ms_imap_cursor *cursor, uint32_t *number_r)
{
    uint64_t number;
    if (ms_imap_at_end(cursor) || !take_digits(cursor, &number) || number > UINT32_MAX)
        return false;
    *number_r = (uint32_t)number;
    return true;
}

static GString *take_quoted(struct ms_imap_cursor *cursor)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    while (cursor->next < cursor->end) {
        char next = *cursor->next++;
        if (next == '"')
            return g_steal_pointer(&text);
        if (next == '\\' && cursor->next < cursor->end)
            next = *cursor->next++;
        g_string_append_c(text, next);
    }
    return nullptr;
}

static GString *take_literal(struct ms_imap_cursor *cursor)
{
    uint64_t size;
    if (!take_digits(cursor, &size) || !ms_imap_take_char(cursor, '}'))
        return nullptr;
    ms_imap_take_char(cursor, '\r');
    if (!ms_imap_take_char(cursor, '\n') || size > (uint64_t)(cursor->end - cursor->next))
        return nullptr;
    cursor->next += size;
    return g_string_new_len(cursor->next - size, (gssize)size);
}

GString *ms_imap_take_string(struct ms_imap_cursor *cursor)
{
    if (ms_imap_take_char(cursor, '"'))
        return take_quoted(cursor);
    if (ms_imap_take_char(cursor, '{'))
        return take_literal(cursor);
    const char *start = cursor->next;
    while (cursor->next < cursor->end && strchr(" ()", *cursor->next) == nullptr)
        cursor->next++;
    return cursor->next > start ? g_string_new_len(start, cursor->next - start) : nullptr;
}

/* "17-Jul-1996 02:44:25 -0700". The month is English in every locale. */
static int64_t parse_time(const char *text)
{
    static const char months[] = "jan feb mar apr may jun jul aug sep oct nov dec";
    g_autofree char *lower = g_ascii_strdown(text + strspn(text, " "), -1);
    g_auto(GStrv) parts = g_strsplit(lower, "-", 3);
    const char *month = g_strv_length(parts) == 3 ? strstr(months, parts[1]) : nullptr;
    if (month == nullptr || strlen(parts[2]) < strlen("1996 "))
        return 0;
    g_autoptr(GString) iso = g_string_new(nullptr);
    g_string_printf(iso, "%.4s-%02d-%s%sT%s", parts[2], (int)(month - months) / 4 + 1,
                    strlen(parts[0]) == 1 ? "0" : "", parts[0], parts[2] + strlen("1996 "));
    g_string_replace(iso, " ", "", 0);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(iso->str, nullptr);
    return time != nullptr ? g_date_time_to_unix(time) : 0;
}

bool ms_imap_take_time(struct ms_imap_cursor *cursor, int64_t *time_r)
{
    g_autoptr(GString) text = ms_imap_take_string(cursor);
    if (text != nullptr)
        *time_r = parse_time(text->str);
    return text != nullptr;
}

bool ms_imap_skip_value(struct ms_imap_cursor *cursor)
{
    size_t depth = 0;
    do {
        if (ms_imap_take_char(cursor, '(')) {
            depth++;
        } else if (depth > 0 && ms_imap_take_char(cursor, ')')) {
            depth--;
        } else {
            g_autoptr(GString) skipped = ms_imap_take_string(cursor);
            if (skipped == nullptr)
                return false;
        }
    } while (depth > 0);
    return true;
}

bool ms_imap_announces_literal(const char *line, size_t len, uint64_t *size_r)
{
    const char *brace = len > 0 && line[len - 1] == '}' ? memrchr(line, '{', len) : nullptr;
    if (brace == nullptr)
        return false;
    struct ms_imap_cursor digits = {brace + 1, line + len - 1};
    return take_digits(&digits, size_r) && digits.next == digits.end;
}
