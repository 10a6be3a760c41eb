/* Which job runs next, and where it goes after its slice. */
#include "base/metrics.h"
#include "daemon/queue/queue_private.h"

constexpr GTimeSpan FIRST_RETRY_DELAY = 50 * G_TIME_SPAN_MILLISECOND;
constexpr GTimeSpan POSTPONEMENT = 20 * G_TIME_SPAN_MILLISECOND;
/* Paused jobs look at the disk again: the more of them there are, the less often each does. */
constexpr GTimeSpan MIN_PAUSE = G_TIME_SPAN_SECOND;
constexpr GTimeSpan PAUSE_PER_JOB = 20 * G_TIME_SPAN_MILLISECOND;
constexpr GTimeSpan MAX_PAUSE = 5 * G_TIME_SPAN_MINUTE;

static const struct {
    int64_t max_delay;
    unsigned max_tries;
} retry_rules[] = {
    /* About an hour. After that the next request or search for the mailbox starts afresh. */
    [MS_JOB_PASS] = {G_TIME_SPAN_MINUTE, 70},
    [MS_JOB_TIDY] = {G_TIME_SPAN_MINUTE, 70},
    /* About a minute, since a client waits. */
    [MS_JOB_REQUEST] = {G_TIME_SPAN_SECOND, 65},
    /* The next sweep will do. */
    [MS_JOB_SWEEP] = {0, 1},
    [MS_JOB_PUSH] = {G_TIME_SPAN_SECOND, 65},
};

void ms_job_make_ready(struct ms_queue *queue, struct job *job, int64_t now)
{
    struct lane *lane = &job->user->lanes[job->priority];
    if (g_queue_is_empty(&lane->jobs)) {
        lane->waiting_since = now;
        g_queue_push_tail_link(&queue->classes[job->priority].line, &lane->link);
    }
    g_queue_push_tail_link(&lane->jobs, &job->link);
    job->state = JOB_READY;
    job->ready_since = now;
}

static int compare_due(const void *a, const void *b, void *)
{
    const struct job *left = a;
    const struct job *right = b;
    return (left->due > right->due) - (left->due < right->due);
}

void ms_job_defer(struct ms_queue *queue, struct job *job, int64_t due)
{
    job->due = due;
    job->place = g_sequence_insert_sorted(queue->deferred, job, compare_due, nullptr);
    job->state = JOB_DEFERRED;
}

void ms_job_unlink(struct ms_queue *queue, struct job *job)
{
    if (job->state == JOB_DEFERRED)
        g_sequence_remove(job->place);
    if (job->state == JOB_READY) {
        struct lane *lane = &job->user->lanes[job->priority];
        g_queue_unlink(&lane->jobs, &job->link);
        if (g_queue_is_empty(&lane->jobs))
            g_queue_unlink(&queue->classes[job->priority].line, &lane->link);
    }
    job->state = JOB_LOOSE;
}

static struct job *first_deferred(const struct ms_queue *queue)
{
    GSequenceIter *first = g_sequence_get_begin_iter(queue->deferred);
    return g_sequence_iter_is_end(first) ? nullptr : g_sequence_get(first);
}

void ms_queue_advance(struct ms_queue *queue, int64_t now)
{
    for (struct job *job; (job = first_deferred(queue)) != nullptr && job->due <= now;) {
        ms_job_unlink(queue, job);
        ms_job_make_ready(queue, job, now);
    }
}

int64_t ms_queue_next_due(const struct ms_queue *queue)
{
    const struct job *job = first_deferred(queue);
    return job != nullptr ? job->due : INT64_MAX;
}

/* Passes over at most one lane for each running job. */
static struct lane *first_free_lane(const struct class *class)
{
    for (const GList *link = class->line.head; link != nullptr; link = link->next) {
        struct lane *lane = link->data;
        if (!lane->user->taken)
            return lane;
    }
    return nullptr;
}

bool ms_queue_has_ready(const struct ms_queue *queue)
{
    for (int priority = 0; priority < MS_PRIORITY_COUNT; priority++) {
        if (first_free_lane(&queue->classes[priority]) != nullptr)
            return true;
    }
    return false;
}

void ms_queue_limit_long_jobs(struct ms_queue *queue, unsigned limit, int64_t until)
{
    queue->long_jobs_limit = limit;
    queue->limited_until = until;
}

static bool is_long(enum ms_priority priority)
{
    return priority > MS_PRIORITY_FRESH;
}

static struct lane *choose_lane(struct ms_queue *queue, int64_t now)
{
    struct lane *most_urgent = nullptr;
    bool at_limit = now < queue->limited_until && queue->long_jobs >= queue->long_jobs_limit;
    for (int priority = 0; priority < MS_PRIORITY_COUNT; priority++) {
        struct class *class = &queue->classes[priority];
        struct lane *lane = first_free_lane(class);
        if (at_limit && is_long(priority))
            continue;
        if (lane == nullptr) {
            ms_metric_add(MS_METRIC_POP_SKIPPED, class->line.length > 0);
            continue;
        }
        int64_t patience = priority < MS_PRIORITY_BULK ? MS_QUEUE_PATIENCE : MS_QUEUE_BULK_PATIENCE;
        if (most_urgent == nullptr) {
            most_urgent = lane;
        } else if (now - MAX(lane->waiting_since, class->last_promoted) >= patience) {
            class->last_promoted = now;
            return lane;
        }
    }
    return most_urgent;
}

