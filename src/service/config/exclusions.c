/* The whole list becomes one regular expression: fnmatch() knows no separator but "/", and counts
 * bytes where a name has characters. */
#include "service/config/exclusions.h"

#include "base/mailbox_id.h"
#include "base/spelling.h"
#include "service/users/storage.h"
#include "source/source.h"

/* RFC 6154 and RFC 8457. */
static const char *const special_uses[] = {"\\All",     "\\Archive",   "\\Drafts",
                                           "\\Flagged", "\\Important", "\\Junk",
                                           "\\Sent",    "\\Trash",     nullptr};

static char separator_of(const struct ms_config *config)
{
    if (config->mail_location != nullptr)
        return ms_source_separator(config->mail_location);
    const char *separator = ms_storage_personal(config, "separator");
    return *(separator != nullptr ? separator : ".");
}

static void append_literal(GString *regex, gunichar character)
{
    g_string_append_printf(regex, "\\x{%x}", character);
}

/* `*next` is just past the "[", and ends up past the "]". */
static bool append_class(GString *regex, const char **next)
{
    const char *at = *next;
    bool is_negated = *at == '!' || *at == '^';
    at += is_negated;
    g_string_append(regex, is_negated ? "[^" : "[");
    for (const char *first = at; *at != ']' || at == first; at = g_utf8_next_char(at)) {
        if (*at == '\0')
            return false;
        if (*at == '-' && at > first && at[1] != ']')
            g_string_append_c(regex, '-');
        else
            append_literal(regex, g_utf8_get_char(at));
    }
    g_string_append_c(regex, ']');
    *next = at + 1;
    return true;
}

static bool append_glob(GString *regex, const char *glob, char separator)
{
    for (const char *next = glob; *next != '\0';) {
        gunichar character = g_utf8_get_char(next);
        next = g_utf8_next_char(next);
        if (character == '*' || character == '?') {
            g_string_append_printf(regex, "[^\\x{%x}]%s", separator, character == '*' ? "*" : "");
        } else if (character == '[') {
            g_string_append_printf(regex, "(?!\\x{%x})", separator);
            if (!append_class(regex, &next))
                return false;
        } else if (character == '\\' && *next != '\0') {
            append_literal(regex, g_utf8_get_char(next));
            next = g_utf8_next_char(next);
        } else {
            append_literal(regex, character);
        }
    }
    return true;
}

static enum ms_status add_pattern(GString *regex, const char *pattern, char separator,
                                  struct ms_error *err)
{
    g_autofree char *glob = ms_folder_loose_name(pattern, separator);
    g_autoptr(GString) own = g_string_new(nullptr);
    bool is_closed = append_glob(own, glob, separator);
    g_autoptr(GRegex) trial = is_closed ? g_regex_new(own->str, 0, 0, nullptr) : nullptr;
    if (trial == nullptr)
        return ms_fail(err, MS_INVALID,
                       "\"%.64s\" has a [ that is not closed, or a bad range in it", pattern);
    g_string_append_printf(regex, "|%s", own->str);
    return MS_OK;
}

static void add_name(GString *regex, const char *name, char separator)
{
    g_autofree char *loose = ms_folder_loose_name(name, separator);
    g_autofree char *escaped = g_regex_escape_string(loose, -1);
    g_string_append_printf(regex, "|%s", escaped);
}

/* Adds the folders that have the flag or, if the config names none, the folder of the flag's name.
 */
static enum ms_status add_flag(GString *regex, const struct ms_config *config, const char *typed,
                               struct ms_error *err)
{
    const char *flag = ms_nearest_name(typed, special_uses);
    if (flag == nullptr || g_ascii_strcasecmp(flag, typed) != 0)
        return ms_fail(err, MS_INVALID, "\"%.64s\" is no special-use flag such as %s", typed,
                       flag != nullptr ? flag : "\\Junk");
    size_t before = regex->len;
    GHashTableIter folders;
    g_hash_table_iter_init(&folders, config->special_use_defaults);
    for (void *name, *flags; g_hash_table_iter_next(&folders, &name, &flags);) {
        for (char **own = flags; *own != nullptr; own++) {
            if (g_ascii_strcasecmp(*own + (**own == '\\'), flag + 1) == 0)
                add_name(regex, name, separator_of(config));
        }
    }
    if (regex->len == before)
        add_name(regex, flag + 1, separator_of(config));
    return MS_OK;
}

enum ms_status ms_folder_list_compile(const struct ms_config *config, char *const *entries,
                                      GRegex **regex, struct ms_error *err)
{
    g_clear_pointer(regex, g_regex_unref);
    if (entries[0] == nullptr)
        return MS_OK;
    /* Each entry adds "|" and itself, so the first alternative is one that never matches. */
    g_autoptr(GString) text = g_string_new("\\A(?:(?!)");
    for (char *const *entry = entries; *entry != nullptr; entry++) {
        if (**entry == '\\' && g_ascii_isalpha((*entry)[1]))
            MS_TRY(add_flag(text, config, *entry, err));
        else
            MS_TRY(add_pattern(text, *entry, separator_of(config), err));
    }
    g_string_append(text, ")\\z");
    *regex = g_regex_new(text->str, 0, 0, nullptr);
    if (*regex == nullptr)
        return ms_fail(err, MS_INVALID, "the list is too long; use wildcards");
    return MS_OK;
}

bool ms_folder_list_matches(const struct ms_config *config, const GRegex *regex, const char *folder)
{
    if (regex == nullptr || !g_utf8_validate(folder, -1, nullptr))
        return false;
    g_autofree char *loose = ms_folder_loose_name(folder, separator_of(config));
    if (g_regex_match(regex, loose, 0, nullptr))
        return true;
    /* A session may send the name as its client typed it. */
    const char *prefix = ms_storage_personal(config, "prefix");
    return prefix != nullptr && g_str_has_prefix(loose, prefix) &&
           g_regex_match(regex, loose + strlen(prefix), 0, nullptr);
}

enum ms_status ms_exclusions_compile(struct ms_config *config, struct ms_error *err)
{
    return ms_folder_list_compile(config, config->autoindex_exclude, &config->excluded_folders,
                                  err);
}

bool ms_exclusions_match(const struct ms_config *config, const char *folder)
{
    return ms_folder_list_matches(config, config->excluded_folders, folder);
}
