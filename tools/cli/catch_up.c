#include "catch_up.h"

#include "flawed.h"
#include "progress.h"
#include "report.h"

constexpr GTimeSpan FIRST_PAUSE = 2 * G_TIME_SPAN_MILLISECOND;
constexpr GTimeSpan LONGEST_PAUSE = 100 * G_TIME_SPAN_MILLISECOND;
/* For one more try at mail that could not be read. */
constexpr GTimeSpan RETRY_TIME = 2 * G_TIME_SPAN_SECOND;
/* For passes that fail, and for those that have no mail to index. */
constexpr GTimeSpan GRACE_TIME = 10 * G_TIME_SPAN_SECOND;
/* For a pass that waits its turn. Bulk work gives way to all else. */
constexpr GTimeSpan SEARCH_STALL_TIME = 30 * G_TIME_SPAN_SECOND;
constexpr GTimeSpan BULK_STALL_TIME = 10 * G_TIME_SPAN_MINUTE;

enum {
    /* Listing a large store is slow, and must not crowd out the indexing that it watches. */
    PAUSE_PER_POLL_TIME = 10
};

struct watch {
    const struct session *session;
    enum catch_up_scope scope;
    GHashTable *goals; /* from a folder's name to its last UID at the start */
    struct mailseek_result *folders;
    uint32_t pending;
    uint32_t indexed;
    const char *first_behind; /* a folder's name, in `folders` */
    bool only_unread;
    gint64 poll_time;
    gint64 polled; /* when the last poll ended */
    gint64 moved;  /* when a poll last showed progress */
};

static void watch_clear(struct watch *watch)
{
    mailseek_result_free(&watch->folders);
    g_clear_pointer(&watch->goals, g_hash_table_unref);
}

static uint32_t goal_of(const struct watch *watch, const struct mailseek_folder *folder)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(watch->goals, folder->mailbox.name));
}

/* A pass went through all of it, yet mail is pending: that mail could not be read. */
static bool has_only_unread(const struct mailseek_folder *folder)
{
    return folder->checkpoint >= folder->last_uid;
}

static bool is_behind(const struct watch *watch, const struct mailseek_folder *folder)
{
    return folder->pending > 0 &&
           (folder->checkpoint < goal_of(watch, folder) || has_only_unread(folder));
}

static enum ms_status poll_folders(struct watch *watch, struct ms_error *err)
{
    bool is_first = watch->folders == nullptr;
    gint64 started = g_get_monotonic_time();
    mailseek_result_free(&watch->folders);
    MS_TRY(session_folders(watch->session, &watch->folders, err));
    /* The first one also pays for opening the store. */
    watch->polled = g_get_monotonic_time();
    watch->poll_time = is_first ? 0 : watch->polled - started;

    uint32_t indexed = watch->indexed;
    uint32_t pending = watch->pending;
    watch->pending = watch->indexed = 0;
    watch->only_unread = true;
    const struct mailseek_folder *folder;
    for (size_t i = 0; (folder = mailseek_result_folder(watch->folders, i)) != nullptr; i++) {
        if (is_first)
            g_hash_table_insert(watch->goals, g_strdup(folder->mailbox.name),
                                GUINT_TO_POINTER(folder->last_uid));
        watch->indexed += folder->indexed;
        if (!is_behind(watch, folder))
            continue;
        if (watch->pending == 0)
            watch->first_behind = folder->mailbox.name;
        watch->pending += folder->pending;
        watch->only_unread &= has_only_unread(folder);
    }
    if (is_first || watch->indexed != indexed || watch->pending < pending)
        watch->moved = watch->polled;
    return MS_OK;
}

static enum ms_status request_pass(const struct watch *watch, const struct mailseek_folder *folder,
                                   bool urgent, struct ms_error *err)
{
    const struct session *session = watch->session;
    const struct mailseek_mailbox *mailbox = &folder->mailbox;
    struct mailseek_error failure;
    if (urgent)
        return mailseek_prepend(session->client, session->user, mailbox, goal_of(watch, folder),
                                &failure) == MAILSEEK_OK
                   ? MS_OK
                   : session_explain(session, &failure, err);
    g_autofree char *uidvalidity = g_strdup_printf("%u", mailbox->uidvalidity);
    g_autofree char *goal = g_strdup_printf("%u", goal_of(watch, folder));
    return report_ask(
        session,
        REQUEST("BULK", "PREPEND", session->user, mailbox->name, mailbox->guid, uidvalidity, goal),
        nullptr, err);
}

static enum ms_status request_passes(const struct watch *watch, enum catch_up_scope scope,
                                     bool urgent, struct ms_error *err)
{
    const struct mailseek_folder *folder;
    for (size_t i = 0; (folder = mailseek_result_folder(watch->folders, i)) != nullptr; i++) {
        if (scope == CATCH_UP_EVERY_FOLDER || is_behind(watch, folder))
            MS_TRY(request_pass(watch, folder, urgent, err));
    }
    return MS_OK;
}

/* `reason` is for when the index has no note of one. */
static enum ms_status give_up(const struct watch *watch, const char *reason, struct ms_error *err)
{
    g_autofree char *cause =
        watch->only_unread ? flawed_first_cause(watch->session, watch->first_behind) : nullptr;
    return ms_fail(err, MS_FAILED, "%u %s%s not indexed, the first in %s: %s",
                   COUNT_OF(watch->pending, "message"), watch->first_behind,
                   cause != nullptr ? cause : reason);
}

