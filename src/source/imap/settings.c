#include "source/imap/settings.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/scope.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum ms_status ms_imap_settings_check(const struct ms_imap_settings *settings, struct ms_error *err)
{
    const char *paths[] = {settings->password_file, settings->credentials_file, settings->ca_file};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        /* The value is not quoted: it may be a password in the wrong place. */
        if (paths[i] != nullptr && !g_path_is_absolute(paths[i]))
            return ms_fail(err, MS_INVALID, "each fts_imap_*_file is a path that starts with /");
    }
    bool has_master = settings->master_user != nullptr;
    if (has_master != (settings->password_file != nullptr))
        return ms_fail(err, MS_INVALID,
                       "fts_imap_master_user and fts_imap_master_password_file go together");
    if (has_master == (settings->credentials_file != nullptr))
        return ms_fail(err, MS_INVALID,
                       "to log in, set either fts_imap_master_user or fts_imap_credentials_file");
    return MS_OK;
}

enum ms_status ms_imap_settings_password(const struct ms_imap_settings *settings, const char *user,
                                         char **password_r, struct ms_error *err)
{
    if (settings->password != nullptr) {
        *password_r = g_strdup(settings->password);
        return MS_OK;
    }
    if (settings->master_user != nullptr)
        return ms_password_read(settings->password_file, nullptr, password_r, err);
    return ms_password_read(settings->credentials_file, user, password_r, err);
}

/* Only root may share a file with a group: that is how a service is handed a secret. */
static enum ms_status check_private(FILE *file, const char *path, struct ms_error *err)
{
    struct stat info;
    if (fstat(fileno(file), &info) < 0)
        return ms_fail_errno(err, "examine %s", path);
    mode_t forbidden = S_IRWXO | S_IWGRP | (info.st_uid != 0 ? S_IRGRP : 0);
    if ((info.st_mode & forbidden) != 0)
        return ms_fail(err, MS_FAILED, "%s holds passwords but is open to others; chmod 600 it",
                       path);
    return MS_OK;
}

/* NULL if the line is another user's. */
static const char *password_in(char *line, const char *user)
{
    if (g_str_has_prefix(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    line[strcspn(line, "\r\n")] = '\0';
    if (user == nullptr)
        return line;
    size_t len = strlen(user);
    bool is_theirs = line[0] != '#' && strncmp(line, user, len) == 0 && line[len] == ':';
    return is_theirs ? line + len + 1 : nullptr;
}

static void close_file(FILE **file)
{
    if (*file != nullptr)
        fclose(*file);
}

enum ms_status ms_password_read(const char *path, const char *user, char **password_r,
                                struct ms_error *err)
{
    MS_AUTO(close_file) FILE *file = fopen(path, "re");
    if (file == nullptr)
        return ms_fail_errno(err, "open %s", path);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Stream): the cleanup attribute closes it */
    MS_TRY(check_private(file, path, err));

    MS_AUTO(ms_password_free) char *line = nullptr;
    size_t capacity = 0;
    const char *password = nullptr;
    while (password == nullptr && getline(&line, &capacity, file) >= 0)
        password = password_in(line, user);
    if (ferror(file))
        return ms_fail_errno(err, "read %s", path);
    if (password == nullptr || *password == '\0')
        return ms_fail(err, MS_FAILED, "%s holds no password%s", path,
                       user != nullptr ? " for this user" : "");
    *password_r = g_strdup(password);
    return MS_OK;
}

void ms_password_free(char **password)
{
    if (*password != nullptr)
        explicit_bzero(*password, strlen(*password));
    g_clear_pointer(password, g_free);
}
