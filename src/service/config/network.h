/* The addresses in a config: where the daemon listens, and which peers it lets in. */
#pragma once

#include <sys/socket.h>

#include "service/config/config.h"

/* The PATH inside "unix:PATH", or NULL for another kind of address. */
const char *ms_network_unix_path(const char *address);

struct ms_networks;

/* Each item is an address, or a network in CIDR form. On MS_OK the caller owns *networks_r. */
enum ms_status ms_networks_parse(char *const *items, struct ms_networks **networks_r,
                                 struct ms_error *err);
void ms_networks_free(struct ms_networks **networks);
/* An IPv4 address in its IPv6 form counts as IPv4, in the list and in the peer. */
bool ms_networks_hold(const struct ms_networks *networks, const struct sockaddr *peer);

/* Where a client on the daemon's host reaches it. The caller frees *address_r. */
enum ms_status ms_network_own_address(const struct ms_config *config, char **address_r,
                                      struct ms_error *err);

/* Who may connect to a unix socket. */
struct ms_socket_access {
    mode_t mode;
    gid_t group; /* -1 for the daemon's own */
};

/* Looks the group up, which only the daemon's host need be able to. */
enum ms_status ms_network_socket_access(const struct ms_config *config,
                                        struct ms_socket_access *access_r, struct ms_error *err);

/* The checks of fts_allow_networks, fts_listen and fts_listen_mode. */
enum ms_status ms_network_check_allowed(struct ms_config *config, struct ms_error *err);
enum ms_status ms_network_check_listen(struct ms_config *config, struct ms_error *err);
enum ms_status ms_network_check_mode(struct ms_config *config, struct ms_error *err);
