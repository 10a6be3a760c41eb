/* One connection to another replica, which passes calls on and brings their replies back in order.
 * It shows this daemon's credentials, and the two then trade reports by REPLICAS. */
#pragma once

#include "daemon/net/connection.h"
#include "daemon/net/dial.h"

/* What all relays share. */
struct ms_relay_env {
    struct event_base *base;
    struct evdns_base *resolver;
    const struct ms_config *config;
    const struct ms_guards *guards;
    const struct ms_placement *placement;
};

struct ms_relay;

/* Each runs from the event loop. The last two may close the relay, and on_break has to. */
struct ms_relay_hooks {
    /* Gets the reply to REPLICAS, and may object to it. */
    enum ms_status (*on_report)(void *context, const char *reply, struct ms_error *err);
    /* All that was asked has been answered. */
    void (*on_idle)(void *context, struct ms_relay *relay);
    /* `silent`: it is a deadline that has passed. */
    void (*on_break)(void *context, struct ms_relay *relay, const char *cause, bool silent);
};

/* Borrows all of its arguments. The caller owns the relay. */
struct ms_relay *ms_relay_open(const struct ms_relay_env *env, const struct ms_host_port *address,
                               const struct ms_relay_hooks *hooks, void *context);
/* Adds its unanswered calls to the queue. */
void ms_relay_close(struct ms_relay **relay, GQueue *unanswered);

void ms_relay_pass(struct ms_relay *relay, struct ms_call *call);
/* Trades reports again, if it is idle. */
void ms_relay_greet(struct ms_relay *relay);
