/* mailseek watch: the present matches, and then each change, as lines that end with a cursor. */
#include "base/uids.h"
#include "catch_up.h"
#include "json_line.h"
#include "proto/line.h"
#include "report.h"
#include "terminal.h"
#include "verbs.h"

/* Between looks at the mail when embedded, and between tries to reach a daemon that has gone. */
#define PAUSE G_USEC_PER_SEC

static void print_uids(const struct record *folder, const char *event, bool json)
{
    MS_AUTO_UIDS struct ms_uids uids = {};
    ms_uids_parse(&uids, record_text(folder, event));
    const char *name = record_text(folder, "folder");
    for (uint32_t uid = 0; (uid = ms_uids_next(&uids, uid)) != 0;) {
        if (json)
            json_line_print(json_pack(
                "{ss ss sI sI}", "event", event, "folder", name, "uidvalidity",
                (json_int_t)record_number(folder, "uidvalidity"), "uid", (json_int_t)uid));
        else
            terminal_say("%s %u %s", event, uid, name);
    }
}

static void warn_of_maybes(const struct record *folder)
{
    MS_AUTO_UIDS struct ms_uids maybe = {};
    if (ms_uids_parse(&maybe, record_text(folder, "maybe")) && maybe.count > 0)
        terminal_complain("warning: cannot tell yet of %u %s%s in %s",
                          COUNT_OF(ms_uids_size(&maybe), "message"), record_text(folder, "folder"));
}

static void print_news(const struct record *head, bool json)
{
    if (record_has(head, "reset", "1"))
        puts(json ? "{\"event\":\"reset\"}" : "reset");
    for (struct record folder = *head; record_next(&folder);) {
        print_uids(&folder, "removed", json);
        print_uids(&folder, "added", json);
        warn_of_maybes(&folder);
    }
    if (json)
        json_line_print(
            json_pack("{ss ss}", "event", "cursor", "cursor", record_text(head, "cursor")));
    else
        terminal_say("cursor %s", record_text(head, "cursor"));
}

/* What stays unindexed is scanned, so a failure here only costs time. */
static void index_new_mail(const struct session *session)
{
    struct catch_up_counts counts;
    bool more;
    struct ms_error ignored;
    (void)catch_up(session, CATCH_UP_PENDING, &counts, &ignored);
    (void)embedded_work(session->embedded, G_MAXINT64, &more, &ignored);
}

/* Prints the news since *cursor, and moves it on. The first round neither waits nor is silent. */
static enum ms_status watch_round(const struct session *session, const struct options *options,
                                  bool is_first, char **cursor, struct ms_error *err)
{
    if (session->embedded != nullptr)
        index_new_mail(session);
    g_autofree char *since = g_strconcat("cursor=", *cursor, nullptr);
    MS_AUTO_REPORT char **report = nullptr;
    MS_TRY(report_ask(session,
                      REQUEST("WATCH", session->user, FOLDER_FIELDS(session), options->query, since,
                              options->search.strict ? "strict=1" : "strict=0",
                              is_first ? "wait_ms=0" : "wait_ms=" G_STRINGIFY(MS_WAIT_MAX_MS)),
                      &report, err));
    struct record head = report_head(report, "folder");
    if (is_first || record_has(&head, "changed", "1"))
        print_news(&head, options->json);
    g_free(*cursor);
    *cursor = g_strdup(record_text(&head, "cursor"));
    return MS_OK;
}

enum ms_status verb_watch(const struct session *session, const struct options *options,
                          struct ms_error *err)
{
    g_autofree char *cursor = g_strdup(options->cursor != nullptr ? options->cursor : "");
    MS_TRY(watch_round(session, options, true, &cursor, err));
    /* Later failures may pass, as a restart does, and the cursor sees to it that nothing is lost.
     */
    for (bool was_failing = false; !options->once && fflush(stdout) == 0;) {
        if (was_failing || session->embedded != nullptr)
            g_usleep(PAUSE);
        bool is_failing = watch_round(session, options, false, &cursor, err) != MS_OK;
        if (is_failing && !was_failing)
            terminal_complain("warning: trying again after: %s", err->text);
        was_failing = is_failing;
    }
    return MS_OK;
}
