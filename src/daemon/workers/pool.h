/* Worker processes of one role. The pool starts them, hands them tasks, kills those that hang and
 * replaces those that die. No hook runs from inside ms_pool_send(). */
#pragma once

#include <event2/event.h>

#include "daemon/workers/process.h"

struct ms_pool_settings {
    const char *role; /* for ps and the log */
    unsigned size;
    enum ms_metric crashes;
    ms_worker_main *main;
    const struct ms_config *config;
    bool counts_busy_time;
    /* Optional. No worker starts while this is false; a reload asks again. */
    bool (*is_needed)(const struct ms_config *config);

    /* Each task ends in one of the next two, with the `work` that it was sent with. The result is
     * borrowed, and the reply may be moved out. */
    void (*on_result)(void *context, void *work, const struct ms_task_result *result,
                      struct evbuffer *reply);
    /* `begun` is false if the worker was dead before the task reached it. `uid` is the message
     * that it was reading, or 0. */
    void (*on_loss)(void *context, void *work, bool begun, uint32_t uid);
    /* A worker may have become idle, or the pool may have begun to refuse work. */
    void (*on_change)(void *context);
    void *context;
};

struct ms_pool;

struct ms_pool *ms_pool_new(struct event_base *base, const struct ms_pool_settings *settings);
/* Kills the workers that are left. Calls no hook. */
void ms_pool_free(struct ms_pool **pool);

#define MS_REFUSAL_STOPPING "the daemon is shutting down"

/* Why no work should wait for the pool: it is stopping, or no worker can start. Otherwise NULL. */
const char *ms_pool_refusal(const struct ms_pool *pool);

bool ms_pool_has_idle(const struct ms_pool *pool);
unsigned ms_pool_count_idle(const struct ms_pool *pool);
/* Whether the task is a step that had better wait: the worker that has its state is busy. */
bool ms_pool_should_wait(const struct ms_pool *pool, const struct ms_task *task);
/* Gives the task to an idle worker, by choice the one that last served its user. A worker that then
 * shows no progress for `stall_ms` is killed. */
void ms_pool_send(struct ms_pool *pool, const struct ms_task *task, void *work, unsigned stall_ms);

/* Tells each busy worker whether to end its slice early. */
void ms_pool_set_yield(struct ms_pool *pool, bool (*should_yield)(void *context, void *work));

/* Replaces each worker once it has finished its present task. The new ones read the config anew. */
void ms_pool_renew(struct ms_pool *pool);

/* Adds what the pool's workers have counted, the dead ones too. */
void ms_pool_add_metrics(const struct ms_pool *pool, struct ms_metrics *total);

/* Has each worker exit after its present commit. */
void ms_pool_stop(struct ms_pool *pool);
/* After ms_pool_stop(): kills those that have not, and reports their tasks as lost. */
void ms_pool_kill(struct ms_pool *pool);
bool ms_pool_has_workers(const struct ms_pool *pool);
