/* Which keys there are, and what each of them accepts. */
#include "service/config/config_keys.h"

#include <stddef.h>

#include "base/host_port.h"
#include "base/log.h"
#include "service/config/config_search.h"
#include "service/config/config_text.h"
#include "service/config/exclusions.h"
#include "service/config/network.h"
#include "service/config/replicas.h"
#include "service/users/index_volume.h"
#include "service/users/storage.h"
#include "service/users/user_paths.h"
#include "source/source.h"

enum {
    MAX_WORKERS = 256,
    MAX_CONNECTIONS = 1000000,
    MAX_SWEEP_INTERVAL_MS = 21 * 24 * 3600000,
    MAX_MESSAGES = 10000000,
    MAX_TERM_SIZE = 100,
    MAX_TEXT_LENGTH = 100000,
    MAX_PREFETCH_DEPTH = 10000,
    MAX_IMAP_CONNECTIONS = 64,
    MAX_SHARDS = 10000,
    MAX_TIME_MS = 3600000,
    MAX_DECODER_ATTEMPTS = 10,
};

static void drop_prefix(char *text, const char *prefix)
{
    if (g_str_has_prefix(text, prefix))
        memmove(text, text + strlen(prefix), strlen(text) - strlen(prefix) + 1);
}

static enum ms_status check_engine(struct ms_config *config, struct ms_error *err)
{
    g_autoptr(GString) names = g_string_new(nullptr);
    for (const struct ms_engine_driver *const *driver = ms_engine_drivers; *driver; driver++) {
        const char *name = (*driver)->name;
        if (config->engine != nullptr && g_ascii_strcasecmp(config->engine, name) == 0) {
            g_free(config->engine);
            config->engine = g_strdup(name);
            return MS_OK;
        }
        g_string_append_printf(names, "%s%s", names->len > 0 ? " or " : "", name);
    }
    if (config->engine == nullptr)
        return ms_fail(err, MS_INVALID, "required under \"fts:\"; set it to %s", names->str);
    return ms_fail(err, MS_INVALID, "unknown engine \"%s\"; use %s", config->engine, names->str);
}

static enum ms_status check_mail_location(struct ms_config *config, struct ms_error *err)
{
    if (config->mail_location == nullptr)
        return MS_OK;
    /* First, as the template's errors might quote a password. */
    MS_TRY(ms_source_check_location(config->mail_location, err));
    MS_TRY(ms_user_paths_check_mail_location(config, err));
    if (ms_config_reads_imap(config))
        return ms_imap_settings_check(&config->imap, err);
    const char *colon = strchr(config->mail_location, ':');
    return ms_config_check_absolute(colon != nullptr ? colon + 1 : config->mail_location, err);
}

static enum ms_status check_index_root(struct ms_config *config, struct ms_error *err)
{
    /* In yarilo's file, an empty value means the directory of yarilo's own index. */
    if (config->storage.selected && config->index_root == nullptr &&
        g_hash_table_contains(config->given, ms_config_find_key(nullptr, "fts_index_root")))
        config->index_root = g_strdup("");
    if (config->index_root == nullptr || *config->index_root == '\0')
        return MS_OK;
    drop_prefix(config->index_root, "posix:prefix=");
    drop_prefix(config->index_root, "posix:");
    MS_TRY(ms_user_paths_check_index_root(config, err));
    g_autofree char *template = ms_user_paths_index_template(config);
    return ms_config_check_absolute(template, err);
}

static enum ms_status check_storage_root(struct ms_config *config, struct ms_error *err)
{
    return config->storage.selected ? ms_config_check_absolute(config->storage.root, err) : MS_OK;
}

static enum ms_status check_state_dir(struct ms_config *config, struct ms_error *err)
{
    return ms_config_check_absolute(config->state_dir, err);
}

static enum ms_status check_secret_file(struct ms_config *config, struct ms_error *err)
{
    return config->secret_file != nullptr ? ms_config_check_absolute(config->secret_file, err)
                                          : MS_OK;
}

static enum ms_status check_tls(struct ms_config *config, struct ms_error *err)
{
    const struct ms_tls_settings *tls = &config->tls;
    if (tls->cert == nullptr && tls->key == nullptr && tls->ca == nullptr &&
        tls->server_name == nullptr)
        return MS_OK;
    if (tls->cert == nullptr || tls->key == nullptr || tls->ca == nullptr)
        return ms_fail(err, MS_INVALID, "TLS needs fts_tls_cert, fts_tls_key and fts_tls_ca");
    MS_TRY(ms_config_check_absolute(tls->cert, err));
    MS_TRY(ms_config_check_absolute(tls->key, err));
    return ms_config_check_absolute(tls->ca, err);
}

