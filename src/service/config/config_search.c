#include "service/config/config_search.h"

#include "base/log.h"
#include "base/scope.h"
#include "service/config/config_text.h"

enum {
    MAX_SAMPLE_BYTES = 1 << 20
};

static enum ms_status fail_unknown_language(const char *name, struct ms_error *err)
{
    return ms_fail(err, MS_INVALID, "unknown language \"%.32s\"; use an ISO 639 code such as en",
                   name);
}

enum ms_status ms_config_check_languages(struct ms_config *config, struct ms_error *err)
{
    char **names = config->languages;
    if (names[0] == nullptr)
        return ms_fail(err, MS_INVALID, "name at least one language, as in [en]");
    g_auto(GStrv) codes = g_new0(char *, g_strv_length(names) + 1);
    for (size_t i = 0, count = 0; names[i] != nullptr; i++) {
        g_autofree char *code = ms_language_code(names[i]);
        if (code == nullptr)
            return fail_unknown_language(names[i], err);
        if (!g_strv_contains((const char *const *)codes, code))
            codes[count++] = g_steal_pointer(&code);
        if (count > MS_LANGUAGES_MAX)
            return ms_fail(err, MS_INVALID, "name at most %d languages", MS_LANGUAGES_MAX);
    }
    g_strfreev(config->languages);
    config->languages = g_steal_pointer(&codes);
    return MS_OK;
}

/* Leaves the override under the language's code. */
static enum ms_status check_override(struct ms_config *config, const char *name,
                                     struct ms_error *err)
{
    g_autofree char *code = ms_language_code(name);
    if (code == nullptr)
        return fail_unknown_language(name, err);
    if (!g_strv_contains((const char *const *)config->languages, code))
        return ms_fail(err, MS_INVALID, "\"%s\" is not one of those in \"languages\"", name);
    char **filters = g_hash_table_lookup(config->filter_overrides, name);
    MS_TRY(ms_language_check_filters(filters, err));

    filters = g_strdupv(filters);
    g_hash_table_remove(config->filter_overrides, name);
    if (!g_hash_table_insert(config->filter_overrides, g_strdup(code), filters))
        return ms_fail(err, MS_INVALID, "\"%s\" is given twice; keep one", code);
    return MS_OK;
}

enum ms_status ms_config_check_filter_overrides(struct ms_config *config, struct ms_error *err)
{
    g_autofree void *keys = g_hash_table_get_keys_as_array(config->filter_overrides, nullptr);
    g_auto(GStrv) names = g_strdupv(keys);
    for (char **name = names; *name != nullptr; name++)
        MS_TRY(check_override(config, *name, err));
    return MS_OK;
}

enum ms_status ms_config_check_filters(struct ms_config *config, struct ms_error *err)
{
    MS_TRY(ms_language_check_filters(config->language_filters, err));
    MS_AUTO(ms_languages_free) struct ms_languages *languages = nullptr;
    return ms_config_languages(config, &languages, err);
}

enum ms_status ms_config_check_sample_bytes(struct ms_config *config, struct ms_error *err)
{
    if (config->detection.sample_bytes == 0 || config->detection.sample_bytes > MAX_SAMPLE_BYTES)
        return ms_fail(err, MS_INVALID, "a sample has from 1 byte to 1M");
    return MS_OK;
}

enum ms_status ms_config_check_tokenizer(struct ms_config *config, struct ms_error *err)
{
    if (g_ascii_strcasecmp(config->tokenizer.algorithm, "simple") != 0)
        return ms_fail(err, MS_INVALID, "there is no algorithm \"%.32s\"; use simple",
                       config->tokenizer.algorithm);
    return MS_OK;
}

static enum ms_status refuse_tr29_option(bool is_on, struct ms_error *err)
{
    if (is_on)
        return ms_fail(err, MS_INVALID, "the simple algorithm has no such option; set it to false");
    return MS_OK;
}

