/* The socket that clients connect to. */
#pragma once

#include "base/error.h"
#include "daemon/connection.h"

struct ms_listener;

/* Listens on "unix:PATH", creating its directory. A socket that a dead daemon left is replaced; a
 * live daemon's, or any other file, is an error. On MS_OK the caller owns *listener_r. */
enum ms_status ms_listener_open(struct event_base *base, const char *address,
                                struct ms_connections *connections, struct ms_listener **listener_r,
                                struct ms_error *err);
/* Also removes the socket. */
void ms_listener_close(struct ms_listener **listener);
