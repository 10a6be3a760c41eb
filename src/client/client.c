#include "client/client.h"

#include <stdlib.h>
#include <string.h>

#include "client/failure.h"
#include "client/replicas.h"
#include "client/transport.h"

enum {
    MAX_CONNS_LIMIT = 4096
};

/* It has either replicas or a transport. */
struct mailseek {
    struct mailseek_options options;
    struct ms_replica_pools replicas;
    ms_transport_fn *transport;
    void *context;
};

const char *mailseek_version(void)
{
    return MS_VERSION;
}

enum mailseek_status ms_client_copy_sized(void *ours, size_t size, size_t first_size,
                                          const void *theirs, struct mailseek_error *err)
{
    size_t their_size = *(const size_t *)theirs;
    if (their_size < first_size)
        return ms_client_fail(err, MAILSEEK_INVALID,
                              "a struct's size is not set; start it with its _INIT macro");
    if (their_size > size)
        return ms_client_fail(err, MAILSEEK_INVALID,
                              "the program was built for a newer libmailseek than " MS_VERSION);
    memcpy(ours, theirs, their_size);
    *(size_t *)ours = size;
    return MAILSEEK_OK;
}

static enum mailseek_status client_new(const struct mailseek_options *given,
                                       struct mailseek **client_r, struct mailseek_error *err)
{
    *client_r = nullptr;
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    size_t first_size = offsetof(struct mailseek_options, search_read_fallback) + sizeof(bool);
    if (given != nullptr)
        MS_CLIENT_TRY(ms_client_copy_sized(&options, sizeof options, first_size, given, err));
    if (options.max_conns < 1 || options.max_conns > MAX_CONNS_LIMIT)
        return ms_client_fail(err, MAILSEEK_INVALID, "max_conns must be from 1 to %d",
                              MAX_CONNS_LIMIT);
    *client_r = malloc(sizeof **client_r);
    if (*client_r == nullptr)
        return ms_client_no_memory(err);
    **client_r = (struct mailseek){.options = options};
    return MAILSEEK_OK;
}

enum mailseek_status mailseek_open(const char *address, const struct mailseek_options *options,
                                   struct mailseek **client_r, struct mailseek_error *err)
{
    MS_CLIENT_TRY(client_new(options, client_r, err));
    struct mailseek *client = *client_r;
    enum mailseek_status status = ms_replica_pools_open(address != nullptr ? address : "",
                                                        &client->options, &client->replicas, err);
    if (status != MAILSEEK_OK)
        mailseek_close(client_r);
    return status;
}

enum mailseek_status ms_client_open_transport(ms_transport_fn *transport, void *context,
                                              const struct mailseek_options *options,
                                              struct mailseek **client_r,
                                              struct mailseek_error *err)
{
    MS_CLIENT_TRY(client_new(options, client_r, err));
    (*client_r)->transport = transport;
    (*client_r)->context = context;
    return MAILSEEK_OK;
}

void mailseek_close(struct mailseek **client)
{
    if (*client == nullptr)
        return;
    ms_replica_pools_clear(&(*client)->replicas);
    free(*client);
    *client = nullptr;
}

const struct mailseek_options *ms_client_options(const struct mailseek *client)
{
    return &client->options;
}

struct ms_pool *ms_client_pool(const struct mailseek *client, const char *user)
{
    return client->transport == nullptr ? ms_replica_pools_find(&client->replicas, user) : nullptr;
}

static enum mailseek_status run_transport(const struct mailseek *client,
                                          struct ms_exchange *exchange, struct mailseek_error *err)
{
    size_t len = exchange->request_len - 1;
    char *request = strndup(exchange->request, len);
    char *reply = request != nullptr ? client->transport(client->context, request, len) : nullptr;
    free(request);
    if (reply == nullptr)
        return ms_client_no_memory(err);
    exchange->reply = (struct ms_buffer){.text = reply, .len = strlen(reply)};
    return ms_exchange_judge(exchange, err);
}

enum mailseek_status ms_client_exchange(struct mailseek *client, struct ms_exchange *exchange,
                                        uint32_t timeout_ms, struct mailseek_error *err)
{
    if (client->transport != nullptr)
        return run_transport(client, exchange, err);
    return ms_replica_pools_exchange(&client->replicas, exchange, timeout_ms, err);
}
