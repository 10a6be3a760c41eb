#include "client/replicas.h"

#include <stdlib.h>
#include <string.h>

#include "client/failure.h"
#include "proto/placement.h"

#define SEPARATORS ", \t\r\n"

static enum mailseek_status add_pool(struct ms_replica_pools *replicas, const char *address,
                                     const struct mailseek_options *options,
                                     struct mailseek_error *err)
{
    if (replicas->count == MS_REPLICAS_MAX)
        return ms_client_fail(err, MAILSEEK_INVALID, "there can be at most %d replicas",
                              MS_REPLICAS_MAX);
    struct ms_pool **pools =
        realloc(replicas->pools, (replicas->count + 1) * sizeof(struct ms_pool *));
    if (pools == nullptr)
        return ms_client_no_memory(err);
    replicas->pools = pools;
    MS_CLIENT_TRY(
        ms_pool_new(address, options, &replicas->credentials, &pools[replicas->count], err));
    replicas->count++;
    return MAILSEEK_OK;
}

enum mailseek_status ms_replica_pools_open(const char *addresses,
                                           const struct mailseek_options *options,
                                           struct ms_replica_pools *replicas_r,
                                           struct mailseek_error *err)
{
    *replicas_r = (struct ms_replica_pools){};
    /* A path may hold any separator, and its file's mode is its guard. */
    if (strncmp(addresses, MS_UNIX_PREFIX, strlen(MS_UNIX_PREFIX)) == 0)
        return add_pool(replicas_r, addresses, options, err);

    MS_AUTO_BUFFER struct ms_buffer list = {};
    ms_buffer_append_text(&list, addresses);
    if (list.failed)
        return ms_client_no_memory(err);
    for (char *rest = list.text, *address; (address = strsep(&rest, SEPARATORS)) != nullptr;) {
        if (strncmp(address, MS_UNIX_PREFIX, strlen(MS_UNIX_PREFIX)) == 0)
            return ms_client_fail(err, MAILSEEK_INVALID, "a list of replicas takes no unix:PATH");
        if (*address != '\0')
            MS_CLIENT_TRY(add_pool(replicas_r, address, options, err));
    }
    if (replicas_r->count == 0) /* which says what an address looks like */
        return add_pool(replicas_r, "", options, err);
    struct ms_tls_settings tls = {options->tls_cert, options->tls_key, options->tls_ca,
                                  options->tls_server_name};
    return ms_credentials_load(options->secret_file, &tls, &replicas_r->credentials, err);
}

void ms_replica_pools_clear(struct ms_replica_pools *replicas)
{
    while (replicas->count > 0)
        ms_pool_free(&replicas->pools[--replicas->count]);
    free(replicas->pools);
    replicas->pools = nullptr;
    ms_credentials_clear(&replicas->credentials);
}

struct ms_pool *ms_replica_pools_find(const struct ms_replica_pools *replicas, const char *user)
{
    return replicas->pools[ms_user_replica(user, replicas->count)];
}

enum mailseek_status ms_replica_pools_exchange(const struct ms_replica_pools *replicas,
                                               struct ms_exchange *exchange, uint32_t timeout_ms,
                                               struct mailseek_error *err)
{
    if (exchange->user != nullptr)
        return ms_pool_exchange(ms_replica_pools_find(replicas, exchange->user), exchange,
                                timeout_ms, err);
    enum mailseek_status status = MAILSEEK_UNREACHABLE;
    for (uint32_t i = 0; i < replicas->count && status == MAILSEEK_UNREACHABLE; i++)
        status = ms_pool_exchange(replicas->pools[i], exchange, timeout_ms, err);
    return status;
}
