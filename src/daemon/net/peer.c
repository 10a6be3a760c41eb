#include "daemon/net/peer.h"

#include "base/log.h"
#include "base/metrics.h"
#include "proto/line.h"
#include "proto/placement.h"

enum {
    IDLE_RELAYS_MAX = 32
};

/* A relay that carries calls. */
struct lane {
    struct ms_peer *peer;
    struct ms_relay *relay;
    const void *client; /* NULL while it is idle */
    bool was_idle;      /* so the other end may have closed it unnoticed */
};

struct ms_peer {
    const struct ms_relay_env *env;
    const struct ms_peer_hooks *hooks;
    uint32_t place;
    char *text;
    struct ms_host_port address;
    uint32_t count; /* as it last reported, or 0 */
    struct ms_relay *watch;
    bool tried;
    bool unreachable;
    bool silent;      /* calls would only wait for a deadline, so they are refused at once */
    GHashTable *busy; /* lanes by client */
    GQueue idle;      /* of lanes, the latest first */
};

static const char *value_of(const char *field, const char *key)
{
    return g_str_has_prefix(field, key) ? field + strlen(key) : "?";
}

static enum ms_status take_report(void *context, const char *reply, struct ms_error *err)
{
    struct ms_peer *peer = context;
    g_auto(GStrv) fields = g_strsplit(reply, "\t", -1);
    uint32_t place;
    uint32_t count;
    if (g_strv_length(fields) < 4 ||
        !ms_number_parse_u32(value_of(fields[1], "replica="), &place) ||
        !ms_number_parse_u32(value_of(fields[2], "replicas="), &count) || count == 0 ||
        count > MS_REPLICAS_MAX)
        return ms_fail(err, MS_FAILED, "its reply to REPLICAS is malformed");
    if (place != peer->place)
        return ms_fail(err, MS_FAILED, "it takes itself for replica %u", place);
    bool is_news = count != peer->count;
    peer->count = count;
    return peer->hooks->on_report(peer->hooks->context, count, is_news,
                                  value_of(fields[3], "ended="), err);
}

static void refuse(const struct ms_peer *peer, struct ms_call *call, const char *cause)
{
    g_autofree char *text = g_strdup_printf(
        "replica %u at %s has this user, and is unavailable: %s", peer->place, peer->text, cause);
    ms_call_refuse(call, text);
}

static void lane_close(struct lane *lane, GQueue *unanswered)
{
    if (lane->client != nullptr)
        g_hash_table_remove(lane->peer->busy, lane->client);
    else
        g_queue_remove(&lane->peer->idle, lane);
    ms_relay_close(&lane->relay, unanswered);
    g_free(lane);
}

static void close_idle_lanes(struct ms_peer *peer)
{
    while (!g_queue_is_empty(&peer->idle))
        lane_close(g_queue_peek_head(&peer->idle), nullptr);
}

static void close_lanes(struct ms_peer *peer, GQueue *unanswered)
{
    g_autoptr(GList) lanes = g_hash_table_get_values(peer->busy);
    for (const GList *link = lanes; link != nullptr; link = link->next)
        lane_close(link->data, unanswered);
    close_idle_lanes(peer);
}

static enum ms_status on_lane_report(void *context, const char *reply, struct ms_error *err)
{
    return take_report(((struct lane *)context)->peer, reply, err);
}

static void on_lane_idle(void *context, struct ms_relay *)
{
    struct lane *lane = context;
    struct ms_peer *peer = lane->peer;
    g_hash_table_remove(peer->busy, g_steal_pointer(&lane->client));
    lane->was_idle = true;
    g_queue_push_head(&peer->idle, lane);
    if (peer->idle.length > IDLE_RELAYS_MAX)
        lane_close(g_queue_peek_tail(&peer->idle), nullptr);
}

static void on_lane_break(void *context, struct ms_relay *, const char *cause,
                          [[maybe_unused]] bool silent)
{
    struct lane *lane = context;
    struct ms_peer *peer = lane->peer;
    bool try_again = lane->was_idle;
    GQueue calls = G_QUEUE_INIT;
    lane_close(lane, &calls);
    /* Every verb is safe to repeat. The other idle ones are as old, so it gets a new relay. */
    if (try_again && !g_queue_is_empty(&calls))
        close_idle_lanes(peer);
    for (struct ms_call *call; (call = g_queue_pop_head(&calls)) != nullptr;) {
        if (try_again)
            ms_peer_pass(peer, call);
        else
            refuse(peer, call, cause);
    }
}

