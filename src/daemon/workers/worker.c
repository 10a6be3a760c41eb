#include "daemon/workers/worker.h"

#include <stdlib.h>

#include "base/heap.h"
#include "base/log.h"
#include "daemon/workers/priority.h"
#include "daemon/workers/push_task.h"
#include "handler/handler.h"
#include "service/indexing/disk_floor.h"
#include "service/indexing/push.h"
#include "service/indexing/sweep.h"
#include "service/vanished.h"

/* A slice reads for this long before it yields, so that commits do not crowd out indexing. */
constexpr GTimeSpan MIN_SLICE_TIME = 25 * G_TIME_SPAN_MILLISECOND;
/* An idle worker lets go of deleted users, and reports vanished mail, this often. */
#define IDLE_SWEEP_MS 5000
/* A bulk push is a run of large tasks, and each would otherwise fault in new pages. */
#define BULK_FRAME_BYTES (1 << 20)
#define BULK_PAUSE_MS 200

struct slice_watch {
    struct ms_worker_page *page;
    int64_t yield_from; /* 0 before the first message */
};

static bool on_message(void *context, uint32_t uid)
{
    struct slice_watch *watch = context;
    atomic_store(&watch->page->uid, uid);
    atomic_fetch_add(&watch->page->progress, 1);
    if (watch->yield_from == 0)
        watch->yield_from = g_get_monotonic_time() + MIN_SLICE_TIME;
    if (atomic_load(&watch->page->stop))
        return false;
    return !atomic_load(&watch->page->yield) || g_get_monotonic_time() < watch->yield_from;
}

static void log_failure(enum ms_log_level level, const char *message, const struct ms_task *task,
                        const struct ms_error *err)
{
    static struct ms_log_limit limit;
    const char *folder = *task->mailbox.name != '\0' ? task->mailbox.name : nullptr;
    ms_log_limited(&limit, level, message, "user", task->user, "folder", folder, "error", err->text,
                   nullptr);
}

static void count_failure(enum ms_status status)
{
    if (status != MS_OK)
        ms_metric_count(status == MS_BUSY ? MS_METRIC_INDEX_DEFERRED : MS_METRIC_INDEX_ERRORS);
}

/* For work that no client waits for, so that the log is the only place to say why. */
static enum ms_outcome outcome_of_failure(const struct ms_task *task, enum ms_status status,
                                          const struct ms_error *err)
{
    count_failure(status);
    if (status == MS_NOT_FOUND || status == MS_INVALID || status == MS_LIMIT) {
        log_failure(MS_LOG_WARN, "index work ended", task, err);
        return MS_OUTCOME_DONE;
    }
    log_failure(status == MS_BUSY ? MS_LOG_DEBUG : MS_LOG_WARN, "index work deferred", task, err);
    return MS_OUTCOME_RETRY;
}

static enum ms_outcome run_slice(struct ms_service *service, const struct ms_task *task,
                                 struct ms_worker_page *page, uint32_t *waiting_r)
{
    *waiting_r = task->bulk ? ms_service_held_by_disk(service, task->user, &task->mailbox) : 0;
    if (*waiting_r > 0)
        return MS_OUTCOME_PAUSED;
    struct slice_watch watch = {.page = page};
    struct ms_slice slice = {task->max_uid,
                             &task->uids,
                             on_message,
                             .context = &watch,
                             .max_backlog = task->max_backlog,
                             .stripe = task->stripe};
    struct ms_slice_result result;
    struct ms_error err;
    int64_t start = ms_metric_clock();
    enum ms_status status =
        ms_service_index_slice(service, task->user, &task->mailbox, &slice, &result, &err);
    ms_metric_since(MS_METRIC_INDEX_TIME, start);
    atomic_store(&page->uid, 0);
    if (status != MS_OK)
        return outcome_of_failure(task, status, &err);
    ms_log(MS_LOG_DEBUG, "slice indexed", "user", task->user, "folder", task->mailbox.name,
           "messages", MS_LOG_NUMBER(result.indexed), "remaining", MS_LOG_NUMBER(result.remaining),
           "stripes", MS_LOG_NUMBER(task->stripe.count), nullptr);
    *waiting_r = result.remaining;
    if (result.remaining > 0 && result.indexed > 0)
        return MS_OUTCOME_MORE;
    return result.remaining > 0 || result.retry ? MS_OUTCOME_RETRY : MS_OUTCOME_DONE;
}

static enum ms_outcome run_push(struct ms_service *service, const struct ms_task *task,
                                struct ms_worker_page *page, GString *reply)
{
    struct slice_watch watch = {.page = page};
    struct ms_error err;
    int64_t start = ms_metric_clock();
    enum ms_status status = ms_push_task_run(service, task, on_message, &watch, reply, &err);
    ms_metric_since(MS_METRIC_INDEX_TIME, start);
    count_failure(status);
    if (status == MS_BUSY)
        return MS_OUTCOME_RETRY;
    if (status != MS_OK) {
        log_failure(MS_LOG_WARN, "push failed", task, &err);
        ms_reply_no(reply, err.text);
    }
    return MS_OUTCOME_DONE;
}

static enum ms_outcome run_tidy(struct ms_service *service, const struct ms_task *task)
{
    bool more;
    struct ms_error err;
    enum ms_status status = ms_service_tidy(service, task->user, false, &more, &err);
    if (status != MS_OK)
        return outcome_of_failure(task, status, &err);
    return more ? MS_OUTCOME_MORE : MS_OUTCOME_DONE;
}

