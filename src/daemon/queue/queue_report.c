#include "daemon/queue/queue_report.h"

#include "daemon/queue/queue_private.h"
#include "handler/reply.h"

enum {
    LISTED_MAX = 100
};

static const char *const state_names[] = {
    [JOB_READY] = "ready", [JOB_DEFERRED] = "deferred", [JOB_RUNNING] = "running"};

static const char *const class_names[MS_PRIORITY_COUNT] = {
    [MS_PRIORITY_CATCH_UP] = "search", [MS_PRIORITY_FRESH] = "delivery",
    [MS_PRIORITY_AWAITED] = "awaited", [MS_PRIORITY_BULK] = "bulk",
    [MS_PRIORITY_UPKEEP] = "upkeep",   [MS_PRIORITY_SWEEP] = "sweep",
};

static const char *const kind_names[] = {[MS_JOB_PASS] = "index",
                                         [MS_JOB_TIDY] = "upkeep",
                                         [MS_JOB_REQUEST] = "request",
                                         [MS_JOB_SWEEP] = "sweep",
                                         [MS_JOB_PUSH] = "push"};

struct report {
    GPtrArray *listed; /* in the order of goes_before() */
    unsigned by_state[G_N_ELEMENTS(state_names)];
    unsigned by_class[MS_PRIORITY_COUNT];
    /* Each pass is one of these: */
    unsigned failing; /* its last try failed */
    unsigned paused;  /* it waits for free disk */
    unsigned passes;
};

/* What runs comes first, then what fails, and then the more urgent. */
static bool goes_before(const struct job *a, const struct job *b)
{
    if ((a->state == JOB_RUNNING) != (b->state == JOB_RUNNING))
        return a->state == JOB_RUNNING;
    return a->failures != b->failures ? a->failures > b->failures : a->priority < b->priority;
}

static void add_job(void *element, void *context)
{
    struct job *job = element;
    struct report *report = context;
    report->by_state[job->state]++;
    report->by_class[job->priority]++;
    if (job->public.kind == MS_JOB_PASS) {
        report->passes += job->failures == 0 && !job->paused;
        report->paused += job->paused;
        report->failing += job->failures > 0 && !job->paused;
    }
    guint at = report->listed->len;
    while (at > 0 && goes_before(job, report->listed->pdata[at - 1]))
        at--;
    g_ptr_array_insert(report->listed, (int)at, job);
    g_ptr_array_set_size(report->listed, (int)MIN(report->listed->len, LISTED_MAX));
}

static void add_jobs_of(const struct ms_queue *queue, const struct user *user,
                        struct report *report)
{
    GHashTableIter passes;
    g_hash_table_iter_init(&passes, user->passes);
    for (void *namesakes; g_hash_table_iter_next(&passes, nullptr, &namesakes);)
        g_slist_foreach(namesakes, add_job, report);
    if (user->tidy != nullptr)
        add_job(user->tidy, report);
    for (const GList *link = queue->requests.head; link != nullptr; link = link->next) {
        if (((struct job *)link->data)->user == user)
            add_job(link->data, report);
    }
}

static void reply_job(GString *reply, const struct job *job, int64_t now)
{
    ms_reply_text(reply, "job", kind_names[job->public.kind]);
    ms_reply_text(reply, "user", job->public.user);
    if (job->name[0] != '\0')
        ms_reply_text(reply, "folder", job->name);
    ms_reply_text(reply, "class", class_names[job->priority]);
    ms_reply_text(reply, "state", state_names[job->state]);
    ms_reply_number(reply, "failures", job->failures);
    ms_reply_number(reply, "paused", job->paused);
    if (job->state == JOB_DEFERRED)
        ms_reply_number(reply, "due_ms",
                        (uint64_t)MAX(job->due - now, 0) / G_TIME_SPAN_MILLISECOND);
}

void ms_queue_report(const struct ms_queue *queue, const char *user, int64_t now, GString *reply)
{
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    struct report report = {.listed = listed};
    if (user == nullptr) {
        GHashTableIter jobs;
        g_hash_table_iter_init(&jobs, queue->jobs);
        for (void *job; g_hash_table_iter_next(&jobs, &job, nullptr);)
            add_job(job, &report);
        ms_reply_number(reply, "users", g_hash_table_size(queue->users));
    } else if (g_hash_table_contains(queue->users, user)) {
        add_jobs_of(queue, g_hash_table_lookup(queue->users, user), &report);
    }

    for (size_t state = 0; state < G_N_ELEMENTS(state_names); state++) {
        if (state_names[state] != nullptr)
            ms_reply_number(reply, state_names[state], report.by_state[state]);
    }
    for (int priority = 0; priority < MS_PRIORITY_COUNT; priority++)
        ms_reply_number(reply, class_names[priority], report.by_class[priority]);
    ms_reply_number(reply, "passes", report.passes);
    ms_reply_number(reply, "failing_passes", report.failing);
    ms_reply_number(reply, "paused_passes", report.paused);
    for (guint i = 0; i < listed->len; i++)
        reply_job(reply, listed->pdata[i], now);
}
