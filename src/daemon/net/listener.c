#include "daemon/net/listener.h"

#include <event2/listener.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/metrics.h"
#include "base/scope.h"
#include "daemon/net/sockets.h"
#include "daemon/timer.h"
#include "service/config/network.h"

constexpr GTimeSpan ACCEPT_PAUSE = 100 * G_TIME_SPAN_MILLISECOND;

struct ms_listener {
    struct event_base *base;
    struct ms_connections *connections;
    GPtrArray *doors;
    struct ms_log_limit failures;
};

/* One listening socket. */
struct door {
    struct ms_listener *listener;
    struct evconnlistener *socket;
    struct event *resume;
    char *path; /* NULL for TCP */
    ino_t inode;
};

static void on_accept(struct evconnlistener *, int fd, struct sockaddr *peer, int peer_len,
                      void *context)
{
    const struct door *door = context;
    ms_connections_add(door->listener->connections, fd, peer, (socklen_t)peer_len);
}

/* With no descriptor left the socket stays readable, so it rests, and new clients wait. */
static void on_accept_error(struct evconnlistener *socket, void *context)
{
    const struct door *door = context;
    ms_metric_count(MS_METRIC_ACCEPT_ERRORS);
    ms_log_limited(&door->listener->failures, MS_LOG_ERROR, "cannot accept connections", "error",
                   g_strerror(errno), nullptr);
    evconnlistener_disable(socket);
    ms_timer_set(door->resume, ACCEPT_PAUSE);
}

static void on_resume(int, short, void *context)
{
    const struct door *door = context;
    evconnlistener_enable(door->socket);
}

static void add_door(struct ms_listener *listener, int fd, const char *path, ino_t inode)
{
    struct door *door = g_new(struct door, 1);
    *door = (struct door){
        .listener = listener,
        .socket = evconnlistener_new(listener->base, on_accept, door,
                                     LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd),
        .resume = evtimer_new(listener->base, on_resume, door),
        .path = g_strdup(path),
        .inode = inode,
    };
    evconnlistener_set_error_cb(door->socket, on_accept_error);
    g_ptr_array_add(listener->doors, door);
}

static void door_free(void *element)
{
    struct door *door = element;
    /* Somebody may have removed ours and started another daemon. */
    struct stat info;
    if (door->path != nullptr && lstat(door->path, &info) == 0 && info.st_ino == door->inode)
        unlink(door->path);
    evconnlistener_free(door->socket);
    event_free(door->resume);
    g_free(door->path);
    g_free(door);
}

static enum ms_status add_address(struct ms_listener *listener, const char *address,
                                  const struct ms_socket_access *access, struct ms_error *err)
{
    const char *path = ms_network_unix_path(address);
    int fd;
    ino_t inode = 0;
    MS_TRY(path != nullptr ? ms_listen_unix(path, access, &fd, &inode, err)
                           : ms_listen_tcp(address, &fd, err));
    add_door(listener, fd, path, inode);
    return MS_OK;
}

enum ms_status ms_listener_open(struct event_base *base, const struct ms_config *config,
                                struct ms_connections *connections, struct ms_listener **listener_r,
                                struct ms_error *err)
{
    MS_AUTO(ms_listener_close) struct ms_listener *listener = g_new0(struct ms_listener, 1);
    listener->base = base;
    listener->connections = connections;
    listener->doors = g_ptr_array_new_with_free_func(door_free);
    struct ms_socket_access access;
    MS_TRY(ms_network_socket_access(config, &access, err));
    for (char **address = config->listen; *address != nullptr; address++)
        MS_TRY(add_address(listener, *address, &access, err));
    *listener_r = g_steal_pointer(&listener);
    return MS_OK;
}

void ms_listener_close(struct ms_listener **listener)
{
    if (*listener == nullptr)
        return;
    g_ptr_array_unref((*listener)->doors);
    g_clear_pointer(listener, g_free);
}
