#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/scope.h"

enum {
    WALK_OPEN_DIRS = 16
};

static enum ms_status sync_parent(const char *path, struct ms_error *err)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return ms_sync_dir(parent, err);
}

enum ms_status ms_make_dirs(const char *path, struct ms_error *err)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return MS_OK;
    g_autofree char *parent = g_path_get_dirname(path);
    if (strlen(parent) < strlen(path))
        MS_TRY(ms_make_dirs(parent, err));
    if (mkdir(path, 0700) < 0 && errno != EEXIST)
        return ms_fail_errno(err, "create directory %s", path);
    return ms_sync_dir(parent, err);
}

enum ms_status ms_sync_dir(const char *path, struct ms_error *err)
{
    MS_AUTO_FD int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || fsync(fd) < 0)
        return ms_fail_errno(err, "sync directory %s", path);
    return MS_OK;
}

enum ms_status ms_write_all(int fd, const void *data, size_t len, const char *path,
                            struct ms_error *err)
{
    for (const char *next = data; len > 0;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, next, len));
        if (written < 0)
            return ms_fail_errno(err, "write %s", path);
        next += written;
        len -= (size_t)written;
    }
    return MS_OK;
}

static enum ms_status write_synced(const char *path, const void *data, size_t len,
                                   struct ms_error *err)
{
    MS_AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0)
        return ms_fail_errno(err, "create %s", path);
    MS_TRY(ms_write_all(fd, data, len, path, err));
    if (fdatasync(fd) < 0)
        return ms_fail_errno(err, "sync %s", path);
    return MS_OK;
}

enum ms_status ms_replace_file(const char *path, const void *data, size_t len, struct ms_error *err)
{
    g_autofree char *temp = g_strconcat(path, ".tmp", nullptr);
    enum ms_status status = write_synced(temp, data, len, err);
    if (status == MS_OK && rename(temp, path) < 0)
        status = ms_fail_errno(err, "replace %s", path);
    if (status != MS_OK) {
        unlink(temp);
        return status;
    }
    return sync_parent(path, err);
}

static int remove_entry(const char *path, const struct stat *, [[maybe_unused]] int type,
                        struct FTW *)
{
    return remove(path) < 0 && errno != ENOENT ? -1 : 0;
}

enum ms_status ms_remove_tree(const char *path, struct ms_error *err)
{
    if (nftw(path, remove_entry, WALK_OPEN_DIRS, FTW_DEPTH | FTW_PHYS) < 0 && errno != ENOENT)
        return ms_fail_errno(err, "remove %s", path);
    return MS_OK;
}

uint64_t ms_tree_size(const char *path)
{
    struct stat info;
    if (lstat(path, &info) < 0)
        return 0;
    if (!S_ISDIR(info.st_mode))
        return S_ISREG(info.st_mode) ? (uint64_t)info.st_size : 0;

    g_autoptr(GPtrArray) names = nullptr;
    struct ms_error ignored;
    if (ms_list_dir(path, &names, &ignored) != MS_OK)
        return 0;
    uint64_t size = 0;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *child = g_build_filename(path, names->pdata[i], nullptr);
        size += ms_tree_size(child);
    }
    return size;
}

enum ms_status ms_list_dir(const char *path, GPtrArray **names_r, struct ms_error *err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    DIR *dir = opendir(path);
    if (dir == nullptr && errno != ENOENT)
        return ms_fail_errno(err, "list %s", path);
    if (dir != nullptr) {
        const struct dirent *entry;
        while (errno = 0, (entry = readdir(dir)) != nullptr) {
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                g_ptr_array_add(names, g_strdup(entry->d_name));
        }
        enum ms_status status = errno == 0 ? MS_OK : ms_fail_errno(err, "list %s", path);
        closedir(dir);
        MS_TRY(status);
    }
    *names_r = g_steal_pointer(&names);
    return MS_OK;
}

bool ms_fd_is_path(int fd, const char *path)
{
    struct stat held;
    struct stat named;
    return fd >= 0 && fstat(fd, &held) == 0 && stat(path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}
