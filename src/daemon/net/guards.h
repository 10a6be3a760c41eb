/* What the config says of who may connect over TCP, with its files read. */
#pragma once

#include "client/credentials.h"
#include "service/config/network.h"

struct ms_guards {
    struct ms_networks *allowed; /* peers that need no credentials */
    struct ms_credentials credentials;
};

/* Keeps no pointer into the config. The caller clears *guards_r, also after a failure. */
enum ms_status ms_guards_load(const struct ms_config *config, struct ms_guards *guards_r,
                              struct ms_error *err);
void ms_guards_clear(struct ms_guards *guards);

/* Whether a peer outside the allowed networks has any way in. */
static inline bool ms_guards_take_credentials(const struct ms_guards *guards)
{
    return guards->credentials.secrets[0] != nullptr || guards->credentials.tls != nullptr;
}