void ms_peer_pass(struct ms_peer *peer, struct ms_call *call)
{
    static const struct ms_relay_hooks hooks = {on_lane_report, on_lane_idle, on_lane_break};
    if (peer->silent) {
        refuse(peer, call, "it does not answer");
        return;
    }
    const void *client = ms_call_client(call);
    struct lane *lane = g_hash_table_lookup(peer->busy, client);
    if (lane == nullptr)
        lane = g_queue_pop_head(&peer->idle);
    if (lane == nullptr) {
        lane = g_new0(struct lane, 1);
        lane->peer = peer;
        lane->relay = ms_relay_open(peer->env, &peer->address, &hooks, lane);
    }
    lane->client = client;
    g_hash_table_insert(peer->busy, (void *)client, lane);
    ms_relay_pass(lane->relay, call);
}

/* `cause` is NULL if it has answered. */
static void note_outcome(struct ms_peer *peer, const char *cause)
{
    bool unreachable = cause != nullptr;
    if (unreachable && !peer->unreachable)
        ms_log(MS_LOG_WARN, "a replica is unreachable", "replica", peer->text, "error", cause,
               nullptr);
    if (!unreachable && peer->unreachable)
        ms_log(MS_LOG_INFO, "a replica answers again", "replica", peer->text, nullptr);
    ms_metric_add(MS_METRIC_REPLICAS_UNREACHABLE, unreachable - peer->unreachable);
    peer->unreachable = unreachable;
    if (!peer->tried) {
        peer->tried = true;
        peer->hooks->on_tried(peer->hooks->context);
    }
}

static void on_watch_idle(void *context, struct ms_relay *)
{
    struct ms_peer *peer = context;
    peer->silent = false;
    note_outcome(peer, nullptr);
}

static void on_watch_break(void *context, struct ms_relay *, const char *cause, bool silent)
{
    struct ms_peer *peer = context;
    ms_relay_close(&peer->watch, nullptr);
    peer->silent = silent;
    GQueue calls = G_QUEUE_INIT;
    if (silent)
        close_lanes(peer, &calls);
    for (struct ms_call *call; (call = g_queue_pop_head(&calls)) != nullptr;)
        refuse(peer, call, cause);
    note_outcome(peer, cause);
}

void ms_peer_greet(struct ms_peer *peer)
{
    static const struct ms_relay_hooks hooks = {take_report, on_watch_idle, on_watch_break};
    if (peer->watch == nullptr)
        peer->watch = ms_relay_open(peer->env, &peer->address, &hooks, peer);
    else
        ms_relay_greet(peer->watch);
}

struct ms_peer *ms_peer_new(const struct ms_relay_env *env, uint32_t place, const char *address,
                            const struct ms_peer_hooks *hooks)
{
    struct ms_peer *peer = g_new(struct ms_peer, 1);
    *peer = (struct ms_peer){
        .env = env,
        .hooks = hooks,
        .place = place,
        .text = g_strdup(address),
        .busy = g_hash_table_new(nullptr, nullptr),
    };
    struct ms_error ignored;
    (void)ms_host_port_parse(address, &peer->address, &ignored);
    return peer;
}

void ms_peer_free(struct ms_peer **peer, GQueue *unanswered)
{
    struct ms_peer *old = g_steal_pointer(peer);
    if (old == nullptr)
        return;
    ms_metric_add(MS_METRIC_REPLICAS_UNREACHABLE, -old->unreachable);
    close_lanes(old, unanswered);
    ms_relay_close(&old->watch, nullptr);
    g_hash_table_unref(old->busy);
    g_free(old->text);
    g_free(old);
}

const char *ms_peer_address(const struct ms_peer *peer)
{
    return peer->text;
}

bool ms_peer_was_tried(const struct ms_peer *peer)
{
    return peer->tried;
}
