/* Tables for indexing, latency, first searches and right answers. */
#include "report.h"

#include <stdio.h>

#include "table.h"

static struct table table_of_entries(const char *title, const GArray *outcomes)
{
    struct table table = table_new();
    add_cell(&table, "%s", title);
    for (guint i = 0; i < outcomes->len; i++)
        add_cell(&table, "%s", outcome_at(outcomes, i)->entry.name);
    end_heading(&table);
    return table;
}

struct figure {
    const char *name; /* NULL past the last */
    double value;
    const char *unit;
};

static struct figure index_figure(const struct outcome *outcome, size_t row)
{
    const struct figure figures[] = {
        {"CPU time", outcome->index.cpu_seconds, "s"},
        {"wall time", outcome->index.wall_seconds, "s"},
        {"size as built", (double)outcome->built_bytes / MEGABYTE, "MB"},
        {"size optimised", (double)outcome->optimized_bytes / MEGABYTE, "MB"},
        {"CPU time to optimise", outcome->optimize.cpu_seconds, "s"},
        {"peak memory", (double)outcome->index.peak_bytes / MEGABYTE, "MB"},
        {"peak anonymous memory", (double)outcome->index.peak_own_bytes / MEGABYTE, "MB"},
        {nullptr, 0, nullptr},
    };
    return figures[row];
}

static void print_indexing(const GArray *outcomes)
{
    struct table table = table_of_entries("Indexing", outcomes);
    for (size_t row = 0; index_figure(outcome_at(outcomes, 0), row).name != nullptr; row++) {
        struct figure first = index_figure(outcome_at(outcomes, 0), row);
        add_cell(&table, "%s", first.name);
        add_cell(&table, "%.2f %s", first.value, first.unit);
        for (guint i = 1; i < outcomes->len; i++) {
            struct figure figure = index_figure(outcome_at(outcomes, i), row);
            add_cell(&table, "%.2f %s (%.2fx)", figure.value, figure.unit,
                     figure.value / first.value);
        }
    }
    table_print(&table);
}

static void print_latency(const GArray *outcomes)
{
    struct table table = table_new();
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    add_cell(&table, "ms, median / p99");
    for (guint i = 0; i < outcomes->len; i++) {
        const struct outcome *outcome = outcome_at(outcomes, i);
        const struct way *ways = outcome->entry.contender->ways;
        for (size_t way = 0; way < MAX_WAYS && ways[way].name != nullptr; way++) {
            add_cell(&table, "%s, %s", outcome->entry.name, ways[way].name);
            g_ptr_array_add(columns, (void *)outcome->latencies[way]);
        }
    }
    end_heading(&table);
    for (enum kind kind = 0; kind < KIND_RANDOM; kind++) {
        add_cell(&table, "%s", kind_name(kind));
        for (guint i = 0; i < columns->len; i++)
            add_latency(&table, (const struct latency *)columns->pdata[i] + kind);
    }
    table_print(&table);
}

static void print_first_searches(const GArray *outcomes)
{
    struct table table = table_of_entries("ms, cached / cold", outcomes);
    add_cell(&table, "first search of a session");
    for (guint i = 0; i < outcomes->len; i++)
        add_times(&table, outcome_at(outcomes, i)->first_warm, outcome_at(outcomes, i)->first_cold);
    table_print(&table);
}

/* A percentage to one decimal, rounded down, so that 100.0 means all. */
static double share(uint64_t part, uint64_t whole)
{
    uint64_t permille = whole > 0 ? part * 1000 / whole : 1000;
    return (double)permille / 10;
}

static void add_tally(struct table *table, const struct tally *tally)
{
    if (tally->asked == 0)
        add_cell(table, "-");
    else
        add_cell(table, "%.1f (%.1f, %.1f)", share(tally->right, tally->asked),
                 share(tally->wanted - tally->missed, tally->wanted),
                 share(tally->returned - tally->spurious, tally->returned));
}

static void print_answers(const GArray *outcomes)
{
    struct table table = table_of_entries("% right (recall, precision)", outcomes);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        add_cell(&table, "%s", kind_name(kind));
        for (guint i = 0; i < outcomes->len; i++)
            add_tally(&table, &outcome_at(outcomes, i)->tallies[kind]);
    }
    table_print(&table);
}

void report_setting(const struct corpus *corpus, const struct workload_plan *plan)
{
    printf("%u messages, %.1f MB. Seed %d: %d random searches, and %d timed ones of each kind.\n",
           corpus->count, (double)corpus->bytes / MEGABYTE, plan->seed, plan->random,
           plan->timed_per_kind);
}

void report_print(const GArray *outcomes)
{
    print_indexing(outcomes);
    print_latency(outcomes);
    print_first_searches(outcomes);
    print_answers(outcomes);
}

enum ms_status report_check(const GArray *outcomes, struct ms_error *err)
{
    uint32_t wrong = 0;
    for (guint i = 0; i < outcomes->len; i++)
        wrong += outcome_at(outcomes, i)->wrong;
    return wrong == 0 ? MS_OK : ms_fail(err, MS_FAILED, "%u answers of ours are wrong", wrong);
}

enum ms_status report_verdict(const GArray *outcomes, struct ms_error *err)
{
    putchar('\n');
    for (guint i = 0; i < outcomes->len; i++) {
        const struct outcome *outcome = outcome_at(outcomes, i);
        if (outcome->checked > 0)
            printf(
                "- %s, %u messages: %u answers held to the scan, %u wrong, %u with maybes left.\n",
                outcome->entry.name, outcome->entry.corpus->count, outcome->checked, outcome->wrong,
                outcome->unsettled);
    }
    return report_check(outcomes, err);
}
