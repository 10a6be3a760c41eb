#include "client/pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "client/deadline.h"
#include "client/failure.h"

/* A thread in the queue for a connection. It lives on that thread's stack. */
struct waiter {
    struct waiter *next;
};

struct ms_pool {
    struct ms_address address;
    const struct mailseek_options *options;
    const struct ms_credentials *credentials;
    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    struct waiter *waiters;
    uint32_t in_use;
    uint32_t idle_count;
    struct ms_wire idle[]; /* room for max_conns */
};

static bool init_locks(struct ms_pool *pool)
{
    pthread_condattr_t attributes;
    if (pthread_condattr_init(&attributes) != 0)
        return false;
    bool ready = pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC) == 0 &&
                 pthread_cond_init(&pool->changed, &attributes) == 0;
    pthread_condattr_destroy(&attributes);
    if (ready && pthread_mutex_init(&pool->mutex, nullptr) != 0) {
        pthread_cond_destroy(&pool->changed);
        return false;
    }
    return ready;
}

enum mailseek_status ms_pool_new(const char *address, const struct mailseek_options *options,
                                 const struct ms_credentials *credentials, struct ms_pool **pool_r,
                                 struct mailseek_error *err)
{
    *pool_r = nullptr;
    struct ms_address parsed;
    MS_CLIENT_TRY(ms_address_parse(address, &parsed, err));
    struct ms_pool *pool = calloc(1, sizeof *pool + options->max_conns * sizeof pool->idle[0]);
    if (pool == nullptr || !init_locks(pool)) {
        free(pool);
        return ms_client_no_memory(err);
    }
    pool->address = parsed;
    pool->options = options;
    pool->credentials = credentials;
    *pool_r = pool;
    return MAILSEEK_OK;
}

void ms_pool_free(struct ms_pool **pool)
{
    struct ms_pool *old = *pool;
    if (old == nullptr)
        return;
    for (uint32_t i = 0; i < old->idle_count; i++)
        ms_wire_close(&old->idle[i]);
    pthread_cond_destroy(&old->changed);
    pthread_mutex_destroy(&old->mutex);
    free(old);
    *pool = nullptr;
}

/* The link that leads to the waiter; for NULL, the end of the queue. */
static struct waiter **find_link(struct ms_pool *pool, const struct waiter *waiter)
{
    struct waiter **link = &pool->waiters;
    while (*link != waiter)
        link = &(*link)->next;
    return link;
}

static bool is_served(const struct ms_pool *pool, const struct waiter *waiter)
{
    return pool->waiters == waiter && pool->in_use < pool->options->max_conns;
}

/* False once the deadline has passed. */
static bool wait_for_change(struct ms_pool *pool, int64_t deadline)
{
    if (deadline == MS_NEVER)
        return pthread_cond_wait(&pool->changed, &pool->mutex) == 0;
    struct timespec until = {.tv_sec = deadline / 1000, .tv_nsec = deadline % 1000 * 1000000};
    return pthread_cond_timedwait(&pool->changed, &pool->mutex, &until) == 0;
}

/* Takes one of the max_conns places, with its wire, which is closed if it has none yet. Without the
 * queue, a thread that calls in a loop would take back its place before a waiter woke. */
static bool acquire(struct ms_pool *pool, struct ms_wire *wire_r)
{
    int64_t deadline = ms_deadline_in(pool->options->wait_timeout_ms);
    struct waiter self = {};
    pthread_mutex_lock(&pool->mutex);
    *find_link(pool, nullptr) = &self;
    for (bool in_time = true; in_time && !is_served(pool, &self);)
        in_time = wait_for_change(pool, deadline);
    bool served = is_served(pool, &self);
    *find_link(pool, &self) = self.next;
    if (served) {
        pool->in_use++;
        *wire_r = pool->idle_count > 0 ? pool->idle[--pool->idle_count] : MS_WIRE_CLOSED;
    }
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->mutex);
    return served;
}

static void release(struct ms_pool *pool, struct ms_wire wire)
{
    pthread_mutex_lock(&pool->mutex);
    if (wire.fd >= 0)
        pool->idle[pool->idle_count++] = wire;
    pool->in_use--;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->mutex);
}

static enum mailseek_status connect_if_needed(const struct ms_pool *pool, struct ms_wire *wire,
                                              struct mailseek_error *err)
{
    if (wire->fd >= 0)
        return MAILSEEK_OK;
    int64_t deadline = ms_deadline_in(pool->options->connect_timeout_ms);
    return ms_connection_open(&pool->address, pool->credentials, deadline, wire, err);
}

/* Connects if the wire is closed, and closes it if it is of no further use. */
static enum mailseek_status attempt(const struct ms_pool *pool, struct ms_wire *wire,
                                    struct ms_exchange *exchange, uint32_t timeout_ms,
                                    struct mailseek_error *err)
{
    MS_CLIENT_TRY(connect_if_needed(pool, wire, err));
    enum mailseek_status status =
        ms_connection_exchange(wire, exchange, ms_deadline_in(timeout_ms), err);
    if (status != MAILSEEK_OK && status != MAILSEEK_REFUSED)
        ms_wire_close(wire);
    return status;
}

/* As acquire(), but a wire that the daemon has hung up on is closed too. */
static enum mailseek_status take_place(struct ms_pool *pool, struct ms_wire *wire_r,
                                       struct mailseek_error *err)
{
    if (!acquire(pool, wire_r))
        return ms_client_fail(err, MAILSEEK_NO_FREE_CONNECTION,
                              "no free connection: all %u stayed in use for %u ms",
                              pool->options->max_conns, pool->options->wait_timeout_ms);
    if (wire_r->fd >= 0 && !ms_wire_is_idle(wire_r))
        ms_wire_close(wire_r);
    return MAILSEEK_OK;
}

enum mailseek_status ms_pool_borrow(struct ms_pool *pool, struct ms_wire *wire_r,
                                    struct mailseek_error *err)
{
    MS_CLIENT_TRY(take_place(pool, wire_r, err));
    enum mailseek_status status = connect_if_needed(pool, wire_r, err);
    if (status != MAILSEEK_OK)
        release(pool, *wire_r);
    return status;
}

void ms_pool_give_back(struct ms_pool *pool, struct ms_wire wire, bool sound)
{
    if (!sound)
        ms_wire_close(&wire);
    release(pool, wire);
}

enum mailseek_status ms_pool_exchange(struct ms_pool *pool, struct ms_exchange *exchange,
                                      uint32_t timeout_ms, struct mailseek_error *err)
{
    struct ms_wire wire;
    MS_CLIENT_TRY(take_place(pool, &wire, err));
    bool reused = wire.fd >= 0;
    enum mailseek_status status = attempt(pool, &wire, exchange, timeout_ms, err);
    /* The daemon may have closed it just as we sent. Every verb is safe to repeat. */
    if (reused && status == MAILSEEK_DISCONNECTED && exchange->reply.len == 0)
        status = attempt(pool, &wire, exchange, timeout_ms, err);
    release(pool, wire);
    return status;
}
