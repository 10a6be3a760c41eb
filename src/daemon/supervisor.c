#include "daemon/supervisor.h"

#include <signal.h>
#include <systemd/sd-daemon.h>

#include "base/log.h"
#include "daemon/clock_watch.h"
#include "daemon/dispatcher.h"
#include "daemon/log_setup.h"
#include "daemon/net/listener.h"
#include "daemon/net/router.h"
#include "daemon/telemetry.h"
#include "daemon/timer.h"
#include "handler/handler.h"

/* Workers that take longer to stop are killed, which loses nothing that was committed. It is below
 * the 30 seconds that Kubernetes allows. */
constexpr GTimeSpan STOP_TIME_LIMIT = 20 * G_TIME_SPAN_SECOND;

enum {
    POOL_COUNT = 5
};

struct supervisor {
    struct ms_config *config;
    const char *config_path;
    struct event_base *base;
    struct event *sigterm;
    struct event *sigint;
    struct event *sighup;
    struct event *stop_deadline;
    struct ms_guards guards;
    struct ms_connections *connections;
    struct ms_router *router;
    struct ms_listener *listener; /* NULL once the daemon is stopping */
    struct ms_indexer *indexer;
    struct ms_dispatcher *searches;
    struct ms_dispatcher *expunges;
    struct ms_pool *pools[POOL_COUNT];
    struct ms_telemetry *telemetry;
    struct ms_clock_watch *clock_watch;
    struct ms_metrics metrics;
};

static void answer_at_once(struct supervisor *supervisor, struct ms_call *call)
{
    struct ms_error err;
    if (call->request.user != nullptr &&
        ms_indexer_add_pass(supervisor->indexer, &call->request, &err) != MS_OK) {
        ms_call_refuse(call, err.text);
        return;
    }
    g_autoptr(GString) reply = g_string_new(nullptr);
    ms_reply_at_once(supervisor->config, &call->request, reply);
    ms_call_answer_text(call, reply->str, reply->len);
}

static void route_call(void *context, struct ms_call *call)
{
    struct supervisor *supervisor = context;
    if (supervisor->listener == nullptr) {
        ms_call_refuse(call, MS_REFUSAL_STOPPING);
        return;
    }
    switch (call->request.route) {
    case MS_ROUTE_SUPERVISOR:
        if (call->request.verb == MS_VERB_QUEUE)
            ms_indexer_report(supervisor->indexer, call);
        else
            answer_at_once(supervisor, call);
        break;
    case MS_ROUTE_SEARCH:
        ms_dispatcher_add(supervisor->searches, call);
        break;
    case MS_ROUTE_CATALOG:
        ms_dispatcher_add(supervisor->expunges, call);
        break;
    case MS_ROUTE_INDEX:
    case MS_ROUTE_PUSH:
        ms_indexer_add_call(supervisor->indexer, call);
        break;
    }
}

static void on_own_call(void *context, struct ms_call *call)
{
    struct supervisor *supervisor = context;
    enum ms_verb verb = call->request.verb;
    if (verb == MS_VERB_DELETEFOLDER || verb == MS_VERB_RENAMEFOLDER ||
        verb == MS_VERB_DELETEUSER || verb == MS_VERB_PRUNE)
        ms_inboxes_after(ms_indexer_inboxes(supervisor->indexer), call, route_call, supervisor);
    else if (call->request.wait_ms > 0)
        ms_waiters_add(ms_indexer_waiters(supervisor->indexer), call, route_call, supervisor);
    else
        route_call(supervisor, call);
}

static void on_call(void *context, struct ms_call *call)
{
    ms_router_add(((struct supervisor *)context)->router, call);
}

static void renew_workers(void *context)
{
    struct supervisor *supervisor = context;
    for (int i = 0; supervisor->listener != nullptr && i < POOL_COUNT; i++)
        ms_pool_renew(supervisor->pools[i]);
}

static void on_stop_signal(int signal_number, short, void *context)
{
    struct supervisor *supervisor = context;
    if (supervisor->listener == nullptr)
        return;
    ms_log(MS_LOG_INFO, "stopping", "signal", g_strsignal(signal_number), nullptr);
    sd_notify(false, "STOPPING=1");
    ms_listener_close(&supervisor->listener);
    for (int i = 0; i < POOL_COUNT; i++)
        ms_pool_stop(supervisor->pools[i]);
    ms_timer_set(supervisor->stop_deadline, STOP_TIME_LIMIT);
}

static void on_stop_deadline(int, short, void *context)
{
    struct supervisor *supervisor = context;
    for (int i = 0; i < POOL_COUNT; i++)
        ms_pool_kill(supervisor->pools[i]);
}

/* The steps of a reload that can fail. */
static enum ms_status adopt_network(void *context, const struct ms_config *fresh,
                                    struct ms_error *err)
{
    struct supervisor *supervisor = context;
    MS_AUTO(ms_guards_clear) struct ms_guards guards = {};
    MS_TRY(ms_guards_load(fresh, &guards, err));
    MS_TRY(ms_router_adopt(supervisor->router, fresh, err));
    ms_guards_clear(&supervisor->guards);
    supervisor->guards = guards;
    guards = (struct ms_guards){};
    return MS_OK;
}

static void on_reload_signal(int, short, void *context)
{
    struct supervisor *supervisor = context;
    if (supervisor->listener == nullptr)
        return;
    struct ms_error err;
    if (ms_config_reload(supervisor->config, supervisor->config_path, adopt_network, supervisor,
                         &err) != MS_OK) {
        ms_metric_count(MS_METRIC_RELOADS_FAILED);
        ms_log(MS_LOG_ERROR, "reload failed; the old settings stay", "error", err.text, nullptr);
        return;
    }
    ms_log_configure(supervisor->config);
    ms_config_log_remarks(supervisor->config);
    ms_indexer_reloaded(supervisor->indexer);
    renew_workers(supervisor);
    ms_router_reloaded(supervisor->router);
    ms_metric_count(MS_METRIC_RELOADS_OK);
    ms_log(MS_LOG_INFO, "reloaded", "file", supervisor->config_path, nullptr);
}

