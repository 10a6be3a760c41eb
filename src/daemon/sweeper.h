/* The periodic sweep: an index worker lists the users, and then looks at them one at a time. */
#pragma once

#include <event2/buffer.h>
#include <event2/event.h>

#include "service/config/config.h"

struct ms_sweeper;

/* Queues one step: the sweep of a user or, for "", the listing. */
typedef void ms_sweeper_step(void *context, const char *user);

/* Borrows the config. */
struct ms_sweeper *ms_sweeper_new(struct event_base *base, const struct ms_config *config,
                                  ms_sweeper_step *queue_step, void *context);
void ms_sweeper_free(struct ms_sweeper **sweeper);

/* Ends the step. The listing's reply is a line for each user; it is NULL if the worker was lost. */
void ms_sweeper_step_done(struct ms_sweeper *sweeper, struct evbuffer *reply);

/* Takes on an interval that a reload has changed. */
void ms_sweeper_reschedule(struct ms_sweeper *sweeper);
