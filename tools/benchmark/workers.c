/* The workers part: the first index of one folder, by one worker and by two. */
#include <stdio.h>

#include "base/file.h"
#include "daemon.h"
#include "latency.h"
#include "parts.h"
#include "table.h"

static enum ms_status time_first_index(struct entry entry, const struct corpus *corpus, int workers,
                                       GArray *times, struct ms_error *err)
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
    double seconds = seconds_now() - began;
    g_array_append_val(times, seconds);
    return MS_OK;
}

/* The medians for one worker and for two. */
static enum ms_status time_in_rounds(const struct entry *entry, const struct corpus *corpus,
                                     size_t rounds, double seconds_r[2], struct ms_error *err)
{
    g_autoptr(GArray) one = times_new();
    g_autoptr(GArray) two = times_new();
    for (size_t round = 0; round < rounds; round++) {
        MS_TRY(time_first_index(*entry, corpus, 1, one, err));
        MS_TRY(time_first_index(*entry, corpus, 2, two, err));
    }
    seconds_r[0] = latency_of(one).median;
    seconds_r[1] = latency_of(two).median;
    return MS_OK;
}

enum ms_status workers_run(const struct request *request, struct ms_error *err)
{
    MS_AUTO(corpus_free) struct corpus *corpus = nullptr;
    MS_TRY(corpus_open_cached(&request->recipe, request->cache, &corpus, err));
    g_autofree double (*seconds)[2] = g_malloc_n(request->entries->len, sizeof *seconds);
    for (guint i = 0; i < request->entries->len; i++)
        MS_TRY(
            time_in_rounds(request->entries->pdata[i], corpus, request->rounds, seconds[i], err));

    printf("Generated mail, style %s. Seed %u.\n", style_name(request->recipe.style),
           request->recipe.seed);
    struct table table = table_new();
    add_cell(&table, "First index of %u messages, wall time", corpus->count);
    add_cell(&table, "one worker");
    add_cell(&table, "two workers");
    add_cell(&table, "gain");
    end_heading(&table);
    for (guint i = 0; i < request->entries->len; i++) {
        add_cell(&table, "%s", ((struct entry *)request->entries->pdata[i])->name);
        add_cell(&table, "%.2f s", seconds[i][0]);
        add_cell(&table, "%.2f s", seconds[i][1]);
        add_cell(&table, "%.2fx", seconds[i][0] / seconds[i][1]);
    }
    table_print(&table);
    return MS_OK;
}
