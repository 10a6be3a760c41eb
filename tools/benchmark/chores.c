/* The chores part: the dull paths in a huge folder, where a cost that grows with the folder shows.
 * Its messages are short, because their number is what matters. */
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "daemon.h"
#include "parts.h"
#include "table.h"

#define EXPUNGE_ONE_IN 10
#define MIN_MESSAGES 100
#define PAGE_HITS 20
#define SETTLE_SECONDS 0.15
#define MATCHES_ALL "from:" GENERATED_SENDER_WORD
#define MATCHES_FEW "body:quince"
/* The folder that tests the workers holds ordinary mail, and this share of the number. */
#define WORKERS_ONE_IN 5

struct scene {
    struct daemon daemon;
    struct corpus *corpus;
    struct recipe recipe;
    GString *message;  /* the last one stored */
    uint32_t expunged; /* one by one */
};

typedef enum ms_status step(struct scene *scene, struct ms_error *err);

static enum ms_status stop(struct scene *scene, G_GNUC_UNUSED struct ms_error *err)
{
    daemon_stop(&scene->daemon);
    return MS_OK;
}

static enum ms_status start(struct scene *scene, struct ms_error *err)
{
    return daemon_start(&scene->daemon, err);
}

static enum ms_status restart(struct scene *scene, struct ms_error *err)
{
    daemon_stop(&scene->daemon);
    MS_TRY(start(scene, err));
    process_wait_idle(scene->daemon.process, SETTLE_SECONDS);
    return MS_OK;
}

static enum ms_status search_few(struct scene *scene, struct ms_error *err)
{
    MS_AUTO(answer_clear) struct answer answer = {0};
    return daemon_search(&scene->daemon, CORPUS_USER, MATCHES_FEW, false, &answer, err);
}

static enum ms_status expect_count(uint32_t found, uint32_t expected, struct ms_error *err)
{
    if (found != expected)
        return ms_fail(err, MS_FAILED, "%u hits where %u were expected", found, expected);
    return MS_OK;
}

static enum ms_status expect_uids(const struct scene *scene, uint32_t count, struct ms_error *err)
{
    MS_AUTO(answer_clear) struct answer answer = {0};
    MS_TRY(daemon_search(&scene->daemon, CORPUS_USER, MATCHES_ALL, false, &answer, err));
    return expect_count(ms_uids_size(&answer.definite), count, err);
}

static enum ms_status list_uids(struct scene *scene, struct ms_error *err)
{
    return expect_uids(scene, scene->corpus->count, err);
}

static enum ms_status rank(const struct scene *scene, uint32_t limit, struct ms_error *err)
{
    struct mailseek_search search = MAILSEEK_SEARCH_INIT;
    search.query = MATCHES_ALL;
    search.reply = MAILSEEK_REPLY_HITS;
    search.limit = limit;
    MS_AUTO(mailseek_result_free) struct mailseek_result *result = NULL;
    TRY_CLIENT(mailseek_search(scene->daemon.client, CORPUS_USER, &corpus_folder, &search, &result,
                               &client_err));
    return expect_count(mailseek_result_summary(result)->total, scene->corpus->count, err);
}

static enum ms_status rank_page(struct scene *scene, struct ms_error *err)
{
    return rank(scene, PAGE_HITS, err);
}

static enum ms_status rank_all(struct scene *scene, struct ms_error *err)
{
    return rank(scene, 0, err);
}

static enum ms_status ask_for_pass(struct scene *scene, struct ms_error *err)
{
    TRY_CLIENT(mailseek_index(scene->daemon.client, CORPUS_USER, &corpus_folder, UINT32_MAX, 0,
                              &client_err));
    return MS_OK;
}

static enum ms_status store_message(struct scene *scene, struct ms_error *err)
{
    g_string_truncate(scene->message, 0);
    generate_message(&scene->recipe, scene->corpus->count + 1, scene->message);
    return corpus_deliver(scene->corpus, scene->message, err);
}

static enum ms_status deliver_by_index(struct scene *scene, struct ms_error *err)
{
    MS_TRY(ask_for_pass(scene, err));
    return daemon_index(&scene->daemon, CORPUS_USER, err);
}

static enum ms_status deliver_by_push(struct scene *scene, struct ms_error *err)
{
    TRY_CLIENT(mailseek_push(scene->daemon.client, CORPUS_USER, &corpus_folder,
                             scene->corpus->count, 0, scene->message->str, scene->message->len,
                             &client_err));
    return MS_OK;
}

