#include "daemon/queue.h"

enum {
    /* Passes of one name whose identities contradict each other, as those of shared folders do. */
    MAX_NAMESAKES = 256,
    /* What a job costs beyond its structs and names: table slots and the allocator's share. */
    JOB_OVERHEAD_BYTES = 512,
};

#define FIRST_RETRY_DELAY (50 * G_TIME_SPAN_MILLISECOND)

static const struct {
    int64_t max_delay;
    unsigned max_tries;
} retry_rules[] = {
    /* About an hour. After that the next request or search for the mailbox starts afresh. */
    [MS_JOB_PASS] = {G_TIME_SPAN_MINUTE, 70},
    [MS_JOB_TIDY] = {G_TIME_SPAN_MINUTE, 70},
    /* About a minute, since a client waits. */
    [MS_JOB_REQUEST] = {G_TIME_SPAN_SECOND, 65},
};

/* One user's ready jobs of one class. While it has any, it stands in that class's line. */
struct lane {
    struct user *user;
    GQueue jobs;
    GList link;
    int64_t waiting_since;
};

struct user {
    char *name;
    unsigned job_count;
    bool taken;
    GHashTable *passes; /* mailbox name -> GSList of struct job */
    struct job *tidy;
    struct lane lanes[MS_PRIORITY_COUNT];
};

enum job_state {
    JOB_LOOSE, /* new, or between two of the others */
    JOB_READY,
    JOB_DEFERRED,
    JOB_RUNNING,
};

struct job {
    struct ms_job public; /* first, so that either pointer gives the other */
    struct user *user;
    enum job_state state;
    enum ms_priority priority;
    /* The most urgent request that came during the slice, or MS_PRIORITY_COUNT. */
    enum ms_priority asked_again;
    GList link;           /* in its lane, while ready */
    GList request_link;   /* among the requests, if it is one */
    GSequenceIter *place; /* among the deferred, while deferred */
    int64_t due;
    int64_t awaited_until;
    bool backlog;            /* its last slice left work */
    unsigned failures;       /* in a row */
    struct ms_uids suspects; /* messages that have killed a worker once */
    /* All that the merged requests have stated about the mailbox. */
    char guid[MS_GUID_LEN + 1];
    uint32_t uidvalidity;
    char name[];
};

struct class
{
    GQueue line; /* of struct lane; taken users keep their place and are passed over */
    int64_t last_promoted;
};

struct ms_queue {
    GHashTable *users; /* name -> struct user */
    GHashTable *jobs;  /* owns them all */
    struct class classes[MS_PRIORITY_COUNT];
    GSequence *deferred; /* of struct job, by due time */
    GQueue requests;
    size_t bytes;
    size_t max_bytes;
};

static void user_free(void *data)
{
    struct user *user = data;
    GHashTableIter passes;
    g_hash_table_iter_init(&passes, user->passes);
    for (void *namesakes; g_hash_table_iter_next(&passes, NULL, &namesakes);)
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
    queue->users = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, user_free);
    queue->jobs = g_hash_table_new_full(NULL, NULL, job_free, NULL);
    queue->deferred = g_sequence_new(NULL);
    queue->max_bytes = max_bytes;
    return queue;
}

void ms_queue_free(struct ms_queue **queue)
{
    if (*queue == NULL)
        return;
    g_sequence_free((*queue)->deferred);
    g_hash_table_unref((*queue)->jobs);
    g_hash_table_unref((*queue)->users);
    g_clear_pointer(queue, g_free);
}

static struct user *user_get(struct ms_queue *queue, const char *name)
{
    struct user *user = g_hash_table_lookup(queue->users, name);
    if (user != NULL)
        return user;
    user = g_new0(struct user, 1);
    user->name = g_strdup(name);
    user->passes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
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
    job->public = (struct ms_job){kind, job->user->name, .mailbox = {job->name, job->guid}};
    job->priority = priority;
    job->link.data = job;
    g_hash_table_add(queue->jobs, job);
    queue->bytes += job_bytes(job);
    return job;
}

static void job_remove(struct ms_queue *queue, struct job *job)
{
    struct user *user = job->user;
    if (job->public.kind == MS_JOB_PASS) {
        GSList *rest = g_slist_remove(g_hash_table_lookup(user->passes, job->name), job);
        if (rest != NULL)
            g_hash_table_insert(user->passes, g_strdup(job->name), rest);
        else
            g_hash_table_remove(user->passes, job->name);
    }
    if (job->public.kind == MS_JOB_REQUEST)
        g_queue_unlink(&queue->requests, &job->request_link);
    if (user->tidy == job)
        user->tidy = NULL;
    queue->bytes -= job_bytes(job);
    g_hash_table_remove(queue->jobs, job);
    if (--user->job_count == 0)
        g_hash_table_remove(queue->users, user->name);
}

