/* The table of verbs, and those that keep the index. */
#include "verbs.h"

#include "base/scope.h"
#include "catch_up.h"
#include "terminal.h"

static enum ms_status verb_index(const struct session *session, const struct options *options,
                                 struct ms_error *err)
{
    (void)options;
    gint64 started = g_get_monotonic_time();
    struct catch_up_counts counts;
    MS_TRY(catch_up(session, CATCH_UP_EVERY_FOLDER, &counts, err));
    double seconds = (double)(g_get_monotonic_time() - started) / G_TIME_SPAN_SECOND;
    if (counts.added == 0)
        printf("The index is up to date, with %u %s%s.\n", COUNT_OF(counts.indexed, "message"));
    else
        printf("Indexed %u %s%s in %.2f s; the index has %u.\n", COUNT_OF(counts.added, "message"),
               seconds, counts.indexed);
    return MS_OK;
}

static enum ms_status verb_rescan(const struct session *session, const struct options *options,
                                  struct ms_error *err)
{
    struct mailseek_error failure;
    if (mailseek_rescan(session->client, session->user, session->mailbox, &failure) != MAILSEEK_OK)
        return session_explain(session, &failure, err);
    return verb_index(session, options, err);
}

/* The size of the user's whole index. The caller frees it. */
static enum ms_status index_size(const struct session *session, char **size_r, struct ms_error *err)
{
    MS_AUTO(mailseek_result_free) struct mailseek_result *folders = NULL;
    MS_TRY(session_folders(session, &folders, err));
    *size_r = g_format_size(mailseek_result_summary(folders)->index_bytes);
    return MS_OK;
}

static enum ms_status verb_optimize(const struct session *session, const struct options *options,
                                    struct ms_error *err)
{
    (void)options;
    /* No mail server tells an embedded index what was deleted. */
    struct catch_up_counts counts;
    if (session->embedded != NULL)
        MS_TRY(catch_up(session, CATCH_UP_EVERY_FOLDER, &counts, err));
    g_autofree char *before = NULL;
    MS_TRY(index_size(session, &before, err));
    struct mailseek_error failure;
    if (mailseek_optimize(session->client, session->user, &failure) != MAILSEEK_OK)
        return session_explain(session, &failure, err);
    g_autofree char *after = NULL;
    MS_TRY(index_size(session, &after, err));
    printf("Optimized the index from %s to %s.\n", before, after);
    return MS_OK;
}

static enum ms_status verb_check(const struct session *session, const struct options *options,
                                 struct ms_error *err)
{
    (void)options;
    struct mailseek_error failure;
    if (mailseek_check(session->client, session->user, &failure) != MAILSEEK_OK)
        return session_explain(session, &failure, err);
    /* This also fails for a misspelt user, whose missing index has no damage either. */
    g_autofree char *size = NULL;
    MS_TRY(index_size(session, &size, err));
    printf("Checked %s of index and found no damage.\n", size);
    return MS_OK;
}

const struct verb verbs[] = {
    {"search", verb_search, .takes = TAKES_QUERY | TAKES_FORMAT},
    {"index", .run = verb_index},
    {"status", verb_status, .takes = TAKES_FORMAT, .only_looks = true},
    {"rescan", .run = verb_rescan},
    {"optimize", .run = verb_optimize},
    {"check", .run = verb_check},
    {0},
};