static enum ms_status rescan(struct scene *scene, struct ms_error *err)
{
    TRY_CLIENT(mailseek_rescan(scene->daemon.client, CORPUS_USER, &corpus_folder, &client_err));
    return MS_OK;
}

static enum ms_status expunge_one(struct scene *scene, struct ms_error *err)
{
    /* Never one of those that the batch takes. */
    uint32_t uid = scene->expunged++ * EXPUNGE_ONE_IN + 1;
    TRY_CLIENT(
        mailseek_expunge(scene->daemon.client, CORPUS_USER, &corpus_folder, uid, &client_err));
    return MS_OK;
}

static enum ms_status expunge_batch(struct scene *scene, struct ms_error *err)
{
    uint32_t count = scene->recipe.count / EXPUNGE_ONE_IN;
    MS_AUTO(mailseek_batch_free) struct mailseek_batch *batch = NULL;
    TRY_CLIENT(mailseek_batch_new(scene->daemon.client, &batch, &client_err));
    for (uint32_t i = 1; i <= count; i++)
        TRY_CLIENT(mailseek_batch_expunge(batch, CORPUS_USER, &corpus_folder, i * EXPUNGE_ONE_IN,
                                          &client_err));
    TRY_CLIENT(mailseek_batch_finish(batch, &client_err));
    return expect_uids(scene, scene->corpus->count - scene->expunged - count, err);
}

static enum ms_status optimize(struct scene *scene, struct ms_error *err)
{
    TRY_CLIENT(mailseek_optimize(scene->daemon.client, CORPUS_USER, &client_err));
    return MS_OK;
}

/* In the order in which they run. */
static const struct chore {
    const char *name;
    step *prepare; /* before each round, unmeasured; or NULL */
    step *run;
    int rounds;
    enum {
        PLAIN,
        UNAWAITED, /* the reply comes before the work, so only CPU time tells */
        WRITES,    /* it may leave upkeep, whose CPU time counts */
    } manner;
} chores[] = {
    {"start-up", stop, start, 5, PLAIN},
    {"first search of a user", restart, search_few, 5, PLAIN},
    {"the same search again", NULL, search_few, 5, PLAIN},
    {"all messages match: UIDs", NULL, list_uids, 5, PLAIN},
    {"all messages match: first page", NULL, rank_page, 5, PLAIN},
    {"all messages match: every hit", NULL, rank_all, 3, PLAIN},
    {"first pass with nothing new", restart, ask_for_pass, 3, UNAWAITED},
    {"later pass with nothing new", NULL, ask_for_pass, 3, UNAWAITED},
    {"one delivery by INDEX", store_message, deliver_by_index, 9, WRITES},
    {"one delivery by PUSH", store_message, deliver_by_push, 9, WRITES},
    {"rescan", NULL, rescan, 3, PLAIN},
    {"expunging one message", NULL, expunge_one, 5, WRITES},
    {"expunging a tenth, in one batch", NULL, expunge_batch, 1, WRITES},
    {"optimize after that", NULL, optimize, 1, PLAIN},
};

struct timings {
    struct cost chores[G_N_ELEMENTS(chores)]; /* of one round */
    double first_index[2];                    /* wall time with one worker and with two */
};

static enum ms_status time_chore(struct scene *scene, const struct chore *chore,
                                 struct cost *cost_r, struct ms_error *err)
{
    g_autoptr(GArray) times = times_new();
    double cpu_seconds = 0;
    for (int round = 1; round <= chore->rounds; round++) {
        if (chore->prepare != NULL)
            MS_TRY(chore->prepare(scene, err));
        cpu_seconds -= process_cpu_seconds(scene->daemon.process);
        double began = seconds_now();
        MS_TRY(chore->run(scene, err));
        double seconds = seconds_now() - began;
        g_array_append_val(times, seconds);
        if (chore->manner == WRITES && round == chore->rounds)
            daemon_wait_for_upkeep(&scene->daemon);
        else
            process_wait_idle(scene->daemon.process, SETTLE_SECONDS);
        cpu_seconds += process_cpu_seconds(scene->daemon.process);
    }
    cost_r->cpu_seconds = cpu_seconds / chore->rounds;
    cost_r->wall_seconds = chore->manner == UNAWAITED ? NAN : latency_of(times).median;
    return MS_OK;
}

static void scene_clear(struct scene *scene)
{
    daemon_stop(&scene->daemon);
    g_string_free(scene->message, TRUE);
}

