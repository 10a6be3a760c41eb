#include "daemon/indexer.h"

#include "base/log.h"
#include "base/metrics.h"
#include "daemon/completer.h"
#include "daemon/queue/queue_journal.h"
#include "daemon/queue/queue_report.h"
#include "daemon/queue/queue_stripes.h"
#include "daemon/sweeper.h"
#include "daemon/timer.h"
#include "daemon/workers/worker.h"
#include "service/config/exclusions.h"

enum {
    /* Room for about 350,000 mailboxes. */
    QUEUE_MAX_BYTES = 256 << 20,
    /* For one message, or one commit. */
    SLICE_STALL_MS = 5 * 60 * 1000,
    /* Upkeep and checks report no progress, and take time in proportion to the index. */
    UPKEEP_STALL_MS = 60 * 60 * 1000,
};

/* For this long after a delivery, one worker is kept from long jobs: their commits cannot yield. */
constexpr GTimeSpan DELIVERY_WATCH_TIME = 2 * G_TIME_SPAN_SECOND;

struct ms_indexer {
    const struct ms_config *config;
    struct ms_inboxes *inboxes;
    struct ms_waiters *waiters;
    struct ms_queue *queue;
    struct ms_pool *pool;
    struct ms_completer *completer;
    struct ms_journal *journal;
    struct ms_sweeper *sweeper;
    struct event *timer; /* for deferred jobs */
};

static void finish_push(struct ms_indexer *indexer, const struct ms_job *job,
                        enum ms_outcome outcome)
{
    struct ms_inbox *inbox = job->request;
    bool ends = outcome != MS_OUTCOME_RETRY || ms_queue_is_last_try(job);
    if (ends && outcome == MS_OUTCOME_RETRY)
        ms_inbox_refuse(inbox, "another process holds the index");
    ms_queue_finish(indexer->queue, job, outcome, g_get_monotonic_time());
    if (ends)
        ms_inbox_on_job_end(inbox);
}

static void send_push(struct ms_indexer *indexer, const struct ms_job *job)
{
    struct ms_task task = {.text = evbuffer_new()};
    if (ms_inbox_make_task(job->request, &task))
        ms_pool_send(indexer->pool, &task, (void *)job, SLICE_STALL_MS);
    else
        finish_push(indexer, job, MS_OUTCOME_DONE);
    evbuffer_free(task.text);
}

/* The workers that could share one pass. */
static unsigned workers_for_stripes(const struct ms_indexer *indexer)
{
    bool can_share = ms_engine_find(indexer->config->engine)->parallel_batches;
    return can_share ? ms_pool_count_idle(indexer->pool) : 0;
}

static void send_slice(struct ms_indexer *indexer, const struct ms_job *job, int64_t now)
{
    struct ms_task task = {
        .kind = MS_TASK_SLICE,
        .user = job->user,
        .mailbox = job->mailbox,
        .max_uid = job->max_uid,
        .max_backlog = job->max_backlog,
        .uids = job->skip,
        .bulk = ms_queue_is_bulk(job),
        .stripe.count =
            ms_queue_cut_stripes(indexer->queue, job, workers_for_stripes(indexer), now),
    };
    for (; task.stripe.index < task.stripe.count; task.stripe.index++)
        ms_pool_send(indexer->pool, &task, (void *)job, SLICE_STALL_MS);
}

static void send_job(struct ms_indexer *indexer, const struct ms_job *job, int64_t now)
{
    if (job->kind == MS_JOB_PUSH) {
        send_push(indexer, job);
        return;
    }
    if (job->kind == MS_JOB_PASS) {
        send_slice(indexer, job, now);
        return;
    }
    struct ms_task task = {
        .kind = MS_TASK_TIDY, .user = job->user, .step = job->kind == MS_JOB_TIDY};
    if (job->kind == MS_JOB_SWEEP) {
        task.kind = MS_TASK_SWEEP;
    } else if (job->kind == MS_JOB_REQUEST) {
        const struct ms_call *call = job->request;
        task.kind = MS_TASK_REQUEST;
        task.line = ms_bytes_of(call->line);
        task.step = call->request.verb == MS_VERB_OPTIMIZE;
    }
    if (ms_pool_should_wait(indexer->pool, &task)) {
        ms_queue_postpone(indexer->queue, job, now);
        return;
    }
    ms_pool_send(indexer->pool, &task, (void *)job, UPKEEP_STALL_MS);
}

