#include "catch_up.h"

#include "base/scope.h"
#include "progress.h"

#define FIRST_PAUSE (2 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE (100 * G_TIME_SPAN_MILLISECOND)
/* For one more try at mail that could not be read. */
#define RETRY_TIME (2 * G_TIME_SPAN_SECOND)
/* Asking again repairs a request that was lost. */
#define ASK_AGAIN_TIME (5 * G_TIME_SPAN_SECOND)
#define STALL_TIME (30 * G_TIME_SPAN_SECOND)

enum {
    /* Listing a large store is slow, and must not crowd out the indexing that it watches. */
    PAUSE_PER_POLL_TIME = 10
};

struct watch {
    const struct session *session;
    GHashTable *goals; /* from a folder's name to its last UID at the start */
    struct mailseek_result *folders;
    uint32_t pending;
    uint32_t indexed;
    const char *first_behind; /* a folder's name, in `folders` */
    bool only_unread;
    gint64 poll_time;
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
    bool is_first = watch->folders == NULL;
    gint64 started = g_get_monotonic_time();
    mailseek_result_free(&watch->folders);
    MS_TRY(session_folders(watch->session, &watch->folders, err));
    /* The first one also pays for opening the store. */
    watch->poll_time = is_first ? 0 : g_get_monotonic_time() - started;

    watch->pending = watch->indexed = 0;
    watch->only_unread = true;
    const struct mailseek_folder *folder;
    for (size_t i = 0; (folder = mailseek_result_folder(watch->folders, i)) != NULL; i++) {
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
    return MS_OK;
}

static enum ms_status request_passes(const struct watch *watch, enum catch_up_scope scope,
                                     struct ms_error *err)
{
    const struct session *session = watch->session;
    /* Backwards, since each goes to the head of the queue, and INBOX is listed first. */
    for (size_t i = mailseek_result_summary(watch->folders)->folder_count; i-- > 0;) {
        const struct mailseek_folder *folder = mailseek_result_folder(watch->folders, i);
        struct mailseek_error failure;
        if ((scope == CATCH_UP_EVERY_FOLDER || is_behind(watch, folder)) &&
            mailseek_prepend(session->client, session->user, &folder->mailbox,
                             goal_of(watch, folder), &failure) != MAILSEEK_OK)
            return session_explain(session, &failure, err);
    }
    return MS_OK;
}

static enum ms_status give_up(const struct watch *watch, const char *reason, struct ms_error *err)
{
    return ms_fail(err, MS_FAILED, "%u %s%s not indexed, the first in %s: %s",
                   COUNT_OF(watch->pending, "message"), watch->first_behind, reason);
}

static gint64 pause_of(const struct watch *watch, gint64 wanted)
{
    return MAX(wanted, PAUSE_PER_POLL_TIME * watch->poll_time);
}

static void show_progress(struct progress *progress, const struct watch *watch, uint32_t total)
{
    progress_update(progress, total - MIN(watch->pending, total), total);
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

static enum ms_status wait_for_daemon(struct watch *watch, struct progress *progress,
                                      struct ms_error *err)
{
    uint32_t total = watch->pending;
    gint64 moved = g_get_monotonic_time();
    gint64 asked = moved;
    for (gint64 pause = FIRST_PAUSE; watch->pending > 0; pause = MIN(2 * pause, LONGEST_PAUSE)) {
        gint64 now = g_get_monotonic_time();
        if (watch->only_unread && now - moved > RETRY_TIME)
            return give_up(watch, "the daemon cannot read the mail; its log says why", err);
        if (now - moved > STALL_TIME)
            return give_up(watch, "the daemon makes no progress; its log says why", err);
        if (now - MAX(moved, asked) > ASK_AGAIN_TIME) {
            MS_TRY(request_passes(watch, CATCH_UP_PENDING, err));
            asked = now;
        }
        g_usleep(pause_of(watch, pause));
        uint32_t indexed = watch->indexed;
        uint32_t pending = watch->pending;
        MS_TRY(poll_folders(watch, err));
        if (watch->indexed != indexed || watch->pending < pending)
            moved = g_get_monotonic_time();
        show_progress(progress, watch, total);
    }
    return MS_OK;
}

enum ms_status catch_up(const struct session *session, enum catch_up_scope scope,
                        struct catch_up_counts *counts_r, struct ms_error *err)
{
    MS_AUTO(progress_end) struct progress progress = progress_start("Indexing");
    MS_AUTO(watch_clear) struct watch watch = {.session = session};
    watch.goals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    *counts_r = (struct catch_up_counts){0};
    MS_TRY(poll_folders(&watch, err));
    counts_r->added = watch.pending;
    if (watch.pending > 0 || scope == CATCH_UP_EVERY_FOLDER) {
        MS_TRY(request_passes(&watch, scope, err));
        MS_TRY(session->embedded != NULL ? work_here(&watch, &progress, err)
                                         : wait_for_daemon(&watch, &progress, err));
    }
    counts_r->indexed = watch.indexed;
    return MS_OK;
}
