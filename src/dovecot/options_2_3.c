/* Settings in Dovecot 2.3: free-form keys of the plugin section. */
#include "dovecot/options.h"

#if !MS_DOVECOT_2_4
#include <fts-user.h>
#include <settings-parser.h>

static void read_text(struct mail_user *user, const char *key, const char **value)
{
    const char *text = mail_user_plugin_getenv(user, key);
    if (text != nullptr)
        *value = text;
}

int ms_options_read(struct fts_backend *backend, struct ms_options *options_r, const char **error_r)
{
    struct mail_user *user = backend->ns->user;
    *options_r = (struct ms_options)MS_OPTIONS_DEFAULTS;
    read_text(user, "fts_mailseek_addr", &options_r->addr);
    read_text(user, "fts_mailseek_secret_file", &options_r->secret_file);
    read_text(user, "fts_mailseek_tls_cert", &options_r->tls_cert);
    read_text(user, "fts_mailseek_tls_key", &options_r->tls_key);
    read_text(user, "fts_mailseek_tls_ca", &options_r->tls_ca);
    read_text(user, "fts_mailseek_tls_server_name", &options_r->tls_server_name);
    const char *timeout = mail_user_plugin_getenv(user, "fts_mailseek_timeout");
    if (timeout != nullptr && settings_get_time_msecs(timeout, &options_r->timeout, error_r) < 0) {
        *error_r = t_strconcat("fts_mailseek_timeout: ", *error_r, nullptr);
        return -1;
    }
    options_r->strict = mail_user_plugin_getenv_bool(user, "fts_mailseek_strict") ||
                        mail_user_plugin_getenv_bool(user, "fts_no_autofuzzy");
    options_r->index_encrypted = mail_user_plugin_getenv_bool(user, "fts_mailseek_index_encrypted");
    return 0;
}

bool ms_user_has_plugin(const struct mail_user *user, const char *name)
{
    return str_array_find(t_strsplit_spaces(user->set->mail_plugins, ", "), name);
}

int ms_fts_user_init(struct fts_backend *backend, const char **error_r)
{
    return fts_mail_user_init(backend->ns->user, false, error_r);
}

void ms_fts_user_deinit(struct fts_backend *backend)
{
    fts_mail_user_deinit(backend->ns->user);
}
#endif
