/* How requests become jobs, and merge. */
#include "base/metrics.h"
#include "daemon/queue/queue_private.h"

enum {
    /* Passes of one name whose identities contradict each other, as those of shared folders do. */
    MAX_NAMESAKES = 256,
    /* What a job costs beyond its structs and names: table slots and the allocator's share. */
    JOB_OVERHEAD_BYTES = 512,
};

static void user_free(void *data)
{
    struct user *user = data;
    GHashTableIter passes;
    g_hash_table_iter_init(&passes, user->passes);
    for (void *namesakes; g_hash_table_iter_next(&passes, nullptr, &namesakes);)
        g_slist_free(namesakes);
    g_hash_table_unref(user->passes);
    g_free(user->name);
    g_free(user);
}

static void job_free(void *data)
{
    struct job *job = data;
    ms_uids_clear(&job->public.skip);
    ms_uids_clear(&job->suspects);
    g_free(job);
}

struct ms_queue *ms_queue_new(size_t max_bytes)
{
    struct ms_queue *queue = g_new0(struct ms_queue, 1);
    queue->users = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, user_free);
    queue->jobs = g_hash_table_new_full(nullptr, nullptr, job_free, nullptr);
    queue->deferred = g_sequence_new(nullptr);
    queue->max_bytes = max_bytes;
    return queue;
}

void ms_queue_free(struct ms_queue **queue)
{
    if (*queue == nullptr)
        return;
    g_sequence_free((*queue)->deferred);
    g_hash_table_unref((*queue)->jobs);
    g_hash_table_unref((*queue)->users);
    g_clear_pointer(queue, g_free);
}

void ms_queue_observe(struct ms_queue *queue, ms_queue_observer *observer, void *context)
{
    queue->observer = observer;
    queue->observer_context = context;
}

static void tell_observer(const struct ms_queue *queue, const struct job *job, bool ended)
{
    enum ms_job_kind kind = job->public.kind;
    if (queue->observer != nullptr && (kind == MS_JOB_PASS || kind == MS_JOB_TIDY))
        queue->observer(queue->observer_context, &job->public, ended);
}

static struct user *user_get(struct ms_queue *queue, const char *name)
{
    struct user *user = g_hash_table_lookup(queue->users, name);
    if (user != nullptr)
        return user;
    user = g_new0(struct user, 1);
    user->name = g_strdup(name);
    user->passes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (struct lane *lane = user->lanes; lane < user->lanes + MS_PRIORITY_COUNT; lane++)
        *lane = (struct lane){.user = user, .link.data = lane};
    g_hash_table_insert(queue->users, user->name, user);
    return user;
}

static size_t job_bytes(const struct job *job)
{
    return sizeof *job + 2 * strlen(job->name) + strlen(job->user->name) + JOB_OVERHEAD_BYTES;
}

static struct job *job_new(struct ms_queue *queue, enum ms_job_kind kind, const char *user,
                           const char *name, enum ms_priority priority)
{
    size_t name_size = strlen(name) + 1;
    struct job *job = g_malloc0(sizeof *job + name_size);
    memcpy(job->name, name, name_size);
    job->user = user_get(queue, user);
    job->user->job_count++;
    job->public =
        (struct ms_job){kind, job->user->name, .mailbox = {.name = job->name, .guid = job->guid}};
    job->priority = priority;
    job->link.data = job;
    g_hash_table_add(queue->jobs, job);
    queue->bytes += job_bytes(job);
    return job;
}

void ms_job_remove(struct ms_queue *queue, struct job *job)
{
    struct user *user = job->user;
    tell_observer(queue, job, true);
    if (job->public.kind == MS_JOB_PASS) {
        GSList *rest = g_slist_remove(g_hash_table_lookup(user->passes, job->name), job);
        if (rest != nullptr)
            g_hash_table_insert(user->passes, g_strdup(job->name), rest);
        else
            g_hash_table_remove(user->passes, job->name);
    }
    if (job->public.kind == MS_JOB_REQUEST)
        g_queue_unlink(&queue->requests, &job->request_link);
    if (user->tidy == job)
        user->tidy = nullptr;
    queue->paused_count -= job->paused;
    queue->bytes -= job_bytes(job);
    g_hash_table_remove(queue->jobs, job);
    if (--user->job_count == 0)
        g_hash_table_remove(queue->users, user->name);
}

