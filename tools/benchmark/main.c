/* mailseek-bench: runs one part of the benchmark. tools/bench prepares and calls it, and
 * docs/benchmarks.md has the method. It exits with 1 if a run fails or an answer of ours is
 * wrong. */
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "contender.h"
#include "parts.h"

#define DEFAULT_STYLE "modern"

/* The report gives ratios to the first. */
static const struct contender *const contenders[] = {&dovecot_contender, &fts5_contender,
                                                     &mailseek_contender, &plugin_contender};

static bool anyone(const struct contender *)
{
    return true;
}

static bool our_daemon(const struct contender *contender)
{
    return contender->is_ours && !contender->is_in_dovecot;
}

static bool in_dovecot(const struct contender *contender)
{
    return contender->is_in_dovecot;
}

/* The first is the default, and alone takes --mail. */
static const struct part {
    const char *name;
    enum ms_status (*run)(const struct request *request, struct ms_error *err);
    bool (*admits)(const struct contender *contender);
    uint32_t count; /* of generated messages, by default */
} parts[] = {
    {"compare", compare_run, anyone, 6000},
    {"styles", styles_run, anyone, 3000},
    {"scale", scale_run, our_daemon, 200000},
    {"workers", workers_run, our_daemon, 20000},
    {"load", load_run, our_daemon, 2000},
    {"chores", chores_run, our_daemon, 200000},
    {"imap-chores", imap_chores_run, in_dovecot, 200000},
};

struct options {
    char *part;
    char *mail;
    char *style;
    int count;
    int rounds;
    char *work;
    char *cache;
    char *chart;
    char *dovecot_root;
    char **only;
    gboolean slow;
    struct workload_plan plan;
};

static void options_clear(struct options *options)
{
    g_free(options->part);
    g_free(options->mail);
    g_free(options->style);
    g_free(options->work);
    g_free(options->cache);
    g_free(options->chart);
    g_free(options->dovecot_root);
    g_strfreev(options->only);
}

