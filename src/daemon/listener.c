#include "daemon/listener.h"

#include <event2/listener.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/file.h"
#include "base/log.h"
#include "base/scope.h"
#include "daemon/timer.h"

#define UNIX_PREFIX "unix:"
#define COMPLAINT_INTERVAL (10 * G_TIME_SPAN_SECOND)
#define ACCEPT_PAUSE (100 * G_TIME_SPAN_MILLISECOND)

struct ms_listener {
    struct ms_connections *connections;
    struct evconnlistener *socket;
    struct event *resume;
    int64_t next_complaint;
    char *path;
    ino_t inode;
};

static int unix_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static enum ms_status remove_stale_socket(const struct sockaddr_un *address, struct ms_error *err)
{
    const char *path = address->sun_path;
    struct stat info;
    if (lstat(path, &info) < 0)
        return errno == ENOENT ? MS_OK : ms_fail_errno(err, "examine %s", path);
    if (!S_ISSOCK(info.st_mode))
        return ms_fail(err, MS_INVALID, "%s is not a socket: move it, or change fts_listen", path);

    MS_AUTO_FD int probe = unix_socket();
    if (probe < 0)
        return ms_fail_errno(err, "create a socket");
    if (connect(probe, (const struct sockaddr *)address, sizeof *address) == 0 || errno == EAGAIN)
        return ms_fail(err, MS_BUSY, "another daemon is already listening on %s", path);
    if (errno != ECONNREFUSED || unlink(path) < 0)
        return ms_fail_errno(err, "replace the socket %s", path);
    return MS_OK;
}

static enum ms_status listen_unix(const char *path, int *fd_r, ino_t *inode_r, struct ms_error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
        return ms_fail(err, MS_INVALID, "fts_listen: a socket's path has at most %zu bytes: %s",
                       sizeof address.sun_path - 1, path);

    g_autofree char *dir = g_path_get_dirname(path);
    MS_TRY(ms_make_dirs(dir, err));
    /* Of two daemons that start together, neither may take the other's new socket for stale. */
    MS_AUTO_FD int dir_fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir_fd < 0 || flock(dir_fd, LOCK_EX) < 0)
        return ms_fail_errno(err, "lock directory %s", dir);
    MS_TRY(remove_stale_socket(&address, err));

    MS_AUTO_FD int fd = unix_socket();
    struct stat info;
    /* On Linux the file takes its mode from the unbound socket. */
    if (fd < 0 || fchmod(fd, 0600) < 0 ||
        bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || listen(fd, SOMAXCONN) < 0 ||
        lstat(path, &info) < 0)
        return ms_fail_errno(err, "listen on %s", path);
    *inode_r = info.st_ino;
    *fd_r = g_steal_fd(&fd);
    return MS_OK;
}

static void on_accept(G_GNUC_UNUSED struct evconnlistener *socket, int fd,
                      G_GNUC_UNUSED struct sockaddr *peer, G_GNUC_UNUSED int peer_len,
                      void *context)
{
    struct ms_listener *listener = context;
    ms_connections_add(listener->connections, fd);
}

/* With no descriptor left the socket stays readable, so it rests, and new clients wait. */
static void on_accept_error(struct evconnlistener *socket, void *context)
{
    struct ms_listener *listener = context;
    const char *cause = g_strerror(errno);
    int64_t now = g_get_monotonic_time();
    if (now >= listener->next_complaint) {
        ms_log(MS_LOG_ERROR, "cannot accept connections", "error", cause, NULL);
        listener->next_complaint = now + COMPLAINT_INTERVAL;
    }
    evconnlistener_disable(socket);
    ms_timer_set(listener->resume, ACCEPT_PAUSE);
}

static void on_resume(G_GNUC_UNUSED int fd, G_GNUC_UNUSED short what, void *context)
{
    struct ms_listener *listener = context;
    evconnlistener_enable(listener->socket);
}

enum ms_status ms_listener_open(struct event_base *base, const char *address,
                                struct ms_connections *connections, struct ms_listener **listener_r,
                                struct ms_error *err)
{
    if (!g_str_has_prefix(address, UNIX_PREFIX))
        return ms_fail(err, MS_INVALID, "fts_listen must be unix:PATH");
    const char *path = address + strlen(UNIX_PREFIX);
    int fd;
    ino_t inode;
    MS_TRY(listen_unix(path, &fd, &inode, err));

    struct ms_listener *listener = g_new(struct ms_listener, 1);
    *listener = (struct ms_listener){
        .connections = connections,
        .socket = evconnlistener_new(base, on_accept, listener,
                                     LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd),
        .resume = evtimer_new(base, on_resume, listener),
        .path = g_strdup(path),
        .inode = inode,
    };
    evconnlistener_set_error_cb(listener->socket, on_accept_error);
    *listener_r = listener;
    return MS_OK;
}

void ms_listener_close(struct ms_listener **listener)
{
    if (*listener == NULL)
        return;
    /* Somebody may have removed ours and started another daemon. */
    struct stat info;
    if (lstat((*listener)->path, &info) == 0 && info.st_ino == (*listener)->inode)
        unlink((*listener)->path);
    evconnlistener_free((*listener)->socket);
    event_free((*listener)->resume);
    g_free((*listener)->path);
    g_clear_pointer(listener, g_free);
}
