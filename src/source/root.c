#include "source/root.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/vfs.h>

#include "base/filesystem.h"

enum {
    READ_FLAGS = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY
};

static bool is_remote(int fd)
{
    struct statfs info;
    return fstatfs(fd, &info) < 0 || ms_filesystem_may_be_remote((uint32_t)info.f_type);
}

enum ms_status ms_root_refresh(struct ms_root *root, struct ms_error *err)
{
    struct stat info;
    if (root->fd >= 0 && stat(root->path, &info) == 0 && info.st_dev == root->info.st_dev &&
        info.st_ino == root->info.st_ino)
        return MS_OK;

    ms_root_clear(root);
    root->fd = open(root->path, O_PATH | O_CLOEXEC);
    if (root->fd < 0 || fstat(root->fd, &root->info) < 0)
        return ms_fail_errno(err, "open mail store %s", root->path);
    root->remote = is_remote(root->fd);
    return MS_OK;
}

void ms_root_clear(struct ms_root *root)
{
    ms_close_fd(&root->fd);
}

char *ms_root_resolve(const struct ms_root *root, const char *path)
{
    g_autofree char *joined = ms_path_join(root->path, path);
    char top[PATH_MAX];
    char target[PATH_MAX];
    if (realpath(root->path, top) == nullptr || realpath(joined, target) == nullptr)
        return nullptr;
    size_t len = strlen(top);
    if (strncmp(target, top, len) != 0 || (target[len] != '/' && target[len] != '\0'))
        return nullptr;
    return g_strdup(target + len + (target[len] == '/'));
}

/* One level at a time, so that no link can be slipped in after a check. */
static int open_without_links(const struct ms_root *root, const char *path)
{
    if (*path == '\0')
        return open(root->path, READ_FLAGS);

    g_auto(GStrv) levels = g_strsplit(path, "/", 0);
    int fd = root->fd;
    for (char **level = levels; *level != nullptr && fd >= 0; level++) {
        int flags = level[1] == nullptr ? READ_FLAGS : O_PATH | O_DIRECTORY | O_CLOEXEC;
        int parent = fd;
        fd = openat(parent, *level, flags | O_NOFOLLOW);
        if (parent != root->fd)
            close(parent);
    }
    return fd;
}

/* Takes the result of an open call, with its errno. */
static enum ms_status finish_open(int opened, mode_t type, struct ms_open_file *file_r,
                                  struct ms_error *err)
{
    MS_AUTO_FD int fd = opened;
    if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
        return ms_fail(err, MS_NOT_FOUND, "%s", g_strerror(errno));
    if (fd < 0 || fstat(fd, &file_r->info) < 0)
        return ms_fail(err, MS_FAILED, "%s", g_strerror(errno));
    if ((file_r->info.st_mode & S_IFMT) != type)
        return ms_fail(err, MS_INVALID, "not a %s", type == S_IFDIR ? "directory" : "regular file");
    file_r->fd = g_steal_fd(&fd);
    return MS_OK;
}

static enum ms_status open_beneath(const struct ms_root *root, const char *path, mode_t type,
                                   struct ms_open_file *file_r, struct ms_error *err)
{
    int fd = open_without_links(root, path);
    if (fd >= 0 || (errno != ELOOP && errno != ENOTDIR))
        return finish_open(fd, type, file_r, err);

    g_autofree char *target = ms_root_resolve(root, path);
    if (target == nullptr)
        return ms_fail(err, MS_INVALID, "a link on the way is broken or leaves the mail store");
    return finish_open(open_without_links(root, target), type, file_r, err);
}

enum ms_status ms_root_open(const struct ms_root *root, const char *path, mode_t type,
                            struct ms_open_file *file_r, struct ms_error *err)
{
    enum ms_status status = open_beneath(root, path, type, file_r, err);
    if (status != MS_OK) {
        g_autofree char *shown = ms_path_join(root->path, path);
        (void)ms_error_prefix(err, "open %s", shown);
    }
    return status;
}

enum ms_status ms_root_open_in(const struct ms_root *root, const char *dir, int dir_fd,
                               const char *name, struct ms_open_file *file_r, struct ms_error *err)
{
    if (finish_open(openat(dir_fd, name, READ_FLAGS | O_NOFOLLOW), S_IFREG, file_r, err) == MS_OK)
        return MS_OK;
    g_autofree char *path = ms_path_join(dir, name);
    return ms_root_open(root, path, S_IFREG, file_r, err);
}

void ms_open_file_close(struct ms_open_file *file)
{
    ms_close_fd(&file->fd);
}

char *ms_path_join(const char *dir, const char *name)
{
    return g_build_filename(dir, name, nullptr);
}

enum ms_status ms_read_range(void *fd, char *data, size_t len, uint64_t offset, size_t *len_r,
                             struct ms_error *err)
{
    size_t done = 0;
    while (done < len) {
        ssize_t got =
            TEMP_FAILURE_RETRY(pread(*(int *)fd, data + done, len - done, (off_t)(offset + done)));
        if (got < 0)
            return ms_fail(err, MS_FAILED, "%s", g_strerror(errno));
        if (got == 0)
            break;
        done += (size_t)got;
    }
    *len_r = done;
    return MS_OK;
}
