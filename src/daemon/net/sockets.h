/* Listening sockets: non-blocking, and closed on exec. */
#pragma once

#include <sys/types.h>

#include "service/config/network.h"

/* Creates the socket's directory too. A socket that a dead daemon left is replaced; a live
 * daemon's, or any other file, is an error. The caller owns *fd_r. */
enum ms_status ms_listen_unix(const char *path, const struct ms_socket_access *access, int *fd_r,
                              ino_t *inode_r, struct ms_error *err);

/* For long-lived connections that carry short lines. The caller owns *fd_r. */
enum ms_status ms_listen_tcp(const char *address, int *fd_r, struct ms_error *err);
