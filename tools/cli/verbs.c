/* The table of verbs, and those that keep the index. All of their work is bulk work. */
#include "verbs.h"

#include "catch_up.h"
#include "report.h"
#include "terminal.h"

static enum ms_status count_skipped(const struct session *session, uint32_t *count_r,
                                    struct ms_error *err)
{
    MS_AUTO_REPORT char **report = nullptr;
    MS_TRY(report_ask(session, REQUEST("DETAILS", session->user, FOLDER_FIELDS(session)), &report,
                      err));
    *count_r = 0;
    for (struct record folder = report_head(report, "folder"); record_next(&folder);)
        *count_r += (uint32_t)record_number(&folder, "skipped");
    return MS_OK;
}

static enum ms_status work_index(const struct session *session, const struct options *options,
                                 GString *summary, struct ms_error *err)
{
    gint64 started = g_get_monotonic_time();
    struct catch_up_counts counts;
    MS_TRY(catch_up(session, CATCH_UP_EVERY_FOLDER, &counts, err));
    double seconds = (double)(g_get_monotonic_time() - started) / G_TIME_SPAN_SECOND;
    uint32_t skipped;
    MS_TRY(count_skipped(session, &skipped, err));
    if (options->rebuild)
        g_string_printf(summary, "Indexed %u %s%s again in %.2f s.",
                        COUNT_OF(counts.indexed, "message"), seconds);
    else if (counts.added == 0)
        g_string_printf(summary, "The index is up to date, with %u %s%s.",
                        COUNT_OF(counts.indexed, "message"));
    else
        g_string_printf(summary, "Indexed %u %s%s in %.2f s; the index has %u.",
                        COUNT_OF(counts.added, "message"), seconds, counts.indexed);
    if (skipped > 0)
        g_string_append_printf(summary, " %u skipped: see status --skipped.", skipped);
    return MS_OK;
}

static enum ms_status work_rescan(const struct session *session, const struct options *options,
                                  GString *summary, struct ms_error *err)
{
    if (options->rebuild)
        MS_TRY(report_ask(session,
                          REQUEST("BULK", "REBUILD", session->user, FOLDER_FIELDS(session)),
                          nullptr, err));
    MS_TRY(report_ask(session, REQUEST("BULK", "RESCAN", session->user, FOLDER_FIELDS(session)),
                      nullptr, err));
    return work_index(session, options, summary, err);
}

/* The size of the user's whole index. The caller frees it. */
static enum ms_status index_size(const struct session *session, char **size_r, struct ms_error *err)
{
    MS_AUTO(mailseek_result_free) struct mailseek_result *folders = nullptr;
    MS_TRY(session_folders(session, &folders, err));
    *size_r = g_format_size(mailseek_result_summary(folders)->index_bytes);
    return MS_OK;
}

static enum ms_status work_optimize(const struct session *session, const struct options *,
                                    GString *summary, struct ms_error *err)
{
    /* No mail server tells an embedded index what was deleted. */
    struct catch_up_counts counts;
    if (session->embedded != nullptr)
        MS_TRY(catch_up(session, CATCH_UP_EVERY_FOLDER, &counts, err));
    g_autofree char *before = nullptr;
    MS_TRY(index_size(session, &before, err));
    MS_TRY(report_ask(session,
                      session->mailbox != nullptr
                          ? REQUEST("BULK", "COMPACT", session->user, FOLDER_FIELDS(session))
                          : REQUEST("BULK", "OPTIMIZE", session->user),
                      nullptr, err));
    g_autofree char *after = nullptr;
    MS_TRY(index_size(session, &after, err));
    g_string_printf(summary, "Optimized the index from %s to %s.", before, after);
    return MS_OK;
}

static enum ms_status work_check(const struct session *session, const struct options *,
                                 GString *summary, struct ms_error *err)
{
    MS_TRY(report_ask(session, REQUEST("BULK", "CHECK", session->user), nullptr, err));
    /* This also fails for a misspelt user, whose missing index has no damage either. */
    g_autofree char *size = nullptr;
    MS_TRY(index_size(session, &size, err));
    g_string_printf(summary, "Checked %s of index and found no damage.", size);
    return MS_OK;
}

static enum ms_status work_delete_user(const struct session *session, const struct options *options,
                                       GString *summary, struct ms_error *err)
{
    MS_TRY(report_ask(session,
                      REQUEST("DELETEUSER", session->user, NO_FOLDER_FIELDS,
                              options->keep_personal ? "personal=0" : "personal=1"),
                      nullptr, err));
    g_string_printf(summary, "No index is left. %sThe mail itself was not touched.",
                    options->keep_personal ? "" : "Labels and saved searches are gone too. ");
    return MS_OK;
}

enum {
    UPKEEP = TAKES_FOLDER | TAKES_USER_LIST | TAKES_ALL_USERS,
    LOOKING = TAKES_FOLDER | TAKES_FORMAT,
};

const struct verb verbs[] = {
    {"search", verb_search, .takes = LOOKING | TAKES_QUERY | TAKES_PAGE | TAKES_CUT},
    {"index", .work = work_index, .takes = UPKEEP},
    {"status", verb_status, .takes = LOOKING | TAKES_SKIPPED | TAKES_NO_USER, .only_looks = true},
    {"rescan", .work = work_rescan, .takes = UPKEEP | TAKES_REBUILD},
    {"optimize", .work = work_optimize, .takes = UPKEEP},
    {"check", .work = work_check, .takes = TAKES_USER_LIST | TAKES_ALL_USERS},
    {"show", verb_show, .takes = LOOKING | TAKES_UID | TAKES_FOLDED, .only_looks = true},
    {"why", verb_why, .takes = LOOKING | TAKES_UID | TAKES_QUERY, .only_looks = true},
    {"label", verb_label, .takes = LOOKING | TAKES_QUERY | TAKES_LABEL | TAKES_DELETE},
    {"save", verb_save,
     .takes = TAKES_FORMAT | TAKES_QUERY | TAKES_CUT | TAKES_DELETE | TAKES_SAVED,
     .only_looks = true},
    {"watch", verb_watch, .takes = LOOKING | TAKES_QUERY | TAKES_CURSOR},
    {"export", verb_export, .takes = TAKES_HERE, .only_looks = true},
    {"import", verb_import, .takes = TAKES_FILE},
    {"user delete", .work = work_delete_user, .takes = TAKES_USER_LIST | TAKES_KEEP_PERSONAL,
     .only_looks = true},
    {"prune", verb_prune, .takes = TAKES_NO_USER | TAKES_DRY_RUN | TAKES_PERSONAL,
     .only_looks = true},
    {0},
};