static gint64 pause_of(const struct watch *watch, gint64 wanted)
{
    return MAX(wanted, PAUSE_PER_POLL_TIME * watch->poll_time);
}

static void show_progress(struct progress *progress, const struct watch *watch, uint32_t total)
{
    uint32_t done = total - MIN(watch->pending, total);
    if (watch->session->share != nullptr)
        *watch->session->share = (float)done / (float)MAX(total, 1);
    else
        progress_update(progress, done, total);
}

static enum ms_status work_here(struct watch *watch, struct progress *progress,
                                struct ms_error *err)
{
    uint32_t total = watch->pending;
    for (bool more = true; more;) {
        /* With no bar to draw, there is no reason to stop and look. */
        gint64 deadline = progress->terminal.columns == 0
                              ? G_MAXINT64
                              : g_get_monotonic_time() + pause_of(watch, LONGEST_PAUSE);
        MS_TRY(embedded_work(watch->session->embedded, deadline, &more, err));
        MS_TRY(poll_folders(watch, err));
        show_progress(progress, watch, total);
    }
    return watch->pending == 0
               ? MS_OK
               : give_up(watch, "the mail cannot be read; check its permissions", err);
}

/* The user's passes in the daemon's queue. Unlike the folders, they cost next to nothing to see. */
struct passes {
    bool under_way;
    bool failing;
    bool paused;
};

static enum ms_status poll_passes(const struct session *session, struct passes *passes_r,
                                  struct ms_error *err)
{
    MS_AUTO_REPORT char **report = nullptr;
    MS_TRY(report_ask(session, REQUEST("QUEUE", session->user), &report, err));
    struct record head = report_head(report, "job");
    passes_r->under_way = record_number(&head, "passes") > 0;
    passes_r->failing = record_number(&head, "failing_passes") > 0;
    passes_r->paused = record_number(&head, "paused_passes") > 0;
    return MS_OK;
}

static bool is_done(const struct watch *watch, struct passes passes)
{
    return watch->pending == 0 && (watch->scope == CATCH_UP_PENDING || !passes.under_way ||
                                   watch->polled - watch->moved > GRACE_TIME);
}

/* `asked` is when the passes were asked for a second time. */
static enum ms_status check_patience(const struct watch *watch, struct passes passes, gint64 *asked,
                                     struct ms_error *err)
{
    gint64 now = g_get_monotonic_time();
    bool is_bulk = watch->scope == CATCH_UP_EVERY_FOLDER;
    if (now - watch->moved > (is_bulk ? BULK_STALL_TIME : SEARCH_STALL_TIME))
        return give_up(watch, "the daemon makes no progress; see its log and its queue", err);
    if (passes.under_way)
        return MS_OK;
    if (passes.paused && is_bulk)
        return give_up(watch, "the disk is nearly full; the daemon goes on once there is room",
                       err);
    if (!ms_config_has_source(watch->session->config))
        return give_up(watch, "the mail is not at hand, and the mail server has to push it", err);
    /* This repairs a request that was lost. Only an urgent one cuts a backoff short. */
    if (*asked < watch->moved) {
        *asked = now;
        return request_passes(watch, CATCH_UP_PENDING, !is_bulk || passes.failing, err);
    }
    if (now - *asked > (watch->only_unread ? RETRY_TIME : GRACE_TIME))
        return give_up(watch,
                       "indexing fails; see the daemon's log, and mailseekd --check-config -u USER",
                       err);
    return MS_OK;
}

static enum ms_status wait_for_daemon(struct watch *watch, struct progress *progress,
                                      struct ms_error *err)
{
    uint32_t total = watch->pending;
    gint64 asked = 0;
    struct passes passes = {.under_way = true};
    for (gint64 pause = FIRST_PAUSE;; pause = MIN(pause + pause / 4, LONGEST_PAUSE)) {
        g_usleep(pause);
        bool were_under_way = passes.under_way;
        MS_TRY(poll_passes(watch->session, &passes, err));
        gint64 due = watch->polled + watch->session->lanes * pause_of(watch, LONGEST_PAUSE);
        if (g_get_monotonic_time() < due && (passes.under_way || !were_under_way))
            continue;
        MS_TRY(poll_folders(watch, err));
        show_progress(progress, watch, total);
        if (is_done(watch, passes))
            return MS_OK;
        if (watch->pending > 0)
            MS_TRY(check_patience(watch, passes, &asked, err));
    }
}

enum ms_status catch_up(const struct session *session, enum catch_up_scope scope,
                        struct catch_up_counts *counts_r, struct ms_error *err)
{
    MS_AUTO(progress_end) struct progress progress = progress_start("Indexing");
    MS_AUTO(watch_clear) struct watch watch = {.session = session, .scope = scope};
    watch.goals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    *counts_r = (struct catch_up_counts){};
    MS_TRY(poll_folders(&watch, err));
    counts_r->added = watch.pending;
    if (watch.pending > 0 || scope == CATCH_UP_EVERY_FOLDER) {
        MS_TRY(request_passes(&watch, scope, scope == CATCH_UP_PENDING, err));
        MS_TRY(session->embedded != nullptr ? work_here(&watch, &progress, err)
                                            : wait_for_daemon(&watch, &progress, err));
    }
    counts_r->indexed = watch.indexed;
    return MS_OK;
}
