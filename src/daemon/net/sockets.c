#include "daemon/net/sockets.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/file.h"
#include "base/host_port.h"
#include "base/scope.h"

/* Clients hold their connections for ever, so only probes tell of one whose host has gone. They
 * also keep a firewall from forgetting an idle connection. */
enum {
    KEEPALIVE_IDLE_SECS = 60,
    KEEPALIVE_INTERVAL_SECS = 15,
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

/* Where others may connect, they must be able to pass through the directories that we create. */
static enum ms_status make_socket_dir(const char *dir, mode_t socket_mode, struct ms_error *err)
{
    if (g_file_test(dir, G_FILE_TEST_EXISTS) || (socket_mode & 0077) == 0)
        return ms_make_dirs(dir, err);
    g_autofree char *parent = g_path_get_dirname(dir);
    if (strcmp(parent, dir) != 0)
        MS_TRY(make_socket_dir(parent, socket_mode, err));
    MS_TRY(ms_make_dirs(dir, err));
    return chmod(dir, 0711) == 0 ? MS_OK : ms_fail_errno(err, "set the mode of %s", dir);
}

static enum ms_status grant(const char *path, const struct ms_socket_access *access,
                            struct ms_error *err)
{
    if (lchown(path, (uid_t)-1, access->group) < 0)
        return ms_fail_errno(err, "give %s to fts_listen_group, of which we must be a member",
                             path);
    return chmod(path, access->mode) == 0 ? MS_OK : ms_fail_errno(err, "set the mode of %s", path);
}

enum ms_status ms_listen_unix(const char *path, const struct ms_socket_access *access, int *fd_r,
                              ino_t *inode_r, struct ms_error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
        return ms_fail(err, MS_INVALID, "fts_listen: a socket's path has at most %zu bytes: %s",
                       sizeof address.sun_path - 1, path);

    g_autofree char *dir = g_path_get_dirname(path);
    MS_TRY(make_socket_dir(dir, access->mode, err));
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
    MS_TRY(grant(path, access, err));
    *inode_r = info.st_ino;
    *fd_r = g_steal_fd(&fd);
    return MS_OK;
}

static bool set_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof value) == 0;
}

enum ms_status ms_listen_tcp(const char *address, int *fd_r, struct ms_error *err)
{
    MS_AUTO_FD int fd = -1;
    MS_TRY(ms_host_port_listen(address, &fd, err));
    /* Accepted sockets inherit the options. */
    if (!set_option(fd, SOL_SOCKET, SO_KEEPALIVE, true) ||
        !set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_SECS) ||
        !set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_SECS) ||
        !set_option(fd, IPPROTO_TCP, TCP_NODELAY, true))
        return ms_fail_errno(err, "set up the socket on %s", address);
    *fd_r = g_steal_fd(&fd);
    return MS_OK;
}
