/* Feeds the index workers from the queue. */
#pragma once

#include "daemon/inbox.h"
#include "daemon/waiters.h"
#include "daemon/workers/pool.h"

struct ms_indexer;

/* Resumes the work that an earlier daemon left in the state directory. */
struct ms_indexer *ms_indexer_new(struct event_base *base, const struct ms_config *config);
void ms_indexer_free(struct ms_indexer **indexer);
struct ms_pool *ms_indexer_pool(const struct ms_indexer *indexer);
/* The indexer owns a completer, which has this pool. */
struct ms_pool *ms_indexer_decode_pool(const struct ms_indexer *indexer);

/* Takes on what a reload has changed in the config. */
void ms_indexer_reloaded(struct ms_indexer *indexer);
/* Brings the queue's gauges up to date. */
void ms_indexer_measure(const struct ms_indexer *indexer);

/* It also owns the PUSHes that wait for its workers, and the calls that wait for their commits. */
struct ms_inboxes *ms_indexer_inboxes(const struct ms_indexer *indexer);
struct ms_waiters *ms_indexer_waiters(const struct ms_indexer *indexer);

/* Queues the pass of an INDEX or a PREPEND. */
enum ms_status ms_indexer_add_pass(struct ms_indexer *indexer, const struct ms_request *request,
                                   struct ms_error *err);
/* Queues a call of MS_ROUTE_INDEX or MS_ROUTE_PUSH, and answers it in the end. */
void ms_indexer_add_call(struct ms_indexer *indexer, struct ms_call *call);
/* Queues what a worker of any role has found to do for the user. */
void ms_indexer_add_followup(struct ms_indexer *indexer, const char *user,
                             const struct ms_followup *followup);
/* Answers a QUEUE. */
void ms_indexer_report(const struct ms_indexer *indexer, struct ms_call *call);
