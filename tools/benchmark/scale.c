/* The scale part: each engine on a folder of generated mail, and on one ten times as large. */
#include <stdio.h>

#include "parts.h"
#include "report.h"
#include "table.h"

#define GROWTH 10
#define SAMPLED_MESSAGES 4000
/* An engine that would need longer for the large folder runs on it only with --slow. */
#define QUICK_INDEX_SECONDS 60

/* The outcomes of all engines. An engine's small folder comes before its large one. */
static struct outcome *outcome_of(GArray *outcomes, guint engine, bool large)
{
    return &g_array_index(outcomes, struct outcome, 2 * engine + large);
}

static enum ms_status run_size(const struct request *request, struct corpus *corpus, bool large,
                               GArray *outcomes, struct ms_error *err)
{
    corpus->sample_step = MAX(1, corpus->count / SAMPLED_MESSAGES);
    struct workload_plan plan = request->plan;
    plan.random = 0;
    g_autoptr(GPtrArray) searches = nullptr;
    MS_TRY(workload_make(corpus, &plan, &searches, err));
    for (guint i = 0; i < request->entries->len; i++) {
        struct outcome *outcome = outcome_of(outcomes, i, large);
        outcome->entry = *(struct entry *)request->entries->pdata[i];
        outcome->entry.corpus = corpus;
        double expected = GROWTH * outcome_of(outcomes, i, false)->index.cpu_seconds;
        if (large && expected > QUICK_INDEX_SECONDS && !request->slow)
            continue;
        if (measure_as_built(outcome, searches, err) != MS_OK)
            return ms_error_prefix(err, "%s", outcome->entry.name);
    }
    return MS_OK;
}

static double microseconds_per_message(const struct outcome *outcome)
{
    return outcome->index.cpu_seconds * 1e6 / outcome->entry.corpus->count;
}

static double built_megabytes(const struct outcome *outcome)
{
    return (double)outcome->built_bytes / MEGABYTE;
}

static double own_megabytes(const struct outcome *outcome)
{
    return (double)outcome->index.peak_own_bytes / MEGABYTE;
}

static double wall_seconds(const struct outcome *outcome)
{
    return outcome->index.wall_seconds;
}

static void add_row(struct table *table, const GArray *outcomes, const char *name,
                    double (*figure)(const struct outcome *))
{
    add_cell(table, "%s", name);
    for (guint i = 0; i < outcomes->len; i += 2) {
        const struct outcome *small = outcome_at(outcomes, i), *large = small + 1;
        add_cell(table, "%.1f", figure(small));
        if (large->built_bytes == 0)
            add_cell(table, "needs --slow");
        else
            add_cell(table, "%.1f (%.2fx)", figure(large), figure(large) / figure(small));
    }
}

static void print_table(const GArray *outcomes)
{
    struct table table = table_new();
    add_cell(&table, "Scale");
    for (guint i = 0; i < outcomes->len; i++) {
        const struct entry *entry = &outcome_at(outcomes, i)->entry;
        add_cell(&table, "%s, %u", entry->name, entry->corpus->count);
    }
    end_heading(&table);
    add_row(&table, outcomes, "index CPU time per message, us", microseconds_per_message);
    add_row(&table, outcomes, "wall time until searchable, s", wall_seconds);
    add_row(&table, outcomes, "size as built, MB", built_megabytes);
    add_row(&table, outcomes, "peak anonymous memory, MB", own_megabytes);
    for (enum kind kind = 0; kind < KIND_RANDOM; kind++) {
        add_cell(&table, "%s, ms, median / p99", kind_name(kind));
        for (guint i = 0; i < outcomes->len; i++)
            add_latency(&table, &outcome_at(outcomes, i)->latencies[0][kind]);
    }
    table_print(&table);
}

enum ms_status scale_run(const struct request *request, struct ms_error *err)
{
    struct recipe tenth = request->recipe;
    tenth.count = MAX(1, tenth.count / GROWTH);
    MS_AUTO(corpus_free) struct corpus *small = nullptr;
    MS_AUTO(corpus_free) struct corpus *large = nullptr;
    MS_TRY(corpus_open_cached(&tenth, request->cache, &small, err));
    MS_TRY(corpus_open_cached(&request->recipe, request->cache, &large, err));

    g_autoptr(GArray) outcomes = g_array_new(FALSE, TRUE, sizeof(struct outcome));
    g_array_set_size(outcomes, 2 * request->entries->len);
    MS_TRY(run_size(request, small, false, outcomes, err));
    MS_TRY(run_size(request, large, true, outcomes, err));
    printf("Generated mail, style %s: %.0f MB and %.0f MB. Seed %d.\n", style_name(tenth.style),
           (double)small->bytes / MEGABYTE, (double)large->bytes / MEGABYTE, request->plan.seed);
    print_table(outcomes);
    return report_verdict(outcomes, err);
}
