#include "service/users/storage.h"

#include "base/host_port.h"
#include "base/log.h"
#include "base/scope.h"
#include "source/location.h"

static const struct ms_userdb_entry no_entry;

static const char *first_of(const char *preferred, const char *other)
{
    return preferred != nullptr ? preferred : other;
}

static bool is_readable(const char *format)
{
    return g_ascii_strcasecmp(format, "maildir") == 0;
}

const char *ms_storage_personal(const struct ms_config *config, const char *member)
{
    for (guint i = 0; i < config->namespaces->len; i++) {
        GHashTable *namespace = config->namespaces->pdata[i];
        const char *type = g_hash_table_lookup(namespace, "type");
        if (type != nullptr && g_ascii_strcasecmp(type, "personal") == 0)
            return g_hash_table_lookup(namespace, member);
    }
    return nullptr;
}

static char *home_template(const struct ms_storage_config *storage,
                           const struct ms_userdb_entry *entry)
{
    g_autofree char *root = ms_template_literal(storage->root);
    g_autofree char *home = entry->home != nullptr
                                ? ms_template_literal(entry->home)
                                : ms_template_from_yarilo(storage->home, nullptr);
    if (entry->home != nullptr && g_path_is_absolute(home))
        return g_steal_pointer(&home);
    return g_build_filename(root, home, nullptr);
}

/* NULL for NULL. A relative path is taken to lie in the home. */
static char *place_template(const char *template, const char *home)
{
    if (template == nullptr)
        return nullptr;
    g_autofree char *place = ms_template_from_yarilo(template, home);
    return g_path_is_absolute(place) ? g_steal_pointer(&place)
                                     : g_build_filename(home, place, nullptr);
}

static struct ms_storage_places places_in(const struct ms_config *config,
                                          const struct ms_userdb_entry *entry, const char *home)
{
    const char *mail_path = first_of(entry->mail_path, config->storage.mail_path);
    const char *index_dir = first_of(entry->index_dir, config->storage.index_dir);
    struct ms_storage_places places = {
        .maildir = place_template(first_of(mail_path, "%h/Maildir"), home),
        .inbox = place_template(entry->inbox_path, home),
        .mail_index = place_template(first_of(index_dir, first_of(mail_path, "%h")), home),
    };
    if (config->index_root != nullptr)
        places.our_index = *config->index_root == '\0'
                               ? g_strdup(places.mail_index)
                               : ms_template_from_yarilo(config->index_root, home);
    return places;
}

struct ms_storage_places ms_storage_templates(const struct ms_config *config)
{
    g_autofree char *home = home_template(&config->storage, &no_entry);
    return places_in(config, &no_entry, home);
}

void ms_storage_places_clear(struct ms_storage_places *places)
{
    g_free(places->maildir);
    g_free(places->inbox);
    g_free(places->mail_index);
    g_free(places->our_index);
    *places = (struct ms_storage_places){};
}

static char *format_location(const struct ms_config *config, const struct ms_storage_places *places)
{
    g_autoptr(GString) options = g_string_new(nullptr);
    ms_location_add_option(options, "INDEX", places->mail_index);
    ms_location_add_option(options, "INBOX", places->inbox);
    ms_location_add_option(options, "SEPARATOR", ms_storage_personal(config, "separator"));
    ms_location_add_option(options, "PREFIX", ms_storage_personal(config, "prefix"));
    ms_location_add_option(options, "ESCAPE", config->storage.escape);
    g_string_append(options, config->storage.utf8 ? ":UTF-8" : "");
    g_string_append(options, config->storage.normalize ? "" : ":NO-NFC");
    return ms_location_format("yarilo", places->maildir, options->str);
}

char *ms_storage_location_template(const struct ms_config *config)
{
    MS_AUTO(ms_storage_places_clear) struct ms_storage_places places = ms_storage_templates(config);
    return format_location(config, &places);
}

/* Replaces a template, unless it is NULL, by its path. To yarilo, a missing domain is empty. */
static enum ms_status expand(char **place, struct ms_user_name name, struct ms_error *err)
{
    if (*place == nullptr)
        return MS_OK;
    name.domain = first_of(name.domain, "");
    g_autofree char *template = g_steal_pointer(place);
    return ms_template_expand(template, &name, place, err);
}

