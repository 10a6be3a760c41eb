#include "query/filter.h"

#include "base/flags.h"
#include "language/fold.h"
#include "language/languages.h"

const char *ms_filter_name(enum ms_filter_kind kind)
{
    static const char *const names[MS_FILTER_KINDS] = {
        [MS_FILTER_LABEL] = "label",       [MS_FILTER_BOOST] = "boost:label",
        [MS_FILTER_FOLDER] = "in",         [MS_FILTER_BEFORE] = "before",
        [MS_FILTER_AFTER] = "after",       [MS_FILTER_LARGER] = "larger",
        [MS_FILTER_SMALLER] = "smaller",   [MS_FILTER_ATTACHMENT] = "has",
        [MS_FILTER_FILENAME] = "filename", [MS_FILTER_LANGUAGE] = "lang",
        [MS_FILTER_SAVED] = "saved",
    };
    return names[kind];
}

/* Names keep their accents, unlike text: two folders or labels may differ in nothing else. */
static char *without_case(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *folded = g_utf8_casefold(valid, -1);
    return g_utf8_normalize(folded, -1, G_NORMALIZE_NFC);
}

static bool is_label_name(const char *name)
{
    for (const char *next = name; *next != '\0'; next = g_utf8_next_char(next)) {
        if (g_unichar_iscntrl(g_utf8_get_char(next)))
            return false;
    }
    return *name != '\0' && strlen(name) <= MS_LABEL_MAX_BYTES && *name != '/' &&
           !g_str_has_suffix(name, "/") && strstr(name, "//") == nullptr;
}

char *ms_label_name(const char *typed)
{
    /* What mail programs call the flags of IMAP and the keywords of RFC 5788. */
    static const char *const aliases[][2] = {
        {"spam", "junk"},        {"nonjunk", "notjunk"}, {"notspam", "notjunk"},  {"read", "seen"},
        {"replied", "answered"}, {"starred", "flagged"}, {"passed", "forwarded"},
    };
    g_autofree char *folded = without_case(typed);
    const char *name = g_strstrip(folded + strspn(folded, "\\$ "));
    if (!is_label_name(name))
        return nullptr;
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++) {
        if (ms_label_is_within(name, aliases[i][0]))
            return g_strconcat(aliases[i][1], name + strlen(aliases[i][0]), nullptr);
    }
    return g_strdup(name);
}

enum ms_status ms_label_parse(const char *typed, char **name_r, struct ms_error *err)
{
    *name_r = ms_label_name(typed);
    if (*name_r != nullptr)
        return MS_OK;
    return ms_fail(err, MS_INVALID,
                   "a label's name has 1 to %d bytes, no control characters, and / only between "
                   "its levels, as in work/tax",
                   MS_LABEL_MAX_BYTES);
}

bool ms_label_is_within(const char *name, const char *parent)
{
    size_t len = strlen(parent);
    return strncmp(name, parent, len) == 0 && (name[len] == '\0' || name[len] == '/');
}

/* Stores differ on what stands between the levels of a name. */
static char *folder_name(const char *name)
{
    return g_strdelimit(without_case(name), ".", '/');
}

/* A year, a month or a day, at its start in UTC. */
static GDateTime *parse_day(const char *typed)
{
    g_auto(GStrv) parts = g_strsplit_set(typed, "-/", 3);
    guint64 numbers[] = {0, 1, 1};
    for (size_t i = 0; parts[i] != nullptr; i++) {
        if (!g_ascii_string_to_unsigned(parts[i], 10, i == 0 ? 1000 : 1, 9999, &numbers[i],
                                        nullptr))
            return nullptr;
    }
    return g_date_time_new_utc((int)numbers[0], (int)numbers[1], (int)numbers[2], 0, 0, 0);
}

static enum ms_status parse_date(const char *typed, int64_t *seconds_r, struct ms_error *err)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) date = parse_day(typed);
    if (date == nullptr)
        date = g_date_time_new_from_iso8601(typed, utc);
    if (date == nullptr)
        return ms_fail(err, MS_INVALID,
                       "this is no date; write it as 2026, 2026-03, 2026-03-31 or "
                       "2026-03-31T09:00:00+02:00");
    *seconds_r = g_date_time_to_unix(date);
    return MS_OK;
}

