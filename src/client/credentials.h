/* What one end of a TCP connection shows and demands: a shared secret, certificates, or both. */
#pragma once

#include "client/tls.h"

#define MS_SECRET_MIN_BYTES 16
#define MS_SECRET_FILE_MAX_BYTES 4096
/* Two are enough to change the secret with no pause. */
#define MS_SECRETS_MAX 2

/* A zeroed struct has neither. */
struct ms_credentials {
    char *secrets[MS_SECRETS_MAX]; /* a client uses the first, and a daemon accepts each */
    struct ms_tls_context *tls;
};

/* `secret_file` may be NULL, as may all of `tls`. The caller clears *credentials_r, also after a
 * failure. */
enum mailseek_status ms_credentials_load(const char *secret_file, const struct ms_tls_settings *tls,
                                         struct ms_credentials *credentials_r,
                                         struct mailseek_error *err);
void ms_credentials_clear(struct ms_credentials *credentials);
