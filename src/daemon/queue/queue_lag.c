/* How much mail waits in the queue, and since when. */
#include "base/metrics.h"
#include "daemon/queue/queue_private.h"

void ms_job_note_mail(struct job *job, int64_t now)
{
    if (job->announced++ == 0)
        job->announced_since = now;
}

static void pass_on_announced(struct job *job)
{
    if (job->waiting == 0)
        job->waiting_since = job->announced_since;
    job->waiting += job->announced;
    job->announced = 0;
}

void ms_job_begin_slice(struct job *job, int64_t now)
{
    ms_metric_observe(MS_METRIC_QUEUE_WAIT, now - job->ready_since);
    pass_on_announced(job);
}

void ms_queue_set_waiting(const struct ms_job *running, uint32_t messages)
{
    ((struct job *)running)->waiting = messages;
}

void ms_queue_measure(const struct ms_queue *queue, int64_t now)
{
    int64_t depth = 0;
    int64_t most = 0;
    int64_t oldest = now;
    GHashTableIter jobs;
    g_hash_table_iter_init(&jobs, queue->jobs);
    for (void *key; g_hash_table_iter_next(&jobs, &key, nullptr);) {
        const struct job *job = key;
        depth += job->state != JOB_RUNNING;
        int64_t messages = (int64_t)job->waiting + job->announced;
        most = MAX(most, messages);
        if (messages > 0)
            oldest = MIN(oldest, job->waiting > 0 ? job->waiting_since : job->announced_since);
    }
    ms_metric_set(MS_METRIC_QUEUE_DEPTH, depth);
    ms_metric_set(MS_METRIC_LAG_UIDS, most);
    ms_metric_set(MS_METRIC_LAG_TIME, now - oldest);
    ms_metric_set(MS_METRIC_DISK_PAUSED, queue->paused_count > 0);
}