static bool should_yield(void *context, void *work)
{
    const struct ms_indexer *indexer = context;
    return ms_queue_should_yield(indexer->queue, work) ||
           (ms_queue_may_stripe_next(indexer->queue, work, g_get_monotonic_time()) &&
            workers_for_stripes(indexer) > 0);
}

/* Passes stay queued while no worker can serve them, but no client is kept waiting. */
static void refuse_calls(struct ms_indexer *indexer, const char *refusal)
{
    for (struct ms_call *call; (call = ms_queue_withdraw_request(indexer->queue)) != nullptr;)
        ms_call_refuse(call, refusal);
    ms_inboxes_refuse(indexer->inboxes, refusal);
}

static void dispatch(void *context)
{
    struct ms_indexer *indexer = context;
    const char *refusal = ms_pool_refusal(indexer->pool);
    if (refusal != nullptr)
        refuse_calls(indexer, refusal);

    int64_t now = g_get_monotonic_time();
    ms_queue_advance(indexer->queue, now);
    const struct ms_job *job;
    while (ms_pool_has_idle(indexer->pool) && (job = ms_queue_take(indexer->queue, now)) != nullptr)
        send_job(indexer, job, now);
    ms_pool_set_yield(indexer->pool, should_yield);

    int64_t due = ms_queue_next_due(indexer->queue);
    if (due != INT64_MAX)
        ms_timer_set(indexer->timer, due - now);
}

static void on_timer(int, short, void *context)
{
    dispatch(context);
}

static void log_job(const char *message, const struct ms_job *job, const char *key,
                    const char *value)
{
    const char *folder = job->kind == MS_JOB_PASS ? job->mailbox.name : nullptr;
    ms_log(MS_LOG_ERROR, message, "user", job->user, "folder", folder, key, value, nullptr);
}

static void report_pause(const struct ms_indexer *indexer, bool was_paused)
{
    bool is_paused = ms_queue_paused(indexer->queue) > 0;
    if (is_paused && !was_paused) {
        ms_metric_count(MS_METRIC_DISK_PAUSES);
        ms_log(MS_LOG_WARN, "bulk indexing waits for free disk", "fts_min_free_disk",
               MS_LOG_NUMBER((int64_t)indexer->config->min_free_disk), nullptr);
    } else if (was_paused && !is_paused) {
        ms_log(MS_LOG_INFO, "bulk indexing goes on", nullptr);
    }
}

static void finish(struct ms_indexer *indexer, const struct ms_job *job, enum ms_outcome outcome)
{
    if (outcome == MS_OUTCOME_RETRY && ms_queue_is_last_try(job)) {
        ms_metric_count(MS_METRIC_INDEX_DROPPED);
        if (job->kind == MS_JOB_REQUEST)
            ms_call_refuse(job->request, "another process holds the index");
        else
            log_job("index work dropped", job, "error", "it failed too often");
    }
    bool was_paused = ms_queue_paused(indexer->queue) > 0;
    ms_queue_finish(indexer->queue, job, outcome, g_get_monotonic_time());
    report_pause(indexer, was_paused);
}

static void queue_followup(struct ms_indexer *indexer, const char *user,
                           const struct ms_followup *followup)
{
    int64_t now = g_get_monotonic_time();
    struct ms_error err = {};
    for (guint i = 0; followup->index != nullptr && i < followup->index->len; i++) {
        struct ms_mailbox_ref mailbox = {.name = followup->index->pdata[i], .guid = ""};
        (void)ms_queue_add_pass(indexer->queue, user, &mailbox, UINT32_MAX, MS_PRIORITY_BULK, now,
                                &err);
    }
    if (followup->tidy)
        (void)ms_queue_add_tidy(indexer->queue, user, now, &err);
    if (followup->complete)
        ms_completer_add(indexer->completer, user);
    if (err.status != MS_OK) {
        ms_metric_count(MS_METRIC_INDEX_DROPPED);
        ms_log(MS_LOG_ERROR, "index work dropped", "user", user, "error", err.text, nullptr);
    }
}