static void send_to_back(GQueue *line, struct lane *lane, int64_t now)
{
    g_queue_unlink(line, &lane->link);
    g_queue_push_tail_link(line, &lane->link);
    lane->waiting_since = now;
}

const struct ms_job *ms_queue_take(struct ms_queue *queue, int64_t now)
{
    struct lane *lane = choose_lane(queue, now);
    if (lane == nullptr)
        return nullptr;
    struct job *job = g_queue_peek_head(&lane->jobs);
    ms_job_unlink(queue, job);
    ms_job_begin_slice(job, now);
    job->state = JOB_RUNNING;
    job->asked_again = MS_PRIORITY_COUNT;
    job->user->taken = true;
    queue->long_jobs += is_long(job->priority);
    return &job->public;
}

/* The class of a job that goes on after a slice. */
static enum ms_priority later_priority(const struct job *job, int64_t now)
{
    if (job->public.kind == MS_JOB_TIDY)
        return MS_PRIORITY_UPKEEP;
    return now < job->awaited_until ? MS_PRIORITY_AWAITED : MS_PRIORITY_BULK;
}

/* Frees the job's user, whose turn in that class is over. */
static struct job *end_slice(struct ms_queue *queue, const struct ms_job *running, int64_t now)
{
    struct job *job = (struct job *)running;
    struct lane *lane = &job->user->lanes[job->priority];
    if (!g_queue_is_empty(&lane->jobs))
        send_to_back(&queue->classes[job->priority].line, lane, now);
    job->user->taken = false;
    queue->long_jobs -= is_long(job->priority);
    job->state = JOB_LOOSE;
    job->priority = later_priority(job, now);
    return job;
}

void ms_queue_postpone(struct ms_queue *queue, const struct ms_job *running, int64_t now)
{
    ms_job_defer(queue, end_slice(queue, running, now), now + POSTPONEMENT);
}

bool ms_queue_is_bulk(const struct ms_job *job)
{
    return ((const struct job *)job)->priority >= MS_PRIORITY_BULK;
}

unsigned ms_queue_paused(const struct ms_queue *queue)
{
    return queue->paused_count;
}

static void set_paused(struct ms_queue *queue, struct job *job, bool paused)
{
    queue->paused_count += paused - job->paused;
    job->paused = paused;
}

bool ms_queue_is_last_try(const struct ms_job *job)
{
    return ((const struct job *)job)->failures + 1 >= retry_rules[job->kind].max_tries;
}

static int64_t retry_delay(const struct job *job)
{
    int64_t delay = FIRST_RETRY_DELAY << MIN(job->failures - 1, 20);
    return MIN(delay, retry_rules[job->public.kind].max_delay);
}

void ms_queue_finish(struct ms_queue *queue, const struct ms_job *running, enum ms_outcome outcome,
                     int64_t now)
{
    if (outcome == MS_OUTCOME_RETRY && ms_queue_is_last_try(running))
        outcome = MS_OUTCOME_DONE;
    struct job *job = end_slice(queue, running, now);
    job->failures = outcome == MS_OUTCOME_RETRY ? job->failures + 1 : 0;
    set_paused(queue, job, outcome == MS_OUTCOME_PAUSED);
    if (!job->paused)
        job->backlog = outcome == MS_OUTCOME_MORE;
    ms_metric_add(MS_METRIC_QUEUE_REQUEUED, job->asked_again <= MS_PRIORITY_BULK);

    if (!job->backlog && job->asked_again <= MS_PRIORITY_FRESH) {
        job->priority = job->asked_again;
        ms_job_make_ready(queue, job, now);
    } else if (job->paused) {
        ms_job_defer(queue, job,
                     now + CLAMP(queue->paused_count * PAUSE_PER_JOB, MIN_PAUSE, MAX_PAUSE));
    } else if (outcome == MS_OUTCOME_RETRY) {
        ms_job_defer(queue, job, now + retry_delay(job));
    } else if (job->backlog || job->asked_again == MS_PRIORITY_BULK) {
        ms_job_make_ready(queue, job, now);
    } else if (job->asked_again == MS_PRIORITY_UPKEEP) {
        ms_job_defer(queue, job, now + MS_QUEUE_TIDY_DELAY);
    } else {
        ms_job_remove(queue, job);
    }
}

void ms_queue_finish_crashed(struct ms_queue *queue, const struct ms_job *running, uint32_t uid,
                             int64_t now)
{
    /* This is progress of a kind, so a folder with many such messages never runs out of tries. */
    struct job *job = end_slice(queue, running, now);
    ms_uids_add(ms_uids_contains(&job->suspects, uid) ? &job->public.skip : &job->suspects, uid);
    ms_job_defer(queue, job, now + FIRST_RETRY_DELAY);
}

bool ms_queue_should_yield(const struct ms_queue *queue, const struct ms_job *running)
{
    const struct job *job = (const struct job *)running;
    /* A first slice may turn out to be a long one, so it yields to first slices of any class. */
    int last = job->priority > MS_PRIORITY_AWAITED ? MS_PRIORITY_AWAITED : MS_PRIORITY_FRESH;
    for (int priority = 0; priority <= last; priority++) {
        if (job->user->lanes[priority].jobs.length > 0 ||
            first_free_lane(&queue->classes[priority]) != nullptr)
            return true;
    }
    return false;
}
