/* Sends each call to the replica that owns its user, and keeps this replica's placement.
 *
 * A call that another replica has passed here goes on only to a higher place. So it cannot loop
 * while replicas disagree on the list, and it still gets to an added replica, which is higher. */
#pragma once

#include "daemon/net/connection.h"

struct ms_router;

struct ms_router_hooks {
    ms_call_fn *serve; /* for the calls that stay here */
    /* The workers hold a copy of the placement, which is now out of date. */
    void (*on_news)(void *context);
    void *context;
};

/* Borrows the config and the guards, and sets config->placement. On MS_OK the caller owns
 * *router_r. */
enum ms_status ms_router_open(struct event_base *base, struct ms_config *config,
                              const struct ms_guards *guards, struct ms_router_hooks hooks,
                              struct ms_router **router_r, struct ms_error *err);
/* Leaves the calls that it holds unanswered. */
void ms_router_close(struct ms_router **router);

/* A reload has two steps: the last that can fail, and once the config is the fresh one, the rest.
 */
enum ms_status ms_router_adopt(struct ms_router *router, const struct ms_config *fresh,
                               struct ms_error *err);
void ms_router_reloaded(struct ms_router *router);

/* Sees to it that the call is answered. */
void ms_router_add(struct ms_router *router, struct ms_call *call);
