/* The daemons that a client knows, each with a pool of connections. */
#pragma once

#include "client/pool.h"

/* A zeroed struct has none. It must not move while it has some. */
struct ms_replica_pools {
    struct ms_credentials credentials;
    struct ms_pool **pools;
    uint32_t count;
};

/* `addresses` is as for mailseek_open(). Borrows the options, but not their strings. The caller
 * clears *replicas_r, also after a failure. */
enum mailseek_status ms_replica_pools_open(const char *addresses,
                                           const struct mailseek_options *options,
                                           struct ms_replica_pools *replicas_r,
                                           struct mailseek_error *err);
void ms_replica_pools_clear(struct ms_replica_pools *replicas);

/* That of the user's owner. */
struct ms_pool *ms_replica_pools_find(const struct ms_replica_pools *replicas, const char *user);

/* With the owner of the exchange's user. If it has none, with the first that can be reached. */
enum mailseek_status ms_replica_pools_exchange(const struct ms_replica_pools *replicas,
                                               struct ms_exchange *exchange, uint32_t timeout_ms,
                                               struct mailseek_error *err);
