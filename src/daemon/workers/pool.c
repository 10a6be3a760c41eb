#include "daemon/workers/pool.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/log.h"
#include "daemon/net/stream.h"
#include "daemon/timer.h"

enum {
    /* Users that share a slot share a preference, which costs a cold cache at worst. */
    AFFINITY_SLOTS = 4096
};

constexpr GTimeSpan START_TIME_LIMIT = G_TIME_SPAN_MINUTE;
constexpr GTimeSpan FIRST_RESTART_DELAY = 100 * G_TIME_SPAN_MILLISECOND;
/* Reached by the third failed start in a row. One may have been a stray signal. */
constexpr GTimeSpan HOPELESS_RESTART_DELAY = 4 * FIRST_RESTART_DELAY;
constexpr GTimeSpan MAX_RESTART_DELAY = 5 * G_TIME_SPAN_SECOND;

enum worker_state {
    WORKER_ABSENT,
    WORKER_STARTING,
    WORKER_IDLE,
    WORKER_BUSY,
    WORKER_LEAVING, /* to make way for one with newer settings */
};

struct worker {
    struct ms_pool *pool;
    enum worker_state state;
    struct ms_process process;
    struct ms_stream stream;
    struct event *timer;   /* starts an absent worker, and watches any other */
    int64_t restart_delay; /* 0 unless its last start failed */
    int spare_fd;          /* while it is absent */
    bool outdated;         /* it leaves as soon as it is idle */
    void *work;
    int64_t busy_since;
    char *step_user;   /* while its task is a step */
    GHashTable *steps; /* the users whose next step it has the state for */
    int64_t stall_time;
    unsigned progress_seen;
};

struct ms_pool {
    struct ms_pool_settings settings;
    struct event_base *base;
    struct worker *workers;
    struct worker *workers_end;
    struct evbuffer *reply;
    bool stopping;
    int spare_fd;
    GArray *dying; /* pids of killed workers, which may be stuck in the kernel for long */
    struct event *child_exited;
    struct ms_metrics of_the_dead;
    uint16_t affinity[AFFINITY_SLOTS];
};

static void log_worker(const struct worker *worker, const char *message, const char *key,
                       const char *value)
{
    ms_log(MS_LOG_ERROR, message, "role", worker->pool->settings.role, "pid",
           MS_LOG_NUMBER(worker->process.pid), key, value, nullptr);
}

/* A worker must be replaceable while clients take every free descriptor. Its socket pair needs two:
 * the worker keeps one in reserve, and the pool the other. */
static int reserve_fd(void)
{
    return open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static void schedule_restart(struct worker *worker, bool start_failed)
{
    worker->spare_fd = reserve_fd();
    if (start_failed)
        worker->restart_delay =
            CLAMP(2 * worker->restart_delay, FIRST_RESTART_DELAY, MAX_RESTART_DELAY);
    if (worker->pool->stopping)
        evtimer_del(worker->timer);
    else
        ms_timer_set(worker->timer, worker->restart_delay);
}

static void worker_discard(struct worker *worker)
{
    ms_metrics_merge(&worker->pool->of_the_dead, &worker->process.page->metrics, false);
    ms_process_kill(&worker->process);
    ms_stream_close(&worker->stream);
    g_clear_pointer(&worker->step_user, g_free);
    g_hash_table_remove_all(worker->steps);
    worker->state = WORKER_ABSENT;
}

/* Makes sure that the process dies, reports its task as lost and arranges for another. */
static void worker_replace(struct worker *worker)
{
    const struct ms_pool_settings *settings = &worker->pool->settings;
    enum worker_state state = worker->state;
    bool begun = atomic_load(&worker->process.page->progress) != 0;
    uint32_t uid = atomic_load(&worker->process.page->uid);
    worker_discard(worker);
    schedule_restart(worker, state == WORKER_STARTING);
    if (state == WORKER_BUSY)
        settings->on_loss(settings->context, worker->work, begun, uid);
}

static void worker_kill(struct worker *worker, const char *reason)
{
    log_worker(worker, "killing worker", "reason", reason);
    ms_metric_count(worker->pool->settings.crashes);
    g_array_append_val(worker->pool->dying, worker->process.pid);
    worker_replace(worker);
}

/* Its channel has closed, so it is all but gone and the wait is short. */
static void worker_bury(struct worker *worker)
{
    bool asked = worker->pool->stopping || worker->state == WORKER_LEAVING;
    worker_replace(worker);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(worker->process.pid, &status, 0));
    if (asked && status == 0)
        return;
    ms_metric_count(worker->pool->settings.crashes);
    if (WIFSIGNALED(status))
        log_worker(worker, "worker died", "signal", g_strsignal(WTERMSIG(status)));
    else
        log_worker(worker, "worker died", "status", MS_LOG_NUMBER(WEXITSTATUS(status)));
}

