/* The load part: users search all the time, while nothing else happens, while other users receive
 * mail by PUSH, and while other users' folders are indexed from storage. */
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "daemon.h"
#include "measure.h"
#include "parts.h"
#include "table.h"
#include "traffic.h"

#define RECIPIENTS 200
#define SEARCHERS 4
#define LOOKUPS_PER_SECOND 200
#define STEADY_PER_SECOND 100
#define VERIFY_ONE_IN 7 /* coprime to RECIPIENTS, so that it reaches all of them */
#define BULK_THREADS 2
/* Phases last in proportion to the number of messages, up to this long. */
#define MAX_PHASE_SECONDS 5.0
#define STEADY_PHASES 3
#define MAX_FLOOD 50000
/* A word that only this delivery holds. */
#define MARK "mark%ux"

struct scene {
    const struct daemon *daemon;
    const struct recipe *recipe;
    const GPtrArray *lookups; /* of struct search */
    double phase_seconds;
    uint32_t delivered; /* in earlier phases */
};

/* Some traffic, and the lookups that ran beside it. */
struct phase {
    struct traffic_result work;
    struct traffic_result lookups;
};

struct figures {
    struct phase pushed_idle, first, steady, flood;
    struct phase stored_idle, bulk;
};

static char *user_name(const char *role, uint32_t number)
{
    return g_strdup_printf("%s%u@example.org", role, number + 1);
}

static enum ms_status look_up(void *context, uint32_t number, struct ms_error *err)
{
    const struct scene *scene = context;
    const struct search *search = scene->lookups->pdata[number / SEARCHERS % scene->lookups->len];
    g_autofree char *user = user_name("searcher", number % SEARCHERS);
    MS_AUTO(answer_clear) struct answer answer = {};
    MS_TRY(daemon_search(scene->daemon, user, search->text, false, &answer, err));
    if (!answer_admits(&answer, &search->stemmed))
        return ms_fail(err, MS_FAILED, "the answer to %s is not the scan's", search->text);
    return MS_OK;
}

/* Deliveries go round the recipients. */
static enum ms_status deliver(void *context, uint32_t number, struct ms_error *err)
{
    const struct scene *scene = context;
    number += scene->delivered;
    g_autofree char *user = user_name("user", number % RECIPIENTS);
    g_autoptr(GString) message = g_string_new(nullptr);
    g_string_printf(message, "X-Mark: " MARK "\n", number);
    generate_message(scene->recipe, number + 1, message);
    TRY_CLIENT(mailseek_push(scene->daemon->client, user, &corpus_folder, number / RECIPIENTS + 1,
                             0, message->str, message->len, &client_err));
    return MS_OK;
}

/* The reply to PUSH promises that the message is searchable, so there is no second try. */
static enum ms_status find_delivery(void *context, uint32_t number, struct ms_error *err)
{
    const struct scene *scene = context;
    number += scene->delivered;
    if (number % VERIFY_ONE_IN != 0)
        return MS_OK;
    g_autofree char *user = user_name("user", number % RECIPIENTS);
    g_autofree char *mark = g_strdup_printf(MARK, number);
    MS_AUTO(answer_clear) struct answer answer = {};
    MS_TRY(daemon_search(scene->daemon, user, mark, true, &answer, err));
    if (ms_uids_size(&answer.definite) != 1 ||
        !ms_uids_contains(&answer.definite, number / RECIPIENTS + 1))
        return ms_fail(err, MS_FAILED, "delivery %u to %s is not searchable", number, user);
    return MS_OK;
}

static enum ms_status index_user(void *context, uint32_t number, struct ms_error *err)
{
    const struct scene *scene = context;
    g_autofree char *user = user_name("bulk", number);
    return daemon_index(scene->daemon, user, err);
}

static enum ms_status rest(void *context, [[maybe_unused]] uint32_t number, struct ms_error *)
{
    const struct scene *scene = context;
    g_usleep((gulong)(scene->phase_seconds * G_USEC_PER_SEC));
    return MS_OK;
}

