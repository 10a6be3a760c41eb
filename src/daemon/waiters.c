#include "daemon/waiters.h"

#include "daemon/timer.h"
#include "daemon/workers/channel.h"
#include "handler/watch_verb.h"

/* Finds the commits that we hear nothing of: another daemon's, or under another name of the user.
 * For WATCH, it also finds the changes to a mail store that nobody announces. */
constexpr GTimeSpan RECHECK_TIME = G_TIME_SPAN_SECOND;

struct waiter {
    struct ms_waiters *set;
    struct ms_call *call;
    ms_call_fn *ask;
    void *context;
    int64_t deadline;
    struct event *timer;
    bool asking;
    bool woken; /* while asking, so that the reply may be from before the commit */
};

struct ms_waiters {
    struct event_base *base;
    GHashTable *by_user; /* name -> GPtrArray of struct waiter */
};

static void waiter_free(void *data)
{
    struct waiter *waiter = data;
    event_free(waiter->timer);
    g_free(waiter);
}

static void waiter_remove(struct waiter *waiter)
{
    GHashTable *by_user = waiter->set->by_user;
    const char *user = waiter->call->request.user;
    GPtrArray *peers = g_hash_table_lookup(by_user, user);
    g_ptr_array_remove_fast(peers, waiter);
    if (peers->len == 0)
        g_hash_table_remove(by_user, user);
}

static bool falls_short(const struct ms_request *request, struct evbuffer *reply)
{
    if (request->verb == MS_VERB_WATCH) {
        char start[sizeof MS_WATCH_NO_NEWS] = "";
        evbuffer_copyout(reply, start, sizeof start - 1);
        return strcmp(start, MS_WATCH_NO_NEWS) == 0;
    }
    uint32_t checkpoint;
    return ms_channel_reply_number(reply, &checkpoint) && checkpoint < request->uid;
}

static bool drops_reply(void *context, struct evbuffer *reply)
{
    struct waiter *waiter = context;
    int64_t left = waiter->deadline - g_get_monotonic_time();
    if (left <= 0 || !falls_short(&waiter->call->request, reply)) {
        waiter_remove(waiter);
        return false;
    }
    waiter->asking = false;
    ms_timer_set(waiter->timer, waiter->woken ? 0 : MIN(left, RECHECK_TIME));
    return true;
}

static void ask_now(int, short, void *context)
{
    struct waiter *waiter = context;
    waiter->asking = true;
    waiter->woken = false;
    waiter->ask(waiter->context, waiter->call);
}

void ms_waiters_add(struct ms_waiters *waiters, struct ms_call *call, ms_call_fn *ask,
                    void *context)
{
    struct waiter *waiter = g_new(struct waiter, 1);
    *waiter = (struct waiter){
        .set = waiters,
        .call = call,
        .ask = ask,
        .context = context,
        .deadline = g_get_monotonic_time() + call->request.wait_ms * G_TIME_SPAN_MILLISECOND,
        .timer = evtimer_new(waiters->base, ask_now, waiter),
    };
    GPtrArray *peers = g_hash_table_lookup(waiters->by_user, call->request.user);
    if (peers == nullptr) {
        peers = g_ptr_array_new_with_free_func(waiter_free);
        g_hash_table_insert(waiters->by_user, g_strdup(call->request.user), peers);
    }
    g_ptr_array_add(peers, waiter);
    call->drops_reply = drops_reply;
    call->drop_context = waiter;
    ask_now(-1, 0, waiter);
}

void ms_waiters_wake(struct ms_waiters *waiters, const char *user)
{
    const GPtrArray *peers = g_hash_table_lookup(waiters->by_user, user);
    for (guint i = 0; peers != nullptr && i < peers->len; i++) {
        struct waiter *waiter = peers->pdata[i];
        waiter->woken = true;
        if (!waiter->asking)
            ms_timer_set(waiter->timer, 0);
    }
}

struct ms_waiters *ms_waiters_new(struct event_base *base)
{
    struct ms_waiters *waiters = g_new(struct ms_waiters, 1);
    waiters->base = base;
    waiters->by_user =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return waiters;
}

void ms_waiters_free(struct ms_waiters **waiters)
{
    if (*waiters == nullptr)
        return;
    g_hash_table_unref((*waiters)->by_user);
    g_clear_pointer(waiters, g_free);
}