static void on_child_exited(int, short, void *context)
{
    GArray *dying = context;
    for (guint i = dying->len; i-- > 0;) {
        if (waitpid(g_array_index(dying, pid_t, i), nullptr, WNOHANG) != 0)
            g_array_remove_index_fast(dying, i);
    }
}

static void worker_ask_to_exit(struct worker *worker)
{
    atomic_store(&worker->process.page->stop, true);
    shutdown(worker->stream.fd, SHUT_WR);
}

static void worker_leave_if_outdated(struct worker *worker)
{
    if (worker->state != WORKER_IDLE || !worker->outdated)
        return;
    worker->state = WORKER_LEAVING;
    worker_ask_to_exit(worker);
    worker->progress_seen = UINT_MAX;
    ms_timer_set(worker->timer, START_TIME_LIMIT);
}

static void worker_end_task(struct worker *worker, enum ms_outcome outcome)
{
    if (worker->pool->settings.counts_busy_time)
        ms_metric_add(MS_METRIC_WORKER_BUSY, ms_metric_clock() - worker->busy_since);
    if (worker->step_user != nullptr && outcome == MS_OUTCOME_MORE)
        g_hash_table_add(worker->steps, g_steal_pointer(&worker->step_user));
    g_clear_pointer(&worker->step_user, g_free);
}

static void worker_take_result(struct worker *worker)
{
    struct ms_pool *pool = worker->pool;
    struct ms_task_result result;
    enum ms_status status = ms_channel_take_result(worker->stream.input, &result, pool->reply);
    if (status == MS_CORRUPT)
        worker_kill(worker, "it sent a malformed result");
    if (status != MS_OK)
        return;

    bool was_busy = worker->state == WORKER_BUSY;
    worker->state = WORKER_IDLE;
    worker->restart_delay = 0;
    evtimer_del(worker->timer);
    worker_leave_if_outdated(worker);
    if (was_busy) {
        worker_end_task(worker, result.outcome);
        pool->settings.on_result(pool->settings.context, worker->work, &result, pool->reply);
    }
    g_clear_pointer(&result.followup.index, g_ptr_array_unref);
    evbuffer_drain(pool->reply, evbuffer_get_length(pool->reply));
}

static void on_channel_change(void *context)
{
    struct worker *worker = context;
    if (worker->stream.input_ended)
        worker_bury(worker);
    else
        worker_take_result(worker);
    if (worker->state != WORKER_BUSY)
        worker->pool->settings.on_change(worker->pool->settings.context);
}

static void worker_watch(struct worker *worker, int64_t stall_time, unsigned progress)
{
    worker->stall_time = stall_time;
    worker->progress_seen = progress;
    ms_timer_set(worker->timer, stall_time);
}