static enum ms_status run_phase(struct scene *scene, const char *name, struct traffic_plan plan,
                                struct phase *phase_r, struct ms_error *err)
{
    g_printerr("== %s: %s\n", scene->daemon->entry->name, name);
    plan.context = scene;
    struct traffic *lookups = traffic_start(&(struct traffic_plan){
        look_up, nullptr, scene, SEARCHERS, LOOKUPS_PER_SECOND, UINT32_MAX, INFINITY});
    enum ms_status status = traffic_finish(traffic_start(&plan), &phase_r->work, err);
    traffic_interrupt(lookups);
    MS_TRY(traffic_finish(lookups, &phase_r->lookups, err));
    return status;
}

static enum ms_status run_idle(struct scene *scene, struct phase *phase_r, struct ms_error *err)
{
    daemon_wait_for_upkeep();
    sync();
    /* These open each searcher's index, so that the first timed lookups do not. */
    for (uint32_t i = 0; i < SEARCHERS * SEARCHERS; i++)
        MS_TRY(look_up(scene, i, err));
    const struct traffic_plan plan = {rest, .threads = 1, .max_count = 1, .max_seconds = INFINITY};
    return run_phase(scene, "idle", plan, phase_r, err);
}

static enum ms_status run_deliveries(struct scene *scene, const char *name, double per_second,
                                     uint32_t count, double seconds, struct phase *phase_r,
                                     struct ms_error *err)
{
    struct traffic_plan plan = {deliver,    find_delivery, scene,  RECIPIENTS,
                                per_second, count,         seconds};
    MS_TRY(run_phase(scene, name, plan, phase_r, err));
    scene->delivered += phase_r->work.latency.count;
    return MS_OK;
}

static enum ms_status push_folder(const struct scene *scene, const char *user, struct ms_error *err)
{
    MS_AUTO(mailseek_batch_free) struct mailseek_batch *batch = nullptr;
    TRY_CLIENT(mailseek_batch_new(scene->daemon->client, &batch, &client_err));
    g_autoptr(GString) message = g_string_new(nullptr);
    for (uint32_t uid = 1; uid <= scene->recipe->count; uid++) {
        generate_message(scene->recipe, uid, g_string_truncate(message, 0));
        const struct iovec part = {message->str, message->len};
        TRY_CLIENT(mailseek_batch_push(batch, user, &corpus_folder, uid, 0, &part, 1, &client_err));
    }
    TRY_CLIENT(mailseek_batch_finish(batch, &client_err));
    return MS_OK;
}

static enum ms_status load_pushed(const struct entry *entry, struct scene scene,
                                  struct figures *figures, struct ms_error *err)
{
    MS_AUTO(daemon_stop) struct daemon daemon = {.entry = entry};
    scene.daemon = &daemon;
    MS_TRY(daemon_start(&daemon, err));
    for (uint32_t i = 0; i < SEARCHERS; i++) {
        g_autofree char *user = user_name("searcher", i);
        MS_TRY(push_folder(&scene, user, err));
    }
    MS_TRY(run_idle(&scene, &figures->pushed_idle, err));
    uint32_t steady = (uint32_t)ceil(STEADY_PHASES * scene.phase_seconds * STEADY_PER_SECOND);
    MS_TRY(
        run_deliveries(&scene, "first deliveries", 0, RECIPIENTS, INFINITY, &figures->first, err));
    MS_TRY(run_deliveries(&scene, "steady deliveries", STEADY_PER_SECOND, steady, INFINITY,
                          &figures->steady, err));
    return run_deliveries(&scene, "deliveries flat out", 0, MAX_FLOOD, scene.phase_seconds,
                          &figures->flood, err);
}

static enum ms_status load_stored(struct entry entry, const struct corpus *corpus,
                                  struct scene scene, struct figures *figures, struct ms_error *err)
{
    entry.corpus = corpus;
    MS_AUTO(daemon_stop) struct daemon daemon = {.entry = &entry};
    scene.daemon = &daemon;
    MS_TRY(ms_remove_tree(entry.dir, err));
    MS_TRY(daemon_start(&daemon, err));
    for (uint32_t i = 0; i < SEARCHERS; i++) {
        g_autofree char *user = user_name("searcher", i);
        MS_TRY(daemon_index(&daemon, user, err));
    }
    MS_TRY(run_idle(&scene, &figures->stored_idle, err));
    const struct traffic_plan plan = {index_user, .threads = BULK_THREADS, .max_count = UINT32_MAX,
                                      .max_seconds = scene.phase_seconds};
    return run_phase(&scene, "bulk index", plan, &figures->bulk, err);
}

