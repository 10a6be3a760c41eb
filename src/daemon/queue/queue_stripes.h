/* Sharing the next slice of a large pass among idle workers. Each takes a stripe of the UIDs, and
 * the job stays running until all of them are back. */
#pragma once

#include "daemon/queue/queue.h"

/* Into how many stripes to cut the slice of a job just taken, if `idle` workers are free for it,
 * its own included. 1 means an ordinary slice. */
unsigned ms_queue_cut_stripes(struct ms_queue *queue, const struct ms_job *running, unsigned idle,
                              int64_t now);

bool ms_queue_is_striped(const struct ms_job *running);

/* Takes a stripe back, and with the last one ends the slice. After a stripe that made no progress
 * the pass goes on alone, since only an ordinary slice handles faults. */
void ms_queue_finish_stripe(struct ms_queue *queue, const struct ms_job *running, bool progressed,
                            int64_t now);

/* Whether the job is in its first slice, which had better end soon in case it can be shared. */
bool ms_queue_may_stripe_next(const struct ms_queue *queue, const struct ms_job *running,
                              int64_t now);
