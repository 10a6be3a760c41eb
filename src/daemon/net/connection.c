#include "daemon/net/connection.h"

#include "base/metrics.h"
#include "daemon/call_metrics.h"
#include "daemon/net/backlog.h"
#include "daemon/net/gate.h"
#include "daemon/net/payload.h"
#include "daemon/workers/pool.h"
#include "handler/failure_log.h"
#include "handler/handler.h"
#include "handler/push_request.h"
#include "proto/line.h"

enum {
    /* Reading stops while this much waits behind a request that cannot start. */
    INPUT_PAUSE_BYTES = 64 << 10,
    SHORT_REPLY_BYTES = 1 << 10,
    /* EXPUNGEs of one connection that are under way together. */
    MAX_RUN_CALLS = 1024,
    MAX_RUN_BYTES = 256 << 10,
    /* Every verb is safe to repeat, and gets a second worker. */
    MAX_WORKERS_LOST = 2,
};

struct call {
    struct ms_call public; /* first, so that either pointer gives the other */
    struct connection *connection;
    struct evbuffer *reply;
    bool answered;
    size_t payload_size;
    unsigned workers_lost;
    int64_t start;
};

struct connection {
    struct ms_connections *set;
    GList link;
    struct ms_stream stream;
    struct ms_gate gate;
    struct ms_backlog backlog;
    bool skipping;     /* the rest of an over-long line */
    uint64_t unwanted; /* bytes still to come of a refused request's payload */
    struct ms_payload_reader payload;
    struct call *next; /* read, but not yet started */
    GQueue started;    /* of struct call, in the order of their replies */
    size_t started_bytes;
};

struct ms_connections {
    struct event_base *base;
    GQueue all;
    struct ms_gates gates;
    struct ms_backlogs backlogs;
    struct ms_payload_budget budget;
    /* Apart, or two replicas could fill theirs with pushes for each other, and wait for ever. */
    struct ms_payload_budget replicas_budget;
    void (*on_call)(void *context, struct ms_call *call);
    void *context;
};

static struct call *call_new(struct connection *connection, size_t line_len)
{
    struct call *call = g_new0(struct call, 1);
    call->public.line = g_string_set_size(g_string_sized_new(line_len), line_len);
    call->connection = connection;
    call->reply = evbuffer_new();
    call->start = ms_metric_clock();
    return call;
}

static void call_free(void *data)
{
    struct call *call = data;
    ms_request_clear(&call->public.request);
    g_string_free(call->public.line, TRUE);
    g_bytes_unref(call->public.payload);
    evbuffer_free(call->reply);
    g_free(call);
}

static void call_mark_answered(struct call *call)
{
    const struct ms_call *public = &call->public;
    if (public->drops_reply != nullptr && public->drops_reply(public->drop_context, call->reply)) {
        evbuffer_drain(call->reply, evbuffer_get_length(call->reply));
        return;
    }
    call->answered = true;
    ms_call_metrics_count(&call->public.request, call->reply, call->start);
    ms_stream_wake(&call->connection->stream);
}

void ms_call_answer(struct ms_call *call, struct evbuffer *reply)
{
    evbuffer_add_buffer(((struct call *)call)->reply, reply);
    call_mark_answered((struct call *)call);
}

void ms_call_answer_text(struct ms_call *call, const void *reply, size_t len)
{
    evbuffer_add(((struct call *)call)->reply, reply, len);
    call_mark_answered((struct call *)call);
}

void ms_call_refuse(struct ms_call *call, const char *text)
{
    /* The log has one line for that, however many requests it cuts off. */
    if (strcmp(text, MS_REFUSAL_STOPPING) != 0)
        ms_log_failed_request(&call->request, MS_FAILED, text);
    g_autoptr(GString) reply = g_string_new(nullptr);
    ms_reply_no(reply, text);
    ms_call_answer_text(call, reply->str, reply->len);
}

bool ms_call_survives_loss(struct ms_call *call)
{
    if (++((struct call *)call)->workers_lost < MAX_WORKERS_LOST)
        return true;
    ms_call_refuse(call, "the worker died or hung while serving this request");
    return false;
}

bool ms_call_is_abandoned(const struct ms_call *call)
{
    return ((const struct call *)call)->connection->stream.peer_gone;
}