static void add_phase(struct table *table, const char *name, const struct phase *phase,
                      const struct phase *idle, double messages_per_request)
{
    add_cell(table, "%s", name);
    add_cell(table, "%.0f", phase->work.per_second * messages_per_request);
    add_latency(table, messages_per_request == 1 ? &phase->work.latency : &(struct latency){});
    add_latency(table, &phase->lookups.latency);
    add_cell(table, "%.2fx", phase->lookups.latency.p99 / idle->lookups.latency.p99);
}

static void print_figures(const char *name, const struct figures *figures, uint32_t folder_size)
{
    struct table table = table_new();
    add_cell(&table, "%s; ms, median / p99", name);
    add_cell(&table, "messages a second");
    add_cell(&table, "delivery to searchable");
    add_cell(&table, "lookup");
    add_cell(&table, "its p99 over idle");
    end_heading(&table);
    const struct phase *idle = &figures->pushed_idle;
    add_phase(&table, "pushed mail: idle", idle, idle, 0);
    add_phase(&table, "each user's first delivery, all at once", &figures->first, idle, 1);
    add_phase(&table, "steady deliveries", &figures->steady, idle, 1);
    add_phase(&table, "deliveries flat out", &figures->flood, idle, 1);
    idle = &figures->stored_idle;
    add_phase(&table, "stored mail: idle", idle, idle, 0);
    add_phase(&table, "bulk index", &figures->bulk, idle, folder_size);
    table_print(&table);
}

/* Those that every engine answers from its index, with no mail at hand, shuffled. */
static GPtrArray *pick_lookups(const GPtrArray *searches, uint32_t seed)
{
    GPtrArray *lookups = g_ptr_array_new();
    g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
    for (guint i = 0; i < searches->len; i++) {
        struct search *search = searches->pdata[i];
        if (search->kind <= KIND_INFIX || search->kind == KIND_HEADER ||
            search->kind == KIND_BOOLEAN)
            g_ptr_array_insert(lookups, g_rand_int_range(rand, 0, (gint)lookups->len + 1), search);
    }
    return lookups;
}

enum ms_status load_run(const struct request *request, struct ms_error *err)
{
    const struct recipe *recipe = &request->recipe;
    MS_AUTO(corpus_free) struct corpus *corpus = nullptr;
    MS_TRY(corpus_open_cached(recipe, request->cache, &corpus, err));
    struct workload_plan plan = request->plan;
    plan.random = 0;
    g_autoptr(GPtrArray) searches = nullptr;
    MS_TRY(workload_make(corpus, &plan, &searches, err));
    g_autoptr(GPtrArray) lookups = pick_lookups(searches, recipe->seed);
    if (lookups->len == 0)
        return ms_fail(err, MS_INVALID, "there is nothing to look up; raise --timed or --count");

    double seconds = MIN(MAX_PHASE_SECONDS, (double)recipe->count / LOOKUPS_PER_SECOND);
    const struct scene scene = {.recipe = recipe, .lookups = lookups, .phase_seconds = seconds};
    printf(
        "%d users receive %s mail. %d others, with %u messages each, make %d lookups a second.\n",
        RECIPIENTS, style_name(recipe->style), SEARCHERS, recipe->count, LOOKUPS_PER_SECOND);
    for (guint i = 0; i < request->entries->len; i++) {
        const struct entry *entry = request->entries->pdata[i];
        struct figures figures;
        MS_TRY(load_pushed(entry, scene, &figures, err));
        MS_TRY(load_stored(*entry, corpus, scene, &figures, err));
        print_figures(entry->name, &figures, corpus->count);
    }
    return MS_OK;
}