/* In place, so that letter case changes no checksum. */
static void lower_each(char **texts)
{
    for (; *texts != nullptr; texts++) {
        for (char *c = *texts; *c != '\0'; c++)
            *c = g_ascii_tolower(*c);
    }
}

static enum ms_status check_enabled(struct ms_config *config, struct ms_error *err)
{
    if (!config->enabled)
        return ms_fail(err, MS_INVALID, "full-text search is turned off; set it to true");
    return MS_OK;
}

/* A name that no header can have would leave in the index what the operator meant to keep out. */
static enum ms_status check_header_names(char **names, struct ms_error *err)
{
    lower_each(names);
    for (; *names != nullptr; names++) {
        const char *rest = *names + strcspn(*names, ":*");
        if (*rest != '\0' && strcmp(rest, "*") != 0)
            return ms_fail(err, MS_INVALID,
                           "\"%.64s\" is no header's name; write it with no colon, and with a * "
                           "only at its end",
                           *names);
    }
    return MS_OK;
}

static enum ms_status check_header_includes(struct ms_config *config, struct ms_error *err)
{
    return check_header_names(config->builder.header_includes, err);
}

static enum ms_status check_header_excludes(struct ms_config *config, struct ms_error *err)
{
    return check_header_names(config->builder.header_excludes, err);
}

static enum ms_status check_decoder(struct ms_config *config, struct ms_error *err)
{
    lower_each((char *[]){config->decoder.driver, nullptr});
    return ms_decoder_settings_check(&config->decoder, err);
}

static enum ms_status check_catalog_only(struct ms_config *config, struct ms_error *err)
{
    return ms_folder_list_compile(config, config->catalog_only, &config->catalog_only_folders, err);
}

static enum ms_status check_content_labels(struct ms_config *config, struct ms_error *err)
{
    for (char **name = config->content_labels; *name != nullptr; name++) {
        char *plain;
        MS_TRY(ms_label_parse(*name, &plain, err));
        g_free(*name);
        *name = plain;
    }
    return MS_OK;
}

static enum ms_status check_telemetry_listen(struct ms_config *config, struct ms_error *err)
{
    if (config->telemetry_listen == nullptr)
        return MS_OK;
    return ms_host_port_parse(config->telemetry_listen, &(struct ms_host_port){}, err);
}

static enum ms_status check_log_level(struct ms_config *config, struct ms_error *err)
{
    return ms_log_parse_level(config->log_level, &(enum ms_log_level){}, err);
}

static enum ms_status check_log_format(struct ms_config *config, struct ms_error *err)
{
    return ms_log_parse_format(config->log_format, &(enum ms_log_format){}, err);
}

static enum ms_status check_refresh_saved(struct ms_config *config, struct ms_error *err)
{
    if (config->refresh_saved && config->sweep_interval_ms == 0)
        return ms_fail(err, MS_INVALID, "sweeps do this, so set fts_sweep_interval too");
    return MS_OK;
}

#define PLACE(kind, member) .type = (kind), .offset = offsetof(struct ms_config, member)
#define STRING(member) PLACE(MS_CONFIG_STRING, member)
#define LIST(member) PLACE(MS_CONFIG_LIST, member)
#define WORDS(member) LIST(member), .has_words = true
#define BOOL(member) PLACE(MS_CONFIG_BOOL, member)
#define NUMBER(member, low, high) PLACE(MS_CONFIG_NUMBER, member), .min = (low), .max = (high)
#define SIZE(member) PLACE(MS_CONFIG_SIZE, member)
#define MAP(member) PLACE(MS_CONFIG_MAP, member)
#define RECORDS(member) PLACE(MS_CONFIG_RECORDS, member)
/* The member and its bounds are in milliseconds; `unit` is what a bare number counts. */
#define DURATION(member, unit, low, high) \
    PLACE(MS_CONFIG_DURATION, member), .unit_ms = (unit), .min = (low), .max = (high)
#define TOKENIZER(name) "fts_language_tokenizer_" name, .alias = "language_tokenizer_" name
#define RESTART .needs_restart = true
#define FLATCURVE .engine = "flatcurve"
#define LMDB .engine = "lmdb"

