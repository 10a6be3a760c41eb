#include "daemon/net/dial.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "base/scope.h"
#include "daemon/timer.h"

/* For an address that has others after it, so that a silent one cannot hide them. */
constexpr GTimeSpan ATTEMPT_TIME = G_TIME_SPAN_SECOND;

struct ms_dial {
    struct event_base *base;
    ms_dialed_fn *done; /* NULL once the owner has let go */
    void *context;
    bool resolving; /* the resolver holds on to the dial, and frees it if need be */
    struct evutil_addrinfo *addresses;
    const struct evutil_addrinfo *next;
    int fd; /* of the attempt under way, or -1 */
    struct event *event;
    const char *cause;
};

static void on_event(int fd, short what, void *context);

static void await(struct ms_dial *dial, int64_t time)
{
    dial->event = event_new(dial->base, dial->fd, dial->fd >= 0 ? EV_WRITE : 0, on_event, dial);
    if (time >= 0)
        ms_timer_set(dial->event, time);
    else
        event_add(dial->event, nullptr);
}

static void try_next(struct ms_dial *dial)
{
    while (dial->next != nullptr) {
        const struct evutil_addrinfo *address = dial->next;
        dial->next = address->ai_next;
        dial->fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (dial->fd >= 0 && (connect(dial->fd, address->ai_addr, address->ai_addrlen) == 0 ||
                              errno == EINPROGRESS)) {
            await(dial, dial->next != nullptr ? ATTEMPT_TIME : -1);
            return;
        }
        dial->cause = g_strerror(errno);
        ms_close_fd(&dial->fd);
    }
    await(dial, 0);
}

static void on_event(int fd, short what, void *context)
{
    struct ms_dial *dial = context;
    g_clear_pointer(&dial->event, event_free);
    if (dial->fd < 0) {
        dial->done(dial->context, -1, dial->cause);
        return;
    }
    int error = ETIMEDOUT;
    if ((what & EV_WRITE) != 0)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    if (error == 0) {
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
        dial->done(dial->context, g_steal_fd(&dial->fd), nullptr);
        return;
    }
    dial->cause = g_strerror(error);
    ms_close_fd(&dial->fd);
    try_next(dial);
}

static void on_resolved(int result, struct evutil_addrinfo *addresses, void *context)
{
    struct ms_dial *dial = context;
    dial->resolving = false;
    dial->next = dial->addresses = addresses;
    dial->cause = evutil_gai_strerror(result);
    if (dial->done != nullptr)
        try_next(dial);
    else
        ms_dial_free(&dial);
}

struct ms_dial *ms_dial_start(struct event_base *base, struct evdns_base *resolver,
                              const struct ms_host_port *address, ms_dialed_fn *done, void *context)
{
    struct ms_dial *dial = g_new(struct ms_dial, 1);
    *dial = (struct ms_dial){
        .base = base, .done = done, .context = context, .resolving = true, .fd = -1};
    g_autofree char *port = g_strdup_printf("%u", address->port);
    struct evutil_addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_protocol = IPPROTO_TCP};
    evdns_getaddrinfo(resolver, address->host, port, &hints, on_resolved, dial);
    return dial;
}

void ms_dial_free(struct ms_dial **dial)
{
    struct ms_dial *old = g_steal_pointer(dial);
    if (old == nullptr)
        return;
    old->done = nullptr;
    if (old->resolving)
        return;
    g_clear_pointer(&old->event, event_free);
    g_clear_pointer(&old->addresses, evutil_freeaddrinfo);
    ms_close_fd(&old->fd);
    g_free(old);
}
