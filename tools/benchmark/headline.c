/* Each ratio is a peer's cost over ours, so above 1 we win. */
#include "headline.h"

#include <math.h>

#include "chart.h"

#define TITLE "The peer's cost over ours; above 1, we win"

static double index_time(const struct outcome *outcome, enum kind)
{
    return outcome->index.cpu_seconds;
}

static double built_size(const struct outcome *outcome, enum kind)
{
    return (double)outcome->built_bytes;
}

static double main_median(const struct outcome *outcome, enum kind kind)
{
    return outcome->latencies[0][kind].median;
}

static double cold_search(const struct outcome *outcome, enum kind)
{
    return outcome->first_cold;
}

static double in_process_median(const struct outcome *outcome, enum kind kind)
{
    for (size_t way = 0; way < MAX_WAYS; way++) {
        if (g_strcmp0(outcome->entry.contender->ways[way].name, IN_PROCESS) == 0)
            return outcome->latencies[way][kind].median;
    }
    return 0;
}

static const struct comparison {
    const char *name;
    const char *peer;
    double (*cost)(const struct outcome *outcome, enum kind kind); /* 0 if not measured */
    bool per_kind;
} comparisons[] = {
    {"index CPU time", "dovecot-flatcurve", index_time, false},
    {"index CPU time", "fts5-words", index_time, false},
    {"size as built", "dovecot-flatcurve", built_size, false},
    {"in process", "fts5-trigram", in_process_median, true},
    {"search", "dovecot-flatcurve", main_median, true},
    {"first search, cold", "dovecot-flatcurve", cold_search, false},
};

static void add_row(struct chart *chart, const struct comparison *comparison, enum kind kind,
                    const struct outcome *peer, const GArray *outcomes)
{
    double peer_cost = comparison->cost(peer, kind);
    if (peer_cost == 0)
        return;
    g_ptr_array_add(chart->rows, g_strdup_printf("%s: %s%s%s", comparison->peer, comparison->name,
                                                 comparison->per_kind ? ", " : "",
                                                 comparison->per_kind ? kind_name(kind) : ""));
    for (guint i = 0; i < outcomes->len; i++) {
        const struct outcome *ours = outcome_at(outcomes, i);
        if (!ours->entry.contender->is_ours)
            continue;
        double cost = comparison->cost(ours, kind);
        double ratio = cost > 0 ? peer_cost / cost : 0;
        g_array_append_val(chart->ratios, ratio);
    }
}

static const struct outcome *find_peer(const struct comparison *comparison, const GArray *outcomes)
{
    for (guint i = 0; i < outcomes->len; i++) {
        if (strcmp(outcome_at(outcomes, i)->entry.name, comparison->peer) == 0)
            return outcome_at(outcomes, i);
    }
    return nullptr;
}

static enum kind count_kinds(const struct comparison *comparison)
{
    return comparison->per_kind ? KIND_RANDOM : 1;
}

static void add_rows(struct chart *chart, const struct comparison *comparison,
                     const GArray *outcomes)
{
    const struct outcome *peer = find_peer(comparison, outcomes);
    for (enum kind kind = 0; peer != nullptr && kind < count_kinds(comparison); kind++)
        add_row(chart, comparison, kind, peer, outcomes);
}

static void add_ratio(struct table *table, double ratio)
{
    if (ratio > 0)
        add_cell(table, "%.2fx", ratio);
    else
        add_cell(table, "-");
}

static void print_table(const struct chart *chart)
{
    struct table table = table_new();
    add_cell(&table, "%s", chart->title);
    for (guint i = 0; i < chart->series->len; i++)
        add_cell(&table, "%s", (char *)chart->series->pdata[i]);
    end_heading(&table);
    for (guint row = 0; row < chart->rows->len; row++) {
        add_cell(&table, "%s", (char *)chart->rows->pdata[row]);
        for (guint i = 0; i < chart->series->len; i++)
            add_ratio(&table, chart_ratio(chart, row, i));
    }
    table_print(&table);
}

enum ms_status headline_print(const GArray *outcomes, const char *chart_path, struct ms_error *err)
{
    g_autoptr(GPtrArray) series = g_ptr_array_new();
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) ratios = g_array_new(FALSE, FALSE, sizeof(double));
    struct chart chart = {TITLE, series, rows, ratios};
    for (guint i = 0; i < outcomes->len; i++) {
        if (outcome_at(outcomes, i)->entry.contender->is_ours)
            g_ptr_array_add(series, outcome_at(outcomes, i)->entry.name);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++)
        add_rows(&chart, &comparisons[i], outcomes);
    if (ratios->len == 0)
        return MS_OK;
    print_table(&chart);
    return chart_path != nullptr ? chart_write(&chart, chart_path, err) : MS_OK;
}

struct table headline_summary_new(void)
{
    struct table table = table_new();
    add_cell(&table, TITLE);
    for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++)
        add_cell(&table, "%s: %s", comparisons[i].peer, comparisons[i].name);
    end_heading(&table);
    return table;
}

static void add_summary(struct table *table, const struct comparison *comparison,
                        const struct outcome *peer, const struct outcome *ours)
{
    double logarithms = 0, worst = INFINITY;
    enum kind worst_kind = 0;
    int count = 0;
    for (enum kind kind = 0; peer != nullptr && kind < count_kinds(comparison); kind++) {
        if (comparison->cost(peer, kind) == 0 || comparison->cost(ours, kind) == 0)
            continue;
        double ratio = comparison->cost(peer, kind) / comparison->cost(ours, kind);
        logarithms += log(ratio);
        count++;
        worst_kind = ratio < worst ? kind : worst_kind;
        worst = MIN(worst, ratio);
    }
    if (count > 1)
        add_cell(table, "%.2fx (%s %.2fx)", exp(logarithms / count), kind_name(worst_kind), worst);
    else
        add_ratio(table, count > 0 ? worst : 0);
}

void headline_summary_add(struct table *table, const char *mail, const GArray *outcomes)
{
    for (guint i = 0; i < outcomes->len; i++) {
        const struct outcome *ours = outcome_at(outcomes, i);
        if (!ours->entry.contender->is_ours)
            continue;
        add_cell(table, "%s: %s", mail, ours->entry.name);
        for (size_t j = 0; j < G_N_ELEMENTS(comparisons); j++)
            add_summary(table, &comparisons[j], find_peer(&comparisons[j], outcomes), ours);
    }
}
