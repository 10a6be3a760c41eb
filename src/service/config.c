/* A config's values: their defaults, their text forms and their memory. */
#include "service/config.h"

#include "service/config_keys.h"

static void *place_of(struct ms_config *config, const struct ms_config_key *key)
{
    return (char *)config + key->offset;
}

static void clear_value(struct ms_config *config, const struct ms_config_key *key)
{
    if (key->type == MS_CONFIG_STRING)
        g_clear_pointer((char **)place_of(config, key), g_free);
    else if (key->type == MS_CONFIG_LIST)
        g_clear_pointer((char ***)place_of(config, key), g_strfreev);
}

static enum ms_status parse_number(const struct ms_config_key *key, const char *text,
                                   uint32_t *number_r, struct ms_error *err)
{
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(text, 10, key->min, key->max, &number, NULL))
        return ms_fail(err, MS_INVALID, "\"%.64s\" is not a whole number from %u to %u", text,
                       key->min, key->max);
    *number_r = (uint32_t)number;
    return MS_OK;
}

static enum ms_status parse_bool(const char *text, bool *value_r, struct ms_error *err)
{
    static const char *const yes[] = {"true", "yes", "on", "1", NULL};
    static const char *const no[] = {"false", "no", "off", "0", NULL};
    g_autofree char *word = g_ascii_strdown(text, -1);
    *value_r = g_strv_contains(yes, word);
    if (!*value_r && !g_strv_contains(no, word))
        return ms_fail(err, MS_INVALID, "\"%.64s\" is neither true nor false", text);
    return MS_OK;
}

void ms_config_set_list(struct ms_config *config, const struct ms_config_key *key, char **items)
{
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (; *items != NULL; items++) {
        if (**items != '\0')
            g_strv_builder_add(list, *items);
    }
    clear_value(config, key);
    *(char ***)place_of(config, key) = g_strv_builder_end(list);
}

enum ms_status ms_config_set(struct ms_config *config, const struct ms_config_key *key,
                             const char *text, struct ms_error *err)
{
    switch (key->type) {
    case MS_CONFIG_STRING:
        clear_value(config, key);
        *(char **)place_of(config, key) = g_strdup(text);
        return MS_OK;
    case MS_CONFIG_LIST: {
        g_auto(GStrv) items = g_strsplit_set(text, ", ", -1);
        ms_config_set_list(config, key, items);
        return MS_OK;
    }
    case MS_CONFIG_NUMBER:
        return parse_number(key, text, place_of(config, key), err);
    case MS_CONFIG_BOOL:
        return parse_bool(text, place_of(config, key), err);
    }
    g_assert_not_reached();
}

enum ms_status ms_config_override(struct ms_config *config, const char *name, const char *text,
                                  struct ms_error *err)
{
    const struct ms_config_key *key = ms_config_find_key(NULL, name);
    g_assert(key != NULL);
    MS_TRY(ms_config_set(config, key, text, err));
    return key->check != NULL ? key->check(config, err) : MS_OK;
}

struct ms_config *ms_config_new(void)
{
    struct ms_config *config = g_new0(struct ms_config, 1);
    for (const struct ms_config_key *key = ms_config_keys; key->name != NULL; key++) {
        struct ms_error err;
        if (key->fallback != NULL && ms_config_set(config, key, key->fallback, &err) != MS_OK)
            g_error("default of %s: %s", key->name, err.text);
    }
    return config;
}

void ms_config_free(struct ms_config **config)
{
    if (*config == NULL)
        return;
    for (const struct ms_config_key *key = ms_config_keys; key->name != NULL; key++)
        clear_value(*config, key);
    g_clear_pointer(config, g_free);
}