const char *ms_storage_unreadable_format(const struct ms_config *config,
                                         const struct ms_userdb_entry *entry)
{
    const char *format =
        first_of(entry != nullptr ? entry->format : nullptr, config->storage.format);
    return is_readable(format) ? nullptr : format;
}

enum ms_status ms_storage_locate(const struct ms_config *config,
                                 const struct ms_userdb_entry *entry,
                                 const struct ms_user_name *name, char **location_r,
                                 char **index_template_r, struct ms_error *err)
{
    if (entry == nullptr)
        entry = &no_entry;
    g_autofree char *home_path = home_template(&config->storage, entry);
    MS_TRY(expand(&home_path, *name, err));
    g_autofree char *home = ms_template_literal(home_path);
    MS_AUTO(ms_storage_places_clear) struct ms_storage_places places = {};
    places = places_in(config, entry, home);
    MS_TRY(expand(&places.maildir, *name, err));
    MS_TRY(expand(&places.inbox, *name, err));
    MS_TRY(expand(&places.mail_index, *name, err));
    *location_r = format_location(config, &places);
    if (g_strcmp0(config->index_root, "") == 0)
        *index_template_r = ms_template_literal(places.mail_index);
    else
        *index_template_r = g_steal_pointer(&places.our_index);
    return MS_OK;
}

enum ms_status ms_storage_select(struct ms_config *config, struct ms_error *err)
{
    static const char *const formats[] = {"maildir", "sdbox", "dbox", "mdbox", nullptr};
    config->storage.selected =
        config->mail_location == nullptr &&
        (g_hash_table_contains(config->sections, "storage") || config->userdb_address != nullptr);
    g_autofree char *format = g_ascii_strdown(config->storage.format, -1);
    if (config->storage.selected && !g_strv_contains(formats, format))
        return ms_fail(err, MS_INVALID, "\"%.64s\" is not maildir, sdbox, dbox or mdbox", format);
    return MS_OK;
}

enum ms_status ms_storage_check_escape(struct ms_config *config, struct ms_error *err)
{
    char unused;
    const char *escape = config->storage.escape;
    return escape != nullptr ? ms_location_parse_character(escape, &unused, err) : MS_OK;
}

enum ms_status ms_storage_check_namespaces(struct ms_config *config, struct ms_error *err)
{
    char unused;
    const char *separator = ms_storage_personal(config, "separator");
    return separator != nullptr ? ms_location_parse_character(separator, &unused, err) : MS_OK;
}

enum ms_status ms_storage_check_userdb(struct ms_config *config, struct ms_error *err)
{
    if (config->userdb_address == nullptr)
        return MS_OK;
    if (config->mail_location != nullptr)
        return ms_fail(err, MS_INVALID, "fts_mail_location also says where mail is; keep one");
    struct ms_host_port parsed;
    return ms_host_port_parse(config->userdb_address, &parsed, err);
}

enum ms_status ms_storage_check_tls(struct ms_config *config, struct ms_error *err)
{
    const struct ms_tls_settings *tls = &config->userdb_tls;
    if (config->internal_tls && config->userdb_address != nullptr &&
        (tls->cert == nullptr || tls->key == nullptr || tls->ca == nullptr))
        return ms_fail(err, MS_INVALID, "TLS to the userdb needs internal_tls.cert, key and ca");
    return MS_OK;
}

void ms_storage_log_remarks(const struct ms_config *config)
{
    if (config->mail_location != nullptr && g_hash_table_contains(config->sections, "storage"))
        ms_log(MS_LOG_INFO, "fts_mail_location is used in place of the storage section", nullptr);
    if (config->storage.selected && !is_readable(config->storage.format))
        ms_log(MS_LOG_WARN,
               "mail in this format cannot be read, so only pushed mail is searched; "
               "set fts_mail_location to imaps://%u@HOST to read it through IMAP",
               "format", config->storage.format, nullptr);
}
