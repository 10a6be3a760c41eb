/* mailseek, the command line: see docs/cli.md. */
#include <stdlib.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "batch.h"
#include "help.h"
#include "query/parse.h"
#include "terminal.h"
#include "verbs.h"

enum {
    EXIT_USAGE = 2
};

static void point_at_column(const char *query, const char *error)
{
    if (!g_str_has_prefix(error, "column "))
        return;
    long column = strtol(error + strlen("column "), nullptr, 10);
    g_autofree char *valid = g_utf8_make_valid(query, -1);
    g_autofree char *before =
        g_utf8_substring(valid, 0, CLAMP(column - 1, 0, g_utf8_strlen(valid, -1)));
    g_autofree char *shown = terminal_harmless(valid);
    fprintf(stderr, "    %s\n    %*s^\n", shown, (int)terminal_width(before), "");
}

/* Comes first, so that nobody waits for an index only to hear of a missing quote. */
static bool query_parses(const char *text)
{
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    struct ms_error err;
    enum ms_status status = ms_query_parse(text, &query, &err);
    if (status != MS_OK)
        terminal_complain("bad query: %s", err.text);
    if (status == MS_INVALID)
        point_at_column(text, err.text);
    return status == MS_OK;
}

/* A daemon would do this after its reply. What fails here is found again by the next run. */
static void finish_work(struct embedded *embedded)
{
    fflush(stdout);
    bool more = false;
    struct ms_error err;
    if (embedded_work(embedded, G_MAXINT64, &more, &err) != MS_OK)
        terminal_complain("warning: %s", err.text);
}

static enum ms_status perform(const struct session *session, const struct options *options,
                              struct ms_error *err)
{
    if (options->verb->run != nullptr)
        return options->verb->run(session, options, err);
    if (options->all_users || options->users_from != nullptr)
        return batch_run(session, options, err);
    g_autoptr(GString) summary = g_string_new(nullptr);
    MS_TRY(options->verb->work(session, options, summary, err));
    puts(summary->str);
    return MS_OK;
}

static int run_verb(const struct options *options)
{
    if (options->query != nullptr && !query_parses(options->query))
        return EXIT_USAGE;
    MS_AUTO(session_close) struct session session = {};
    struct ms_error err;
    enum ms_status status = session_open(options, &session, &err);
    if (status == MS_OK)
        status = perform(&session, options, &err);
    if (status != MS_OK) {
        terminal_complain("%s", err.text);
        return status == MS_INVALID ? EXIT_USAGE : EXIT_FAILURE;
    }
    if (session.embedded != nullptr && !options->verb->only_looks)
        finish_work(session.embedded);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    umask(S_IRWXG | S_IRWXO);
    MS_AUTO(options_clear) struct options options = {};
    struct ms_error err;
    if (options_parse(argc, argv, &options, &err) != MS_OK) {
        terminal_complain("%s", err.text);
        return EXIT_USAGE;
    }

    int exit_status = EXIT_SUCCESS;
    if (options.help)
        fputs(help_text, stdout);
    else if (options.version)
        puts("mailseek " MS_VERSION);
    else
        exit_status = run_verb(&options);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        terminal_complain("cannot write all of the output");
        return EXIT_FAILURE;
    }
    return exit_status;
}
