#include "daemon/net/gate.h"

#include <netdb.h>

#include "base/metrics.h"
#include "daemon/timer.h"

#define CHALLENGE_START MS_CHALLENGE_VERB "\t"

enum {
    /* Far above the longest line of a challenge. */
    LINE_MAX_BYTES = 256
};

static void stop_watching(struct ms_gate *gate)
{
    if (g_steal_pointer(&gate->link.data) != nullptr)
        g_queue_unlink(&gate->gates->strangers, &gate->link);
    g_clear_pointer(&gate->deadline, event_free);
    g_clear_pointer(&gate->first_byte, event_free);
}

static void log_refusal(const struct ms_gate *gate, const char *cause)
{
    ms_log_limited(&gate->gates->refusals, MS_LOG_WARN, "refused a peer", "peer",
                   *gate->peer != '\0' ? gate->peer : "local", "cause", cause, nullptr);
}

/* Without a word. `cause` is NULL if the peer has just left, as a probe does. */
static void hang_up(struct ms_gate *gate, enum ms_metric metric, const char *cause)
{
    if (cause != nullptr) {
        ms_metric_count(metric);
        log_refusal(gate, cause);
    }
    gate->state = MS_GATE_SHUT;
    stop_watching(gate);
    ms_stream_abort(gate->stream);
}

/* A stranger's deadline stays, in case it does not take the reply. */
static void refuse(struct ms_gate *gate, enum ms_metric metric, const char *cause)
{
    ms_metric_count(metric);
    log_refusal(gate, cause);
    gate->state = MS_GATE_SHUT;
    evbuffer_add_printf(gate->stream->output, "NO\t%s\n", cause);
    ms_stream_end_input(gate->stream);
}

static bool take_place(struct ms_gate *gate)
{
    struct ms_gates *gates = gate->gates;
    if (!gate->admitted && gates->admitted < gates->config->max_connections) {
        gate->admitted = true;
        gates->admitted++;
    }
    return gate->admitted;
}

static void let_in(struct ms_gate *gate)
{
    if (!take_place(gate)) {
        refuse(gate, MS_METRIC_DROPPED_FULL, "too many connections (fts_max_connections)");
        return;
    }
    gate->state = MS_GATE_OPEN;
    stop_watching(gate);
}

/* Why a peer cannot come in with that, or NULL. TLS gives no byte before its checks are done. */
static const char *lack_of(const struct ms_gate *gate, bool has_secret)
{
    const struct ms_guards *guards = gate->gates->guards;
    if (gate->trusted)
        return nullptr;
    if (!ms_guards_take_credentials(guards))
        return "the peer is outside fts_allow_networks";
    if (guards->credentials.tls != nullptr && gate->stream->tls == nullptr)
        return "this daemon requires TLS with a client certificate";
    if (guards->credentials.secrets[0] != nullptr && !has_secret)
        return "this daemon requires the shared secret";
    return nullptr;
}

static void answer_challenge(struct ms_gate *gate, const char *line)
{
    const char *fault = lack_of(gate, true);
    if (fault == nullptr && gate->gates->guards->credentials.secrets[0] == nullptr)
        fault = "this daemon has no fts_secret_file";
    if (fault == nullptr && !ms_token_parse(line, MS_CHALLENGE_VERB, &gate->challenge.client_nonce))
        fault = "malformed " MS_CHALLENGE_VERB;
    if (fault == nullptr && !ms_token_draw(&gate->challenge.daemon_nonce))
        fault = "the daemon has no random bytes";
    if (fault != nullptr) {
        refuse(gate, MS_METRIC_DROPPED_GUARD, fault);
        return;
    }
    evbuffer_add_printf(gate->stream->output, "OK\t%s\n", gate->challenge.daemon_nonce.text);
    gate->state = MS_GATE_CHALLENGED;
}

/* The secret that the line proves, or NULL. */
static const char *proven_secret(const struct ms_gate *gate, const char *line)
{
    struct ms_token proof;
    if (!ms_token_parse(line, MS_PROVE_VERB, &proof))
        return nullptr;
    char *const *secrets = gate->gates->guards->credentials.secrets;
    for (size_t i = 0; i < MS_SECRETS_MAX && secrets[i] != nullptr; i++) {
        if (ms_tokens_equal(proof,
                            ms_challenge_proof(&gate->challenge, MS_SIDE_CLIENT, secrets[i])))
            return secrets[i];
    }
    return nullptr;
}

static void answer_proof(struct ms_gate *gate, const char *line)
{
    const char *secret = proven_secret(gate, line);
    if (secret == nullptr) {
        refuse(gate, MS_METRIC_DROPPED_GUARD, "wrong secret");
        return;
    }
    let_in(gate);
    struct ms_token proof = ms_challenge_proof(&gate->challenge, MS_SIDE_DAEMON, secret);
    if (gate->state == MS_GATE_OPEN)
        evbuffer_add_printf(gate->stream->output, "OK\t%s\n", proof.text);
}

