/* Each lane is a thread that takes one user after another, and does for each what a run with -u
 * does. Only the main thread prints. */
#include "batch.h"

#include "base/scope.h"
#include "ownership.h"
#include "progress.h"
#include "service/users/users.h"
#include "user_list.h"
#include "verbs.h"

constexpr GTimeSpan REDRAW_TIME = 100 * G_TIME_SPAN_MILLISECOND;
/* How long a daemon that has gone may take to come back. */
constexpr GTimeSpan RESTART_TIME = 30 * G_TIME_SPAN_SECOND;

struct outcome {
    const char *user;
    enum ms_status status;
    char *text; /* the summary, or the cause */
};

struct batch {
    const struct session *session;
    const struct options *options;
    GPtrArray *users;
    atomic_uint next;
    atomic_bool daemon_is_gone;
    GAsyncQueue *outcomes; /* one for each user */
};

struct lane {
    struct batch *batch;
    GThread *thread;
    _Atomic float share; /* of the user in hand */
};

static bool daemon_answers(const struct batch *batch)
{
    return mailseek_ping(batch->session->client, nullptr) == MAILSEEK_OK;
}

static bool daemon_returns(struct batch *batch)
{
    gint64 deadline = g_get_monotonic_time() + RESTART_TIME;
    while (!batch->daemon_is_gone && g_get_monotonic_time() < deadline) {
        g_usleep(REDRAW_TIME);
        if (daemon_answers(batch))
            return true;
    }
    batch->daemon_is_gone = true;
    return false;
}

static enum ms_status work_on(struct lane *lane, const char *user, GString *summary,
                              struct ms_error *err)
{
    struct batch *batch = lane->batch;
    if (batch->daemon_is_gone)
        return ms_fail(err, MS_FAILED, "not tried, as the daemon has gone");
    struct session session = *batch->session;
    session.user = user;
    session.share = &lane->share;
    const struct options *options = batch->options;
    enum ms_status status = options->verb->work(&session, options, summary, err);
    if (status == MS_OK || daemon_answers(batch) || !daemon_returns(batch))
        return status;
    return options->verb->work(&session, options, summary, err);
}

static void *run_lane(void *context)
{
    struct lane *lane = context;
    struct batch *batch = lane->batch;
    for (guint index; (index = batch->next++) < batch->users->len;) {
        struct outcome *outcome = g_new0(struct outcome, 1);
        g_autoptr(GString) summary = g_string_new(nullptr);
        struct ms_error err;
        outcome->user = batch->users->pdata[index];
        outcome->status = work_on(lane, outcome->user, summary, &err);
        outcome->text = g_strdup(outcome->status == MS_OK ? summary->str : err.text);
        lane->share = 0;
        g_async_queue_push(batch->outcomes, outcome);
    }
    return nullptr;
}

struct tally {
    uint32_t done;
    uint32_t without_folder;
    GPtrArray *failures; /* lines */
};

/* Takes over the outcome. */
static void record(struct tally *tally, struct outcome *outcome)
{
    tally->done++;
    if (outcome->status == MS_OK) {
        terminal_say("%s: %s", outcome->user, outcome->text);
    } else if (outcome->status == MS_NOT_FOUND) {
        tally->without_folder++;
        terminal_say("%s: Has no such folder.", outcome->user);
    } else {
        terminal_say("%s: FAILED.", outcome->user);
        g_ptr_array_add(tally->failures, g_strdup_printf("%s: %s", outcome->user, outcome->text));
    }
    fflush(stdout);
    g_free(outcome->text);
    g_free(outcome);
}

static void run_lanes(struct batch *batch, struct tally *tally)
{
    uint32_t total = batch->users->len;
    uint32_t lane_count = MIN(batch->session->lanes, total);
    g_autofree struct lane *lanes = g_new0(struct lane, lane_count);
    for (uint32_t i = 0; i < lane_count; i++) {
        lanes[i].batch = batch;
        lanes[i].thread = g_thread_new("lane", run_lane, &lanes[i]);
    }
    MS_AUTO(progress_end) struct progress progress = progress_start("Users");
    while (tally->done < total) {
        struct outcome *outcome = g_async_queue_timeout_pop(batch->outcomes, REDRAW_TIME);
        if (outcome != nullptr) {
            progress_end(&progress);
            record(tally, outcome);
        }
        double under_way = 0;
        for (uint32_t i = 0; i < lane_count; i++)
            under_way += lanes[i].share;
        progress_update(&progress, tally->done + under_way, total);
    }
    for (uint32_t i = 0; i < lane_count; i++)
        g_thread_join(lanes[i].thread);
}

static enum ms_status conclude(const struct tally *tally, uint32_t unreadable, double seconds,
                               struct ms_error *err)
{
    uint32_t failed = tally->failures->len - unreadable;
    uint32_t succeeded = tally->done - failed - tally->without_folder;
    printf("Done for %u of %u %s%s in %.1f s.\n", succeeded, COUNT_OF(tally->done, "user"),
           seconds);
    for (guint i = 0; i < tally->failures->len; i++)
        terminal_complain("%s", (const char *)tally->failures->pdata[i]);
    if (failed > 0)
        return ms_fail(err, MS_FAILED, "%u %s%s failed", COUNT_OF(failed, "user"));
    if (unreadable > 0)
        return ms_fail(err, MS_FAILED, "the users in those directories were left out");
    if (succeeded == 0 && tally->without_folder > 0)
        return ms_fail(err, MS_FAILED, "no user has that folder");
    return MS_OK;
}

enum ms_status batch_run(const struct session *session, const struct options *options,
                         struct ms_error *err)
{
    gint64 started = g_get_monotonic_time();
    g_autoptr(GPtrArray) users = nullptr;
    g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func(g_free);
    MS_TRY(options->users_from != nullptr ? user_list_read(options->users_from, &users, err)
                                          : ms_users_list(session->config, &users, failures, err));
    if (options->all_users && session->config->storage.selected &&
        session->config->userdb_address != nullptr)
        terminal_complain("warning: a userdb says where mail is, so only users who have an index "
                          "are found; name the others with --users-from FILE");
    /* An empty directory is more likely a store that is not mounted than a site with no users. */
    if (users->len == 0 && failures->len == 0)
        return ms_fail(err, MS_FAILED,
                       "found no users; is the mail store mounted? See also --users-from");
    struct mailseek_error failure;
    if (mailseek_ping(session->client, &failure) != MAILSEEK_OK)
        return session_explain(session, &failure, err);
    if (options->all_users)
        MS_TRY(ownership_keep(session, users, true, err));

    g_autoptr(GAsyncQueue) outcomes = g_async_queue_new();
    struct batch batch = {session, options, users, .outcomes = outcomes};
    struct tally tally = {.failures = failures};
    uint32_t unreadable = failures->len;
    run_lanes(&batch, &tally);
    return conclude(&tally, unreadable,
                    (double)(g_get_monotonic_time() - started) / G_TIME_SPAN_SECOND, err);
}
