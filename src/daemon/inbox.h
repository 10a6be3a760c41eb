/* PUSHes on their way to an index worker. Those for one mailbox wait in an inbox, which has one job
 * in the queue at a time; a job takes along whatever has come by the time that it runs.
 *
 * Pipelined PUSHes have an inbox of their own, so that a delivery never waits behind them. */
#pragma once

#include "daemon/net/connection.h"
#include "daemon/workers/channel.h"

struct ms_inboxes;
/* The `request` of an MS_JOB_PUSH. */
struct ms_inbox;

/* on_queued runs when a job has been added to the queue, but never from inside the calls that take
 * a struct ms_inbox. */
struct ms_inboxes *ms_inboxes_new(struct event_base *base, struct ms_queue *queue,
                                  void (*on_queued)(void *context), void *context);
void ms_inboxes_free(struct ms_inboxes **inboxes);

/* Answers the call in the end. */
void ms_inboxes_add(struct ms_inboxes *inboxes, struct ms_call *call);
/* Answers NO to all that no worker has. */
void ms_inboxes_refuse(struct ms_inboxes *inboxes, const char *text);

/* Hands the call to `resume` once the PUSHes that came before it for its folder, or for its user if
 * it names none, have been answered. Otherwise they could undo a deletion or a rename. */
void ms_inboxes_after(struct ms_inboxes *inboxes, struct ms_call *call, ms_call_fn *resume,
                      void *context);

/* Makes the task of the inbox's job, whose `text` the caller provides. False if nothing waits. */
bool ms_inbox_make_task(struct ms_inbox *inbox, struct ms_task *task);
/* Each takes back what the task held. `uid` is the message that the worker was reading, or 0. */
void ms_inbox_on_result(struct ms_inbox *inbox, enum ms_outcome outcome, struct evbuffer *reply);
void ms_inbox_on_loss(struct ms_inbox *inbox, bool begun, uint32_t uid);
void ms_inbox_refuse(struct ms_inbox *inbox, const char *text);
/* The job has left the queue. Queues the next one, or frees the inbox. */
void ms_inbox_on_job_end(struct ms_inbox *inbox);