static void worker_start(struct worker *worker)
{
    struct ms_pool *pool = worker->pool;
    const struct ms_pool_settings *settings = &pool->settings;
    if (settings->is_needed != nullptr && !settings->is_needed(settings->config))
        return;
    struct ms_error err;
    ms_close_fd(&worker->spare_fd);
    ms_close_fd(&pool->spare_fd);
    enum ms_status status =
        ms_process_start(settings->role, settings->main, settings->config, &worker->process, &err);
    pool->spare_fd = reserve_fd();
    if (status != MS_OK) {
        ms_log(MS_LOG_ERROR, "cannot start worker", "role", settings->role, "error", err.text,
               nullptr);
        schedule_restart(worker, true);
        return;
    }
    ms_stream_open(&worker->stream, pool->base, worker->process.channel, on_channel_change, worker);
    worker->state = WORKER_STARTING;
    worker->outdated = false;
    worker_watch(worker, START_TIME_LIMIT, 0);
}

static void worker_check_progress(struct worker *worker)
{
    unsigned progress = atomic_load(&worker->process.page->progress);
    if (progress > worker->progress_seen)
        worker_watch(worker, worker->stall_time, progress);
    else
        worker_kill(worker, "it made no progress");
}

static void on_timer(int, short, void *context)
{
    struct worker *worker = context;
    if (worker->state == WORKER_ABSENT)
        worker_start(worker);
    else
        worker_check_progress(worker);
    worker->pool->settings.on_change(worker->pool->settings.context);
}

struct ms_pool *ms_pool_new(struct event_base *base, const struct ms_pool_settings *settings)
{
    struct ms_pool *pool = g_new0(struct ms_pool, 1);
    pool->settings = *settings;
    pool->base = base;
    pool->reply = evbuffer_new();
    pool->spare_fd = -1;
    pool->dying = g_array_new(FALSE, FALSE, sizeof(pid_t));
    pool->child_exited = evsignal_new(base, SIGCHLD, on_child_exited, pool->dying);
    evsignal_add(pool->child_exited, nullptr);
    for (unsigned slot = 0; slot < AFFINITY_SLOTS; slot++)
        pool->affinity[slot] = (uint16_t)(slot % settings->size);

    pool->workers = g_new0(struct worker, settings->size);
    pool->workers_end = pool->workers + settings->size;
    for (struct worker *worker = pool->workers; worker < pool->workers_end; worker++) {
        worker->pool = pool;
        worker->spare_fd = -1;
        worker->steps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
        worker->timer = evtimer_new(base, on_timer, worker);
        worker_start(worker);
    }
    return pool;
}

void ms_pool_free(struct ms_pool **pool_p)
{
    struct ms_pool *pool = g_steal_pointer(pool_p);
    if (pool == nullptr)
        return;
    for (struct worker *worker = pool->workers; worker < pool->workers_end; worker++) {
        if (worker->state != WORKER_ABSENT)
            worker_discard(worker);
        ms_close_fd(&worker->spare_fd);
        event_free(worker->timer);
        g_hash_table_unref(worker->steps);
    }
    event_free(pool->child_exited);
    g_array_unref(pool->dying);
    ms_close_fd(&pool->spare_fd);
    evbuffer_free(pool->reply);
    g_free(pool->workers);
    g_free(pool);
}

const char *ms_pool_refusal(const struct ms_pool *pool)
{
    if (pool->stopping)
        return MS_REFUSAL_STOPPING;
    if (pool->settings.size == 0)
        return nullptr;
    for (const struct worker *worker = pool->workers; worker < pool->workers_end; worker++) {
        if (worker->state != WORKER_ABSENT || worker->restart_delay < HOPELESS_RESTART_DELAY)
            return nullptr;
    }
    return "no worker can start; see the daemon's log";
}

/* An idle worker, or NULL. One that is between steps is kept free for the next, if another is. */
static struct worker *best_idle(const struct ms_pool *pool, struct worker *preferred)
{
    struct worker *best =
        preferred != nullptr && preferred->state == WORKER_IDLE ? preferred : nullptr;
    for (struct worker *worker = pool->workers; worker < pool->workers_end; worker++) {
        if (worker->state == WORKER_IDLE &&
            (best == nullptr || g_hash_table_size(worker->steps) < g_hash_table_size(best->steps)))
            best = worker;
    }
    return best;
}

bool ms_pool_has_idle(const struct ms_pool *pool)
{
    return !pool->stopping && best_idle(pool, nullptr) != nullptr;
}

