#include "daemon/net/relay.h"

#include "daemon/net/stream.h"
#include "daemon/timer.h"
#include "proto/challenge.h"
#include "proto/line.h"
#include "service/users/placement.h"

/* To connect and shake hands, or to answer a report. The other supervisor does all that itself. */
constexpr GTimeSpan GREETING_TIME_MAX = 4 * G_TIME_SPAN_SECOND;

enum {
    /* Above a report with a full table. */
    GREETING_MAX_BYTES = 64 << 10
};

enum state {
    DIALING,
    AWAITS_NONCE,
    AWAITS_PROOF,
    AWAITS_REPORT,
    READY,
};

struct ms_relay {
    const struct ms_relay_env *env;
    const struct ms_host_port *address;
    const struct ms_relay_hooks *hooks;
    void *context;
    enum state state;
    struct ms_dial *dial;
    struct ms_stream stream; /* once it has dialed */
    struct event *deadline;
    struct ms_challenge challenge;
    struct ms_token expected_proof;
    GQueue calls; /* unanswered; all of them are sent once it is ready */
};

static void release_payload([[maybe_unused]] const void *data, [[maybe_unused]] size_t len,
                            void *payload)
{
    g_bytes_unref(payload);
}

static void send_call(void *element, void *context)
{
    const struct ms_call *call = element;
    struct evbuffer *output = ((struct ms_relay *)context)->stream.output;
    evbuffer_add(output, call->line->str, call->line->len);
    evbuffer_add(output, "\n", 1);
    if (call->payload != nullptr && g_bytes_get_size(call->payload) > 0)
        evbuffer_add_reference(output, g_bytes_get_data(call->payload, nullptr),
                               g_bytes_get_size(call->payload), release_payload,
                               g_bytes_ref(call->payload));
}

static void send_report(struct ms_relay *relay)
{
    g_autoptr(GString) table = g_string_new(nullptr);
    ms_placement_format(relay->env->placement, table);
    evbuffer_add_printf(relay->stream.output, "%s\t%s\n", ms_verb_name(MS_VERB_REPLICAS),
                        table->str);
    relay->state = AWAITS_REPORT;
}

static enum ms_status send_proof(struct ms_relay *relay, const char *line, struct ms_error *err)
{
    const char *secret = relay->env->guards->credentials.secrets[0];
    if (secret == nullptr || !ms_token_parse(line, "OK", &relay->challenge.daemon_nonce))
        return ms_fail(err, MS_FAILED, "the challenge failed");
    struct ms_token proof = ms_challenge_proof(&relay->challenge, MS_SIDE_CLIENT, secret);
    relay->expected_proof = ms_challenge_proof(&relay->challenge, MS_SIDE_DAEMON, secret);
    evbuffer_add_printf(relay->stream.output, MS_PROVE_VERB "\t%s\n", proof.text);
    relay->state = AWAITS_PROOF;
    return MS_OK;
}

static enum ms_status take_greeting(struct ms_relay *relay, const char *line, struct ms_error *err)
{
    if (g_str_has_prefix(line, "NO\t"))
        return ms_fail(err, MS_FAILED, "it says: %.200s", line + strlen("NO\t"));
    if (relay->state == AWAITS_NONCE)
        return send_proof(relay, line, err);
    if (relay->state == AWAITS_PROOF) {
        struct ms_token proof;
        if (!ms_token_parse(line, "OK", &proof) || !ms_tokens_equal(proof, relay->expected_proof))
            return ms_fail(err, MS_FAILED, "it does not know the secret");
        send_report(relay);
        return MS_OK;
    }
    MS_TRY(relay->hooks->on_report(relay->context, line, err));
    relay->state = READY;
    evtimer_del(relay->deadline);
    g_queue_foreach(&relay->calls, send_call, relay);
    return MS_OK;
}

/* Takes the line, of that length without its LF, off the input. */
static enum ms_status take_line(struct ms_relay *relay, size_t len, struct ms_error *err)
{
    struct ms_stream *stream = &relay->stream;
    if (relay->state != READY) {
        g_autofree char *line =
            g_strndup((char *)evbuffer_pullup(stream->input, (ssize_t)len + 1), len);
        ms_stream_drop_input(stream, len + 1);
        return take_greeting(relay, line, err);
    }
    struct ms_call *call = g_queue_pop_head(&relay->calls);
    if (call == nullptr)
        return ms_fail(err, MS_FAILED, "it sent a reply that nobody asked for");
    struct evbuffer *reply = evbuffer_new();
    evbuffer_remove_buffer(stream->input, reply, len + 1);
    ms_stream_drop_input(stream, 0);
    ms_call_answer(call, reply);
    evbuffer_free(reply);
    return MS_OK;
}

