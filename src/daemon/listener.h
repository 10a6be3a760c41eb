/* The sockets that clients connect to, and who may do so. */
#pragma once

#include "daemon/connection.h"
#include "service/config.h"

struct ms_listener;

/* Listens on every address of fts_listen. A TCP peer outside fts_allow_networks is hung up on
 * before anything is read. Keeps no pointer into the config. On MS_OK the caller owns *listener_r.
 */
enum ms_status ms_listener_open(struct event_base *base, const struct ms_config *config,
                                struct ms_connections *connections, struct ms_listener **listener_r,
                                struct ms_error *err);
/* Replaces the allowed networks, for connections to come. */
enum ms_status ms_listener_set_guard(struct ms_listener *listener, const struct ms_config *config,
                                     struct ms_error *err);
/* Also removes the unix sockets. */
void ms_listener_close(struct ms_listener **listener);