const struct ms_config_key ms_config_keys[] = {
    {"fts", "enabled", BOOL(enabled), .fallback = "true", .check = check_enabled},
    {"fts", "fts_engine", STRING(engine), .check = check_engine},
    {"fts", "fts_allow_networks", WORDS(allow_networks), .check = ms_network_check_allowed},
    {"fts", "fts_secret_file", STRING(secret_file), .check = check_secret_file},
    {"fts", "fts_tls_cert", STRING(tls.cert), .check = check_tls},
    {"fts", "fts_tls_key", STRING(tls.key), .check = check_tls},
    {"fts", "fts_tls_ca", STRING(tls.ca), .check = check_tls},
    {"fts", "fts_tls_server_name", STRING(tls.server_name), .check = check_tls},
    {"fts", "fts_max_connections", NUMBER(max_connections, 1, MAX_CONNECTIONS),
     .fallback = "20000"},
    {"fts", "fts_max_handshakes", NUMBER(max_handshakes, 1, MAX_CONNECTIONS), .fallback = "1000"},
    {"fts", "fts_handshake_timeout", DURATION(handshake_timeout_ms, 1000, 1, MAX_TIME_MS),
     .fallback = "10s"},
    {"fts", "fts_max_buffered", SIZE(max_buffered), .fallback = "256M"},
    {"fts", "fts_listen", LIST(listen), RESTART, .fallback = "unix:/run/mailseek/mailseek.sock",
     .check = ms_network_check_listen},
    {"fts", "fts_listen_group", STRING(listen_group), RESTART},
    {"fts", "fts_listen_mode", STRING(listen_mode), RESTART, .check = ms_network_check_mode},
    {"fts", "fts_mail_location", STRING(mail_location), .check = check_mail_location},
    {"fts", "fts_imap_master_user", STRING(imap.master_user)},
    {"fts", "fts_imap_master_password_file", STRING(imap.password_file)},
    {"fts", "fts_imap_credentials_file", STRING(imap.credentials_file)},
    {"fts", "fts_imap_ca_file", STRING(imap.ca_file)},
    {"fts", "fts_imap_allow_plaintext", BOOL(imap.allow_plaintext), .fallback = "false"},
    {"fts", "fts_imap_timeout", DURATION(imap.timeout_ms, 1000, 100, MAX_TIME_MS),
     .fallback = "20"},
    {"fts", "fts_imap_max_connections", NUMBER(imap.max_connections, 1, MAX_IMAP_CONNECTIONS),
     .fallback = "8"},
    {"fts", "fts_auth_master_addr", STRING(userdb_address), .check = ms_storage_check_userdb},
    {"internal_tls", "enabled", BOOL(internal_tls), .fallback = "false",
     .check = ms_storage_check_tls},
    {"internal_tls", "cert", STRING(userdb_tls.cert)},
    {"internal_tls", "key", STRING(userdb_tls.key)},
    {"internal_tls", "ca", STRING(userdb_tls.ca)},
    {"internal_tls", "server_name", STRING(userdb_tls.server_name)},
    {"storage", "mailbox", STRING(storage.format), .fallback = "maildir",
     .check = ms_storage_select},
    {"storage", "maildir_root", STRING(storage.root), .fallback = "/var/mail/vhosts",
     .check = check_storage_root},
    {"storage", "mail_home_template", STRING(storage.home), .fallback = "%d/%u"},
    {"storage", "mail_path", STRING(storage.mail_path)},
    {"storage", "index_dir", STRING(storage.index_dir)},
    {"storage", "mailbox_list_utf8", BOOL(storage.utf8), .fallback = "true"},
    {"storage", "mailbox_list_normalize_to_nfc", BOOL(storage.normalize), .fallback = "true"},
    {"storage", "mailbox_list_storage_escape_char", STRING(storage.escape),
     .check = ms_storage_check_escape},
    {"", "namespaces", RECORDS(namespaces), .check = ms_storage_check_namespaces},
    {"fts", "fts_storage_type", STRING(index_storage), .fallback = "local",
     .check = ms_index_volume_check_type},
    {"fts", "fts_index_root", STRING(index_root), .check = check_index_root},
    {"fts", "fts_state_dir", STRING(state_dir), RESTART, .fallback = "/var/lib/mailseek",
     .check = check_state_dir},
    {"fts", "fts_replicas", WORDS(replicas), .check = ms_replicas_check},
    {"fts", "fts_replica", STRING(replica), RESTART},
    {"fts", "fts_run_as", STRING(run_as), RESTART},
    {"fts", "languages", WORDS(languages), .fallback = "en", .check = ms_config_check_languages},
    {"fts", "fts_language_filters_override", MAP(filter_overrides),
     .check = ms_config_check_filter_overrides},
    {"fts", "language_filters", WORDS(language_filters), .fallback = "lowercase, snowball",
     .check = ms_config_check_filters},
    {"fts", "fts_detect_language", BOOL(detect_language), .fallback = "false",
     .shapes_index = true},
    {"fts", "fts_detection_sample_bytes", SIZE(detection.sample_bytes), .fallback = "1024",
     .zero_is_default = true, .check = ms_config_check_sample_bytes},
    {"fts", "fts_detection_min_runes", NUMBER(detection.min_runes, 0, MAX_TEXT_LENGTH),
     .fallback = "10", .zero_is_default = true},
    {"fts", TOKENIZER("generic_token_maxlen"), FLATCURVE,
     NUMBER(engine_settings.flatcurve.token_bytes, 0, MAX_TEXT_LENGTH), .fallback = "0",
     .shapes_index = true},
    {"fts", TOKENIZER("address_token_maxlen"), FLATCURVE,
     NUMBER(engine_settings.flatcurve.address_bytes, 0, MAX_TEXT_LENGTH), .fallback = "0",
     .shapes_index = true},
    {"fts", TOKENIZER("generic_algorithm"), STRING(tokenizer.algorithm), .fallback = "simple",
     .check = ms_config_check_tokenizer},
    {"fts", TOKENIZER("generic_wb5a"), BOOL(tokenizer.wb5a), .fallback = "false",
     .check = ms_config_check_wb5a},
    {"fts", TOKENIZER("generic_explicit_prefix"), BOOL(tokenizer.explicit_prefix),
     .fallback = "false", .check = ms_config_check_explicit_prefix},
    {"fts", "fts_index_workers", NUMBER(index_workers, 1, MAX_WORKERS), RESTART, .fallback = "1"},
    {"fts", "fts_search_workers", NUMBER(search_workers, 1, MAX_WORKERS), RESTART, .fallback = "2"},
    {"fts", "fts_index_nice", NUMBER(index_nice, 0, 19), .fallback = "10"},
    {"fts", "fts_min_free_disk", SIZE(min_free_disk), .fallback = "256M"},
    {"fts", "fts_sweep_interval", DURATION(sweep_interval_ms, 1000, 0, MAX_SWEEP_INTERVAL_MS),
     .fallback = "0"},
    {"fts", "fts_refresh_saved", BOOL(refresh_saved), .fallback = "false",
     .check = check_refresh_saved},
    {"fts", "fts_log_level", STRING(log_level), .fallback = "info", .check = check_log_level},
    {"fts", "fts_log_format", STRING(log_format), .fallback = "plain", .check = check_log_format},
    {"telemetry", "listen", STRING(telemetry_listen), RESTART, .check = check_telemetry_listen},
    {"fts", "fts_commit_limit", NUMBER(commit_limit, 0, MAX_MESSAGES), .fallback = "0"},
    {"fts", "fts_prefetch_depth", NUMBER(prefetch_depth, 0, MAX_PREFETCH_DEPTH), .fallback = "1"},
    {"fts", "fts_prefetch_max_bytes", SIZE(prefetch_max_bytes), .fallback = "32M",
     .zero_is_default = true},
    {"protocol.imap", "imap_special_use_defaults", MAP(special_use_defaults)},
    {"fts", "fts_autoindex_exclude", LIST(autoindex_exclude), .check = ms_exclusions_compile},
    {"fts", "fts_catalog_only", LIST(catalog_only), .check = check_catalog_only},
    {"fts", "fts_content_labels", LIST(content_labels), .check = check_content_labels},
    {"fts", "fts_search_index_time_ms", DURATION(index_time_ms, 1, 0, MAX_TIME_MS),
     .fallback = "2000"},
    {"fts", "fts_search_scan_time_ms", DURATION(scan_time_ms, 1, 0, MAX_TIME_MS),
     .fallback = "2000"},
    {"fts", "fts_search", BOOL(search), .fallback = "true"},
    {"fts", "fts_search_strict", BOOL(search_strict), .fallback = "false"},
    {"fts", "fts_ranking", LIST(ranking), .check = ms_config_check_ranking},
    {"fts", "fts_merge", LIST(merge), .check = ms_config_check_merge},
    {"fts", "fts_header_includes", WORDS(builder.header_includes), .shapes_index = true,
     .check = check_header_includes},
    {"fts", "fts_header_excludes", WORDS(builder.header_excludes), .shapes_index = true,
     .check = check_header_excludes},
    {"fts", "fts_message_max_size", SIZE(builder.max_body_size), .fallback = "0",
     .shapes_index = true},
    {"fts", "fts_dedup_body_parts", BOOL(builder.dedup_parts), .fallback = "false",
     .shapes_index = true},
    {"fts", "fts_decoder_driver", STRING(decoder.driver), .fallback = "none", .shapes_index = true,
     .check = check_decoder},
    {"fts", "fts_decoder_builtin_program", STRING(decoder.builtin_program)},
    {"fts", "fts_decoder_script_addr", "fts_decoder_script_socket_path",
     STRING(decoder.script_addr)},
    {"fts", "fts_decoder_tika_url", STRING(decoder.tika_url)},
    {"fts", "fts_decoder_max_attempts", NUMBER(decoder.max_attempts, 0, MAX_DECODER_ATTEMPTS),
     .fallback = "2", .zero_is_default = true},
    {"fts", "fts_decoder_max_size", SIZE(decoder.max_size), .fallback = "0", .shapes_index = true},
    {"fts", "fts_decoder_timeout_secs",
     NUMBER(decoder.timeout_secs, 0, MS_DECODER_MAX_TIMEOUT_SECS), .fallback = "30",
     .zero_is_default = true},
    {"fts", "fts_decoder_pause_ms", DURATION(decoder.pause_ms, 1, 0, MAX_TIME_MS),
     .fallback = "2000"},
    {"fts", "fts_flatcurve_substring_search", FLATCURVE, BOOL(substring_search),
     .fallback = "true"},
    {"fts", "fts_flatcurve_prefix_search", FLATCURVE, STRING(prefix_search), .fallback = "yes",
     .check = ms_config_check_prefix_search},
    {"fts", "fts_flatcurve_min_term_size", FLATCURVE,
     NUMBER(engine_settings.flatcurve.min_term_size, 0, MAX_TERM_SIZE), .fallback = "1",
     .zero_is_default = true, .shapes_index = true},
    {"fts", "fts_flatcurve_commit_limit", FLATCURVE,
     NUMBER(engine_settings.flatcurve.commit_limit, 1, MAX_MESSAGES), .fallback = "500"},
    {"fts", "fts_flatcurve_rotate_count", FLATCURVE,
     NUMBER(engine_settings.flatcurve.rotate_count, 1, MAX_MESSAGES), .fallback = "5000"},
    {"fts", "fts_flatcurve_rotate_time", FLATCURVE,
     DURATION(engine_settings.flatcurve.rotate_time_ms, 1, 0, MAX_TIME_MS), .fallback = "5000"},
    {"fts", "fts_flatcurve_optimize_limit", FLATCURVE,
     NUMBER(engine_settings.flatcurve.optimize_limit, 0, MAX_SHARDS), .fallback = "10"},
    {"fts", "fts_lmdb_batch_mb", LMDB, NUMBER(engine_settings.lmdb.batch_mb, 1, 1024),
     .fallback = "80"},
    {0},
};

const char *const ms_config_session_keys[] = {
    "fts_mode",
    "fts_addr",
    "fts_max_conns",
    "fts_autoindex",
    "fts_autoindex_max_recent_msgs",
    "fts_search_add_missing",
    "fts_search_read_fallback",
    "fts_search_timeout",
    "fts_search_timeout_secs",
    nullptr,
};

bool ms_config_key_applies(const struct ms_config *config, const struct ms_config_key *key)
{
    return key->engine == nullptr || g_strcmp0(key->engine, config->engine) == 0;
}

static bool is_name(const char *known, const char *name)
{
    return known != nullptr && g_ascii_strcasecmp(known, name) == 0;
}

const struct ms_config_key *ms_config_find_key(const char *section, const char *name)
{
    for (const struct ms_config_key *key = ms_config_keys; key->name != nullptr; key++) {
        if ((section == nullptr || strcmp(key->section, section) == 0) &&
            (is_name(key->name, name) || is_name(key->alias, name)))
            return key;
    }
    return nullptr;
}
