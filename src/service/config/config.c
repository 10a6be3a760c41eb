/* A config's values: their defaults, their memory, and remarks on those that do nothing. */
#include "service/config/config.h"

#include "base/log.h"
#include "service/config/config_keys.h"
#include "service/config/config_search.h"
#include "service/config/config_text.h"
#include "service/users/storage.h"

static void init_value(struct ms_config *config, const struct ms_config_key *key)
{
    void *place = ms_config_place(config, key);
    if (key->type == MS_CONFIG_LIST)
        *(char ***)place = g_new0(char *, 1);
    else if (key->type == MS_CONFIG_MAP)
        *(GHashTable **)place =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
    else if (key->type == MS_CONFIG_RECORDS)
        *(GPtrArray **)place = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);

    struct ms_error err;
    if (key->fallback != nullptr && ms_config_set(config, key, key->fallback, &err) != MS_OK)
        g_error("default of %s: %s", key->name, err.text);
}

static void clear_value(struct ms_config *config, const struct ms_config_key *key)
{
    void *place = ms_config_place(config, key);
    if (key->type == MS_CONFIG_STRING)
        g_clear_pointer((char **)place, g_free);
    else if (key->type == MS_CONFIG_LIST)
        g_clear_pointer((char ***)place, g_strfreev);
    else if (key->type == MS_CONFIG_MAP)
        g_clear_pointer((GHashTable **)place, g_hash_table_unref);
    else if (key->type == MS_CONFIG_RECORDS)
        g_clear_pointer((GPtrArray **)place, g_ptr_array_unref);
}

static enum ms_status parse_duration(const struct ms_config_key *key, const char *text,
                                     uint32_t *ms_r, struct ms_error *err)
{
    uint64_t ms = 0;
    MS_TRY(ms_config_parse_duration(text, key->unit_ms, &ms, err));
    if (ms < key->min || ms > key->max)
        return ms_fail(err, MS_INVALID, "\"%.64s\" is not a time from %g to %g seconds", text,
                       key->min / 1000.0, key->max / 1000.0);
    *ms_r = (uint32_t)ms;
    return MS_OK;
}

void ms_config_set_list(struct ms_config *config, const struct ms_config_key *key, char **items)
{
    if (key->has_words) {
        g_autofree char *line = g_strjoinv(",", items);
        g_strfreev(items);
        items = ms_config_parse_list(g_strdelimit(line, " ", ','));
    }
    clear_value(config, key);
    *(char ***)ms_config_place(config, key) = items;
}

enum ms_status ms_config_set(struct ms_config *config, const struct ms_config_key *key,
                             const char *text, struct ms_error *err)
{
    void *place = ms_config_place(config, key);
    if (key->zero_is_default && strcmp(text, "0") == 0)
        text = key->fallback;
    switch (key->type) {
    case MS_CONFIG_STRING:
        clear_value(config, key);
        *(char **)place = g_strdup(text);
        return MS_OK;
    case MS_CONFIG_LIST:
        ms_config_set_list(config, key, ms_config_parse_list(text));
        return MS_OK;
    case MS_CONFIG_NUMBER:
        return ms_config_parse_number(text, key->min, key->max, place, err);
    case MS_CONFIG_BOOL:
        return ms_config_parse_bool(text, place, err);
    case MS_CONFIG_SIZE:
        return ms_config_parse_size(text, place, err);
    case MS_CONFIG_DURATION:
        return parse_duration(key, text, place, err);
    case MS_CONFIG_MAP:
        return ms_fail(err, MS_INVALID, "expected lines of the form \"name: value\" below it");
    case MS_CONFIG_RECORDS:
        return ms_fail(err, MS_INVALID, "expected a list of mappings");
    }
    g_assert_not_reached();
}

enum ms_status ms_config_override(struct ms_config *config, const char *name, const char *text,
                                  struct ms_error *err)
{
    const struct ms_config_key *key = ms_config_find_key(MS_CONFIG_OWN_SECTION, name);
    g_assert(key != nullptr);
    MS_TRY(ms_config_set(config, key, text, err));
    return key->check != nullptr ? key->check(config, err) : MS_OK;
}

struct ms_config *ms_config_new(void)
{
    struct ms_config *config = g_new0(struct ms_config, 1);
    config->given = g_hash_table_new(nullptr, nullptr);
    config->sections = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (const struct ms_config_key *key = ms_config_keys; key->name != nullptr; key++)
        init_value(config, key);
    config->prefix_rule.longest = UINT32_MAX;
    struct ms_error err;
    if (ms_config_check_ranking(config, &err) != MS_OK ||
        ms_config_check_merge(config, &err) != MS_OK)
        g_error("default of the ranking: %s", err.text);
    return config;
}

void ms_config_free(struct ms_config **config)
{
    if (*config == nullptr)
        return;
    for (const struct ms_config_key *key = ms_config_keys; key->name != nullptr; key++)
        clear_value(*config, key);
    g_hash_table_unref((*config)->given);
    g_clear_pointer(&(*config)->excluded_folders, g_regex_unref);
    g_clear_pointer(&(*config)->catalog_only_folders, g_regex_unref);
    g_ptr_array_unref((*config)->rank_rules);
    g_hash_table_unref((*config)->sections);
    g_clear_pointer(config, g_free);
}

static void log_idle_keys(const struct ms_config *config)
{
    const struct ms_decoder_settings *decoder = &config->decoder;
    const struct {
        bool is_idle;
        const char *key;
        const char *needs;
    } table[] = {
        {decoder->builtin_program != nullptr && strcmp(decoder->driver, "builtin") != 0,
         "fts_decoder_builtin_program", "fts_decoder_driver: builtin"},
        {decoder->script_addr != nullptr && strcmp(decoder->driver, "script") != 0,
         "fts_decoder_script_addr", "fts_decoder_driver: script"},
        {decoder->tika_url != nullptr && strcmp(decoder->driver, "tika") != 0,
         "fts_decoder_tika_url", "fts_decoder_driver: tika"},
        {config->imap.master_user != nullptr && !ms_config_reads_imap(config),
         "fts_imap_master_user", "an IMAP address in fts_mail_location"},
        {config->imap.credentials_file != nullptr && !ms_config_reads_imap(config),
         "fts_imap_credentials_file", "an IMAP address in fts_mail_location"},
        {config->builder.header_includes[0] != nullptr &&
             config->builder.header_excludes[0] == nullptr,
         "fts_header_includes", "fts_header_excludes"},
        {config->content_labels[0] != nullptr && config->catalog_only[0] == nullptr,
         "fts_content_labels", "fts_catalog_only"},
        {config->replica != nullptr && config->replicas[0] == nullptr, "fts_replica",
         "fts_replicas"},
        {g_hash_table_contains(config->sections, "telemetry") &&
             config->telemetry_listen == nullptr,
         "telemetry", "listen"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (table[i].is_idle)
            ms_log(MS_LOG_WARN, "this key has no effect by itself", "key", table[i].key, "needs",
                   table[i].needs, nullptr);
    }
}

void ms_config_log_remarks(const struct ms_config *config)
{
    ms_storage_log_remarks(config);
    for (const struct ms_config_key *key = ms_config_keys; key->name != nullptr; key++) {
        if (!ms_config_key_applies(config, key) && g_hash_table_contains(config->given, key))
            ms_log(MS_LOG_WARN, "the engine does not use this key", "key", key->name, "engine",
                   config->engine, nullptr);
    }
    log_idle_keys(config);
    ms_config_log_search_remarks(config);
}
