/* From the queue's jobs to the journal's entries, and back. */
#pragma once

#include "daemon/queue/journal.h"
#include "daemon/queue/queue.h"

/* From now on the journal, which is borrowed, follows the queue's passes and upkeep. */
void ms_queue_keep_journal(struct ms_queue *queue, struct ms_journal *journal);

/* Queues the job of an entry that the above has made. */
void ms_queue_resume(struct ms_queue *queue, const struct ms_journal_entry *entry, int64_t now);
