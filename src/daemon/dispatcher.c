#include "daemon/dispatcher.h"

#include "daemon/turns.h"
#include "daemon/workers/worker.h"

enum {
    /* On top of the time that a search may spend scanning. */
    STALL_MS = 60 * 1000
};

/* A task's work is the GList of its calls. */
struct ms_dispatcher {
    enum ms_route route;
    const struct ms_config *config;
    struct ms_dispatcher *bypass; /* for STATUS while every search worker is busy */
    struct ms_turns *waiting;
    struct ms_pool *pool;
    struct ms_indexer *indexer;
};

static unsigned stall_ms(const struct ms_dispatcher *dispatcher)
{
    return STALL_MS + dispatcher->config->scan_time_ms;
}

static void enqueue(struct ms_dispatcher *dispatcher, struct ms_call *call)
{
    const struct ms_request *request = &call->request;
    if (dispatcher->route == MS_ROUTE_SEARCH) {
        ms_turns_push(dispatcher->waiting, request->user, call);
        return;
    }
    if (request->verb != MS_VERB_EXPUNGE) {
        g_autofree char *alone = g_strdup_printf("%p", (void *)call);
        ms_turns_push(dispatcher->waiting, alone, call);
        return;
    }
    /* No field of an EXPUNGE can hold a TAB. */
    g_autofree char *mailbox =
        g_strdup_printf("%s\t%s\t%s\t%u", request->user, request->mailbox.name,
                        request->mailbox.guid, request->mailbox.uidvalidity);
    ms_turns_push(dispatcher->waiting, mailbox, call);
}

static bool send_read(struct ms_dispatcher *dispatcher)
{
    struct ms_call *call;
    while ((call = ms_turns_pop(dispatcher->waiting)) != nullptr && ms_call_is_abandoned(call))
        ms_call_refuse(call, "the client has gone");
    if (call == nullptr)
        return false;
    struct ms_task task = {MS_TASK_REQUEST, call->request.user, .line = ms_bytes_of(call->line)};
    ms_pool_send(dispatcher->pool, &task, g_list_prepend(nullptr, call), stall_ms(dispatcher));
    return true;
}

static bool send_changes(struct ms_dispatcher *dispatcher)
{
    GList *calls = ms_turns_pop_all(dispatcher->waiting);
    if (calls == nullptr)
        return false;
    MS_AUTO_UIDS struct ms_uids uids = {};
    for (const GList *link = calls; link != nullptr; link = link->next) {
        const struct ms_call *call = link->data;
        if (call->request.uid != 0) /* no message has it */
            ms_uids_add(&uids, call->request.uid);
    }
    const struct ms_call *first = calls->data;
    struct ms_task task = {MS_TASK_EXPUNGE, first->request.user, first->request.mailbox,
                           .uids = uids};
    if (first->request.verb != MS_VERB_EXPUNGE) {
        task.kind = MS_TASK_REQUEST;
        task.line = ms_bytes_of(first->line);
    }
    ms_pool_send(dispatcher->pool, &task, calls, stall_ms(dispatcher));
    return true;
}

static void dispatch(void *context)
{
    struct ms_dispatcher *dispatcher = context;
    const char *refusal = ms_pool_refusal(dispatcher->pool);
    for (struct ms_call *call; refusal != nullptr && (call = ms_turns_pop(dispatcher->waiting));)
        ms_call_refuse(call, refusal);

    bool sent = true;
    while (sent && ms_pool_has_idle(dispatcher->pool))
        sent =
            dispatcher->route == MS_ROUTE_SEARCH ? send_read(dispatcher) : send_changes(dispatcher);
}

static void on_result(void *context, void *work, const struct ms_task_result *result,
                      struct evbuffer *reply)
{
    struct ms_dispatcher *dispatcher = context;
    g_autoptr(GList) calls = work;
    struct ms_call *first = calls->data;
    ms_indexer_add_followup(dispatcher->indexer, first->request.user, &result->followup);
    if (dispatcher->route == MS_ROUTE_CATALOG)
        ms_waiters_wake(ms_indexer_waiters(dispatcher->indexer), first->request.user);

    for (const GList *link = calls->next; link != nullptr; link = link->next)
        ms_call_answer_text(link->data, evbuffer_pullup(reply, -1), evbuffer_get_length(reply));
    if (result->outcome == MS_OUTCOME_DONE)
        ms_call_answer(first, reply);
    else
        ms_call_refuse(first, "another process holds the index");
}

static void on_loss(void *context, void *work, bool begun, [[maybe_unused]] uint32_t uid)
{
    g_autoptr(GList) calls = work;
    for (const GList *link = calls; link != nullptr; link = link->next) {
        if (!begun || ms_call_survives_loss(link->data))
            enqueue(context, link->data);
    }
}

/* `settings` comes with the pool's role, size, metric and config. */
static struct ms_dispatcher *dispatcher_new(struct event_base *base, enum ms_route route,
                                            struct ms_indexer *indexer,
                                            struct ms_pool_settings settings)
{
    struct ms_dispatcher *dispatcher = g_new(struct ms_dispatcher, 1);
    *dispatcher = (struct ms_dispatcher){
        .route = route,
        .config = settings.config,
        .waiting = ms_turns_new(),
        .indexer = indexer,
    };
    settings.main = ms_worker_run;
    settings.on_result = on_result;
    settings.on_loss = on_loss;
    settings.on_change = dispatch;
    settings.context = dispatcher;
    dispatcher->pool = ms_pool_new(base, &settings);
    return dispatcher;
}

struct ms_dispatcher *ms_dispatcher_new(struct event_base *base, const struct ms_config *config,
                                        enum ms_route route, struct ms_indexer *indexer)
{
    const struct ms_pool_settings catalog = {"catalog", 1, MS_METRIC_CRASHES_CATALOG,
                                             .config = config};
    const struct ms_pool_settings status = {"status", 1, MS_METRIC_CRASHES_STATUS,
                                            .config = config};
    const struct ms_pool_settings search = {"search", config->search_workers,
                                            MS_METRIC_CRASHES_SEARCH, .config = config};
    if (route == MS_ROUTE_CATALOG)
        return dispatcher_new(base, route, indexer, catalog);
    struct ms_dispatcher *dispatcher = dispatcher_new(base, route, indexer, search);
    dispatcher->bypass = dispatcher_new(base, route, indexer, status);
    return dispatcher;
}

void ms_dispatcher_free(struct ms_dispatcher **dispatcher)
{
    if (*dispatcher == nullptr)
        return;
    ms_dispatcher_free(&(*dispatcher)->bypass);
    ms_pool_free(&(*dispatcher)->pool);
    ms_turns_free(&(*dispatcher)->waiting);
    g_clear_pointer(dispatcher, g_free);
}

struct ms_pool *ms_dispatcher_pool(const struct ms_dispatcher *dispatcher)
{
    return dispatcher->pool;
}

struct ms_pool *ms_dispatcher_status_pool(const struct ms_dispatcher *dispatcher)
{
    return dispatcher->bypass->pool;
}

void ms_dispatcher_add(struct ms_dispatcher *dispatcher, struct ms_call *call)
{
    if (call->request.verb == MS_VERB_STATUS && !ms_pool_has_idle(dispatcher->pool))
        dispatcher = dispatcher->bypass;
    enqueue(dispatcher, call);
    dispatch(dispatcher);
}
