/* The checksum of the settings that decide what an index holds. */
#include "base/bytes.h"
#include "base/scope.h"
#include "service/config/config_keys.h"
#include "service/config/config_search.h"

enum {
    /* Raise it when buildmail or language gives other text or tokens for the same mail. */
    TEXT_VERSION = 1,
};

/* As a set, since order means nothing in the lists that shape an index. */
static uint64_t list_digest(char *const *items)
{
    uint64_t digest = 0;
    for (; *items != nullptr; items++)
        digest += ms_hash(*items, strlen(*items), 0);
    return digest;
}

static uint64_t value_digest(const struct ms_config *config, const struct ms_config_key *key)
{
    const void *place = ms_config_place(config, key);
    switch (key->type) {
    case MS_CONFIG_STRING: {
        const char *text = *(char *const *)place;
        return text != nullptr ? ms_hash(text, strlen(text), 0) : 0;
    }
    case MS_CONFIG_LIST:
        return list_digest(*(char **const *)place);
    case MS_CONFIG_NUMBER:
    case MS_CONFIG_DURATION:
        return *(const uint32_t *)place;
    case MS_CONFIG_BOOL:
        return *(const bool *)place;
    case MS_CONFIG_SIZE:
        return *(const uint64_t *)place;
    default:
        g_assert_not_reached();
    }
}

/* By their effect: a language with neither stems nor stopwords changes nothing. */
static void put_languages(GString *settings, const struct ms_config *config)
{
    MS_AUTO(ms_languages_free) struct ms_languages *languages = nullptr;
    struct ms_error err;
    /* No service opens with such a config, so no index has the checksum. */
    if (ms_config_languages(config, &languages, &err) != MS_OK)
        return;
    for (const char *const *code = ms_languages_stemmed(languages); *code != nullptr; code++)
        ms_put_string(settings, *code);
    /* The catalog numbers languages by their place in the list. */
    for (char **code = config->languages; config->detect_language && *code != nullptr; code++)
        ms_put_string(settings, *code);
    if (ms_config_uses_stopwords(config))
        ms_languages_describe_stopwords(languages, settings);
}

/* They shape an index only if it holds each message's language. */
static void put_detection_limits(GString *settings, const struct ms_detection_limits *limits,
                                 const struct ms_detection_limits *defaults)
{
    if (limits->sample_bytes == defaults->sample_bytes && limits->min_runes == defaults->min_runes)
        return;
    ms_put_varint(settings, limits->sample_bytes);
    ms_put_varint(settings, limits->min_runes);
}

uint32_t ms_config_checksum(const struct ms_config *config, const struct ms_engine_driver *driver)
{
    g_autoptr(GString) settings = g_string_new(nullptr);
    ms_put_varint(settings, TEXT_VERSION);
    ms_put_string(settings, driver->name);
    ms_put_varint(settings, driver->format_version);
    put_languages(settings, config);

    /* Defaults are left out, so that a release that adds a key rebuilds nothing. */
    MS_AUTO(ms_config_free) struct ms_config *defaults = ms_config_new();
    for (const struct ms_config_key *key = ms_config_keys; key->name != nullptr; key++) {
        if (key->shapes_index && ms_config_key_applies(config, key) &&
            value_digest(config, key) != value_digest(defaults, key)) {
            ms_put_string(settings, key->name);
            ms_put_varint(settings, value_digest(config, key));
        }
    }
    if (config->detect_language)
        put_detection_limits(settings, &config->detection, &defaults->detection);
    return MAX(1, (uint32_t)ms_hash(settings->str, settings->len, 0));
}

uint64_t ms_config_digest(const struct ms_config *config)
{
    uint64_t digest = ms_hash(MS_VERSION, strlen(MS_VERSION), 0);
    for (const struct ms_config_key *key = ms_config_keys; key->name != nullptr; key++) {
        /* What these do to an answer shows in the checksum, or in the catalog. */
        if (key->type != MS_CONFIG_MAP && key->type != MS_CONFIG_RECORDS)
            digest = ms_hash(&(uint64_t){value_digest(config, key)}, sizeof(uint64_t), digest);
    }
    return digest;
}