/* Sets *heard_r if a line has come. */
static enum ms_status converse(struct ms_relay *relay, bool *heard_r, struct ms_error *err)
{
    struct ms_stream *stream = &relay->stream;
    size_t len;
    while (ms_stream_find_line(stream, &len)) {
        MS_TRY(take_line(relay, len, err));
        *heard_r = true;
    }
    if (len > (relay->state == READY ? MS_REPLY_LINE_MAX : GREETING_MAX_BYTES))
        return ms_fail(err, MS_LIMIT, "its reply is too long");
    ms_stream_flush(stream);
    if (stream->tls != nullptr && ms_tls_failure(stream->tls) != nullptr)
        return ms_fail(err, MS_FAILED, "TLS failed: %s", ms_tls_failure(stream->tls));
    if (stream->input_ended || stream->peer_gone)
        return ms_fail(err, MS_FAILED, "it closed the connection");
    return MS_OK;
}

static void on_change(void *context)
{
    struct ms_relay *relay = context;
    bool heard = false;
    struct ms_error err;
    if (converse(relay, &heard, &err) != MS_OK)
        relay->hooks->on_break(relay->context, relay, err.text, false);
    else if (heard && relay->state == READY && g_queue_is_empty(&relay->calls))
        relay->hooks->on_idle(relay->context, relay);
}

/* Why it cannot, or NULL. */
static const char *begin_handshake(struct ms_relay *relay, int fd)
{
    const struct ms_credentials *credentials = &relay->env->guards->credentials;
    ms_stream_open(&relay->stream, relay->env->base, fd, on_change, relay);
    relay->state = AWAITS_NONCE;
    if (credentials->tls != nullptr &&
        (relay->stream.tls = ms_tls_new(credentials->tls, fd, relay->address->host)) == nullptr)
        return "TLS cannot start";
    if (credentials->secrets[0] == nullptr)
        send_report(relay);
    else if (ms_token_draw(&relay->challenge.client_nonce))
        evbuffer_add_printf(relay->stream.output, MS_CHALLENGE_VERB "\t%s\n",
                            relay->challenge.client_nonce.text);
    else
        return "there are no random bytes";
    ms_stream_wake(&relay->stream);
    return nullptr;
}

static void on_dialed(void *context, int fd, const char *cause)
{
    struct ms_relay *relay = context;
    ms_dial_free(&relay->dial);
    if (fd >= 0)
        cause = begin_handshake(relay, fd);
    if (cause != nullptr)
        relay->hooks->on_break(relay->context, relay, cause, false);
}

static void on_deadline(int, short, void *context)
{
    struct ms_relay *relay = context;
    relay->hooks->on_break(relay->context, relay, "it does not answer", true);
}

static void set_deadline(struct ms_relay *relay)
{
    int64_t configured = relay->env->config->handshake_timeout_ms * G_TIME_SPAN_MILLISECOND;
    ms_timer_set(relay->deadline, MIN(configured, GREETING_TIME_MAX));
}

struct ms_relay *ms_relay_open(const struct ms_relay_env *env, const struct ms_host_port *address,
                               const struct ms_relay_hooks *hooks, void *context)
{
    struct ms_relay *relay = g_new(struct ms_relay, 1);
    *relay = (struct ms_relay){
        .env = env,
        .address = address,
        .hooks = hooks,
        .context = context,
        .deadline = evtimer_new(env->base, on_deadline, relay),
    };
    set_deadline(relay);
    relay->dial = ms_dial_start(env->base, env->resolver, address, on_dialed, relay);
    return relay;
}

void ms_relay_close(struct ms_relay **relay, GQueue *unanswered)
{
    struct ms_relay *old = g_steal_pointer(relay);
    if (old == nullptr)
        return;
    while (!g_queue_is_empty(&old->calls))
        g_queue_push_tail_link(unanswered, g_queue_pop_head_link(&old->calls));
    ms_dial_free(&old->dial);
    if (old->state != DIALING)
        ms_stream_close(&old->stream);
    event_free(old->deadline);
    g_free(old);
}

void ms_relay_pass(struct ms_relay *relay, struct ms_call *call)
{
    g_queue_push_tail(&relay->calls, call);
    if (relay->state != READY)
        return;
    send_call(call, relay);
    ms_stream_wake(&relay->stream);
}

void ms_relay_greet(struct ms_relay *relay)
{
    if (relay->state != READY || !g_queue_is_empty(&relay->calls))
        return;
    send_report(relay);
    set_deadline(relay);
    ms_stream_wake(&relay->stream);
}
