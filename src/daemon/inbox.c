#include "daemon/inbox.h"

#include "base/heap.h"
#include "base/log.h"
#include "daemon/timer.h"
#include "daemon/workers/push_task.h"

enum {
    /* A pipeline gathers this much for a commit, unless it pauses or takes too long. */
    GATHER_BYTES = 4 << 20,
    /* Less than this is deliveries; more is bulk work, which gives way to them. */
    BULK_BYTES = 512 << 10,
    MIN_TASK_BYTES = 256 << 10,
    MAX_TASK_BYTES = 16 << 20,
    /* What a message costs beyond its bytes. */
    MESSAGE_OVERHEAD_BYTES = 1 << 10,
    DEADLY_LOSSES = 2,
};

constexpr GTimeSpan GATHER_PAUSE = 5 * G_TIME_SPAN_MILLISECOND;
constexpr GTimeSpan GATHER_TIME = 100 * G_TIME_SPAN_MILLISECOND;
/* After this long with no bulk work, the memory that it went through is given back. */
constexpr GTimeSpan BULK_PAUSE = G_TIME_SPAN_SECOND;

struct push {
    struct ms_call *call;
    uint64_t serial;
    unsigned workers_killed;
};

struct ms_inbox {
    struct ms_inboxes *set;
    char *key;
    bool pipelined;
    bool has_job;
    GQueue waiting; /* of struct push */
    size_t waiting_bytes;
    GQueue sent;       /* the same, by UID */
    size_t task_bytes; /* follows what a worker gets through, as the rest is sent again */
    struct event *gathering;
    int64_t gather_until;
    int64_t last_arrival;
};

struct follower {
    struct ms_call *call;
    uint64_t serial;
    ms_call_fn *resume;
    void *context;
};

struct ms_inboxes {
    struct event_base *base;
    struct ms_queue *queue;
    GHashTable *by_key;
    uint64_t serial;
    GQueue followers;
    struct event *followers_check;
    struct event *bulk_end;
    void (*on_queued)(void *context);
    void *context;
};

static size_t push_bytes(const struct push *push)
{
    return g_bytes_get_size(push->call->payload) + MESSAGE_OVERHEAD_BYTES;
}

/* The request of any of its pushes, or NULL. */
static const struct ms_request *request_of(const struct ms_inbox *inbox)
{
    const GList *link = inbox->sent.head != nullptr ? inbox->sent.head : inbox->waiting.head;
    return link != nullptr ? &((const struct push *)link->data)->call->request : nullptr;
}

static void inbox_free(void *data)
{
    struct ms_inbox *inbox = data;
    g_queue_clear_full(&inbox->waiting, g_free);
    g_queue_clear_full(&inbox->sent, g_free);
    event_free(inbox->gathering);
    g_free(inbox->key);
    g_free(inbox);
}

static void on_bulk_end(int, short, void *)
{
    ms_heap_map_large_blocks();
}

static void note_bulk_work(struct ms_inboxes *inboxes)
{
    ms_heap_reuse_large_blocks();
    ms_timer_set(inboxes->bulk_end, BULK_PAUSE);
}

/* Queues a job, gathers on or frees the inbox, which has no job. Returns whether it queued one. */
static bool schedule(struct ms_inbox *inbox)
{
    if (g_queue_is_empty(&inbox->waiting)) {
        g_hash_table_remove(inbox->set->by_key, inbox->key);
        return false;
    }
    int64_t now = g_get_monotonic_time();
    int64_t due = MIN(inbox->last_arrival + GATHER_PAUSE, inbox->gather_until);
    if (inbox->pipelined && inbox->waiting_bytes < MIN(GATHER_BYTES, inbox->task_bytes) &&
        now < due) {
        ms_timer_set(inbox->gathering, due - now);
        return false;
    }
    evtimer_del(inbox->gathering);
    bool bulk = inbox->pipelined && inbox->waiting_bytes >= BULK_BYTES;
    if (bulk)
        note_bulk_work(inbox->set);
    ms_queue_add_push(inbox->set->queue, request_of(inbox)->user, inbox,
                      bulk ? MS_PRIORITY_AWAITED : MS_PRIORITY_FRESH, now);
    inbox->has_job = true;
    return true;
}

static void schedule_and_tell(struct ms_inbox *inbox)
{
    const struct ms_inboxes *inboxes = inbox->set;
    if (schedule(inbox))
        inboxes->on_queued(inboxes->context);
}

static void on_gathered(int, short, void *inbox)
{
    schedule_and_tell(inbox);
}