const void *ms_call_client(const struct ms_call *call)
{
    return ((const struct call *)call)->connection;
}

void ms_call_mark_from_replica(struct ms_call *call)
{
    struct connection *connection = ((struct call *)call)->connection;
    connection->payload.budget = &connection->set->replicas_budget;
}

bool ms_call_is_from_replica(const struct ms_call *call)
{
    const struct connection *connection = ms_call_client(call);
    return connection->payload.budget == &connection->set->replicas_budget;
}

/* It is never carried out: an EXPUNGE that was cut short would name another message. */
static struct call *unfinished_line(struct connection *connection, size_t len)
{
    ms_stream_drop_input(&connection->stream, len);
    struct call *call = call_new(connection, 0);
    ms_call_refuse(&call->public, "request does not end with LF");
    return call;
}

static struct call *parsed_line(struct connection *connection, size_t len)
{
    struct call *call = call_new(connection, len);
    char *line = call->public.line->str;
    evbuffer_copyout(connection->stream.input, line, len);
    ms_stream_drop_input(&connection->stream, connection->skipping ? len : len + 1);

    struct ms_request request;
    struct ms_error err;
    if (ms_request_parse(line, len, &request, &err) == MS_OK)
        call->public.request = request;
    else
        ms_call_refuse(&call->public, err.text);

    uint64_t announced;
    if (!ms_request_announces(line, len, &announced)) {
        ms_stream_end_input(&connection->stream);
    } else if (call->answered) {
        connection->unwanted = announced;
    } else {
        call->payload_size = announced;
    }
    return call;
}

/* The next request, already answered if it is a bad one. NULL if more input is needed. */
static struct call *read_call(struct connection *connection)
{
    size_t len = MIN(connection->unwanted, evbuffer_get_length(connection->stream.input));
    if (len > 0) {
        ms_stream_drop_input(&connection->stream, len);
        connection->unwanted -= len;
    }
    if (connection->skipping) {
        connection->skipping = !ms_stream_find_line(&connection->stream, &len);
        ms_stream_drop_input(&connection->stream, connection->skipping ? len : len + 1);
    }
    bool whole = ms_stream_find_line(&connection->stream, &len);
    if (len > MS_REQUEST_LINE_MAX) {
        /* The parser refuses it, without the wait for an end that may never come. */
        connection->skipping = true;
        return parsed_line(connection, MS_REQUEST_LINE_MAX + 1);
    }
    if (whole)
        return parsed_line(connection, len);
    if (len > 0 && connection->stream.input_ended)
        return unfinished_line(connection, len);
    return nullptr;
}

static bool continues_run(const struct connection *connection, enum ms_verb run, enum ms_verb verb)
{
    guint calls = connection->started.length;
    if (verb != run)
        return false;
    if (verb == MS_VERB_PUSH)
        return calls < MS_PUSH_WINDOW_REQUESTS && connection->started_bytes < MS_PUSH_WINDOW_BYTES;
    return verb == MS_VERB_EXPUNGE && calls < MAX_RUN_CALLS &&
           connection->started_bytes < MAX_RUN_BYTES;
}

static bool may_start(struct connection *connection, const struct call *call)
{
    if (ms_backlog_is_full(&connection->backlog))
        return false;
    const struct call *last = g_queue_peek_tail(&connection->started);
    return last == nullptr ||
           continues_run(connection, last->public.request.verb, call->public.request.verb);
}

/* Whether the call has all that it needs to start. */
static bool read_payload(struct connection *connection, struct call *call)
{
    if (call->public.request.route != MS_ROUTE_PUSH)
        return true;
    bool alone = g_queue_is_empty(&connection->started);
    enum ms_payload_progress progress =
        ms_payload_read(&connection->payload, call->payload_size, alone, &call->public.payload);
    if (progress == MS_PAYLOAD_CUT)
        ms_call_refuse(&call->public, "the message ends before its stated size");
    call->public.pipelined = !alone || evbuffer_get_length(connection->stream.input) > 0;
    return progress != MS_PAYLOAD_WAITING;
}