static enum ms_status parse_size(const char *typed, int64_t *bytes_r, struct ms_error *err)
{
    static const char units[] = "kmg";
    size_t digits = strspn(typed, "0123456789.");
    char *end;
    double size = g_ascii_strtod(typed, &end);
    bool is_number = digits > 0 && end == typed + digits;
    const char *unit = *end != '\0' ? strchr(units, g_ascii_tolower(*end)) : nullptr;
    if (unit != nullptr) {
        size *= (double)(1 << 10 * (unit - units + 1));
        end++;
    }
    if (!is_number || (*end != '\0' && g_ascii_strcasecmp(end, "b") != 0))
        return ms_fail(err, MS_INVALID, "this is no size; write it as 5000, 200K or 1.5M");
    *bytes_r = (int64_t)MIN(size, (double)UINT32_MAX + 1);
    return MS_OK;
}

static char *fold(const char *typed)
{
    GString *folded = g_string_new(nullptr);
    ms_fold(typed, strlen(typed), folded, nullptr);
    return g_string_free(folded, FALSE);
}

static enum ms_status parse_saved(const char *typed, char **name_r, struct ms_error *err)
{
    g_autofree char *name = g_strstrip(without_case(typed));
    if (!is_label_name(name))
        return ms_fail(err, MS_INVALID,
                       "the name of a saved search has 1 to %d bytes, no control characters, and / "
                       "only between words",
                       MS_LABEL_MAX_BYTES);
    *name_r = g_steal_pointer(&name);
    return MS_OK;
}

enum ms_status ms_filter_parse(enum ms_filter_kind kind, const char *typed,
                               struct ms_filter *filter_r, struct ms_error *err)
{
    *filter_r = (struct ms_filter){.kind = kind};
    switch (kind) {
    case MS_FILTER_LABEL:
    case MS_FILTER_BOOST:
        return ms_label_parse(typed, &filter_r->text, err);
    case MS_FILTER_SAVED:
        return parse_saved(typed, &filter_r->text, err);
    case MS_FILTER_FOLDER:
        filter_r->text = folder_name(typed);
        return MS_OK;
    case MS_FILTER_FILENAME:
        filter_r->text = fold(typed);
        return MS_OK;
    case MS_FILTER_LANGUAGE:
        filter_r->text = ms_language_code(typed);
        return filter_r->text != nullptr
                   ? MS_OK
                   : ms_fail(err, MS_INVALID, "this is no language; write it as de or german");
    case MS_FILTER_BEFORE:
    case MS_FILTER_AFTER:
        MS_TRY(parse_date(typed, &filter_r->number, err));
        break;
    case MS_FILTER_LARGER:
    case MS_FILTER_SMALLER:
        MS_TRY(parse_size(typed, &filter_r->number, err));
        break;
    default:
        if (g_ascii_strcasecmp(typed, "attachment") != 0 &&
            g_ascii_strcasecmp(typed, "attachments") != 0)
            return ms_fail(err, MS_INVALID,
                           "only has:attachment is known; put this in quotes to search for it");
    }
    filter_r->text = g_strdup(typed);
    return MS_OK;
}

bool ms_filter_holds(const struct ms_filter *filter, const struct ms_facts *facts)
{
    switch (filter->kind) {
    case MS_FILTER_LABEL:
        return facts->has_label(facts, filter);
    case MS_FILTER_SAVED:
        return ms_uids_contains(ms_flags_uids(filter->cut, facts->folder), facts->uid);
    case MS_FILTER_FOLDER: {
        g_autofree char *folder = folder_name(facts->folder);
        return strcmp(folder, filter->text) == 0;
    }
    case MS_FILTER_BEFORE:
    case MS_FILTER_AFTER:
        return ms_filter_admits(filter, facts->date);
    case MS_FILTER_LARGER:
    case MS_FILTER_SMALLER:
        return ms_filter_admits(filter, facts->size);
    case MS_FILTER_ATTACHMENT:
        return facts->has_attachment;
    case MS_FILTER_FILENAME:
        return facts->file_names[0] != '\0' && strstr(facts->file_names, filter->text) != nullptr;
    case MS_FILTER_LANGUAGE:
        return strcmp(facts->language, filter->text) == 0;
    default:
        return true;
    }
}
