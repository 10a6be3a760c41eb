/* Clients' connections: lines in, calls out, and replies back in the order of their requests.
 *
 * A request starts once those before it have been answered, so that it sees their effects. Only a
 * run of EXPUNGEs, or of PUSHes, starts together, to share commits. What a client sent before it
 * went away is still carried out. */
#pragma once

#include <event2/buffer.h>
#include <event2/event.h>

#include "daemon/net/guards.h"
#include "handler/request.h"

/* A request that awaits its answer. It belongs to its connection, and lasts until it is answered.
 */
struct ms_call {
    struct ms_request request;
    GString *line;   /* as it came, without its LF */
    GBytes *payload; /* the message of a PUSH */
    bool pipelined;  /* its client did not wait for an earlier reply, or for this one */
    /* Optional. Sees each answer first, and by returning true leaves the call unanswered. */
    bool (*drops_reply)(void *context, struct evbuffer *reply);
    void *drop_context;
};

typedef void ms_call_fn(void *context, struct ms_call *call);

/* Moves the reply line, with its LF, out of the buffer. */
void ms_call_answer(struct ms_call *call, struct evbuffer *reply);
/* Copies it. */
void ms_call_answer_text(struct ms_call *call, const void *reply, size_t len);
/* Answers NO. */
void ms_call_refuse(struct ms_call *call, const char *text);
/* Notes that a worker died on the call, and says whether to try another. If not, it answers. */
bool ms_call_survives_loss(struct ms_call *call);
/* Whether nobody is left to read the reply. */
bool ms_call_is_abandoned(const struct ms_call *call);
/* The same for all calls of one connection, and for no other while any of them lasts. */
const void *ms_call_client(const struct ms_call *call);
/* Notes, or tells, that the connection carries what another replica passes on. */
void ms_call_mark_from_replica(struct ms_call *call);
bool ms_call_is_from_replica(const struct ms_call *call);

struct ms_connections;

/* Borrows the config and the guards. on_call sees to it that each call is answered, at once or
 * later. */
struct ms_connections *ms_connections_new(struct event_base *base, const struct ms_config *config,
                                          const struct ms_guards *guards,
                                          void (*on_call)(void *context, struct ms_call *call),
                                          void *context);
/* Closes them all and frees their calls. */
void ms_connections_free(struct ms_connections **connections);

/* Takes over a non-blocking socket. */
void ms_connections_add(struct ms_connections *connections, int fd, const struct sockaddr *peer,
                        socklen_t peer_len);
