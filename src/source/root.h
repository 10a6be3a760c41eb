/* Read-only access to the files beneath a user's mail root. The root may be a symbolic link; a
 * link inside it is followed only if it ends inside. Paths are relative, and "" is the root. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/scope.h"

struct ms_root {
    const char *path; /* borrowed */
    int fd;
    struct stat info;
    bool remote; /* its times come from another machine's clock */
};

#define MS_ROOT_INIT(root_path) ((struct ms_root){.path = (root_path), .fd = -1})

/* Opens the root, or opens it again if it was replaced or mounted over. Call it before the rest. */
enum ms_status ms_root_refresh(struct ms_root *root, struct ms_error *err);
void ms_root_clear(struct ms_root *root);

/* The path with its links resolved, which the caller frees. NULL if it is missing or outside. */
char *ms_root_resolve(const struct ms_root *root, const char *path);

struct ms_open_file {
    int fd;
    struct stat info;
};

#define MS_OPEN_FILE_INIT ((struct ms_open_file){.fd = -1})
void ms_open_file_close(struct ms_open_file *file);

/* Opens a file of `type` S_IFREG or S_IFDIR, and never blocks on a FIFO or a device. MS_NOT_FOUND:
 * it is missing. MS_INVALID: it has another type or lies outside. */
enum ms_status ms_root_open(const struct ms_root *root, const char *path, mode_t type,
                            struct ms_open_file *file_r, struct ms_error *err);

/* The same for a regular file in the directory `dir`, which is open as dir_fd. */
enum ms_status ms_root_open_in(const struct ms_root *root, const char *dir, int dir_fd,
                               const char *name, struct ms_open_file *file_r, struct ms_error *err);

/* "dir/name", or the one of them that is not "". The caller frees it. */
char *ms_path_join(const char *dir, const char *name);

/* Reads `len` bytes from the descriptor that `fd` points to, or fewer at the file's end. The error
 * does not name the file. */
enum ms_status ms_read_range(void *fd, char *data, size_t len, uint64_t offset, size_t *len_r,
                             struct ms_error *err);
