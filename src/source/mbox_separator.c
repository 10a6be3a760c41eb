#include "source/mbox_separator.h"

#include <time.h>

static const char from[] = "From ";

enum {
    FROM_LEN = sizeof from - 1,
    SEPARATOR_MAX_BYTES = 1000,
};

bool ms_mbox_starts_with_from(struct ms_line line)
{
    return line.len >= FROM_LEN && memcmp(line.text, from, FROM_LEN) == 0;
}

bool ms_mbox_may_become_from(struct ms_line line)
{
    return !line.finished && line.len < FROM_LEN && memcmp(line.text, from, line.len) == 0;
}

/* Our programs keep LC_TIME at "C", so these are English names. */
static bool parse_date(const char *text, int64_t *date_r)
{
    static const char *const formats[] = {
        "%a %b %d %T %z %Y", /* Gmail Takeout */
        "%a %b %d %T %Y %z", "%a %b %d %T %Y",     "%a %b %d %T %Z %Y",
        "%a %b %d %R %Y",    "%a, %d %b %Y %T %z",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        struct tm parts = {};
        if (strptime(text, formats[i], &parts) != nullptr) {
            long zone = parts.tm_gmtoff;
            *date_r = timegm(&parts) - zone;
            return true;
        }
    }
    return false;
}

static bool starts_with_weekday(const char *word)
{
    static const char names[] = "MonTueWedThuFriSatSun";
    for (const char *name = names; *name != '\0'; name += 3) {
        if (g_ascii_strncasecmp(word, name, 3) == 0)
            return true;
    }
    return false;
}

/* The sender may be several words ("list at example.org") or none. */
static bool find_date(struct ms_line line, int64_t *date_r)
{
    char text[SEPARATOR_MAX_BYTES + 1];
    size_t len = MIN(line.len, SEPARATOR_MAX_BYTES);
    memcpy(text, line.text, len);
    text[len] = '\0';
    for (const char *gap = text; (gap = strpbrk(gap, " \t")) != nullptr; gap++) {
        if (starts_with_weekday(gap + 1) && parse_date(gap + 1, date_r))
            return true;
    }
    return false;
}

int64_t ms_mbox_separator_date(struct ms_line line)
{
    int64_t date;
    return find_date(line, &date) ? date : 0;
}

/* For writers that put no date, or one of their own making, after the sender. */
static bool has_plain_sender(struct ms_line line)
{
    static GRegex *pattern;
    if (pattern == nullptr)
        pattern = g_regex_new("^From (-|MAILER-DAEMON|[^@\\s]+@\\S+)?(\\s*$| .*\\d:\\d\\d)",
                              G_REGEX_RAW, 0, nullptr);
    return g_regex_match_full(pattern, line.text, (gssize)line.len, 0, 0, nullptr, nullptr);
}

static bool is_header(struct ms_line line)
{
    size_t name_len = 0;
    while (name_len < line.len && g_ascii_isgraph(line.text[name_len]) &&
           line.text[name_len] != ':')
        name_len++;
    return name_len > 0 && name_len < line.len && line.text[name_len] == ':';
}

/* A message that had a "From " line of its own when it was stored starts with that. */
bool ms_mbox_may_start_message(struct ms_line line)
{
    if (line.len > 0 && line.text[0] == '>') {
        line.text++;
        line.len--;
        return ms_mbox_starts_with_from(line);
    }
    return is_header(line) || ms_mbox_starts_with_from(line);
}

enum ms_separator ms_mbox_judge_separator(struct ms_line line, struct ms_line next,
                                          bool after_blank_line)
{
    if (ms_mbox_may_become_from(line))
        return MS_SEPARATOR_UNFINISHED;
    if (!ms_mbox_starts_with_from(line) || line.len > SEPARATOR_MAX_BYTES)
        return MS_SEPARATOR_NO;

    int64_t date;
    bool dated = find_date(line, &date);
    bool at_end = !next.finished && next.end - next.offset < MS_LINE_MAX_BYTES;
    if (dated && (at_end || ms_mbox_may_start_message(next)))
        return MS_SEPARATOR_YES;
    if (after_blank_line && is_header(next) && has_plain_sender(line))
        return MS_SEPARATOR_YES;
    return at_end ? MS_SEPARATOR_UNFINISHED : MS_SEPARATOR_NO;
}
