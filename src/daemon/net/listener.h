/* The sockets that clients connect to. */
#pragma once

#include "daemon/net/connection.h"
#include "service/config/config.h"

struct ms_listener;

/* Listens on every address of fts_listen. Keeps no pointer into the config. On MS_OK the caller
 * owns *listener_r. */
enum ms_status ms_listener_open(struct event_base *base, const struct ms_config *config,
                                struct ms_connections *connections, struct ms_listener **listener_r,
                                struct ms_error *err);
/* Also removes the unix sockets. */
void ms_listener_close(struct ms_listener **listener);
