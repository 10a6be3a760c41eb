/* TCP addresses as people write them: "HOST:PORT", "[IPV6]:PORT", or ":PORT" for every interface.
 */
#pragma once

#include <sys/socket.h>

#include "base/error.h"

struct ms_host_port {
    char host[256]; /* without brackets; "" for every interface */
    uint16_t port;
};

enum ms_status ms_host_port_parse(const char *text, struct ms_host_port *address_r,
                                  struct ms_error *err);

/* A non-blocking socket that listens there. The caller closes it. */
enum ms_status ms_host_port_listen(const char *text, int *fd_r, struct ms_error *err);

/* For an IPv4 or IPv6 address. */
bool ms_host_is_loopback(const struct sockaddr *peer);