/* True also while too little has come to tell. */
static bool may_be_challenge(const struct ms_stream *stream)
{
    char start[sizeof CHALLENGE_START - 1];
    size_t len = (size_t)MAX(evbuffer_copyout(stream->input, start, sizeof start), 0);
    return memcmp(start, CHALLENGE_START, len) == 0;
}

static void judge_without_secret(struct ms_gate *gate)
{
    const char *fault = lack_of(gate, false);
    if (*gate->peer != '\0' && *evbuffer_pullup(gate->stream->input, 1) == MS_TLS_FIRST_BYTE)
        fault = "this daemon has no fts_tls_cert";
    if (fault != nullptr)
        refuse(gate, MS_METRIC_DROPPED_GUARD, fault);
    else
        let_in(gate);
}

/* False if more input is needed. */
static bool take_step(struct ms_gate *gate)
{
    struct ms_stream *stream = gate->stream;
    size_t len;
    if (gate->state == MS_GATE_NEW && !may_be_challenge(stream)) {
        judge_without_secret(gate);
    } else if (ms_stream_find_line(stream, &len) || len > LINE_MAX_BYTES) {
        char line[LINE_MAX_BYTES + 1] = "";
        evbuffer_copyout(stream->input, line, MIN(len, LINE_MAX_BYTES));
        ms_stream_drop_input(stream, len + 1);
        (gate->state == MS_GATE_NEW ? answer_challenge : answer_proof)(gate, line);
    } else if (stream->input_ended) {
        hang_up(gate, MS_METRIC_DROPPED_GUARD,
                stream->tls != nullptr ? ms_tls_failure(stream->tls) : nullptr);
    } else {
        return false;
    }
    return true;
}

bool ms_gate_advance(struct ms_gate *gate)
{
    while (gate->state == MS_GATE_NEW || gate->state == MS_GATE_CHALLENGED) {
        if (!take_step(gate)) {
            ms_stream_flush(gate->stream);
            return false;
        }
    }
    return true;
}

static void on_deadline(int, short, void *context)
{
    hang_up(context, MS_METRIC_DROPPED_HANDSHAKE, "no handshake within fts_handshake_timeout");
}

/* One port serves both kinds of client. */
static void on_first_byte(int fd, short, void *context)
{
    struct ms_gate *gate = context;
    const struct ms_tls_context *tls = gate->gates->guards->credentials.tls;
    unsigned char first;
    g_clear_pointer(&gate->first_byte, event_free);
    if (tls != nullptr && recv(fd, &first, 1, MSG_PEEK) == 1 && first == MS_TLS_FIRST_BYTE)
        gate->stream->tls = ms_tls_new(tls, fd, nullptr);
    ms_stream_set_reading(gate->stream, true);
}

static void watch_stranger(struct ms_gate *gate)
{
    struct ms_gates *gates = gate->gates;
    while (gates->strangers.length >= gates->config->max_handshakes)
        hang_up(gates->strangers.head->data, MS_METRIC_DROPPED_HANDSHAKE,
                "the oldest of too many handshakes (fts_max_handshakes)");
    gate->link.data = gate;
    g_queue_push_tail_link(&gates->strangers, &gate->link);
    gate->deadline = evtimer_new(gates->base, on_deadline, gate);
    ms_timer_set(gate->deadline, gates->config->handshake_timeout_ms * G_TIME_SPAN_MILLISECOND);
}

void ms_gate_init(struct ms_gate *gate, struct ms_gates *gates, struct ms_stream *stream,
                  const struct sockaddr *peer, socklen_t peer_len)
{
    const struct ms_guards *guards = gates->guards;
    bool is_tcp = peer->sa_family == AF_INET || peer->sa_family == AF_INET6;
    *gate = (struct ms_gate){
        .gates = gates,
        .stream = stream,
        .trusted = !is_tcp || ms_networks_hold(guards->allowed, peer),
    };
    if (is_tcp)
        getnameinfo(peer, peer_len, gate->peer, sizeof gate->peer, nullptr, 0, NI_NUMERICHOST);
    if (!gate->trusted && !ms_guards_take_credentials(guards)) {
        hang_up(gate, MS_METRIC_DROPPED_GUARD, lack_of(gate, false));
        return;
    }
    /* A trusted peer that finds no place waits as a stranger, to be told why. */
    if (!gate->trusted || !take_place(gate))
        watch_stranger(gate);
    if (is_tcp && guards->credentials.tls != nullptr) {
        ms_stream_set_reading(stream, false);
        gate->first_byte = event_new(gates->base, stream->fd, EV_READ, on_first_byte, gate);
        event_add(gate->first_byte, nullptr);
    }
}

void ms_gate_clear(struct ms_gate *gate)
{
    stop_watching(gate);
    gate->gates->admitted -= gate->admitted;
    gate->admitted = false;
}
