#include "source/location.h"

/* Dovecot's options for files that we never read. */
static const char *const unrelated_options[] = {
    "ALT",           "ALTNOCHECK",  "BROKENCHAR", "INDEX",       "INDEXCACHE",
    "INDEXPVT",      "ITERINDEX",   "LISTINDEX",  "NO-NOSELECT", "NO-FS-VALIDATION",
    "SUBSCRIPTIONS", "VOLATILEDIR", nullptr,
};

/* Dovecot's options that move mail to places where we would not look. */
static const char *const refused_options[] = {"DIRNAME", "FULLDIRNAME", "MAILBOXDIR", nullptr};

/* Takes the text up to the next single colon, and leaves *text behind that colon. */
static char *take_field(const char **text)
{
    GString *field = g_string_new(nullptr);
    while (**text != '\0') {
        char next = *(*text)++;
        if (next == ':' && **text != ':')
            break;
        if (next == ':')
            (*text)++;
        g_string_append_c(field, next);
    }
    return g_string_free(field, FALSE);
}

static enum ms_status set_layout(struct ms_location *location, const char *value,
                                 struct ms_error *err)
{
    if (g_ascii_strcasecmp(value, "fs") == 0)
        location->layout = MS_LAYOUT_FS;
    else if (g_ascii_strcasecmp(value, "maildir++") == 0)
        location->layout = MS_LAYOUT_MAILDIR_PLUS;
    else
        return ms_fail(err, MS_INVALID, "LAYOUT=%s is not supported: use fs or maildir++", value);
    return MS_OK;
}

static enum ms_status set_inbox(struct ms_location *location, const char *value,
                                struct ms_error *err)
{
    g_autofree char *root = g_canonicalize_filename(location->path, "/");
    g_autofree char *inbox = g_canonicalize_filename(value, "/");
    size_t len = strlen(root);
    if (!g_str_has_prefix(inbox, root) || (inbox[len] != '/' && inbox[len] != '\0'))
        return ms_fail(err, MS_INVALID, "INBOX= is supported only inside %s", location->path);
    g_free(location->inbox);
    location->inbox = g_strdup(inbox + len + (inbox[len] == '/'));
    return MS_OK;
}

enum ms_status ms_location_parse_character(const char *text, char *character_r,
                                           struct ms_error *err)
{
    if (!g_ascii_isgraph(text[0]) || text[1] != '\0')
        return ms_fail(err, MS_INVALID, "\"%.16s\" is not one visible ASCII character", text);
    *character_r = text[0];
    return MS_OK;
}

static enum ms_status set_text(char **member, const char *key, const char *value,
                               struct ms_error *err)
{
    if (*value == '\0')
        return ms_fail(err, MS_INVALID, "%s= needs a value", key);
    g_free(*member);
    *member = g_strdup(value);
    return MS_OK;
}

static enum ms_status set_yarilo_option(struct ms_location *location, const char *key,
                                        const char *value, struct ms_error *err)
{
    if (strcmp(key, "INDEX") == 0)
        return set_text(&location->control, key, value, err);
    if (strcmp(key, "INBOX") == 0)
        return set_text(&location->inbox_root, key, value, err);
    if (strcmp(key, "PREFIX") == 0 && g_utf8_validate(value, -1, nullptr))
        return set_text(&location->prefix, key, value, err);
    if (strcmp(key, "SEPARATOR") == 0)
        return ms_location_parse_character(value, &location->separator, err);
    if (strcmp(key, "ESCAPE") == 0)
        return ms_location_parse_character(value, &location->escape, err);
    if (strcmp(key, "UTF-8") == 0)
        location->utf8 = true;
    else if (strcmp(key, "NO-NFC") == 0)
        location->exact_unicode = true;
    else
        return ms_fail(err, MS_INVALID, "the location option %s is not for yarilo's store", key);
    return MS_OK;
}

static enum ms_status set_option(struct ms_location *location, const char *option,
                                 struct ms_error *err)
{
    size_t key_len = strcspn(option, "=");
    g_autofree char *key = g_ascii_strup(option, (gssize)key_len);
    const char *value = option + key_len + (option[key_len] == '=');

    if (g_ascii_strcasecmp(location->driver, "yarilo") == 0)
        return set_yarilo_option(location, key, value, err);
    if (strcmp(key, "LAYOUT") == 0)
        return set_layout(location, value, err);
    if (strcmp(key, "INBOX") == 0)
        return set_inbox(location, value, err);
    if (g_strv_contains(refused_options, key))
        return ms_fail(err, MS_INVALID, "the location option %s= is not supported", key);

    if (strcmp(key, "CONTROL") == 0)
        return set_text(&location->control, key, value, err);
    if (strcmp(key, "UTF-8") == 0) {
        location->utf8 = true;
    } else if (!g_strv_contains(unrelated_options, key)) {
        return ms_fail(err, MS_INVALID,
                       "unknown location option \"%s\" (write a colon in a path as \"::\")",
                       option);
    }
    return MS_OK;
}

enum ms_status ms_location_parse(const char *text, struct ms_location *location,
                                 struct ms_error *err)
{
    const char *rest = text;
    location->driver = take_field(&rest);
    if (g_ascii_strcasecmp(location->driver, "imaps") == 0)
        location->driver[strlen("imap")] = '\0';
    if (g_ascii_strcasecmp(location->driver, "imap") == 0) {
        location->separator = '/';
        return ms_imap_address_parse(text, &location->imap, err);
    }
    location->path = take_field(&rest);
    location->separator = '.';
    if (*location->path == '\0')
        return ms_fail(err, MS_INVALID,
                       "\"%s\" is not a mail location: write driver:path, as in maildir:/var/vmail",
                       text);
    while (*rest != '\0') {
        g_autofree char *option = take_field(&rest);
        MS_TRY(set_option(location, option, err));
    }
    return MS_OK;
}

void ms_location_clear(struct ms_location *location)
{
    g_free(location->driver);
    g_free(location->path);
    g_free(location->control);
    g_free(location->inbox);
    g_free(location->inbox_root);
    g_free(location->prefix);
    ms_imap_address_clear(&location->imap);
    *location = (struct ms_location){};
}

static char *escape_colons(const char *text)
{
    GString *escaped = g_string_new(text);
    g_string_replace(escaped, ":", "::", 0);
    return g_string_free(escaped, FALSE);
}

char *ms_location_format(const char *driver, const char *path, const char *options)
{
    g_autofree char *escaped = escape_colons(path);
    return g_strconcat(driver, ":", escaped, options, nullptr);
}

void ms_location_add_option(GString *options, const char *key, const char *value)
{
    if (value == nullptr)
        return;
    g_autofree char *escaped = escape_colons(value);
    g_string_append_printf(options, ":%s=%s", key, escaped);
}