unsigned ms_pool_count_idle(const struct ms_pool *pool)
{
    unsigned count = 0;
    for (const struct worker *worker = pool->workers; worker < pool->workers_end; worker++)
        count += worker->state == WORKER_IDLE;
    return count;
}

/* The worker that has the state for the task, or NULL. */
static struct worker *find_keeper(const struct ms_pool *pool, const struct ms_task *task)
{
    for (struct worker *worker = pool->workers; task->step && worker < pool->workers_end;
         worker++) {
        if (g_hash_table_contains(worker->steps, task->user))
            return worker;
    }
    return nullptr;
}

bool ms_pool_should_wait(const struct ms_pool *pool, const struct ms_task *task)
{
    const struct worker *keeper = find_keeper(pool, task);
    return keeper != nullptr && keeper->state == WORKER_BUSY;
}

void ms_pool_send(struct ms_pool *pool, const struct ms_task *task, void *work, unsigned stall_ms)
{
    uint16_t *preferred = &pool->affinity[g_str_hash(task->user) % AFFINITY_SLOTS];
    struct worker *worker = find_keeper(pool, task);
    if (worker != nullptr)
        g_hash_table_remove(worker->steps, task->user);
    if (worker == nullptr || worker->state != WORKER_IDLE)
        worker = best_idle(pool, &pool->workers[*preferred]);
    g_assert(worker != nullptr);
    *preferred = (uint16_t)(worker - pool->workers);

    worker->step_user = task->step ? g_strdup(task->user) : nullptr;
    worker->busy_since = ms_metric_clock();
    worker->state = WORKER_BUSY;
    worker->work = work;
    atomic_store(&worker->process.page->progress, 0);
    atomic_store(&worker->process.page->yield, false);
    ms_channel_put_task(worker->stream.output, task);
    ms_stream_flush(&worker->stream);
    worker_watch(worker, stall_ms * G_TIME_SPAN_MILLISECOND, 1); /* beginning is not enough */
}

void ms_pool_set_yield(struct ms_pool *pool, bool (*should_yield)(void *context, void *work))
{
    for (struct worker *worker = pool->workers; worker < pool->workers_end; worker++) {
        if (worker->state == WORKER_BUSY)
            atomic_store(&worker->process.page->yield,
                         should_yield(pool->settings.context, worker->work));
    }
}

void ms_pool_renew(struct ms_pool *pool)
{
    for (struct worker *worker = pool->workers; worker < pool->workers_end; worker++) {
        if (worker->state == WORKER_ABSENT)
            ms_timer_set(worker->timer, 0);
        worker->outdated = true;
        worker_leave_if_outdated(worker);
    }
}

void ms_pool_add_metrics(const struct ms_pool *pool, struct ms_metrics *total)
{
    ms_metrics_merge(total, &pool->of_the_dead, false);
    for (const struct worker *worker = pool->workers; worker < pool->workers_end; worker++) {
        if (worker->state != WORKER_ABSENT)
            ms_metrics_merge(total, &worker->process.page->metrics, true);
    }
}

void ms_pool_stop(struct ms_pool *pool)
{
    pool->stopping = true;
    for (struct worker *worker = pool->workers; worker < pool->workers_end; worker++) {
        if (worker->state == WORKER_ABSENT)
            evtimer_del(worker->timer);
        else
            worker_ask_to_exit(worker);
    }
    pool->settings.on_change(pool->settings.context);
}

void ms_pool_kill(struct ms_pool *pool)
{
    for (struct worker *worker = pool->workers; worker < pool->workers_end; worker++) {
        if (worker->state != WORKER_ABSENT)
            worker_kill(worker, "it did not stop in time");
    }
    pool->settings.on_change(pool->settings.context);
}

bool ms_pool_has_workers(const struct ms_pool *pool)
{
    for (const struct worker *worker = pool->workers; worker < pool->workers_end; worker++) {
        if (worker->state != WORKER_ABSENT)
            return true;
    }
    return false;
}
