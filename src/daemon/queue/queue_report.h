/* QUEUE: what waits for the index workers. */
#pragma once

#include "daemon/queue/queue.h"

/* Appends the fields that follow "OK": totals, then the first jobs. They are those of one user, or
 * of all if `user` is NULL, and it takes time in proportion to their number. */
void ms_queue_report(const struct ms_queue *queue, const char *user, int64_t now, GString *reply);
