#include "daemon/queue/queue_stripes.h"

#include "daemon/queue/queue_private.h"

enum {
    /* With fewer messages, a stripe's own listing and commit cost more than it saves. */
    STRIPE_MIN_MESSAGES = 1000
};

/* While deliveries come, idle workers are kept for them. */
static bool may_stripe(const struct ms_queue *queue, const struct job *job, int64_t now)
{
    return job->public.kind == MS_JOB_PASS && !job->alone && now >= queue->limited_until;
}

unsigned ms_queue_cut_stripes(struct ms_queue *queue, const struct ms_job *running, unsigned idle,
                              int64_t now)
{
    struct job *job = (struct job *)running;
    if (!may_stripe(queue, job, now) || !job->backlog || ms_queue_has_ready(queue))
        return 1;
    unsigned stripes = MIN(idle, job->waiting / STRIPE_MIN_MESSAGES);
    if (stripes < 2)
        return 1;
    job->stripes_out = stripes;
    return stripes;
}

bool ms_queue_is_striped(const struct ms_job *running)
{
    return ((const struct job *)running)->stripes_out > 0;
}

void ms_queue_finish_stripe(struct ms_queue *queue, const struct ms_job *running, bool progressed,
                            int64_t now)
{
    struct job *job = (struct job *)running;
    job->alone |= !progressed;
    if (--job->stripes_out == 0)
        ms_queue_finish(queue, running, MS_OUTCOME_MORE, now);
}

bool ms_queue_may_stripe_next(const struct ms_queue *queue, const struct ms_job *running,
                              int64_t now)
{
    const struct job *job = (const struct job *)running;
    return may_stripe(queue, job, now) && !job->backlog;
}