static void collect_metrics(void *context, struct ms_metrics *total)
{
    const struct supervisor *supervisor = context;
    ms_indexer_measure(supervisor->indexer);
    ms_metrics_merge(total, &supervisor->metrics, true);
    for (int i = 0; i < POOL_COUNT; i++)
        ms_pool_add_metrics(supervisor->pools[i], total);
}

static struct ms_readiness readiness(void *context)
{
    const struct supervisor *supervisor = context;
    struct ms_readiness checks = {.listening = supervisor->listener != nullptr, .workers = true};
    for (int i = 0; i < POOL_COUNT; i++)
        checks.workers &= ms_pool_refusal(supervisor->pools[i]) == nullptr;
    return checks;
}

static bool has_stopped(const struct supervisor *supervisor)
{
    bool stopped = supervisor->listener == nullptr;
    for (int i = 0; stopped && i < POOL_COUNT; i++)
        stopped = !ms_pool_has_workers(supervisor->pools[i]);
    return stopped;
}

static enum ms_status supervisor_start(struct supervisor *supervisor,
                                       const struct ms_config *config, struct ms_error *err)
{
    struct event_base *base = supervisor->base = event_base_new();
    if (base == nullptr)
        return ms_fail_errno(err, "create the event loop");
    supervisor->stop_deadline = evtimer_new(base, on_stop_deadline, supervisor);
    supervisor->sigterm = evsignal_new(base, SIGTERM, on_stop_signal, supervisor);
    supervisor->sigint = evsignal_new(base, SIGINT, on_stop_signal, supervisor);
    supervisor->sighup = evsignal_new(base, SIGHUP, on_reload_signal, supervisor);
    evsignal_add(supervisor->sighup, nullptr);
    evsignal_add(supervisor->sigterm, nullptr);
    evsignal_add(supervisor->sigint, nullptr);
    supervisor->clock_watch = ms_clock_watch_new(base);

    MS_TRY(ms_guards_load(config, &supervisor->guards, err));
    supervisor->connections =
        ms_connections_new(base, config, &supervisor->guards, on_call, supervisor);
    MS_TRY(ms_listener_open(base, config, supervisor->connections, &supervisor->listener, err));
    struct ms_router_hooks routing = {on_own_call, renew_workers, supervisor};
    MS_TRY(ms_router_open(base, supervisor->config, &supervisor->guards, routing,
                          &supervisor->router, err));
    struct ms_telemetry_hooks hooks = {collect_metrics, readiness, supervisor};
    MS_TRY(ms_telemetry_open(base, config, &hooks, &supervisor->telemetry, err));

    supervisor->indexer = ms_indexer_new(base, config);
    supervisor->searches = ms_dispatcher_new(base, config, MS_ROUTE_SEARCH, supervisor->indexer);
    supervisor->expunges = ms_dispatcher_new(base, config, MS_ROUTE_CATALOG, supervisor->indexer);
    supervisor->pools[0] = ms_indexer_pool(supervisor->indexer);
    supervisor->pools[1] = ms_dispatcher_pool(supervisor->searches);
    supervisor->pools[2] = ms_dispatcher_pool(supervisor->expunges);
    supervisor->pools[3] = ms_indexer_decode_pool(supervisor->indexer);
    supervisor->pools[4] = ms_dispatcher_status_pool(supervisor->searches);
    return MS_OK;
}

static void supervisor_clear(struct supervisor *supervisor)
{
    ms_listener_close(&supervisor->listener);
    ms_telemetry_close(&supervisor->telemetry);
    ms_dispatcher_free(&supervisor->expunges);
    ms_dispatcher_free(&supervisor->searches);
    ms_indexer_free(&supervisor->indexer);
    ms_router_close(&supervisor->router);
    ms_connections_free(&supervisor->connections);
    ms_guards_clear(&supervisor->guards);
    ms_clock_watch_free(&supervisor->clock_watch);
    g_clear_pointer(&supervisor->stop_deadline, event_free);
    g_clear_pointer(&supervisor->sighup, event_free);
    g_clear_pointer(&supervisor->sigint, event_free);
    g_clear_pointer(&supervisor->sigterm, event_free);
    g_clear_pointer(&supervisor->base, event_base_free);
    ms_metrics_use(nullptr);
}

enum ms_status ms_supervisor_run(struct ms_config *config, const char *config_path,
                                 struct ms_error *err)
{
    MS_AUTO(supervisor_clear)
    struct supervisor supervisor = {.config = config, .config_path = config_path};
    ms_metrics_use(&supervisor.metrics);
    MS_TRY(ms_log_share_level(err));
    MS_TRY(supervisor_start(&supervisor, config, err));
    g_autofree char *addresses = g_strjoinv(",", config->listen);
    ms_log(MS_LOG_INFO, "listening", "address", addresses, "version", MS_VERSION, "engine",
           config->engine, "index_workers", MS_LOG_NUMBER(config->index_workers), "search_workers",
           MS_LOG_NUMBER(config->search_workers), nullptr);
    sd_notify(false, "READY=1");

    while (!has_stopped(&supervisor)) {
        if (event_base_loop(supervisor.base, EVLOOP_ONCE) < 0)
            return ms_fail_errno(err, "wait for events");
    }
    ms_log(MS_LOG_INFO, "stopped", nullptr);
    return MS_OK;
}
