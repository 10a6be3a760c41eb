/* mailseek search: prints a settled answer, or says that it could not get one. */
#include "base/scope.h"
#include "catch_up.h"
#include "hits.h"
#include "json_line.h"
#include "terminal.h"
#include "verbs.h"

static enum ms_status ask(const struct session *session, const struct options *options,
                          struct mailseek_result **result_r, struct ms_error *err)
{
    struct mailseek_search search = options->search;
    if (options->count) {
        /* The cheapest page whose total still counts copies of a message once. */
        search.sort = MAILSEEK_SORT_DATE;
        search.limit = 1;
        search.snippets = false;
    }
    struct mailseek_error failure;
    mailseek_result_free(result_r);
    if (mailseek_search(session->client, session->user, session->mailbox, &search, result_r,
                        &failure) != MAILSEEK_OK)
        return session_explain(session, &failure, err);
    return MS_OK;
}

/* Mail that stays unindexed is no reason to stop: the search can still read it. */
static void try_catch_up(const struct session *session)
{
    struct catch_up_counts counts;
    struct ms_error err;
    /* What fails before any mail is found fails the search too, which then reports it. */
    if (catch_up(session, CATCH_UP_PENDING, &counts, &err) != MS_OK && counts.added > 0)
        terminal_complain("warning: %s", err.text);
}

static enum ms_status settle(const struct session *session, const struct options *options,
                             struct mailseek_result **result_r, struct ms_error *err)
{
    /* A daemon is seldom behind, and its scan is bounded, so it gets the question first. */
    if (session->embedded == nullptr) {
        MS_TRY(ask(session, options, result_r, err));
        if (mailseek_result_summary(*result_r)->unsettled == 0)
            return MS_OK;
    }
    try_catch_up(session);
    return ask(session, options, result_r, err);
}

/* On standard error, so that a pipe gets hits alone. */
static void print_summary(const struct options *options, const struct mailseek_summary *summary)
{
    const struct terminal terminal = terminal_of(stderr);
    uint32_t offset = options->search.offset;
    uint32_t last = offset + (uint32_t)summary->hit_count;
    g_autofree char *text = nullptr;
    if (summary->hit_count > 0 && last < summary->total)
        text = g_strdup_printf("Hits %u to %u of %u. --offset %u shows more, --limit 0 all.",
                               offset + 1, last, summary->total, last);
    else if (terminal.columns > 0)
        text = g_strdup_printf("%u %s%s.", COUNT_OF(summary->total, "hit"));
    else
        return;
    fflush(stdout);
    terminal_print(&terminal, STYLE_DIM, text, G_MAXSIZE);
    fputc('\n', stderr);
}

static void print_answer(const struct options *options, const struct mailseek_result *result)
{
    const struct mailseek_summary *summary = mailseek_result_summary(result);
    if (options->count && options->json) {
        json_line_print(json_pack("{sI}", "count", (json_int_t)summary->total));
    } else if (options->count) {
        printf("%u\n", summary->total);
    } else if (options->json) {
        hits_print_json(result);
    } else {
        hits_print_text(result);
        print_summary(options, summary);
    }
}

static const char *advice(const struct session *session, const struct mailseek_summary *summary)
{
    if (session->embedded != nullptr)
        return "that mail could not be read";
    return summary->pushed_only
               ? "that mail is not at hand to be scanned"
               : "narrow the search, or give the daemon more fts_search_scan_time_ms";
}

enum ms_status verb_search(const struct session *session, const struct options *options,
                           struct ms_error *err)
{
    MS_AUTO(mailseek_result_free) struct mailseek_result *result = nullptr;
    MS_TRY(settle(session, options, &result, err));
    print_answer(options, result);
    const struct mailseek_summary *summary = mailseek_result_summary(result);
    if (summary->pushed_only && summary->hit_count > 0 && options->search.snippets &&
        isatty(STDERR_FILENO))
        terminal_complain("note: pushed mail is not at hand, so there are no snippets");
    if (summary->unnumbered > 0)
        terminal_complain("warning: did not search %u %s%s that dovecot-uidlist does not name yet; "
                          "have Dovecot open the folder",
                          COUNT_OF(summary->unnumbered, "file"));
    uint32_t unsettled = summary->unsettled;
    if (unsettled == 0)
        return MS_OK;
    return ms_fail(err, MS_FAILED, "the answer is incomplete: %u more %s%s may match; %s",
                   COUNT_OF(unsettled, "message"), advice(session, summary));
}
