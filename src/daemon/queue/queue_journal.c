#include "daemon/queue/queue_journal.h"

#include "base/metrics.h"

static void note_job(void *journal, const struct ms_job *job, bool ended)
{
    struct ms_journal_entry entry = {
        .kind = job->kind == MS_JOB_PASS ? MS_JOURNAL_PASS : MS_JOURNAL_TIDY,
        .user = job->user,
        .mailbox = job->mailbox,
        .max_uid = job->max_uid,
        .bulk = ms_queue_is_bulk(job),
        .max_backlog = job->max_backlog,
    };
    if (ended)
        ms_journal_drop(journal, job);
    else
        ms_journal_put(journal, job, &entry);
}

void ms_queue_keep_journal(struct ms_queue *queue, struct ms_journal *journal)
{
    ms_queue_observe(queue, note_job, journal);
}

void ms_queue_resume(struct ms_queue *queue, const struct ms_journal_entry *entry, int64_t now)
{
    struct ms_error err = {};
    if (entry->kind == MS_JOURNAL_TIDY)
        (void)ms_queue_add_tidy(queue, entry->user, now, &err);
    else if (entry->bulk && entry->max_backlog == 0)
        (void)ms_queue_add_pass(queue, entry->user, &entry->mailbox, entry->max_uid,
                                MS_PRIORITY_BULK, now, &err);
    else
        (void)ms_queue_add_limited_pass(queue, entry->user, &entry->mailbox, entry->max_uid,
                                        entry->max_backlog, now, &err);
    ms_metric_add(MS_METRIC_INDEX_DROPPED, err.status != MS_OK);
}