static enum ms_status options_parse(struct options *options, int argc, char **argv,
                                    struct ms_error *err)
{
    struct workload_plan *plan = &options->plan;
    const GOptionEntry entries[] = {
        {"part", 0, 0, G_OPTION_ARG_STRING, &options->part, "What to measure", "NAME"},
        {"mail", 0, 0, G_OPTION_ARG_FILENAME, &options->mail, "A Maildir tree or mbox", "PATH"},
        {"style", 0, 0, G_OPTION_ARG_STRING, &options->style, "Of generated mail", "NAME"},
        {"count", 0, 0, G_OPTION_ARG_INT, &options->count, "Of generated messages", "N"},
        {"work", 0, 0, G_OPTION_ARG_FILENAME, &options->work, "A directory to create", "DIR"},
        {"cache", 0, 0, G_OPTION_ARG_FILENAME, &options->cache, "Keeps generated mail", "DIR"},
        {"chart", 0, 0, G_OPTION_ARG_FILENAME, &options->chart, "The SVG file to draw", "FILE"},
        {"dovecot-root", 0, 0, G_OPTION_ARG_FILENAME, &options->dovecot_root,
         "The Debian tree with Dovecot 2.4", "DIR"},
        {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->only,
         "Only columns whose name starts so; may be repeated", "NAME"},
        {"slow", 0, 0, G_OPTION_ARG_NONE, &options->slow, "Also the slow columns", nullptr},
        {"rounds", 0, 0, G_OPTION_ARG_INT, &options->rounds, "Of timed indexing", "N"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &plan->seed, "Of searches and generated mail", "N"},
        {"random", 0, 0, G_OPTION_ARG_INT, &plan->random, "Random searches", "N"},
        {"timed", 0, 0, G_OPTION_ARG_INT, &plan->timed_per_kind, "Timed searches per kind", "N"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    g_option_context_add_main_entries(context, entries, nullptr);
    g_autoptr(GError) error = nullptr;
    if (!g_option_context_parse(context, &argc, &argv, &error))
        return ms_fail(err, MS_INVALID, "%s", error->message);
    if (argc > 1)
        return ms_fail(err, MS_INVALID, "unexpected argument %s", argv[1]);
    if (options->work == nullptr || !g_path_is_absolute(options->work) ||
        (options->cache != nullptr && !g_path_is_absolute(options->cache)))
        return ms_fail(err, MS_INVALID, "give --work, and any --cache, with an absolute path");
    if (plan->random < 0 || plan->timed_per_kind < 0 || options->count < 0)
        return ms_fail(err, MS_INVALID, "--random, --timed and --count cannot be negative");
    if (options->rounds < 1)
        return ms_fail(err, MS_INVALID, "--rounds must be at least 1");
    if (options->mail != nullptr && (options->style != nullptr || options->count != 0))
        return ms_fail(err, MS_INVALID, "--style and --count are for generated mail, not --mail");
    return MS_OK;
}

static enum ms_status find_part(const struct options *options, const struct part **part_r,
                                struct ms_error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (options->part != nullptr && strcmp(options->part, parts[i].name) != 0)
            continue;
        if (options->mail != nullptr && i > 0)
            return ms_fail(err, MS_INVALID, "%s generates its mail; omit --mail", parts[i].name);
        *part_r = &parts[i];
        return MS_OK;
    }
    return ms_fail(err, MS_INVALID, "there is no part %s", options->part);
}

static bool is_selected(const struct options *options, const char *name)
{
    for (char **only = options->only; only != nullptr && *only != nullptr; only++) {
        if (g_str_has_prefix(name, *only))
            return true;
    }
    return options->only == nullptr;
}

static void entry_free(void *data)
{
    struct entry *entry = data;
    g_free(entry->name);
    g_free(entry->dir);
    g_free(entry->log);
    g_free(entry);
}

static void enter_variants(const struct options *options, const struct contender *contender,
                           GPtrArray *entries)
{
    const char *variant;
    for (size_t i = 0; (variant = contender->variant(i)) != nullptr; i++) {
        g_autofree char *name = g_strjoin("-", contender->name, variant, nullptr);
        bool slow = g_strcmp0(variant, contender->slow_variant) == 0;
        if (!is_selected(options, name) || (slow && !options->slow))
            continue;
        struct entry *entry = g_new(struct entry, 1);
        *entry = (struct entry){.contender = contender, .variant = variant};
        entry->dir = g_build_filename(options->work, name, nullptr);
        entry->log = g_strconcat(entry->dir, ".log", nullptr);
        entry->name = g_steal_pointer(&name);
        entry->dovecot_root = options->dovecot_root;
        g_ptr_array_add(entries, entry);
    }
}

static enum ms_status run(const struct options *options, struct ms_error *err)
{
    const struct part *part;
    MS_TRY(find_part(options, &part, err));
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_free);
    for (size_t i = 0; i < G_N_ELEMENTS(contenders); i++) {
        if (part->admits(contenders[i]))
            enter_variants(options, contenders[i], entries);
    }
    if (entries->len == 0)
        return ms_fail(err, MS_INVALID, "--only matches no column, such as mailseek-flatcurve");

    struct request request = {
        .mail = options->mail,
        .recipe.seed = (uint32_t)options->plan.seed,
        .recipe.count = options->count > 0 ? (uint32_t)options->count : part->count,
        .work = options->work,
        .cache = options->cache != nullptr ? options->cache : options->work,
        .chart = options->chart,
        .slow = options->slow,
        .rounds = (size_t)options->rounds,
        .plan = options->plan,
        .entries = entries,
    };
    const char *style = options->style != nullptr ? options->style : DEFAULT_STYLE;
    MS_TRY(style_find(style, &request.recipe.style, err));
    /* A new directory holds no index of an earlier run. Dovecot's user has to pass through it. */
    if (mkdir(options->work, 0711) < 0 || chmod(options->work, 0711) < 0)
        return ms_fail_errno(err, "create %s", options->work);
    return part->run(&request, err);
}

int main(int argc, char **argv)
{
    /* A peer that dies shows as a failed write. */
    signal(SIGPIPE, SIG_IGN);
    MS_AUTO(options_clear)
    struct options options = {.rounds = 3,
                              .plan = {.seed = 1, .timed_per_kind = 100, .random = 1000}};
    struct ms_error err = {};
    if (options_parse(&options, argc, argv, &err) == MS_OK && run(&options, &err) == MS_OK)
        return EXIT_SUCCESS;
    g_printerr("mailseek-bench: %s\n", err.text);
    return EXIT_FAILURE;
}
