#include "rota.h"

#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "table.h"

#define SMALL_MESSAGES 100
#define MEDIUM_MESSAGES 6000
#define MAX_SIZES 3
#define SETTLE_SECONDS 0.02

void scene_next_message(struct scene *scene)
{
    generate_message(scene->recipe, scene->corpus->count + scene->round,
                     g_string_truncate(scene->message, 0));
}

uint32_t scene_uid(const struct scene *scene)
{
    return (scene->round - 1) * EXPUNGE_ONE_IN + 1;
}

static void scene_clear(struct scene *scene)
{
    if (scene->session != nullptr)
        scene->entry.contender->ways[0].close(scene->session);
    daemon_stop(&scene->daemon);
    corpus_free(&scene->corpus);
    g_string_free(scene->message, TRUE);
}

static enum ms_status time_chore(struct scene *scene, const struct chore *chore,
                                 struct cost *cost_r, struct ms_error *err)
{
    g_autoptr(GArray) wall = times_new();
    g_autoptr(GArray) cpu = times_new();
    for (scene->round = 1; scene->round <= chore->rounds; scene->round++) {
        if (chore->prepare != nullptr) {
            MS_TRY(chore->prepare(scene, err));
            descendants_wait_idle(SETTLE_SECONDS);
        }
        double cpu_seconds = -descendants_cpu_seconds();
        double seconds = -seconds_now();
        MS_TRY(chore->run(scene, err));
        seconds += seconds_now();
        descendants_wait_idle(SETTLE_SECONDS);
        cpu_seconds += descendants_cpu_seconds();
        g_array_append_val(wall, seconds);
        g_array_append_val(cpu, cpu_seconds);
    }
    cost_r->wall_seconds = chore->manner == UNAWAITED ? NAN : latency_of(wall).median;
    cost_r->cpu_seconds = latency_of(cpu).median;
    if (chore->manner == WRITES && scene->entry.contender->is_ours) {
        double before = descendants_cpu_seconds();
        daemon_wait_for_upkeep();
        cost_r->cpu_seconds += (descendants_cpu_seconds() - before) / chore->rounds;
    }
    return MS_OK;
}

/* Chores change the mail, so each entry gets its own copy. */
static enum ms_status make_folder(struct scene *scene, const struct request *request,
                                  struct ms_error *err)
{
    MS_TRY(ms_remove_tree(scene->entry.dir, err));
    MS_TRY(ms_make_dirs(scene->entry.dir, err));
    MS_AUTO(corpus_free) struct corpus *cached = nullptr;
    MS_TRY(corpus_open_cached(scene->recipe, request->cache, &cached, err));
    MS_TRY(corpus_import(cached->maildir, request->work, &scene->corpus, err));
    scene->entry.corpus = scene->corpus;
    g_string_assign(scene->message,
                    "From: rare@" GENERATED_SENDER_WORD ".org\n\nA " RARE_WORD ".\n");
    return corpus_deliver(scene->corpus, scene->message, err);
}

/* Fills in a cost for each chore. */
static enum ms_status time_all(const struct rota *rota, const struct request *request,
                               const struct entry *entry, uint32_t size, struct cost *costs,
                               struct ms_error *err)
{
    struct recipe recipe = {.seed = request->recipe.seed, .count = size};
    MS_TRY(style_find("short", &recipe.style, err));
    MS_AUTO(scene_clear)
    struct scene scene = {*entry, .recipe = &recipe, .message = g_string_new(nullptr)};
    scene.daemon.entry = &scene.entry;
    MS_TRY(make_folder(&scene, request, err));
    g_printerr("== %s, %u messages: indexing\n", entry->name, size);
    MS_TRY(rota->begin(&scene, err));
    sync();
    for (size_t i = 0; i < rota->count; i++) {
        g_printerr("== %s, %u messages: %s\n", entry->name, size, rota->chores[i].name);
        if (time_chore(&scene, &rota->chores[i], &costs[i], err) != MS_OK)
            return ms_error_prefix(err, "%s: %s", entry->name, rota->chores[i].name);
    }
    return MS_OK;
}

static enum ms_status run_entry(const struct rota *rota, const struct request *request,
                                const struct entry *entry, struct ms_error *err)
{
    uint32_t most = request->recipe.count;
    if (entry->contender->is_in_dovecot && strcmp(entry->variant, "flatcurve") == 0 &&
        !request->slow)
        most = MIN(most, MEDIUM_MESSAGES);
    const uint32_t sizes[MAX_SIZES] = {SMALL_MESSAGES, MIN(MEDIUM_MESSAGES, most), most};
    g_autofree struct cost *costs = g_new0(struct cost, MAX_SIZES * rota->count);
    size_t count = 0;
    for (; count < MAX_SIZES && (count == 0 || sizes[count] > sizes[count - 1]); count++)
        MS_TRY(time_all(rota, request, entry, sizes[count], costs + count * rota->count, err));

    struct table table = table_new();
    add_cell(&table, "%s; ms, wall / CPU", entry->name);
    for (size_t size = 0; size < count; size++)
        add_cell(&table, "%u messages", sizes[size]);
    end_heading(&table);
    for (size_t i = 0; i < rota->count; i++) {
        add_cell(&table, "%s", rota->chores[i].name);
        for (const struct cost *cost = costs + i; cost < costs + count * rota->count;
             cost += rota->count)
            add_times(&table, cost->wall_seconds, cost->cpu_seconds);
    }
    table_print(&table);
    return MS_OK;
}

enum ms_status rota_run(const struct rota *rota, const struct request *request,
                        struct ms_error *err)
{
    if (request->recipe.count < SMALL_MESSAGES)
        return ms_fail(err, MS_INVALID, "the chores need a --count of %d or more", SMALL_MESSAGES);
    printf("One folder of short messages. Seed %u.\n", request->recipe.seed);
    for (guint i = 0; i < request->entries->len; i++)
        MS_TRY(run_entry(rota, request, request->entries->pdata[i], err));
    return MS_OK;
}
