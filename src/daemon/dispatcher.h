/* Hands the calls that never queue behind indexing to their workers: reads to the search workers,
 * or EXPUNGEs to the catalog worker. Reads take turns by user. EXPUNGEs take turns by mailbox, and
 * all that wait for one mailbox go as one task. The other changes to a catalog go one by one. */
#pragma once

#include "daemon/indexer.h"

struct ms_dispatcher;

/* The route is MS_ROUTE_SEARCH or MS_ROUTE_CATALOG. The indexer gets the followup work. */
struct ms_dispatcher *ms_dispatcher_new(struct event_base *base, const struct ms_config *config,
                                        enum ms_route route, struct ms_indexer *indexer);
void ms_dispatcher_free(struct ms_dispatcher **dispatcher);
struct ms_pool *ms_dispatcher_pool(const struct ms_dispatcher *dispatcher);
/* Of MS_ROUTE_SEARCH: one more worker, which keeps STATUS from waiting behind slow scans. */
struct ms_pool *ms_dispatcher_status_pool(const struct ms_dispatcher *dispatcher);

/* Answers the call in the end. */
void ms_dispatcher_add(struct ms_dispatcher *dispatcher, struct ms_call *call);
