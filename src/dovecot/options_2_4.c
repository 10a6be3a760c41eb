/* Settings in Dovecot 2.4: typed, and looked up by event. */
#include "dovecot/options.h"

#if MS_DOVECOT_2_4
#include <fts-user.h>
#include <settings.h>

int ms_options_read(struct fts_backend *backend, struct ms_options *options_r, const char **error_r)
{
    const struct ms_options *options;
    if (settings_get(backend->event, &ms_options_info, 0, &options, error_r) < 0)
        return -1;
    *options_r = *options;
    options_r->pool = nullptr;
    options_r->addr = t_strdup(options->addr);
    options_r->secret_file = t_strdup(options->secret_file);
    options_r->tls_cert = t_strdup(options->tls_cert);
    options_r->tls_key = t_strdup(options->tls_key);
    options_r->tls_ca = t_strdup(options->tls_ca);
    options_r->tls_server_name = t_strdup(options->tls_server_name);
    settings_free(options);
    return 0;
}

bool ms_user_has_plugin(const struct mail_user *user, const char *name)
{
    return str_array_find(settings_boollist_get(&user->set->mail_plugins), name);
}

/* The fts plugin insists on a default language, though only backends that want tokens use it. So
 * that the operator need not write a block that does nothing, we make one up for this call. */
static int init_with_language(struct fts_backend *backend, const char **error_r)
{
    struct settings_instance *instance =
        settings_instance_dup(settings_instance_find(backend->event));
    settings_override(instance, "language", "en", SETTINGS_OVERRIDE_TYPE_CODE);
    settings_override(instance, "language/en/language_name", "en", SETTINGS_OVERRIDE_TYPE_CODE);
    settings_override(instance, "language/en/language_default", "yes", SETTINGS_OVERRIDE_TYPE_CODE);
    struct event *event = event_create(backend->event);
    event_set_ptr(event, SETTINGS_EVENT_INSTANCE, instance);
    int ret = fts_mail_user_init(backend->ns->user, event, false, error_r);
    event_set_ptr(event, SETTINGS_EVENT_INSTANCE, nullptr);
    event_unref(&event);
    settings_instance_free(&instance);
    return ret;
}

int ms_fts_user_init(struct fts_backend *backend, const char **error_r)
{
    if (fts_mail_user_init(backend->ns->user, backend->event, false, error_r) == 0)
        return 0;
    return init_with_language(backend, error_r);
}

/* The user's own deinit does it. */
void ms_fts_user_deinit(struct fts_backend *)
{
}
#endif