static enum ms_status check_room(const struct ms_queue *queue, struct ms_error *err)
{
    if (queue->bytes >= queue->max_bytes)
        return ms_fail(err, MS_LIMIT, "the index queue is full");
    return MS_OK;
}

static bool contradicts(const struct job *job, const struct ms_mailbox_ref *mailbox)
{
    if (job->guid[0] != '\0' && mailbox->guid[0] != '\0' && strcmp(job->guid, mailbox->guid) != 0)
        return true;
    return job->uidvalidity != 0 && mailbox->uidvalidity != 0 &&
           job->uidvalidity != mailbox->uidvalidity;
}

/* The pass runs with only what every request stated. Otherwise one request with a wrong GUID would
 * cancel another that gave the name alone. */
static void merge_identity(struct job *job, const struct ms_mailbox_ref *mailbox)
{
    struct ms_mailbox_ref *common = &job->public.mailbox;
    if (strcmp(common->guid, mailbox->guid) != 0)
        common->guid = "";
    if (common->uidvalidity != mailbox->uidvalidity)
        common->uidvalidity = 0;
    if (job->guid[0] == '\0')
        g_strlcpy(job->guid, mailbox->guid, sizeof job->guid);
    if (job->uidvalidity == 0)
        job->uidvalidity = mailbox->uidvalidity;
}

static enum ms_status pass_get(struct ms_queue *queue, const char *user_name,
                               const struct ms_mailbox_ref *mailbox, struct job **job_r,
                               struct ms_error *err)
{
    const struct user *user = g_hash_table_lookup(queue->users, user_name);
    GSList *namesakes =
        user != nullptr ? g_hash_table_lookup(user->passes, mailbox->name) : nullptr;
    for (const GSList *next = namesakes; next != nullptr; next = next->next) {
        if (!contradicts(next->data, mailbox)) {
            *job_r = next->data;
            merge_identity(*job_r, mailbox);
            ms_metric_add(MS_METRIC_QUEUE_MERGED, (*job_r)->state != JOB_RUNNING);
            return MS_OK;
        }
    }
    MS_TRY(check_room(queue, err));
    if (g_slist_length(namesakes) >= MAX_NAMESAKES)
        return ms_fail(err, MS_LIMIT, "too many queued folders share that name");

    struct job *job = job_new(queue, MS_JOB_PASS, user_name, mailbox->name, MS_PRIORITY_BULK);
    g_strlcpy(job->guid, mailbox->guid, sizeof job->guid);
    job->uidvalidity = job->public.mailbox.uidvalidity = mailbox->uidvalidity;
    g_hash_table_insert(job->user->passes, g_strdup(job->name), g_slist_append(namesakes, job));
    *job_r = job;
    return MS_OK;
}

/* Whether a request moves a pass that is not running. */
static bool advances(const struct job *job, enum ms_priority priority)
{
    if (job->state == JOB_LOOSE)
        return true;
    /* A delivery makes no backlog urgent. */
    if (priority == MS_PRIORITY_FRESH && job->backlog)
        return false;
    /* A client's request cuts a backoff short: one unreadable message must not delay new mail. */
    if (job->state == JOB_DEFERRED)
        return priority != MS_PRIORITY_BULK;
    return priority < job->priority;
}

static void request_pass(struct ms_queue *queue, struct job *job, uint32_t max_uid,
                         enum ms_priority priority, int64_t now)
{
    if (max_uid > job->public.max_uid)
        ms_job_note_mail(job, now);
    job->public.max_uid = MAX(job->public.max_uid, max_uid);
    if (priority == MS_PRIORITY_CATCH_UP)
        job->awaited_until = now + MS_QUEUE_CATCH_UP_TIME;

    if (job->state == JOB_RUNNING) {
        job->asked_again = MIN(job->asked_again, priority);
    } else if (advances(job, priority)) {
        ms_job_unlink(queue, job);
        job->priority = priority;
        ms_job_make_ready(queue, job, now);
    }
    tell_observer(queue, job, false);
}

enum ms_status ms_queue_add_pass(struct ms_queue *queue, const char *user,
                                 const struct ms_mailbox_ref *mailbox, uint32_t max_uid,
                                 enum ms_priority priority, int64_t now, struct ms_error *err)
{
    struct job *job;
    MS_TRY(pass_get(queue, user, mailbox, &job, err));
    job->public.max_backlog = 0;
    request_pass(queue, job, max_uid, priority, now);
    return MS_OK;
}

