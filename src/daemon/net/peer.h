/* Another replica, and the relays to it.
 *
 * A client has a relay to itself while it awaits replies from here, so its requests keep their
 * order and no client waits behind another. One more relay only trades reports: a request may
 * rightly take an hour, so only that one can tell a slow replica from a dead one. */
#pragma once

#include "daemon/net/relay.h"

struct ms_peer;

struct ms_peer_hooks {
    /* Its list's length, and its table. `count_is_news`: it last said another length, or none. */
    enum ms_status (*on_report)(void *context, uint32_t count, bool count_is_news,
                                const char *table, struct ms_error *err);
    /* Its first report has come, or failed. */
    void (*on_tried)(void *context);
    void *context;
};

/* `address` is valid. Borrows env and hooks. The caller owns the peer. */
struct ms_peer *ms_peer_new(const struct ms_relay_env *env, uint32_t place, const char *address,
                            const struct ms_peer_hooks *hooks);
/* Adds its unanswered calls to the queue. */
void ms_peer_free(struct ms_peer **peer, GQueue *unanswered);
const char *ms_peer_address(const struct ms_peer *peer);
bool ms_peer_was_tried(const struct ms_peer *peer);

/* Trades reports, unless that is under way. */
void ms_peer_greet(struct ms_peer *peer);
/* Answers the call in the end. */
void ms_peer_pass(struct ms_peer *peer, struct ms_call *call);
