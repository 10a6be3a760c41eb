/* A match's score: the sum, over the rules of fts_ranking, of a weight times a signal. */
#include "service/personal/labels.h"
#include "service/search/copies.h"
#include "service/search/searching.h"

#define DAY_SECONDS (24 * 3600.0F)

struct ranking {
    struct ms_searching *run;
    const struct ms_snapshot *snapshot;
    struct ms_bitset found;
    const float *text; /* the text scores, from 0 to 1 */
    bool has_labels;   /* they are up to date */
};

/* Each measure_ function fills in `signal` for at least the messages found. */

static void measure_members(const struct ranking *ranking, const struct ms_bitset *members,
                            float worth, float *signal)
{
    const struct ms_bitset *found = &ranking->found;
    for (uint32_t i = 0; (i = ms_bitset_next(found, i)) < found->limit; i++)
        signal[i] += ms_bitset_has(members, i) ? worth : 0;
}

static enum ms_status measure_subject(const struct ranking *ranking, float *signal,
                                      struct ms_error *err)
{
    struct ms_user *user = ranking->run->user;
    g_autoptr(GPtrArray) values = ms_query_positive_values(ranking->run->search->query);
    for (guint i = 0; i < values->len; i++) {
        const struct ms_value *value = values->pdata[i];
        if (value->len == 0 || (value->header != nullptr && strcmp(value->header, "subject") != 0))
            continue;
        MS_AUTO(ms_query_free)
        struct ms_query *query =
            ms_query_new_value(MS_SEARCH_HEADER, "subject", value->text, value->len);
        ms_service_prepare_query(user->service, query, true);
        MS_AUTO(ms_answer_clear) struct ms_answer answer = {};
        MS_TRY(ms_evaluate(user->service->driver, user->engine, user->view,
                           &(struct ms_question){query, nullptr, false}, &ranking->run->budget,
                           &answer, err));
        measure_members(ranking, &answer.possible, 1 / (float)values->len, signal);
    }
    return MS_OK;
}

static enum ms_status measure_label(struct ranking *ranking, const char *name, float *signal,
                                    struct ms_error *err)
{
    struct ms_searching *run = ranking->run;
    if (!ranking->has_labels)
        MS_TRY(ms_labels_update(run->user, ranking->snapshot,
                                run->search->mailbox == nullptr ? run->mailboxes : nullptr, err));
    ranking->has_labels = true;
    const struct ms_bitset *members;
    MS_TRY(ms_labels_find(run->user, name, &members, err));
    measure_members(ranking, members, 1, signal);
    return MS_OK;
}

static void measure_folder(const struct ms_searching *run, const struct ms_filter *filter,
                           float *signal)
{
    for (guint i = 0; i < run->mailboxes->len; i++) {
        const struct ms_search_folder *folder = &run->folders[i];
        if (!ms_filter_holds(filter, &(struct ms_facts){.folder = folder->mailbox->name}))
            continue;
        for (guint j = 0; j < folder->places->len; j++)
            signal[g_array_index(folder->places, struct ms_place, j).message] = 1;
    }
}

static void measure_age(const struct ranking *ranking, const struct ms_rank_rule *rule,
                        float *signal)
{
    const struct ms_searching *run = ranking->run;
    const struct ms_config *config = run->user->service->config;
    int64_t now = ms_config_ranking_time(config);
    g_autofree uint32_t *received = nullptr;
    if (rule->signal == MS_SIGNAL_RECEIVED)
        received = ms_copies_received(ms_view_scope(run->user->view), config->merge_received);
    for (guint i = 0; i < run->mailboxes->len; i++) {
        struct ms_sifting sifting = ms_searching_sift(&run->folders[i], &ranking->found);
        for (const struct ms_place *place; (place = ms_sifting_next(&sifting)) != nullptr;) {
            int64_t since = received != nullptr ? received[place->message] : place->date;
            float days = (float)MAX(now - since, 0) / DAY_SECONDS;
            signal[place->message] = days / (days + (float)rule->days);
        }
    }
}

/* As a part of the text score, so that a weak match gains little from it. */
static enum ms_status measure_span(const struct ranking *ranking, float **signal_r,
                                   struct ms_error *err)
{
    struct ms_user *user = ranking->run->user;
    const struct ms_bitset *found = &ranking->found;
    if (ms_budget_is_spent(&ranking->run->budget))
        return MS_OK;
    MS_TRY(ms_evaluate_closeness(user->service->driver, user->engine, user->view,
                                 ranking->run->search->query, found, signal_r, err));
    for (uint32_t i = 0; *signal_r != nullptr && (i = ms_bitset_next(found, i)) < found->limit; i++)
        (*signal_r)[i] *= ranking->text[i];
    return MS_OK;
}

