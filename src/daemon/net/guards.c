#include "daemon/net/guards.h"

/* The workers read these for themselves, but would fail only at their first request. */
static enum ms_status try_userdb_files(const struct ms_config *config, struct ms_error *err)
{
    if (!config->internal_tls || config->userdb_address == nullptr)
        return MS_OK;
    struct ms_tls_context *context;
    struct mailseek_error failure;
    if (ms_tls_context_new(&config->userdb_tls, &context, &failure) != MAILSEEK_OK)
        return ms_fail(err, MS_INVALID, "internal_tls: %s", failure.text);
    ms_tls_context_free(&context);
    return MS_OK;
}

enum ms_status ms_guards_load(const struct ms_config *config, struct ms_guards *guards_r,
                              struct ms_error *err)
{
    *guards_r = (struct ms_guards){};
    MS_TRY(ms_networks_parse(config->allow_networks, &guards_r->allowed, err));
    struct mailseek_error failure;
    if (ms_credentials_load(config->secret_file, &config->tls, &guards_r->credentials, &failure) !=
        MAILSEEK_OK)
        return ms_fail(err, MS_INVALID, "%s", failure.text);
    return try_userdb_files(config, err);
}

void ms_guards_clear(struct ms_guards *guards)
{
    ms_networks_free(&guards->allowed);
    ms_credentials_clear(&guards->credentials);
}
