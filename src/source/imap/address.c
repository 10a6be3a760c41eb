#include "source/imap/address.h"

#define FORM "write imaps://USER@HOST or imaps://USER@HOST:PORT"

bool ms_imap_is_address(const char *text)
{
    return g_ascii_strncasecmp(text, "imap://", strlen("imap://")) == 0 ||
           g_ascii_strncasecmp(text, "imaps://", strlen("imaps://")) == 0;
}

static enum ms_status parse_server(const char *scheme, const char *server,
                                   struct ms_imap_address *address, struct ms_error *err)
{
    /* A variable would let a request choose where the password is sent. */
    if (strchr(server, '%') != nullptr)
        return ms_fail(err, MS_INVALID, "the IMAP server's name cannot hold a variable");
    g_autofree char *url = g_strconcat(scheme, server, nullptr);
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, nullptr);
    if (uri == nullptr || g_uri_get_host(uri) == nullptr || *g_uri_get_host(uri) == '\0')
        return ms_fail(err, MS_INVALID, "the IMAP server's name or port is not valid; " FORM);
    const char *path = server + strcspn(server, "/?#");
    if (*path != '\0' && strcmp(path, "/") != 0)
        return ms_fail(err, MS_INVALID, "an IMAP location names no folder and no option; " FORM);
    address->host = g_ascii_strdown(g_uri_get_host(uri), -1);
    address->server = g_ascii_strdown(url, (gssize)(strlen(url) - strlen(path)));
    return MS_OK;
}

enum ms_status ms_imap_address_parse(const char *text, struct ms_imap_address *address,
                                     struct ms_error *err)
{
    if (!ms_imap_is_address(text))
        return ms_fail(err, MS_INVALID, "this is no IMAP location; " FORM);
    const char *user = strstr(text, "://") + strlen("://");
    const char *at = strrchr(user, '@');
    if (at == nullptr || at == user)
        return ms_fail(err, MS_INVALID, "the IMAP location names no user; " FORM);
    if (memchr(user, ':', (size_t)(at - user)) != nullptr)
        return ms_fail(err, MS_INVALID, "a password does not go in the URL; keep it in a file");
    address->user = g_strndup(user, (gsize)(at - user));
    g_autofree char *scheme = g_strndup(text, (gsize)(user - text));
    return parse_server(scheme, at + 1, address, err);
}

void ms_imap_address_clear(struct ms_imap_address *address)
{
    g_free(address->user);
    g_free(address->host);
    g_free(address->server);
    *address = (struct ms_imap_address){};
}