/* *signal_r stays NULL if it is 0 throughout. The caller frees it, also after a failure. */
static enum ms_status measure(struct ranking *ranking, const struct ms_rank_rule *rule,
                              float **signal_r, struct ms_error *err)
{
    if (rule->signal == MS_SIGNAL_SPAN)
        return measure_span(ranking, signal_r, err);
    *signal_r = g_new0(float, ranking->found.limit);
    if (rule->signal == MS_SIGNAL_SUBJECT)
        return measure_subject(ranking, *signal_r, err);
    if (rule->signal == MS_SIGNAL_LABEL)
        return measure_label(ranking, rule->filter.text, *signal_r, err);
    if (rule->signal == MS_SIGNAL_FOLDER)
        measure_folder(ranking->run, &rule->filter, *signal_r);
    else
        measure_age(ranking, rule, *signal_r);
    return MS_OK;
}

static void add_weighted(const struct ms_bitset *found, const float *signal, float weight,
                         float *scores)
{
    for (uint32_t i = 0; signal != nullptr && (i = ms_bitset_next(found, i)) < found->limit; i++)
        scores[i] += weight * signal[i];
}

static void scale_to_best(const struct ms_bitset *found, float *scores)
{
    float best = 0;
    for (uint32_t i = 0; (i = ms_bitset_next(found, i)) < found->limit; i++)
        best = MAX(best, scores[i]);
    for (uint32_t i = 0; best > 0 && (i = ms_bitset_next(found, i)) < found->limit; i++)
        scores[i] /= best;
}

/* Scores are positive, and penalties must still tell the lowest apart. */
static void lift_above_zero(const struct ms_bitset *found, float *scores)
{
    float lowest = 0;
    for (uint32_t i = 0; (i = ms_bitset_next(found, i)) < found->limit; i++)
        lowest = MIN(lowest, scores[i]);
    for (uint32_t i = 0; (i = ms_bitset_next(found, i)) < found->limit; i++)
        scores[i] += 2 * MS_LEAST_SCORE - lowest;
}

/* Whether only the ratios of text scores count, which spares most searches several passes. */
static bool has_only_defaults(const struct ms_searching *run)
{
    return run->user->service->config->ranking[0] == nullptr && !run->search->explain;
}

static enum ms_status apply_rules(struct ranking *ranking, struct ms_error *err)
{
    struct ms_searching *run = ranking->run;
    const struct ms_bitset *found = &ranking->found;
    const GPtrArray *rules = run->user->service->config->rank_rules;
    g_autofree float *text = g_steal_pointer(&run->answer.scores);
    scale_to_best(found, text);
    ranking->text = text;
    run->answer.scores = g_new0(float, found->limit);
    if (run->search->explain)
        run->signals = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < rules->len; i++) {
        const struct ms_rank_rule *rule = rules->pdata[i];
        g_autofree float *signal = nullptr;
        if (rule->signal == MS_SIGNAL_TEXT)
            signal = g_memdup2(text, found->limit * sizeof *text);
        else if (rule->weight != 0)
            MS_TRY(measure(ranking, rule, &signal, err));
        add_weighted(found, signal, rule->weight, run->answer.scores);
        if (run->signals != nullptr)
            g_ptr_array_add(run->signals, g_steal_pointer(&signal));
    }
    lift_above_zero(found, run->answer.scores);
    return MS_OK;
}

enum ms_status ms_searching_rank(struct ms_searching *run, const struct ms_snapshot *snapshot,
                                 struct ms_error *err)
{
    MS_AUTO_BITSET struct ms_bitset found = ms_bitset_new(run->answer.possible.limit);
    for (guint i = 0; i < run->mailboxes->len; i++) {
        if (i == 0 || run->folders[i].answer != run->folders[i - 1].answer)
            ms_bitset_unite(&found, &run->folders[i].answer->possible);
    }
    const struct ms_query *query = run->search->query;
    struct ranking ranking = {run, snapshot, found, run->answer.scores,
                              .has_labels = ms_query_has_filter(query, MS_FILTER_LABEL) ||
                                            ms_query_has_filter(query, MS_FILTER_BOOST)};
    if (!has_only_defaults(run))
        return apply_rules(&ranking, err);
    g_autofree float *span = nullptr;
    MS_TRY(measure_span(&ranking, &span, err));
    add_weighted(&found, span, 1, run->answer.scores);
    return MS_OK;
}

char *ms_searching_explain(const struct ms_searching *run, uint32_t message)
{
    if (run->signals == nullptr || message == 0)
        return nullptr;
    const GPtrArray *rules = run->user->service->config->rank_rules;
    GString *shares = g_string_new(nullptr);
    for (guint i = 0; i < rules->len; i++) {
        const struct ms_rank_rule *rule = rules->pdata[i];
        const float *signal = run->signals->pdata[i];
        float share =
            signal != nullptr && signal[message] != 0 ? rule->weight * signal[message] : 0;
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append_printf(shares, "%s%s=%s", i > 0 ? "\n" : "", rule->name,
                               g_ascii_formatd(digits, sizeof digits, "%.3f", share));
    }
    return g_string_free(shares, FALSE);
}
