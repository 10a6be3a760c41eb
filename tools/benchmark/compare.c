/* The compare and styles parts: every contender on the same mail and the same searches. */
#include <stdio.h>
#include <stdlib.h>

#include "headline.h"
#include "parts.h"
#include "report.h"

/* The styles part asks this share of the searches. */
#define STYLE_SEARCHES_ONE_IN 5

static int compare_cpu_times(const void *a, const void *b)
{
    double left = ((const struct cost *)a)->cpu_seconds;
    double right = ((const struct cost *)b)->cpu_seconds;
    return (left > right) - (left < right);
}

/* A machine's speed drifts, so the entries take turns, and each is given its median round. */
static enum ms_status index_in_rounds(GArray *outcomes, size_t rounds, struct ms_error *err)
{
    struct outcome *all = (struct outcome *)outcomes->data;
    g_autofree struct cost *costs = g_new(struct cost, outcomes->len * rounds);
    for (size_t round = 0; round < rounds; round++) {
        for (guint i = 0; i < outcomes->len; i++) {
            if (measure_indexing(&all[i], err) != MS_OK)
                return ms_error_prefix(err, "%s", all[i].entry.name);
            costs[i * rounds + round] = all[i].index;
        }
    }
    for (guint i = 0; i < outcomes->len; i++) {
        qsort(costs + i * rounds, rounds, sizeof *costs, compare_cpu_times);
        all[i].index = costs[i * rounds + (rounds - 1) / 2];
    }
    return MS_OK;
}

/* Appends an outcome for each entry. */
static enum ms_status measure_all(const struct request *request, const struct workload_plan *plan,
                                  struct corpus *corpus, GArray *outcomes, struct ms_error *err)
{
    g_autoptr(GPtrArray) searches = nullptr;
    MS_TRY(workload_make(corpus, plan, &searches, err));
    for (guint i = 0; i < request->entries->len; i++) {
        struct outcome outcome = {.entry = *(struct entry *)request->entries->pdata[i]};
        outcome.entry.corpus = corpus;
        g_array_append_val(outcomes, outcome);
    }
    MS_TRY(index_in_rounds(outcomes, request->rounds, err));
    for (guint i = 0; i < outcomes->len; i++) {
        struct outcome *outcome = &g_array_index(outcomes, struct outcome, i);
        if (measure_searching(outcome, searches, err) != MS_OK)
            return ms_error_prefix(err, "%s", outcome->entry.name);
    }
    return MS_OK;
}

enum ms_status compare_run(const struct request *request, struct ms_error *err)
{
    MS_AUTO(corpus_free) struct corpus *corpus = nullptr;
    MS_TRY(request->mail != nullptr
               ? corpus_import(request->mail, request->work, &corpus, err)
               : corpus_generate(&request->recipe, request->work, &corpus, err));
    g_autoptr(GArray) outcomes = g_array_new(FALSE, FALSE, sizeof(struct outcome));
    MS_TRY(measure_all(request, &request->plan, corpus, outcomes, err));
    report_setting(corpus, &request->plan);
    MS_TRY(headline_print(outcomes, request->chart, err));
    report_print(outcomes);
    return report_verdict(outcomes, err);
}

static enum ms_status run_style(const struct request *request, const char *style, uint32_t one_in,
                                struct table *table, struct ms_error *err)
{
    struct recipe recipe = request->recipe;
    recipe.count = MAX(1, recipe.count / one_in);
    MS_TRY(style_find(style, &recipe.style, err));
    struct workload_plan plan = request->plan;
    plan.random /= STYLE_SEARCHES_ONE_IN;
    plan.timed_per_kind = MAX(1, plan.timed_per_kind / STYLE_SEARCHES_ONE_IN);

    MS_AUTO(corpus_free) struct corpus *corpus = nullptr;
    MS_TRY(corpus_generate(&recipe, request->work, &corpus, err));
    g_autoptr(GArray) outcomes = g_array_new(FALSE, FALSE, sizeof(struct outcome));
    MS_TRY(measure_all(request, &plan, corpus, outcomes, err));
    printf("- %s: ", style);
    report_setting(corpus, &plan);
    headline_summary_add(table, style, outcomes);
    return report_check(outcomes, err);
}

enum ms_status styles_run(const struct request *request, struct ms_error *err)
{
    /* Larger messages come in smaller numbers. */
    static const struct {
        const char *name;
        uint32_t one_in;
    } styles[] = {{"non-latin", 1}, {"newsletters", 3}, {"attachments", 6}};
    struct table table = headline_summary_new();
    enum ms_status status = MS_OK;
    putchar('\n');
    for (size_t i = 0; status == MS_OK && i < G_N_ELEMENTS(styles); i++)
        status = run_style(request, styles[i].name, styles[i].one_in, &table, err);
    table_print(&table);
    return status;
}
