#include "client/address.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/deadline.h"
#include "client/failure.h"
#include "proto/line.h"

enum {
    FULL_BACKLOG_PAUSE_MS = 5
};

static bool copy_text(char *to, size_t size, const char *text, size_t len)
{
    if (len == 0 || len >= size)
        return false;
    memcpy(to, text, len);
    to[len] = '\0';
    return true;
}

static bool parse_host_and_port(const char *text, struct ms_address *address)
{
    const char *colon = strrchr(text, ':');
    uint64_t port;
    if (colon == nullptr || !ms_number_parse(colon + 1, UINT16_MAX, &port) || port == 0)
        return false;
    *ms_number_format(address->port, port) = '\0';
    size_t len = (size_t)(colon - text);
    if (text[0] == '[' && colon[-1] == ']')
        return copy_text(address->host, sizeof address->host, text + 1, len - 2);
    return strcspn(text, ":/[") == len && copy_text(address->host, sizeof address->host, text, len);
}

enum mailseek_status ms_address_parse(const char *text, struct ms_address *address_r,
                                      struct mailseek_error *err)
{
    *address_r = (struct ms_address){};
    snprintf(address_r->text, sizeof address_r->text, "%s", text);
    if (strncmp(text, MS_UNIX_PREFIX, strlen(MS_UNIX_PREFIX)) != 0) {
        if (parse_host_and_port(text, address_r))
            return MAILSEEK_OK;
        return ms_client_fail(err, MAILSEEK_INVALID,
                              "the address \"%s\" is not unix:PATH, HOST:PORT or [IPV6]:PORT",
                              address_r->text);
    }
    struct sockaddr_un *local = &address_r->local;
    const char *path = text + strlen(MS_UNIX_PREFIX);
    local->sun_family = AF_UNIX;
    if (!copy_text(local->sun_path, sizeof local->sun_path, path, strlen(path)))
        return ms_client_fail(err, MAILSEEK_INVALID, "the path in \"%s\" must be 1 to %zu bytes",
                              address_r->text, sizeof local->sun_path - 1);
    return MAILSEEK_OK;
}

/* Returns 0 or an errno, as does the next one. */
static int connect_socket(int fd, const struct sockaddr *peer, socklen_t len, int64_t deadline)
{
    while (connect(fd, peer, len) < 0) {
        if (errno == EINPROGRESS || errno == EINTR) {
            int cause = ms_deadline_poll(fd, POLLOUT, deadline);
            socklen_t size = sizeof cause;
            if (cause == 0 && getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &size) < 0)
                return errno;
            return cause;
        }
        /* A unix socket whose backlog is full gives nothing to wait on. */
        if (errno != EAGAIN)
            return errno;
        if (ms_clock_now() >= deadline)
            return ETIMEDOUT;
        ms_clock_pause(FULL_BACKLOG_PAUSE_MS);
    }
    return 0;
}

static int open_socket(const struct sockaddr *peer, socklen_t len, int64_t deadline, int *fd_r)
{
    int fd = socket(peer->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return errno;
    int cause = connect_socket(fd, peer, len, deadline);
    if (cause != 0) {
        close(fd);
        return cause;
    }
    if (peer->sa_family != AF_UNIX) {
        /* Both are only for the better: the socket works without them. */
        int on = 1;
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    }
    *fd_r = fd;
    return 0;
}

/* Each peer gets its share of the time left, so that a silent one cannot hide the next. */
static int open_any(const struct addrinfo *peers, int64_t deadline, int *fd_r)
{
    int64_t left = 0;
    for (const struct addrinfo *peer = peers; peer != nullptr; peer = peer->ai_next)
        left++;
    int cause = EADDRNOTAVAIL;
    for (; left > 0 && cause != 0; peers = peers->ai_next, left--) {
        int64_t now = ms_clock_now();
        cause = open_socket(peers->ai_addr, peers->ai_addrlen, now + (deadline - now) / left, fd_r);
    }
    return cause;
}

enum mailseek_status ms_address_connect(const struct ms_address *address, int64_t deadline,
                                        int *fd_r, struct mailseek_error *err)
{
    *fd_r = -1;
    int cause;
    if (address->local.sun_family == AF_UNIX) {
        const struct sockaddr *peer = (const struct sockaddr *)&address->local;
        cause = open_socket(peer, sizeof address->local, deadline, fd_r);
    } else {
        struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
        struct addrinfo *peers;
        int code = getaddrinfo(address->host, address->port, &hints, &peers);
        if (code != 0)
            return ms_client_fail(err, MAILSEEK_UNREACHABLE, "cannot resolve %s: %s", address->host,
                                  gai_strerror(code));
        cause = open_any(peers, deadline, fd_r);
        freeaddrinfo(peers);
    }
    if (cause == 0)
        return MAILSEEK_OK;
    errno = cause;
    return ms_client_fail(err, MAILSEEK_UNREACHABLE, "cannot connect to %s: %m", address->text);
}
