/* The start of a connection: its credentials, and the limits on how many there are.
 *
 * A peer on a unix socket or in fts_allow_networks is trusted, and takes its place among
 * fts_max_connections at once. Any other is a stranger until it has passed every guard. Strangers
 * have a deadline and a limit of their own, at which the oldest makes room. So they cannot keep out
 * anyone who is prompt. */
#pragma once

#include "base/log.h"
#include "daemon/net/guards.h"
#include "daemon/net/stream.h"
#include "proto/challenge.h"

/* What all gates share. The members after the first three start zeroed. */
struct ms_gates {
    struct event_base *base;
    const struct ms_config *config;
    const struct ms_guards *guards;
    uint32_t admitted;
    GQueue strangers; /* of struct ms_gate, the oldest first */
    struct ms_log_limit refusals;
};

enum ms_gate_state {
    MS_GATE_NEW,
    MS_GATE_CHALLENGED,
    MS_GATE_OPEN,
    MS_GATE_SHUT,
};

/* One for each connection. */
struct ms_gate {
    struct ms_gates *gates;
    struct ms_stream *stream;
    enum ms_gate_state state;
    bool trusted;
    bool admitted;
    GList link;               /* its data is set while it is a stranger */
    struct event *deadline;   /* of a stranger */
    struct event *first_byte; /* while it may yet start TLS */
    struct ms_challenge challenge;
    char peer[INET6_ADDRSTRLEN]; /* "" on a unix socket */
};

/* For a stream that has read nothing yet. */
void ms_gate_init(struct ms_gate *gate, struct ms_gates *gates, struct ms_stream *stream,
                  const struct sockaddr *peer, socklen_t peer_len);
void ms_gate_clear(struct ms_gate *gate);

/* Call when the stream changes. False while the input is not for the caller to read. A peer that is
 * refused gets a NO, and its input is emptied and ended. */
bool ms_gate_advance(struct ms_gate *gate);
