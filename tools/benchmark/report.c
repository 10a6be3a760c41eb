/* Tables are padded, so that they read as well in a terminal as on a page. */
#include "report.h"

#include <stdio.h>

#define MEGABYTE 1e6

/* Cells, row after row. The first row is the heading. */
struct table {
    GPtrArray *cells;
    guint columns;
};

static struct table table_new(void)
{
    return (struct table){.cells = g_ptr_array_new_with_free_func(g_free)};
}

#define add_cell(table, ...) g_ptr_array_add((table)->cells, g_strdup_printf(__VA_ARGS__))

static void end_heading(struct table *table)
{
    table->columns = table->cells->len;
}

static void print_rule(const int *widths, guint columns)
{
    for (guint column = 0; column < columns; column++) {
        g_autofree char *dashes = g_strnfill((gsize)widths[column], '-');
        printf("|-%s%c", dashes, column == 0 ? '-' : ':');
    }
    puts("|");
}

/* Also frees the cells. */
static void table_print(struct table *table)
{
    g_autoptr(GPtrArray) cells = table->cells;
    g_autofree int *widths = g_new0(int, table->columns);
    for (guint i = 0; i < cells->len; i++)
        widths[i % table->columns] = MAX(widths[i % table->columns], (int)strlen(cells->pdata[i]));
    putchar('\n');
    for (guint i = 0; i < cells->len; i++) {
        guint column = i % table->columns;
        printf("| %*s ", column == 0 ? -widths[0] : widths[column], (char *)cells->pdata[i]);
        if (column + 1 == table->columns)
            puts("|");
        if (i + 1 == table->columns)
            print_rule(widths, table->columns);
    }
}

static const struct outcome *outcome_at(const GArray *outcomes, guint index)
{
    return &g_array_index(outcomes, struct outcome, index);
}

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
        {NULL, 0, NULL},
    };
    return figures[row];
}

static void print_indexing(const GArray *outcomes)
{
    struct table table = table_of_entries("Indexing", outcomes);
    for (size_t row = 0; index_figure(outcome_at(outcomes, 0), row).name != NULL; row++) {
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

static int decimals(double milliseconds)
{
    return milliseconds < 1 ? 2 : milliseconds < 100;
}

static void add_latency(struct table *table, const struct latency *latency)
{
    double median = latency->median * 1e3, p99 = latency->p99 * 1e3;
    if (latency->count == 0)
        add_cell(table, "-");
    else
        add_cell(table, "%.*f / %.*f", decimals(median), median, decimals(p99), p99);
}

static void print_latency(const GArray *outcomes)
{
    struct table table = table_new();
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    add_cell(&table, "ms, median / p99");
    for (guint i = 0; i < outcomes->len; i++) {
        const struct outcome *outcome = outcome_at(outcomes, i);
        const struct way *ways = outcome->entry.contender->ways;
        for (size_t way = 0; way < MAX_WAYS && ways[way].name != NULL; way++) {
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

void report_print(const GArray *outcomes, const struct workload_plan *plan)
{
    const struct corpus *corpus = outcome_at(outcomes, 0)->entry.corpus;
    printf("%u messages, %.1f MB. Seed %d: %d random searches, and %d timed ones of each kind.\n",
           corpus->count, (double)corpus->bytes / MEGABYTE, plan->seed, plan->random,
           plan->timed_per_kind);
    print_indexing(outcomes);
    print_latency(outcomes);
    print_answers(outcomes);
    for (guint i = 0; i < outcomes->len; i++) {
        const struct outcome *outcome = outcome_at(outcomes, i);
        if (outcome->entry.contender->is_ours)
            printf("\n%s: %u answers held to the scan, %u wrong, %u with maybes left.\n",
                   outcome->entry.name, outcome->checked, outcome->wrong, outcome->unsettled);
    }
}