static struct ms_inbox *inbox_get(struct ms_inboxes *inboxes, const struct ms_call *call)
{
    const struct ms_request *request = &call->request;
    g_autofree char *key = g_strdup_printf(
        "%d %s %u %zu %s%s", call->pipelined, request->mailbox.guid, request->mailbox.uidvalidity,
        strlen(request->user), request->user, request->mailbox.name);
    struct ms_inbox *inbox = g_hash_table_lookup(inboxes->by_key, key);
    if (inbox != nullptr)
        return inbox;
    inbox = g_new(struct ms_inbox, 1);
    *inbox = (struct ms_inbox){
        .set = inboxes,
        .key = g_steal_pointer(&key),
        .pipelined = call->pipelined,
        .task_bytes = MAX_TASK_BYTES,
        .gathering = evtimer_new(inboxes->base, on_gathered, inbox),
        .gather_until = g_get_monotonic_time() + GATHER_TIME,
    };
    g_hash_table_insert(inboxes->by_key, inbox->key, inbox);
    return inbox;
}

void ms_inboxes_add(struct ms_inboxes *inboxes, struct ms_call *call)
{
    struct ms_inbox *inbox = inbox_get(inboxes, call);
    struct push *push = g_new(struct push, 1);
    *push = (struct push){.call = call, .serial = inboxes->serial++};
    g_queue_push_tail(&inbox->waiting, push);
    inbox->waiting_bytes += push_bytes(push);
    inbox->last_arrival = g_get_monotonic_time();
    if (!inbox->has_job)
        schedule_and_tell(inbox);
}

static int compare_uids(const void *a, const void *b, void *)
{
    uint32_t first = ((const struct push *)a)->call->request.uid;
    uint32_t second = ((const struct push *)b)->call->request.uid;
    return (first > second) - (first < second);
}

static enum ms_push_fate fate_of(const struct push *push)
{
    if (push->workers_killed >= DEADLY_LOSSES)
        return MS_PUSH_DEADLY;
    if (push->call->request.unreadable)
        return MS_PUSH_UNREADABLE;
    return push->call->request.omitted ? MS_PUSH_OMITTED : MS_PUSH_INDEX;
}

bool ms_inbox_make_task(struct ms_inbox *inbox, struct ms_task *task)
{
    const struct ms_request *request = request_of(inbox);
    if (request == nullptr)
        return false;
    inbox->gather_until = g_get_monotonic_time() + GATHER_TIME;
    size_t bytes = 0;
    while (bytes < inbox->task_bytes && !g_queue_is_empty(&inbox->waiting)) {
        g_queue_push_tail_link(&inbox->sent, g_queue_pop_head_link(&inbox->waiting));
        bytes += push_bytes(inbox->sent.tail->data);
    }
    inbox->waiting_bytes -= bytes;
    g_queue_sort(&inbox->sent, compare_uids, nullptr);
    for (const GList *link = inbox->sent.head; link != nullptr; link = link->next) {
        const struct push *push = link->data;
        ms_push_task_add(task->text, &push->call->request, push->call->payload, fate_of(push));
    }
    task->kind = MS_TASK_PUSH;
    task->user = request->user;
    task->mailbox = request->mailbox;
    return true;
}

static void check_followers_soon(struct ms_inboxes *inboxes)
{
    if (!g_queue_is_empty(&inboxes->followers))
        event_active(inboxes->followers_check, EV_TIMEOUT, 0);
}

static void take_back(struct ms_inbox *inbox)
{
    for (GList *link; (link = g_queue_pop_tail_link(&inbox->sent)) != nullptr;) {
        g_queue_push_head_link(&inbox->waiting, link);
        inbox->waiting_bytes += push_bytes(link->data);
    }
    check_followers_soon(inbox->set);
}

/* Gives the first `count` of those sent this reply. Returns their bytes. */
static size_t answer_sent(struct ms_inbox *inbox, size_t count, const void *reply, size_t len)
{
    size_t bytes = 0;
    for (; count > 0 && !g_queue_is_empty(&inbox->sent); count--) {
        g_autofree struct push *push = g_queue_pop_head(&inbox->sent);
        bytes += push_bytes(push);
        ms_call_answer_text(push->call, reply, len);
    }
    return bytes;
}

void ms_inbox_on_result(struct ms_inbox *inbox, enum ms_outcome outcome, struct evbuffer *reply)
{
    uint32_t done;
    if (ms_channel_reply_number(reply, &done)) {
        size_t bytes = answer_sent(inbox, done, "OK\n", strlen("OK\n"));
        size_t next =
            g_queue_is_empty(&inbox->sent) ? MAX(inbox->task_bytes, 2 * bytes) : bytes + bytes / 4;
        inbox->task_bytes = CLAMP(next, MIN_TASK_BYTES, MAX_TASK_BYTES);
    } else if (outcome == MS_OUTCOME_DONE) {
        answer_sent(inbox, SIZE_MAX, evbuffer_pullup(reply, -1), evbuffer_get_length(reply));
    }
    take_back(inbox);
}