static bool start_next(struct connection *connection)
{
    if (connection->next == nullptr)
        connection->next = read_call(connection);
    if (connection->next == nullptr || !may_start(connection, connection->next) ||
        !read_payload(connection, connection->next))
        return false;

    struct call *call = g_steal_pointer(&connection->next);
    g_queue_push_tail(&connection->started, call);
    connection->started_bytes += call->public.line->len + call->payload_size;
    if (!call->answered)
        connection->set->on_call(connection->set->context, &call->public);
    return true;
}

static void collect_replies(struct connection *connection)
{
    for (struct call *call; (call = g_queue_peek_head(&connection->started)) && call->answered;) {
        g_queue_pop_head(&connection->started);
        connection->started_bytes -= call->public.line->len + call->payload_size;
        /* Short replies are copied, as each would otherwise hold on to a block of its own. */
        size_t len = evbuffer_get_length(call->reply);
        if (len < SHORT_REPLY_BYTES)
            evbuffer_add(connection->stream.output, evbuffer_pullup(call->reply, -1), len);
        else
            evbuffer_add_buffer(connection->stream.output, call->reply);
        call_free(call);
    }
}

static void connection_free(struct connection *connection)
{
    g_queue_unlink(&connection->set->all, &connection->link);
    ms_metric_add(MS_METRIC_CONNECTIONS, -1);
    ms_gate_clear(&connection->gate);
    ms_backlog_clear(&connection->backlog);
    ms_payload_reader_clear(&connection->payload);
    g_clear_pointer(&connection->next, call_free);
    g_queue_clear_full(&connection->started, call_free);
    ms_stream_close(&connection->stream);
    g_free(connection);
}

static void connection_advance(void *context)
{
    struct connection *connection = context;
    struct ms_stream *stream = &connection->stream;
    if (!ms_gate_advance(&connection->gate))
        return;
    do
        collect_replies(connection);
    while (start_next(connection));
    bool was_held = connection->next != nullptr && !may_start(connection, connection->next);
    if (was_held) /* a client that reads no replies must not hold up the line */
        ms_payload_stop_waiting(&connection->payload);
    ms_stream_flush(stream);
    size_t line_bytes = connection->next != nullptr ? connection->next->public.line->len : 0;
    ms_backlog_update(&connection->backlog,
                      line_bytes + ms_payload_unbudgeted(&connection->payload));

    if (connection->next != nullptr) {
        ms_stream_set_reading(stream, evbuffer_get_length(stream->input) < INPUT_PAUSE_BYTES);
        if (was_held && may_start(connection, connection->next)) /* the flush has made room */
            ms_stream_wake(stream);
    } else if (stream->input_ended && g_queue_is_empty(&connection->started) &&
               evbuffer_get_length(stream->output) == 0) {
        connection_free(connection);
    } else {
        ms_stream_set_reading(stream, true);
    }
}

struct ms_connections *ms_connections_new(struct event_base *base, const struct ms_config *config,
                                          const struct ms_guards *guards,
                                          void (*on_call)(void *context, struct ms_call *call),
                                          void *context)
{
    struct ms_connections *connections = g_new(struct ms_connections, 1);
    *connections = (struct ms_connections){
        .base = base,
        .gates = {.base = base, .config = config, .guards = guards},
        .backlogs.config = config,
        .on_call = on_call,
        .context = context,
    };
    return connections;
}

void ms_connections_free(struct ms_connections **connections)
{
    if (*connections == nullptr)
        return;
    for (GList *link = (*connections)->all.head, *next; link != nullptr; link = next) {
        next = link->next;
        connection_free(link->data);
    }
    g_clear_pointer(connections, g_free);
}

void ms_connections_add(struct ms_connections *connections, int fd, const struct sockaddr *peer,
                        socklen_t peer_len)
{
    struct connection *connection = g_new0(struct connection, 1);
    connection->set = connections;
    connection->link.data = connection;
    g_queue_push_tail_link(&connections->all, &connection->link);
    ms_metric_count(MS_METRIC_CONNECTIONS);
    ms_metric_count(MS_METRIC_CONNECTIONS_ACCEPTED);
    ms_payload_reader_init(&connection->payload, &connections->budget, &connection->stream,
                           connections->base);
    ms_stream_open(&connection->stream, connections->base, fd, connection_advance, connection);
    connection->backlog =
        (struct ms_backlog){.all = &connections->backlogs, .stream = &connection->stream};
    ms_gate_init(&connection->gate, &connections->gates, &connection->stream, peer, peer_len);
}
