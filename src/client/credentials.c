#include "client/credentials.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/failure.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"

/* `text` is zeroed, and has room for two bytes more than the limit. */
static enum mailseek_status read_text(const char *path, char *text, struct mailseek_error *err)
{
    FILE *file = fopen(path, "re");
    size_t len = file != nullptr ? fread(text, 1, MS_SECRET_FILE_MAX_BYTES + 1, file) : 0;
    enum mailseek_status status = MAILSEEK_OK;
    if (file == nullptr || ferror(file))
        status = ms_client_fail(err, MAILSEEK_INVALID, "cannot read the secret in %s: %m", path);
    else if (len > MS_SECRET_FILE_MAX_BYTES || strlen(text) != len)
        status = ms_client_fail(err, MAILSEEK_INVALID, "%s is not text of at most %d bytes", path,
                                MS_SECRET_FILE_MAX_BYTES);
    if (file != nullptr)
        fclose(file);
    return status;
}

static enum mailseek_status take_secrets(const char *path, char *text, char **secrets,
                                         struct mailseek_error *err)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    size_t count = 0;
    bool sound = true;
    for (char *line; sound && (line = strsep(&text, "\r\n")) != nullptr;) {
        line += strspn(line, BLANKS);
        size_t len = strlen(line);
        while (len > 0 && strchr(BLANKS, line[len - 1]) != nullptr)
            len--;
        if (len == 0)
            continue;
        sound = len >= MS_SECRET_MIN_BYTES && count < MS_SECRETS_MAX;
        if (sound && (secrets[count++] = strndup(line, len)) == nullptr)
            return ms_client_no_memory(err);
    }
    if (!sound || count == 0)
        return ms_client_fail(err, MAILSEEK_INVALID,
                              "%s must hold one or two lines of at least %d bytes; "
                              "\"openssl rand -hex 32\" makes one",
                              path, MS_SECRET_MIN_BYTES);
    return MAILSEEK_OK;
}

enum mailseek_status ms_credentials_load(const char *secret_file, const struct ms_tls_settings *tls,
                                         struct ms_credentials *credentials_r,
                                         struct mailseek_error *err)
{
    *credentials_r = (struct ms_credentials){};
    if (tls->cert != nullptr || tls->key != nullptr || tls->ca != nullptr ||
        tls->server_name != nullptr)
        MS_CLIENT_TRY(ms_tls_context_new(tls, &credentials_r->tls, err));
    if (secret_file == nullptr)
        return MAILSEEK_OK;
    char text[MS_SECRET_FILE_MAX_BYTES + 2] = {};
    enum mailseek_status status = read_text(secret_file, text, err);
    if (status == MAILSEEK_OK)
        status = take_secrets(secret_file, text, credentials_r->secrets, err);
    explicit_bzero(text, sizeof text);
    return status;
}

void ms_credentials_clear(struct ms_credentials *credentials)
{
    for (size_t i = 0; i < MS_SECRETS_MAX && credentials->secrets[i] != nullptr; i++) {
        explicit_bzero(credentials->secrets[i], strlen(credentials->secrets[i]));
        free(credentials->secrets[i]);
    }
    ms_tls_context_free(&credentials->tls);
    *credentials = (struct ms_credentials){};
}
