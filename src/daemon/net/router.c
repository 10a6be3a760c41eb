#include "daemon/net/router.h"

#include "base/log.h"
#include "base/metrics.h"
#include "daemon/net/peer.h"
#include "daemon/timer.h"
#include "service/users/placement.h"

constexpr GTimeSpan GREETING_INTERVAL = G_TIME_SPAN_SECOND;
/* News is passed on this soon, as an outdated index is served until it arrives. */
constexpr GTimeSpan NEWS_DELAY = 20 * G_TIME_SPAN_MILLISECOND;

struct ms_router {
    struct ms_config *config;
    struct ms_router_hooks hooks;
    struct ms_placement placement;
    struct ms_relay_env env;
    struct ms_peer_hooks peer_hooks;
    struct ms_peer *peers[MS_REPLICAS_MAX]; /* by place; NULL for this one and past the end */
    struct event *tick;
    /* The list may have changed and changed back while the daemon was down. So at its start its
     * users wait until the others have been asked, or until the first tick. */
    bool starting;
    GQueue held;
};

static void greet_all(struct ms_router *router)
{
    for (uint32_t place = 0; place < router->placement.count; place++) {
        if (router->peers[place] != nullptr)
            ms_peer_greet(router->peers[place]);
    }
}

static void route_again(struct ms_router *router, GQueue *calls)
{
    for (struct ms_call *call; (call = g_queue_pop_head(calls)) != nullptr;)
        ms_router_add(router, call);
}

static void end_start(struct ms_router *router)
{
    router->starting = false;
    route_again(router, &router->held);
}

/* A tick would end the start, whose own end spreads all that it has brought. */
static void spread_news(struct ms_router *router)
{
    if (!router->starting)
        ms_timer_set(router->tick, NEWS_DELAY);
}

static void on_peer_tried(void *context)
{
    struct ms_router *router = context;
    for (uint32_t place = 0; place < router->placement.count; place++) {
        if (router->peers[place] != nullptr && !ms_peer_was_tried(router->peers[place]))
            return;
    }
    end_start(router);
    spread_news(router);
}

static void on_tick(int, short, void *context)
{
    struct ms_router *router = context;
    end_start(router);
    ms_placement_touch(router->config);
    greet_all(router);
    if (router->config->replicas[0] != nullptr)
        ms_timer_set(router->tick, GREETING_INTERVAL);
}

static enum ms_status take_table(struct ms_router *router, const char *table, bool changed,
                                 struct ms_error *err)
{
    bool sound = ms_placement_merge(&router->placement, table, &changed);
    if (changed) {
        router->hooks.on_news(router->hooks.context);
        spread_news(router);
        if (ms_placement_store(router->config, &router->placement, err) != MS_OK)
            ms_log(MS_LOG_ERROR, "cannot store the placement", "error", err->text, nullptr);
    }
    return sound ? MS_OK : ms_fail(err, MS_INVALID, "malformed table in REPLICAS");
}

static enum ms_status on_peer_report(void *context, uint32_t count, bool count_is_news,
                                     const char *table, struct ms_error *err)
{
    struct ms_router *router = context;
    /* A list that leaves this replica out is still in force: others have all of its users. */
    bool left_out = count_is_news && count <= router->placement.self;
    if (left_out)
        ms_placement_end(&router->placement, count);
    MS_TRY(take_table(router, table, left_out, err));
    /* Ours may have changed while the greeting was on its way. */
    g_autoptr(GString) ours = g_string_new(nullptr);
    ms_placement_format(&router->placement, ours);
    if (strcmp(ours->str, table) != 0)
        spread_news(router);
    return MS_OK;
}

static void answer_replicas(struct ms_router *router, struct ms_call *call)
{
    const char *table = call->request.options[0];
    struct ms_error err;
    if (table != nullptr && take_table(router, table, false, &err) != MS_OK) {
        ms_call_refuse(call, err.text);
        return;
    }
    if (table != nullptr)
        ms_call_mark_from_replica(call);
    g_autoptr(GString) reply = g_string_new(nullptr);
    g_string_printf(reply, "OK\treplica=%u\treplicas=%u\tended=", router->placement.self,
                    router->placement.count);
    ms_placement_format(&router->placement, reply);
    g_string_append_c(reply, '\n');
    ms_call_answer_text(call, reply->str, reply->len);
}