static enum ms_status time_chores(struct entry entry, struct corpus *corpus,
                                  const struct recipe *recipe, struct timings *timings,
                                  struct ms_error *err)
{
    entry.corpus = corpus;
    MS_AUTO(scene_clear)
    struct scene scene = {{.entry = &entry}, corpus, *recipe, g_string_new(NULL), 0};
    g_printerr("== %s: indexing\n", entry.name);
    MS_TRY(start(&scene, err));
    MS_TRY(daemon_index(&scene.daemon, CORPUS_USER, err));
    daemon_wait_for_upkeep(&scene.daemon);
    sync();
    for (size_t i = 0; i < G_N_ELEMENTS(chores); i++) {
        g_printerr("== %s: %s\n", entry.name, chores[i].name);
        MS_TRY(time_chore(&scene, &chores[i], &timings->chores[i], err));
    }
    return MS_OK;
}

static enum ms_status time_first_index(struct entry entry, const struct corpus *corpus, int workers,
                                       double *seconds_r, struct ms_error *err)
{
    g_printerr("== %s: first index, fts_index_workers: %d\n", entry.name, workers);
    entry.corpus = corpus;
    g_autofree char *settings = g_strdup_printf("  fts_index_workers: %d\n", workers);
    MS_AUTO(daemon_stop) struct daemon daemon = {.entry = &entry, .settings = settings};
    MS_TRY(ms_remove_tree(entry.dir, err));
    sync();
    MS_TRY(daemon_start(&daemon, err));
    double began = seconds_now();
    MS_TRY(daemon_index(&daemon, CORPUS_USER, err));
    *seconds_r = seconds_now() - began;
    return MS_OK;
}

static void print_chores(const GPtrArray *entries, const struct timings *timings)
{
    struct table table = table_new();
    add_cell(&table, "Chores, ms");
    for (guint i = 0; i < entries->len; i++) {
        add_cell(&table, "%s, wall", ((struct entry *)entries->pdata[i])->name);
        add_cell(&table, "CPU");
    }
    end_heading(&table);
    for (size_t chore = 0; chore < G_N_ELEMENTS(chores); chore++) {
        add_cell(&table, "%s", chores[chore].name);
        for (guint i = 0; i < entries->len; i++) {
            add_time(&table, timings[i].chores[chore].wall_seconds);
            add_time(&table, timings[i].chores[chore].cpu_seconds);
        }
    }
    table_print(&table);
}

static void print_workers(const GPtrArray *entries, const struct timings *timings, uint32_t count)
{
    struct table table = table_new();
    add_cell(&table, "First index of %u messages, wall time", count);
    add_cell(&table, "one worker");
    add_cell(&table, "two workers");
    add_cell(&table, "gain");
    end_heading(&table);
    for (guint i = 0; i < entries->len; i++) {
        const double *seconds = timings[i].first_index;
        add_cell(&table, "%s", ((struct entry *)entries->pdata[i])->name);
        add_cell(&table, "%.2f s", seconds[0]);
        add_cell(&table, "%.2f s", seconds[1]);
        add_cell(&table, "%.2fx", seconds[0] / seconds[1]);
    }
    table_print(&table);
}

enum ms_status chores_run(const struct request *request, struct ms_error *err)
{
    if (request->recipe.count < MIN_MESSAGES)
        return ms_fail(err, MS_INVALID, "the chores need a --count of %d or more", MIN_MESSAGES);
    struct recipe brief = request->recipe, ordinary = request->recipe;
    MS_TRY(style_find("short", &brief.style, err));
    ordinary.count = MAX(1, ordinary.count / WORKERS_ONE_IN);
    MS_AUTO(corpus_free) struct corpus *huge = NULL;
    MS_AUTO(corpus_free) struct corpus *large = NULL;
    /* Mail is delivered into this one, so it cannot be the cached one. */
    MS_TRY(corpus_generate(&brief, request->work, &huge, err));
    MS_TRY(corpus_open_cached(&ordinary, request->cache, &large, err));

    g_autofree struct timings *timings = g_new0(struct timings, request->entries->len);
    for (guint i = 0; i < request->entries->len; i++) {
        const struct entry *entry = request->entries->pdata[i];
        MS_TRY(time_chores(*entry, huge, &brief, &timings[i], err));
        MS_TRY(time_first_index(*entry, large, 1, &timings[i].first_index[0], err));
        MS_TRY(time_first_index(*entry, large, 2, &timings[i].first_index[1], err));
    }
    printf("One folder of %u short messages. Seed %u.\n", brief.count, brief.seed);
    print_chores(request->entries, timings);
    print_workers(request->entries, timings, ordinary.count);
    return MS_OK;
}
