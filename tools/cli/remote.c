#include "remote.h"

#include <fcntl.h>

#include "base/scope.h"
#include "source/imap/address.h"
#include "source/imap/settings.h"
#include "terminal.h"

enum ms_status remote_locate(const char *url, char **location_r, struct ms_error *err)
{
    MS_AUTO(ms_imap_address_clear) struct ms_imap_address address = {};
    MS_TRY(ms_imap_address_parse(url, &address, err));
    g_autofree char *user = g_uri_unescape_string(address.user, ":");
    if (user == nullptr)
        return ms_fail(err, MS_INVALID,
                       "the user's name holds a colon or a stray %%; write %% as %%25");
    g_auto(GStrv) parts = g_strsplit(address.server, "://", 2);
    *location_r = g_strdup_printf("%s://%s@%s", parts[0], user, parts[1]);
    return MS_OK;
}

enum ms_status remote_password(const char *file, const char *location, char **password_r,
                               struct ms_error *err)
{
    if (file != nullptr)
        return ms_password_read(file, nullptr, password_r, err);
    MS_AUTO_FD int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (terminal < 0)
        return ms_fail(err, MS_INVALID,
                       "there is no terminal to ask for the password on; use --password-file FILE");
    g_autofree char *shown = terminal_harmless(location);
    g_autofree char *prompt = g_strdup_printf("Password for %s: ", shown);
    char *typed = getpass(prompt);
    if (typed == nullptr || *typed == '\0')
        return ms_fail(err, MS_INVALID, "no password was given");
    *password_r = g_strdup(typed);
    explicit_bzero(typed, strlen(typed));
    return MS_OK;
}