static void on_result(void *context, void *work, const struct ms_task_result *result,
                      struct evbuffer *reply)
{
    struct ms_indexer *indexer = context;
    const struct ms_job *job = work;
    /* A slice that was held up has not got rid of the mail that was waiting. */
    if (result->waiting > 0 || result->outcome != MS_OUTCOME_RETRY)
        ms_queue_set_waiting(job, result->waiting);
    if (job->kind == MS_JOB_SWEEP)
        ms_sweeper_step_done(indexer->sweeper, reply);
    queue_followup(indexer, job->user, &result->followup);
    ms_waiters_wake(indexer->waiters, job->user);
    if (ms_queue_is_striped(job)) {
        ms_queue_finish_stripe(indexer->queue, job, result->outcome == MS_OUTCOME_MORE,
                               g_get_monotonic_time());
        return;
    }
    if (job->kind == MS_JOB_PUSH) {
        ms_inbox_on_result(job->request, result->outcome, reply);
        finish_push(indexer, job, result->outcome);
        return;
    }
    if (job->kind == MS_JOB_REQUEST && result->outcome == MS_OUTCOME_DONE) {
        struct ms_call *call = job->request;
        if (call->request.verb == MS_VERB_DELETEUSER || call->request.verb == MS_VERB_PRUNE)
            ms_queue_drop_user(indexer->queue, job->user);
        ms_call_answer(call, reply);
    }
    finish(indexer, job, result->outcome);
}

static void on_loss(void *context, void *work, bool begun, uint32_t uid)
{
    struct ms_indexer *indexer = context;
    const struct ms_job *job = work;
    if (ms_queue_is_striped(job)) {
        ms_queue_finish_stripe(indexer->queue, job, false, g_get_monotonic_time());
    } else if (job->kind == MS_JOB_PUSH) {
        ms_inbox_on_loss(job->request, begun, uid);
        finish_push(indexer, job, MS_OUTCOME_DONE);
    } else if (job->kind == MS_JOB_REQUEST) {
        bool again = !begun || ms_call_survives_loss(job->request);
        finish(indexer, job, again ? MS_OUTCOME_MORE : MS_OUTCOME_DONE);
    } else if (job->kind == MS_JOB_SWEEP) {
        ms_sweeper_step_done(indexer->sweeper, nullptr);
        finish(indexer, job, MS_OUTCOME_DONE);
    } else if (uid != 0 && !ms_uids_contains(&job->skip, uid)) {
        ms_metric_count(MS_METRIC_INDEX_BUILD_HALTS);
        log_job("worker lost while it read a message", job, "uid", MS_LOG_NUMBER(uid));
        ms_queue_finish_crashed(indexer->queue, job, uid, g_get_monotonic_time());
    } else {
        finish(indexer, job, MS_OUTCOME_RETRY);
    }
}

static void queue_sweep(void *context, const char *user)
{
    struct ms_indexer *indexer = context;
    ms_queue_add_sweep(indexer->queue, user, g_get_monotonic_time());
    ms_timer_set(indexer->timer, 0);
}

static void resume_work(void *context, const struct ms_journal_entry *entry)
{
    struct ms_indexer *indexer = context;
    if (entry->kind != MS_JOURNAL_COMPLETE)
        ms_queue_resume(indexer->queue, entry, g_get_monotonic_time());
    else if (ms_decoder_is_configured(&indexer->config->decoder))
        ms_completer_add(indexer->completer, entry->user);
}

struct ms_indexer *ms_indexer_new(struct event_base *base, const struct ms_config *config)
{
    struct ms_indexer *indexer = g_new(struct ms_indexer, 1);
    indexer->queue = ms_queue_new(QUEUE_MAX_BYTES);
    indexer->config = config;
    g_autofree char *journal_dir = g_build_filename(config->state_dir, "queue", nullptr);
    indexer->journal = ms_journal_new(journal_dir);
    ms_queue_keep_journal(indexer->queue, indexer->journal);
    indexer->sweeper = ms_sweeper_new(base, config, queue_sweep, indexer);
    indexer->inboxes = ms_inboxes_new(base, indexer->queue, dispatch, indexer);
    indexer->waiters = ms_waiters_new(base);
    indexer->timer = evtimer_new(base, on_timer, indexer);
    struct ms_pool_settings settings = {
        .role = "index",
        .size = config->index_workers,
        .crashes = MS_METRIC_CRASHES_INDEX,
        .main = ms_worker_run_in_background,
        .config = config,
        .counts_busy_time = true,
        .on_result = on_result,
        .on_loss = on_loss,
        .on_change = dispatch,
        .context = indexer,
    };
    indexer->pool = ms_pool_new(base, &settings);
    indexer->completer = ms_completer_new(base, config, indexer, indexer->journal);
    ms_journal_start(indexer->journal, resume_work, indexer);
    return indexer;
}