static void pass_on(struct ms_router *router, struct ms_call *call)
{
    uint32_t owner = ms_user_replica(call->request.user, router->placement.count);
    ms_metric_count(MS_METRIC_FORWARDED);
    if (ms_call_is_from_replica(call) && owner < router->placement.self)
        ms_call_refuse(call, "the replicas disagree on who has this user; try again once all "
                             "have the same fts_replicas");
    else
        ms_peer_pass(router->peers[owner], call);
}

void ms_router_add(struct ms_router *router, struct ms_call *call)
{
    const struct ms_request *request = &call->request;
    bool is_ours = request->user == nullptr || ms_placement_owns(&router->placement, request->user);
    if (request->verb == MS_VERB_REPLICAS)
        answer_replicas(router, call);
    else if (request->verb == MS_VERB_PRUNE && is_ours)
        ms_call_refuse(call, "this replica owns the user");
    else if (request->verb != MS_VERB_PRUNE && !request->here && !is_ours)
        pass_on(router, call);
    else if (router->starting && request->user != nullptr)
        g_queue_push_tail(&router->held, call);
    else
        router->hooks.serve(router->hooks.context, call);
}

/* A missing resolv.conf leaves the defaults, and addresses need none. */
static struct evdns_base *resolver_new(struct event_base *base)
{
    struct evdns_base *resolver = evdns_base_new(base, 0);
    evdns_base_resolv_conf_parse(resolver, DNS_OPTIONS_ALL, "/etc/resolv.conf");
    /* Some name servers do not keep the letter case of a question. */
    evdns_base_set_option(resolver, "randomize-case", "0");
    return resolver;
}

void ms_router_reloaded(struct ms_router *router)
{
    char **addresses = router->config->replicas;
    uint32_t listed = g_strv_length(addresses);
    if (listed > 0 && router->env.resolver == nullptr)
        router->env.resolver = resolver_new(router->env.base);
    GQueue unanswered = G_QUEUE_INIT;
    for (uint32_t place = 0; place < MS_REPLICAS_MAX; place++) {
        struct ms_peer **peer = &router->peers[place];
        const char *address =
            place < listed && place != router->placement.self ? addresses[place] : nullptr;
        if (*peer != nullptr && g_strcmp0(address, ms_peer_address(*peer)) != 0)
            ms_peer_free(peer, &unanswered);
        if (*peer == nullptr && address != nullptr)
            *peer = ms_peer_new(&router->env, place, address, &router->peer_hooks);
    }
    greet_all(router);
    route_again(router, &unanswered);
    if (listed == 0)
        return;
    ms_log(MS_LOG_INFO, "placed", "replica", MS_LOG_NUMBER(router->placement.self), "replicas",
           MS_LOG_NUMBER(listed), nullptr);
    ms_timer_set(router->tick, GREETING_INTERVAL);
}

enum ms_status ms_router_adopt(struct ms_router *router, const struct ms_config *fresh,
                               struct ms_error *err)
{
    ms_placement_touch(router->config);
    struct ms_placement placement;
    MS_TRY(ms_placement_adopt(fresh, &placement, err));
    router->placement = placement;
    return MS_OK;
}

enum ms_status ms_router_open(struct event_base *base, struct ms_config *config,
                              const struct ms_guards *guards, struct ms_router_hooks hooks,
                              struct ms_router **router_r, struct ms_error *err)
{
    g_autofree struct ms_router *router = g_new0(struct ms_router, 1);
    MS_TRY(ms_placement_adopt(config, &router->placement, err));
    config->placement = &router->placement;
    router->config = config;
    router->hooks = hooks;
    router->env = (struct ms_relay_env){base, nullptr, config, guards, &router->placement};
    router->peer_hooks = (struct ms_peer_hooks){on_peer_report, on_peer_tried, router};
    router->tick = evtimer_new(base, on_tick, router);
    router->starting = router->placement.count > 1;
    ms_router_reloaded(router);
    *router_r = g_steal_pointer(&router);
    return MS_OK;
}

void ms_router_close(struct ms_router **router)
{
    struct ms_router *old = g_steal_pointer(router);
    if (old == nullptr)
        return;
    ms_placement_touch(old->config);
    old->config->placement = nullptr;
    for (uint32_t place = 0; place < MS_REPLICAS_MAX; place++)
        ms_peer_free(&old->peers[place], &old->held);
    g_queue_clear(&old->held);
    if (old->env.resolver != nullptr)
        evdns_base_free(old->env.resolver, 0);
    event_free(old->tick);
    g_free(old);
}