enum ms_status ms_config_check_wb5a(struct ms_config *config, struct ms_error *err)
{
    return refuse_tr29_option(config->tokenizer.wb5a, err);
}

enum ms_status ms_config_check_explicit_prefix(struct ms_config *config, struct ms_error *err)
{
    return refuse_tr29_option(config->tokenizer.explicit_prefix, err);
}

static bool parse_prefix_rule(const char *text, struct ms_prefix_rule *rule_r)
{
    struct ms_error ignored;
    *rule_r = (struct ms_prefix_rule){0, UINT32_MAX};
    bool all = true;
    if (!g_ascii_isdigit(*text) && ms_config_parse_bool(text, &all, &ignored) == MS_OK) {
        rule_r->longest = all ? UINT32_MAX : 0;
        return true;
    }
    g_auto(GStrv) bounds = g_strsplit(text, "-", 2);
    if (ms_config_parse_number(g_strstrip(bounds[0]), 0, UINT32_MAX, &rule_r->shortest, &ignored) !=
        MS_OK)
        return false;
    return bounds[1] == nullptr ||
           ms_config_parse_number(g_strstrip(bounds[1]), rule_r->shortest, UINT32_MAX,
                                  &rule_r->longest, &ignored) == MS_OK;
}

enum ms_status ms_config_check_prefix_search(struct ms_config *config, struct ms_error *err)
{
    if (!parse_prefix_rule(config->prefix_search, &config->prefix_rule))
        return ms_fail(err, MS_INVALID, "\"%.32s\" is not yes, no, N or N-M with N up to M",
                       config->prefix_search);
    return MS_OK;
}

enum ms_status ms_config_languages(const struct ms_config *config,
                                   struct ms_languages **languages_r, struct ms_error *err)
{
    struct ms_language_settings settings = {config->languages, config->language_filters,
                                            config->filter_overrides, config->detection};
    return ms_languages_new(&settings, languages_r, err);
}

static bool is_flatcurve(const struct ms_config *config)
{
    return g_strcmp0(config->engine, "flatcurve") == 0;
}

bool ms_config_uses_stopwords(const struct ms_config *config)
{
    return is_flatcurve(config);
}

const struct ms_prefix_rule *ms_config_prefix_rule(const struct ms_config *config)
{
    return is_flatcurve(config) && !config->substring_search ? &config->prefix_rule : nullptr;
}

static void log_filter_remarks(const struct ms_config *config, const char *code)
{
    char **own = g_hash_table_lookup(config->filter_overrides, code);
    char **filters = own != nullptr ? own : config->language_filters;
    if (!ms_language_has_filter(filters, "lowercase"))
        ms_log(MS_LOG_WARN, "letter case is folded even without the lowercase filter", "language",
               code, nullptr);
    if (ms_language_has_filter(filters, "snowball") && !ms_stemmer_knows(code))
        ms_log(MS_LOG_INFO, "the language has no stemmer", "language", code, nullptr);
    if (ms_language_has_filter(filters, "stopwords") && !ms_config_uses_stopwords(config))
        ms_log(MS_LOG_WARN, "the engine does not use the stopwords filter", "language", code,
               "engine", config->engine, nullptr);
}

void ms_config_log_search_remarks(const struct ms_config *config)
{
    for (char **code = config->languages; *code != nullptr; code++)
        log_filter_remarks(config, *code);
    if (!config->search)
        ms_log(MS_LOG_WARN, "searches are refused, since fts_search is false", nullptr);
    bool is_narrow = config->prefix_rule.shortest > 1 || config->prefix_rule.longest < UINT32_MAX;
    if (ms_config_prefix_rule(config) != nullptr)
        ms_log(MS_LOG_WARN,
               "searches match at word starts only, since fts_flatcurve_substring_search is false",
               "prefix_search", config->prefix_search, nullptr);
    else if (is_flatcurve(config) && is_narrow)
        ms_log(MS_LOG_WARN,
               "fts_flatcurve_prefix_search has no effect while "
               "fts_flatcurve_substring_search is true",
               nullptr);
}