static void job_make_ready(struct ms_queue *queue, struct job *job, int64_t now)
{
    struct lane *lane = &job->user->lanes[job->priority];
    if (g_queue_is_empty(&lane->jobs)) {
        lane->waiting_since = now;
        g_queue_push_tail_link(&queue->classes[job->priority].line, &lane->link);
    }
    g_queue_push_tail_link(&lane->jobs, &job->link);
    job->state = JOB_READY;
}

static int compare_due(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    const struct job *left = a;
    const struct job *right = b;
    return (left->due > right->due) - (left->due < right->due);
}

static void job_defer(struct ms_queue *queue, struct job *job, int64_t due)
{
    job->due = due;
    job->place = g_sequence_insert_sorted(queue->deferred, job, compare_due, NULL);
    job->state = JOB_DEFERRED;
}

static void job_unlink(struct ms_queue *queue, struct job *job)
{
    if (job->state == JOB_DEFERRED)
        g_sequence_remove(job->place);
    if (job->state == JOB_READY) {
        struct lane *lane = &job->user->lanes[job->priority];
        g_queue_unlink(&lane->jobs, &job->link);
        if (g_queue_is_empty(&lane->jobs))
            g_queue_unlink(&queue->classes[job->priority].line, &lane->link);
    }
    job->state = JOB_LOOSE;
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
    GSList *namesakes = user != NULL ? g_hash_table_lookup(user->passes, mailbox->name) : NULL;
    for (const GSList *next = namesakes; next != NULL; next = next->next) {
        if (!contradicts(next->data, mailbox)) {
            *job_r = next->data;
            merge_identity(*job_r, mailbox);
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
    /* A client's request cuts a backoff short: one unreadable message must not delay new mail. */
    if (job->state == JOB_DEFERRED)
        return priority != MS_PRIORITY_BULK;
    /* A delivery makes no backlog urgent. */
    if (priority == MS_PRIORITY_FRESH && job->backlog)
        return false;
    return priority < job->priority;
}

enum ms_status ms_queue_add_pass(struct ms_queue *queue, const char *user,
                                 const struct ms_mailbox_ref *mailbox, uint32_t max_uid,
                                 enum ms_priority priority, int64_t now, struct ms_error *err)
{
    struct job *job;
    MS_TRY(pass_get(queue, user, mailbox, &job, err));
    job->public.max_uid = MAX(job->public.max_uid, max_uid);
    if (priority == MS_PRIORITY_CATCH_UP)
        job->awaited_until = now + MS_QUEUE_CATCH_UP_TIME;

    if (job->state == JOB_RUNNING) {
        job->asked_again = MIN(job->asked_again, priority);
    } else if (advances(job, priority)) {
        job_unlink(queue, job);
        job->priority = priority;
        job_make_ready(queue, job, now);
    }
    return MS_OK;
}

enum ms_status ms_queue_add_tidy(struct ms_queue *queue, const char *user, int64_t now,
                                 struct ms_error *err)
{
    const struct user *known = g_hash_table_lookup(queue->users, user);
    if (known != NULL && known->tidy != NULL) {
        known->tidy->asked_again = MS_PRIORITY_UPKEEP;
        return MS_OK;
    }
    MS_TRY(check_room(queue, err));
    struct job *job = job_new(queue, MS_JOB_TIDY, user, "", MS_PRIORITY_UPKEEP);
    job->user->tidy = job;
    job_defer(queue, job, now + MS_QUEUE_TIDY_DELAY);
    return MS_OK;
}

void ms_queue_add_request(struct ms_queue *queue, const char *user, void *request, int64_t now)
{
    struct job *job = job_new(queue, MS_JOB_REQUEST, user, "", MS_PRIORITY_FRESH);
    job->public.request = request;
    job->awaited_until = INT64_MAX;
    job->request_link.data = job;
    g_queue_push_tail_link(&queue->requests, &job->request_link);
    job_make_ready(queue, job, now);
}

void *ms_queue_withdraw_request(struct ms_queue *queue)
{
    for (const GList *link = queue->requests.head; link != NULL; link = link->next) {
        struct job *job = link->data;
        if (job->state != JOB_RUNNING) {
            void *request = job->public.request;
            job_unlink(queue, job);
            job_remove(queue, job);
            return request;
        }
    }
    return NULL;
}

static struct job *first_deferred(const struct ms_queue *queue)
{
    GSequenceIter *first = g_sequence_get_begin_iter(queue->deferred);
    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

void ms_queue_advance(struct ms_queue *queue, int64_t now)
{
    for (struct job *job; (job = first_deferred(queue)) != NULL && job->due <= now;) {
        job_unlink(queue, job);
        job_make_ready(queue, job, now);
    }
}

int64_t ms_queue_next_due(const struct ms_queue *queue)
{
    const struct job *job = first_deferred(queue);
    return job != NULL ? job->due : INT64_MAX;
}

/* Passes over at most one lane for each running job. */
static struct lane *first_free_lane(const struct class *class)
{
    for (const GList *link = class->line.head; link != NULL; link = link->next) {
        struct lane *lane = link->data;
        if (!lane->user->taken)
            return lane;
    }
    return NULL;
}

static struct lane *choose_lane(struct ms_queue *queue, int64_t now)
{
    struct lane *most_urgent = NULL;
    for (int priority = 0; priority < MS_PRIORITY_COUNT; priority++) {
        struct class *class = &queue->classes[priority];
        struct lane *lane = first_free_lane(class);
        if (lane == NULL)
            continue;
        int64_t patience = priority < MS_PRIORITY_BULK ? MS_QUEUE_PATIENCE : MS_QUEUE_BULK_PATIENCE;
        if (most_urgent == NULL) {
            most_urgent = lane;
        } else if (now - MAX(lane->waiting_since, class->last_promoted) >= patience) {
            class->last_promoted = now;
            return lane;
        }
    }
    return most_urgent;
}

static void send_to_back(GQueue *line, struct lane *lane, int64_t now)
{
    g_queue_unlink(line, &lane->link);
    g_queue_push_tail_link(line, &lane->link);
    lane->waiting_since = now;
}

const struct ms_job *ms_queue_take(struct ms_queue *queue, int64_t now)
{
    struct lane *lane = choose_lane(queue, now);
    if (lane == NULL)
        return NULL;
    struct job *job = g_queue_peek_head(&lane->jobs);
    job_unlink(queue, job);
    job->state = JOB_RUNNING;
    job->asked_again = MS_PRIORITY_COUNT;
    job->user->taken = true;
    return &job->public;
}

/* The class of a job that goes on after a slice. */
static enum ms_priority later_priority(const struct job *job, int64_t now)
{
    if (job->public.kind == MS_JOB_TIDY)
        return MS_PRIORITY_UPKEEP;
    return now < job->awaited_until ? MS_PRIORITY_AWAITED : MS_PRIORITY_BULK;
}

/* Frees the job's user, whose turn in that class is over. */
static struct job *end_slice(struct ms_queue *queue, const struct ms_job *running, int64_t now)
{
    struct job *job = (struct job *)running;
    struct lane *lane = &job->user->lanes[job->priority];
    if (!g_queue_is_empty(&lane->jobs))
        send_to_back(&queue->classes[job->priority].line, lane, now);
    job->user->taken = false;
    job->state = JOB_LOOSE;
    job->priority = later_priority(job, now);
    return job;
}

bool ms_queue_is_last_try(const struct ms_job *job)
{
    return ((const struct job *)job)->failures + 1 >= retry_rules[job->kind].max_tries;
}

static int64_t retry_delay(const struct job *job)
{
    int64_t delay = FIRST_RETRY_DELAY << MIN(job->failures - 1, 20);
    return MIN(delay, retry_rules[job->public.kind].max_delay);
}

void ms_queue_finish(struct ms_queue *queue, const struct ms_job *running, enum ms_outcome outcome,
                     int64_t now)
{
    if (outcome == MS_OUTCOME_RETRY && ms_queue_is_last_try(running))
        outcome = MS_OUTCOME_DONE;
    struct job *job = end_slice(queue, running, now);
    job->failures = outcome == MS_OUTCOME_RETRY ? job->failures + 1 : 0;
    job->backlog = outcome == MS_OUTCOME_MORE;

    if (outcome == MS_OUTCOME_MORE) {
        job_make_ready(queue, job, now);
    } else if (job->asked_again <= MS_PRIORITY_FRESH) {
        job->priority = job->asked_again;
        job_make_ready(queue, job, now);
    } else if (outcome == MS_OUTCOME_RETRY) {
        job_defer(queue, job, now + retry_delay(job));
    } else if (job->asked_again == MS_PRIORITY_BULK) {
        job_make_ready(queue, job, now);
    } else if (job->asked_again == MS_PRIORITY_UPKEEP) {
        job_defer(queue, job, now + MS_QUEUE_TIDY_DELAY);
    } else {
        job_remove(queue, job);
    }
}

void ms_queue_finish_crashed(struct ms_queue *queue, const struct ms_job *running, uint32_t uid,
                             int64_t now)
{
    /* This is progress of a kind, so a folder with many such messages never runs out of tries. */
    struct job *job = end_slice(queue, running, now);
    ms_uids_add(ms_uids_contains(&job->suspects, uid) ? &job->public.skip : &job->suspects, uid);
    job_defer(queue, job, now + FIRST_RETRY_DELAY);
}

bool ms_queue_should_yield(const struct ms_queue *queue, const struct ms_job *running)
{
    const struct job *job = (const struct job *)running;
    /* A first slice may turn out to be a long one, so it yields to first slices of any class. */
    int last = job->priority > MS_PRIORITY_AWAITED ? MS_PRIORITY_AWAITED : MS_PRIORITY_FRESH;
    for (int priority = 0; priority <= last; priority++) {
        if (job->user->lanes[priority].jobs.length > 0 ||
            first_free_lane(&queue->classes[priority]) != NULL)
            return true;
    }
    return false;
}