void ms_indexer_free(struct ms_indexer **indexer)
{
    if (*indexer == nullptr)
        return;
    ms_completer_free(&(*indexer)->completer);
    ms_pool_free(&(*indexer)->pool);
    ms_sweeper_free(&(*indexer)->sweeper);
    ms_journal_free(&(*indexer)->journal);
    ms_waiters_free(&(*indexer)->waiters);
    ms_inboxes_free(&(*indexer)->inboxes);
    ms_queue_free(&(*indexer)->queue);
    event_free((*indexer)->timer);
    g_clear_pointer(indexer, g_free);
}

struct ms_pool *ms_indexer_pool(const struct ms_indexer *indexer)
{
    return indexer->pool;
}

struct ms_pool *ms_indexer_decode_pool(const struct ms_indexer *indexer)
{
    return ms_completer_pool(indexer->completer);
}

void ms_indexer_reloaded(struct ms_indexer *indexer)
{
    ms_sweeper_reschedule(indexer->sweeper);
}

void ms_indexer_measure(const struct ms_indexer *indexer)
{
    ms_queue_measure(indexer->queue, g_get_monotonic_time());
}

struct ms_inboxes *ms_indexer_inboxes(const struct ms_indexer *indexer)
{
    return indexer->inboxes;
}

struct ms_waiters *ms_indexer_waiters(const struct ms_indexer *indexer)
{
    return indexer->waiters;
}

enum ms_status ms_indexer_add_pass(struct ms_indexer *indexer, const struct ms_request *request,
                                   struct ms_error *err)
{
    if (!ms_config_has_source(indexer->config))
        return MS_OK;
    int64_t now = g_get_monotonic_time();
    if (request->verb == MS_VERB_PREPEND)
        MS_TRY(ms_queue_add_pass(indexer->queue, request->user, &request->mailbox, request->uid,
                                 request->bulk ? MS_PRIORITY_BULK : MS_PRIORITY_CATCH_UP, now,
                                 err));
    else if (ms_exclusions_match(indexer->config, request->mailbox.name))
        ms_metric_count(MS_METRIC_AUTOINDEX_SKIPPED);
    else
        MS_TRY(ms_queue_add_limited_pass(
            indexer->queue, request->user, &request->mailbox, request->uid,
            (uint32_t)CLAMP(request->max_recent, 0, UINT32_MAX), now, err));
    dispatch(indexer);
    return MS_OK;
}

void ms_indexer_add_call(struct ms_indexer *indexer, struct ms_call *call)
{
    if (call->request.route == MS_ROUTE_PUSH) {
        if (!call->pipelined)
            ms_queue_limit_long_jobs(indexer->queue, MAX(indexer->config->index_workers - 1, 1),
                                     g_get_monotonic_time() + DELIVERY_WATCH_TIME);
        ms_inboxes_add(indexer->inboxes, call);
        return;
    }
    if (call->request.bulk)
        ms_queue_add_bulk_request(indexer->queue, call->request.user, call, g_get_monotonic_time());
    else
        ms_queue_add_request(indexer->queue, call->request.user, call, g_get_monotonic_time());
    dispatch(indexer);
}

void ms_indexer_report(const struct ms_indexer *indexer, struct ms_call *call)
{
    g_autoptr(GString) reply = g_string_new("OK");
    ms_queue_report(indexer->queue, call->request.user, g_get_monotonic_time(), reply);
    g_string_append_c(reply, '\n');
    ms_call_answer_text(call, reply->str, reply->len);
}

void ms_indexer_add_followup(struct ms_indexer *indexer, const char *user,
                             const struct ms_followup *followup)
{
    if (followup->index == nullptr && !followup->tidy && !followup->complete)
        return;
    queue_followup(indexer, user, followup);
    dispatch(indexer);
}
