#include "base/host_port.h"

#include <netdb.h>

#include "base/scope.h"

typedef struct addrinfo addrinfo;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(addrinfo, freeaddrinfo)

enum ms_status ms_host_port_parse(const char *text, struct ms_host_port *address_r,
                                  struct ms_error *err)
{
    const char *colon = strrchr(text, ':');
    size_t len = colon != nullptr ? (size_t)(colon - text) : 0;
    bool bracketed = len > 2 && text[0] == '[' && text[len - 1] == ']';
    guint64 port;
    if (colon == nullptr ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT16_MAX, &port, nullptr) ||
        len >= sizeof address_r->host || (!bracketed && strcspn(text, ":/[ ") != len))
        return ms_fail(err, MS_INVALID, "\"%.64s\" is not HOST:PORT, [IPV6]:PORT or :PORT", text);
    *address_r = (struct ms_host_port){.port = (uint16_t)port};
    memcpy(address_r->host, bracketed ? text + 1 : text, bracketed ? len - 2 : len);
    return MS_OK;
}

static int listen_at(const struct addrinfo *info)
{
    MS_AUTO_FD int fd = socket(info->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (info->ai_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){}, sizeof(int));
    if (bind(fd, info->ai_addr, info->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
        return -1;
    return g_steal_fd(&fd);
}

enum ms_status ms_host_port_listen(const char *text, int *fd_r, struct ms_error *err)
{
    struct ms_host_port address;
    MS_TRY(ms_host_port_parse(text, &address, err));
    g_autofree char *port = g_strdup_printf("%u", address.port);
    bool everywhere = address.host[0] == '\0';
    struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    g_autoptr(addrinfo) found = nullptr;
    int code = getaddrinfo(everywhere ? nullptr : address.host, port, &hints, &found);
    if (code != 0 || found == nullptr)
        return ms_fail(err, MS_FAILED, "look up %s: %s", text, gai_strerror(code));

    /* The IPv6 wildcard serves both families. Of a name's addresses, IPv4 is the safer guess. */
    const struct addrinfo *choice = found;
    for (const struct addrinfo *info = found; info != nullptr; info = info->ai_next) {
        if (info->ai_family == (everywhere ? AF_INET6 : AF_INET))
            choice = info;
    }
    *fd_r = listen_at(choice);
    if (*fd_r < 0 && errno == EAFNOSUPPORT)
        *fd_r = listen_at(found);
    return *fd_r >= 0 ? MS_OK : ms_fail_errno(err, "listen on %s", text);
}

bool ms_host_is_loopback(const struct sockaddr *peer)
{
    if (peer->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)peer)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    const struct in6_addr *address = &((const struct sockaddr_in6 *)peer)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(address) ||
           (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[12] == IN_LOOPBACKNET);
}