enum ms_status ms_queue_add_limited_pass(struct ms_queue *queue, const char *user,
                                         const struct ms_mailbox_ref *mailbox, uint32_t max_uid,
                                         uint32_t max_backlog, int64_t now, struct ms_error *err)
{
    struct job *job;
    MS_TRY(pass_get(queue, user, mailbox, &job, err));
    bool is_new = job->state == JOB_LOOSE;
    job->public.max_backlog = is_new ? max_backlog : MIN(job->public.max_backlog, max_backlog);
    request_pass(queue, job, max_uid, MS_PRIORITY_FRESH, now);
    return MS_OK;
}

enum ms_status ms_queue_add_tidy(struct ms_queue *queue, const char *user, int64_t now,
                                 struct ms_error *err)
{
    const struct user *known = g_hash_table_lookup(queue->users, user);
    if (known != nullptr && known->tidy != nullptr) {
        known->tidy->asked_again = MS_PRIORITY_UPKEEP;
        return MS_OK;
    }
    MS_TRY(check_room(queue, err));
    struct job *job = job_new(queue, MS_JOB_TIDY, user, "", MS_PRIORITY_UPKEEP);
    job->user->tidy = job;
    ms_job_defer(queue, job, now + MS_QUEUE_TIDY_DELAY);
    tell_observer(queue, job, false);
    return MS_OK;
}

void ms_queue_add_sweep(struct ms_queue *queue, const char *user, int64_t now)
{
    ms_job_make_ready(queue, job_new(queue, MS_JOB_SWEEP, user, "", MS_PRIORITY_SWEEP), now);
}

static void add_request(struct ms_queue *queue, const char *user, void *request,
                        enum ms_priority priority, int64_t now)
{
    struct job *job = job_new(queue, MS_JOB_REQUEST, user, "", priority);
    job->public.request = request;
    job->awaited_until = priority == MS_PRIORITY_BULK ? 0 : INT64_MAX;
    job->request_link.data = job;
    g_queue_push_tail_link(&queue->requests, &job->request_link);
    ms_job_make_ready(queue, job, now);
}

void ms_queue_add_push(struct ms_queue *queue, const char *user, void *request,
                       enum ms_priority priority, int64_t now)
{
    struct job *job = job_new(queue, MS_JOB_PUSH, user, "", priority);
    job->public.request = request;
    job->awaited_until = INT64_MAX;
    ms_job_note_mail(job, now);
    ms_job_make_ready(queue, job, now);
}

void ms_queue_drop_user(struct ms_queue *queue, const char *user_name)
{
    const struct user *user = g_hash_table_lookup(queue->users, user_name);
    if (user == nullptr)
        return;
    g_autoptr(GPtrArray) doomed = g_ptr_array_new();
    if (user->tidy != nullptr)
        g_ptr_array_add(doomed, user->tidy);
    GHashTableIter passes;
    g_hash_table_iter_init(&passes, user->passes);
    for (void *namesakes; g_hash_table_iter_next(&passes, nullptr, &namesakes);) {
        for (const GSList *next = namesakes; next != nullptr; next = next->next)
            g_ptr_array_add(doomed, next->data);
    }
    for (guint i = 0; i < doomed->len; i++) {
        ms_job_unlink(queue, doomed->pdata[i]);
        ms_job_remove(queue, doomed->pdata[i]);
    }
}

void ms_queue_add_request(struct ms_queue *queue, const char *user, void *request, int64_t now)
{
    add_request(queue, user, request, MS_PRIORITY_FRESH, now);
}

void ms_queue_add_bulk_request(struct ms_queue *queue, const char *user, void *request, int64_t now)
{
    add_request(queue, user, request, MS_PRIORITY_BULK, now);
}

void *ms_queue_withdraw_request(struct ms_queue *queue)
{
    for (const GList *link = queue->requests.head; link != nullptr; link = link->next) {
        struct job *job = link->data;
        if (job->state != JOB_RUNNING) {
            void *request = job->public.request;
            ms_job_unlink(queue, job);
            ms_job_remove(queue, job);
            return request;
        }
    }
    return nullptr;
}
