/* Taking on a changed file while the daemon runs. */
#include "base/log.h"
#include "base/scope.h"
#include "service/config/config_keys.h"

/* Gives `fresh` the value that is in force. Returns whether it had another. */
static bool keep_value(const struct ms_config *config, struct ms_config *fresh,
                       const struct ms_config_key *key)
{
    const void *in_force = ms_config_place(config, key);
    void *place = ms_config_place(fresh, key);
    if (key->type == MS_CONFIG_STRING) {
        g_autofree char *text = *(char **)place;
        *(char **)place = g_strdup(*(char *const *)in_force);
        return g_strcmp0(text, *(char **)place) != 0;
    }
    if (key->type == MS_CONFIG_LIST) {
        g_auto(GStrv) items = *(char ***)place;
        *(char ***)place = g_strdupv(*(char **const *)in_force);
        return !g_strv_equal((const char *const *)items, *(const char *const **)place);
    }
    g_assert(key->type == MS_CONFIG_NUMBER);
    uint32_t number = *(uint32_t *)place;
    *(uint32_t *)place = *(const uint32_t *)in_force;
    return number != *(uint32_t *)place;
}

enum ms_status ms_config_reload(struct ms_config *config, const char *path, ms_config_vet_fn *vet,
                                void *context, struct ms_error *err)
{
    MS_AUTO(ms_config_free) struct ms_config *fresh = nullptr;
    MS_TRY(ms_config_load(path, &fresh, err));
    for (const struct ms_config_key *key = ms_config_keys; key->name != nullptr; key++) {
        if (key->needs_restart && keep_value(config, fresh, key))
            ms_log(MS_LOG_WARN, "the new value needs a restart", "section", key->section, "key",
                   key->name, nullptr);
    }
    /* The values that stay must suit the new ones. */
    for (const struct ms_config_key *key = ms_config_keys; key->name != nullptr; key++) {
        if (key->check != nullptr && key->check(fresh, err) != MS_OK)
            return ms_error_prefix(err, "%s: until a restart: %s", path, key->name);
    }
    MS_TRY(vet(context, fresh, err));
    fresh->placement = config->placement;
    struct ms_config old = *config;
    *config = *fresh;
    *fresh = old;
    return MS_OK;
}
