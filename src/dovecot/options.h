/* The plugin's settings in dovecot.conf. docs/dovecot.md describes them. */
#pragma once

#include "dovecot/host.h"

struct ms_options {
    pool_t pool; /* for Dovecot 2.4's parser */
    const char *addr;
    unsigned int timeout; /* in milliseconds */
    /* For TCP. Each is "" if it is not set. */
    const char *secret_file;
    const char *tls_cert;
    const char *tls_key;
    const char *tls_ca;
    const char *tls_server_name;

    bool strict;
    bool index_encrypted;
};

#define MS_OPTIONS_DEFAULTS                      \
    {.addr = "unix:/run/mailseek/mailseek.sock", \
     .timeout = 10000,                           \
     .secret_file = "",                          \
     .tls_cert = "",                             \
     .tls_key = "",                              \
     .tls_ca = "",                               \
     .tls_server_name = ""}

/* Texts come from the data stack. */
int ms_options_read(struct fts_backend *backend, struct ms_options *options_r,
                    const char **error_r);

bool ms_user_has_plugin(const struct mail_user *user, const char *name);

/* Has the fts plugin load its own settings for the user, which it leaves to the backend. */
int ms_fts_user_init(struct fts_backend *backend, const char **error_r);
void ms_fts_user_deinit(struct fts_backend *backend);

#if MS_DOVECOT_2_4
extern const struct setting_parser_info ms_options_info;
#endif
