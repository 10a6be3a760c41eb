/* Private, durable files and directories. */
#pragma once

#include "base/error.h"

/* Creates the directory and its missing parents with mode 0700, and syncs each new entry. */
enum ms_status ms_make_dirs(const char *path, struct ms_error *err);

/* Makes the directory's entries durable. */
enum ms_status ms_sync_dir(const char *path, struct ms_error *err);

/* Writes all of the data, through short writes and signals. `path` is for the error text. */
enum ms_status ms_write_all(int fd, const void *data, size_t len, const char *path,
                            struct ms_error *err);

/* Replaces or creates the file, mode 0600, atomically and durably. Callers that may race hold a
 * lock: all of them write to "<path>.tmp" first. */
enum ms_status ms_replace_file(const char *path, const void *data, size_t len,
                               struct ms_error *err);

/* Removes a file or a tree without following links. A missing path is no error. */
enum ms_status ms_remove_tree(const char *path, struct ms_error *err);

/* The bytes in all regular files at or below the path; 0 for what cannot be read. */
uint64_t ms_tree_size(const char *path);

/* The entries of a directory, in no order. A missing directory has none. The caller owns the
 * array, which owns its strings. */
enum ms_status ms_list_dir(const char *path, GPtrArray **names_r, struct ms_error *err);

/* Whether the path leads to the very file that is open. False also if `fd` is -1. */
bool ms_fd_is_path(int fd, const char *path);