static enum ms_outcome run_complete(struct ms_service *service, const struct ms_task *task,
                                    struct ms_worker_page *page)
{
    struct ms_completion result;
    struct ms_error err;
    enum ms_status status = ms_service_complete(service, task->user, &page->stop, &result, &err);
    if (status != MS_OK)
        return outcome_of_failure(task, status, &err);
    if (result.remaining == 0)
        return MS_OUTCOME_DONE;
    return result.completed > 0 ? MS_OUTCOME_MORE : MS_OUTCOME_RETRY;
}

static enum ms_outcome run_sweep(struct ms_service *service, const struct ms_task *task,
                                 GString *reply)
{
    struct ms_error err;
    enum ms_status status = task->user[0] == '\0' ? ms_service_list_users(service, reply, &err)
                                                  : ms_service_sweep(service, task->user, &err);
    if (status == MS_OK && task->user[0] != '\0' && ms_service_config(service)->refresh_saved)
        status = ms_refresh_saved(service, task->user, &err);
    if (status != MS_OK)
        log_failure(MS_LOG_WARN, "sweep failed", task, &err);
    return MS_OUTCOME_DONE;
}

static enum ms_outcome run_expunge(struct ms_service *service, const struct ms_task *task,
                                   GString *reply)
{
    struct ms_error err;
    if (task->uids.count == 0 ||
        ms_service_expunge(service, task->user, &task->mailbox, &task->uids, &err) == MS_OK) {
        ms_reply_ok(reply);
    } else {
        log_failure(MS_LOG_WARN, "expunge failed", task, &err);
        ms_reply_no(reply, err.text);
    }
    return MS_OUTCOME_DONE;
}

static enum ms_outcome run_request(struct ms_service *service, const struct ms_task *task,
                                   GString *reply)
{
    static const enum ms_outcome outcomes[] = {
        [MS_HANDLED_DONE] = MS_OUTCOME_DONE,
        [MS_HANDLED_AGAIN] = MS_OUTCOME_MORE,
        [MS_HANDLED_BUSY] = MS_OUTCOME_RETRY,
    };
    MS_AUTO(ms_request_clear) struct ms_request request = {};
    struct ms_error err;
    if (ms_request_parse((const char *)task->line.data, task->line.len, &request, &err) == MS_OK)
        return outcomes[ms_handle(service, &request, reply)];
    ms_reply_no(reply, err.text);
    return MS_OUTCOME_DONE;
}

static enum ms_outcome run_task(struct ms_service *service, const struct ms_task *task,
                                struct ms_worker_page *page, GString *reply, uint32_t *waiting_r)
{
    switch (task->kind) {
    case MS_TASK_SLICE:
        return run_slice(service, task, page, waiting_r);
    case MS_TASK_PUSH:
        return run_push(service, task, page, reply);
    case MS_TASK_TIDY:
        return run_tidy(service, task);
    case MS_TASK_COMPLETE:
        return run_complete(service, task, page);
    case MS_TASK_SWEEP:
        return run_sweep(service, task, reply);
    case MS_TASK_EXPUNGE:
        return run_expunge(service, task, reply);
    case MS_TASK_REQUEST:
        break;
    }
    return run_request(service, task, reply);
}

static bool serve_next(struct ms_service *service, int channel, struct ms_worker_page *page,
                       GString *frame)
{
    struct ms_task task;
    ms_vanished_report(service);
    while (!ms_channel_await_task(channel, IDLE_SWEEP_MS)) {
        ms_vanished_report(service);
        ms_service_close_deleted(service);
    }
    if (!ms_channel_read_task(channel, frame, &task))
        return false;
    atomic_fetch_add(&page->progress, 1);

    g_autoptr(GString) reply = g_string_new(nullptr);
    struct ms_task_result result = {};
    result.outcome = run_task(service, &task, page, reply, &result.waiting);
    result.followup = ms_service_take_followup(service);
    bool sent = ms_channel_write_result(channel, &result, reply);
    g_clear_pointer(&result.followup.index, g_ptr_array_unref);
    ms_uids_clear(&task.uids);
    return sent;
}

int ms_worker_run(int channel, struct ms_worker_page *page, const struct ms_config *config)
{
    ms_heap_map_large_blocks(); /* the supervisor may have been in a bulk push */
    MS_AUTO(ms_service_close) struct ms_service *service = nullptr;
    struct ms_error err;
    if (ms_service_open(config, &service, &err) != MS_OK) {
        ms_log(MS_LOG_ERROR, "worker cannot open the service", "error", err.text, nullptr);
        return EXIT_FAILURE;
    }
    ms_service_watch_folders(service);
    bool connected = ms_channel_write_ready(channel);
    while (connected) {
        g_autoptr(GString) frame = g_string_new(nullptr);
        do {
            connected = serve_next(service, channel, page, frame);
        } while (connected && frame->len >= BULK_FRAME_BYTES &&
                 ms_channel_await_task(channel, BULK_PAUSE_MS));
    }
    return EXIT_SUCCESS;
}

int ms_worker_run_in_background(int channel, struct ms_worker_page *page,
                                const struct ms_config *config)
{
    ms_priority_lower(config->index_nice);
    return ms_worker_run(channel, page, config);
}
