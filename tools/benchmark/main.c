/* mailseek-bench: measures every contender on the same mail and the same searches. tools/bench
 * prepares and runs it, and docs/benchmarks.md has the method. It exits with 1 if a run fails or
 * an answer of ours is wrong. */
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "report.h"

/* The report gives ratios to the first. */
static const struct contender *const contenders[] = {&dovecot_contender, &fts5_contender,
                                                     &mailseek_contender};

struct options {
    char *mail;
    char *work;
    char *dovecot_root;
    char **only;
    gboolean slow;
    struct workload_plan plan;
};

static void options_clear(struct options *options)
{
    g_free(options->mail);
    g_free(options->work);
    g_free(options->dovecot_root);
    g_strfreev(options->only);
}

static enum ms_status options_parse(struct options *options, int argc, char **argv,
                                    struct ms_error *err)
{
    struct workload_plan *plan = &options->plan;
    const GOptionEntry entries[] = {
        {"mail", 0, 0, G_OPTION_ARG_FILENAME, &options->mail, "A Maildir tree or mbox", "PATH"},
        {"work", 0, 0, G_OPTION_ARG_FILENAME, &options->work, "A directory to create", "DIR"},
        {"dovecot-root", 0, 0, G_OPTION_ARG_FILENAME, &options->dovecot_root,
         "The Debian tree with Dovecot 2.4", "DIR"},
        {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->only,
         "Only columns whose name starts so; may be repeated", "NAME"},
        {"slow", 0, 0, G_OPTION_ARG_NONE, &options->slow, "Also the slow columns", NULL},
        {"seed", 0, 0, G_OPTION_ARG_INT, &plan->seed, "Of the searches", "N"},
        {"random", 0, 0, G_OPTION_ARG_INT, &plan->random, "Random searches", "N"},
        {"timed", 0, 0, G_OPTION_ARG_INT, &plan->timed_per_kind, "Timed searches per kind", "N"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error))
        return ms_fail(err, MS_INVALID, "%s", error->message);
    if (argc > 1)
        return ms_fail(err, MS_INVALID, "unexpected argument %s", argv[1]);
    if (options->mail == NULL || options->work == NULL || !g_path_is_absolute(options->work))
        return ms_fail(err, MS_INVALID, "give --mail, and --work with an absolute path");
    if (plan->random < 0 || plan->timed_per_kind < 0)
        return ms_fail(err, MS_INVALID, "--random and --timed cannot be negative");
    return MS_OK;
}

static bool is_selected(const struct options *options, const char *name)
{
    for (char **only = options->only; only != NULL && *only != NULL; only++) {
        if (g_str_has_prefix(name, *only))
            return true;
    }
    return options->only == NULL;
}

static void outcome_clear(void *data)
{
    struct outcome *outcome = data;
    g_free(outcome->entry.name);
    g_free(outcome->entry.dir);
    g_free(outcome->entry.log);
}

/* An empty outcome for each selected variant of each contender. */
static GArray *enter_contenders(const struct options *options)
{
    GArray *outcomes = g_array_new(FALSE, FALSE, sizeof(struct outcome));
    g_array_set_clear_func(outcomes, outcome_clear);
    for (size_t i = 0; i < G_N_ELEMENTS(contenders); i++) {
        const char *variant;
        for (size_t v = 0; (variant = contenders[i]->variant(v)) != NULL; v++) {
            g_autofree char *name = g_strjoin("-", contenders[i]->name, variant, NULL);
            bool slow = g_strcmp0(variant, contenders[i]->slow_variant) == 0;
            if (!is_selected(options, name) || (slow && !options->slow))
                continue;
            struct outcome outcome = {.entry = {.contender = contenders[i], .variant = variant}};
            outcome.entry.dir = g_build_filename(options->work, name, NULL);
            outcome.entry.log = g_strconcat(outcome.entry.dir, ".log", NULL);
            outcome.entry.name = g_steal_pointer(&name);
            outcome.entry.dovecot_root = options->dovecot_root;
            g_array_append_val(outcomes, outcome);
        }
    }
    return outcomes;
}

static enum ms_status run(const struct options *options, struct ms_error *err)
{
    g_autoptr(GArray) outcomes = enter_contenders(options);
    if (outcomes->len == 0)
        return ms_fail(err, MS_INVALID, "--only matches no column, such as mailseek-flatcurve");
    /* A new directory holds no index of an earlier run. Dovecot's user has to pass through it. */
    if (mkdir(options->work, 0711) < 0 || chmod(options->work, 0711) < 0)
        return ms_fail_errno(err, "create %s", options->work);

    g_printerr("== Copying the mail\n");
    MS_AUTO(corpus_free) struct corpus *corpus = NULL;
    MS_TRY(corpus_import(options->mail, options->work, &corpus, err));
    g_printerr("== Drawing searches, and answering them by scan\n");
    g_autoptr(GPtrArray) searches = NULL;
    MS_TRY(workload_make(corpus, &options->plan, &searches, err));

    uint32_t wrong = 0;
    for (guint i = 0; i < outcomes->len; i++) {
        struct outcome *outcome = &g_array_index(outcomes, struct outcome, i);
        outcome->entry.corpus = corpus;
        if (measure(outcome, searches, err) != MS_OK)
            return ms_error_prefix(err, "%s", outcome->entry.name);
        wrong += outcome->wrong;
    }
    report_print(outcomes, &options->plan);
    return wrong == 0 ? MS_OK : ms_fail(err, MS_FAILED, "%u answers of ours are wrong", wrong);
}

int main(int argc, char **argv)
{
    /* A peer that dies shows as a failed write. */
    signal(SIGPIPE, SIG_IGN);
    MS_AUTO(options_clear)
    struct options options = {.plan = {.seed = 1, .timed_per_kind = 100, .random = 1000}};
    struct ms_error err = {0};
    if (options_parse(&options, argc, argv, &err) == MS_OK && run(&options, &err) == MS_OK)
        return EXIT_SUCCESS;
    g_printerr("mailseek-bench: %s\n", err.text);
    return EXIT_FAILURE;
}