/* Returns whether a message was to blame that had not been given up on. */
static bool blame(struct ms_inbox *inbox, uint32_t uid)
{
    bool found = false;
    for (const GList *link = inbox->sent.head; link != nullptr; link = link->next) {
        struct push *push = link->data;
        if (push->call->request.uid == uid && fate_of(push) == MS_PUSH_INDEX) {
            push->workers_killed++;
            found = true;
        }
    }
    return found;
}

void ms_inbox_on_loss(struct ms_inbox *inbox, bool begun, uint32_t uid)
{
    if (blame(inbox, uid)) {
        const struct ms_request *request = request_of(inbox);
        ms_metric_count(MS_METRIC_INDEX_BUILD_HALTS);
        ms_log(MS_LOG_ERROR, "worker lost while it read a message", "user", request->user, "folder",
               request->mailbox.name, "uid", MS_LOG_NUMBER(uid), nullptr);
    } else if (begun) {
        for (guint left = inbox->sent.length; left > 0; left--) {
            struct push *push = g_queue_pop_head(&inbox->sent);
            if (ms_call_survives_loss(push->call))
                g_queue_push_tail(&inbox->sent, push);
            else
                g_free(push);
        }
    }
    take_back(inbox);
}

void ms_inbox_refuse(struct ms_inbox *inbox, const char *text)
{
    for (struct push *push; (push = g_queue_pop_head(&inbox->waiting)) != nullptr; g_free(push))
        ms_call_refuse(push->call, text);
    inbox->waiting_bytes = 0;
    check_followers_soon(inbox->set);
}

void ms_inbox_on_job_end(struct ms_inbox *inbox)
{
    inbox->has_job = false;
    schedule(inbox);
}

void ms_inboxes_refuse(struct ms_inboxes *inboxes, const char *text)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, inboxes->by_key);
    for (void *inbox; g_hash_table_iter_next(&all, nullptr, &inbox);)
        ms_inbox_refuse(inbox, text);
}

static bool concerns(const struct ms_request *change, const struct ms_request *push)
{
    const struct ms_mailbox_ref *folder = ms_request_folder(change);
    return strcmp(change->user, push->user) == 0 &&
           (folder == nullptr || strcmp(folder->name, push->mailbox.name) == 0 ||
            (folder->guid[0] != '\0' && strcmp(folder->guid, push->mailbox.guid) == 0));
}

static bool has_earlier(const GQueue *pushes, uint64_t serial)
{
    const GList *link = pushes->head;
    while (link != nullptr && ((const struct push *)link->data)->serial >= serial)
        link = link->next;
    return link != nullptr;
}

static gboolean holds_up([[maybe_unused]] void *key, void *value, void *context)
{
    const struct ms_inbox *inbox = value;
    const struct follower *follower = context;
    const struct ms_request *request = request_of(inbox);
    return request != nullptr && concerns(&follower->call->request, request) &&
           (has_earlier(&inbox->sent, follower->serial) ||
            has_earlier(&inbox->waiting, follower->serial));
}

/* Takes over the follower. */
static void resume_or_keep(struct ms_inboxes *inboxes, struct follower *follower)
{
    if (g_hash_table_find(inboxes->by_key, holds_up, follower) != nullptr) {
        g_queue_push_tail(&inboxes->followers, follower);
        return;
    }
    follower->resume(follower->context, follower->call);
    g_free(follower);
}

static void on_followers_check(int, short, void *context)
{
    struct ms_inboxes *inboxes = context;
    for (guint left = inboxes->followers.length; left > 0; left--)
        resume_or_keep(inboxes, g_queue_pop_head(&inboxes->followers));
}

void ms_inboxes_after(struct ms_inboxes *inboxes, struct ms_call *call, ms_call_fn *resume,
                      void *context)
{
    struct follower *follower = g_new(struct follower, 1);
    *follower = (struct follower){call, inboxes->serial, resume, context};
    resume_or_keep(inboxes, follower);
}

struct ms_inboxes *ms_inboxes_new(struct event_base *base, struct ms_queue *queue,
                                  void (*on_queued)(void *context), void *context)
{
    struct ms_inboxes *inboxes = g_new(struct ms_inboxes, 1);
    *inboxes = (struct ms_inboxes){
        .base = base,
        .queue = queue,
        .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, inbox_free),
        .followers_check = evtimer_new(base, on_followers_check, inboxes),
        .bulk_end = evtimer_new(base, on_bulk_end, nullptr),
        .on_queued = on_queued,
        .context = context,
    };
    return inboxes;
}

void ms_inboxes_free(struct ms_inboxes **inboxes)
{
    if (*inboxes == nullptr)
        return;
    g_hash_table_unref((*inboxes)->by_key);
    g_queue_clear_full(&(*inboxes)->followers, g_free);
    event_free((*inboxes)->followers_check);
    event_free((*inboxes)->bulk_end);
    g_clear_pointer(inboxes, g_free);
}
