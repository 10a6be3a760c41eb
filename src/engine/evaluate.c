#include "engine/evaluate.h"

#include <math.h>

#include "base/fault_guard.h"
#include "engine/evaluate_filter.h"

/* BM25's usual constants: how fast repeats stop counting, and how much length counts against. */
constexpr float SATURATION = 1.2F;
constexpr float LENGTH_BIAS = 0.75F;
/* What a boost does to a score. The addend tells where no text was searched for. */
constexpr float BOOST_FACTOR = 2.0F;
constexpr float BOOST_ADDEND = 0.001F;
constexpr float BOOST_MAX_SCORE = 1e30F;

struct evaluation {
    const struct ms_engine_driver *driver;
    struct ms_engine *engine;
    struct ms_view *view;
    const char *folder;
    float *scores; /* NULL unless ranking, and under NOT */
    struct ms_budget *budget;
};

void ms_answer_clear(struct ms_answer *answer)
{
    ms_bitset_clear(&answer->definite);
    ms_bitset_clear(&answer->possible);
    g_clear_pointer(&answer->scores, g_free);
}

static void add_scores(const struct evaluation *run, const struct ms_bitset *found,
                       const float *frequency)
{
    const float *lengths = ms_view_lengths(run->view);
    float all = (float)ms_bitset_size(ms_view_messages(run->view));
    float count = (float)ms_bitset_size(found);
    float rarity = logf(1 + (all - count + 0.5F) / (count + 0.5F));
    for (uint32_t i = 0; (i = ms_bitset_next(found, i)) < found->limit; i++) {
        float damping = SATURATION * (1 - LENGTH_BIAS + LENGTH_BIAS * lengths[i]);
        run->scores[i] += rarity * frequency[i] * (SATURATION + 1) / (frequency[i] + damping);
    }
}

/* A message that was indexed without the text of a part, or of all, may hold anything in its body.
 */
static void add_incomplete(const struct ms_scope *scope, struct ms_bitset *possible)
{
    for (size_t i = 0; i < scope->folder_count; i++) {
        const struct ms_scope_folder *folder = &scope->folders[i];
        ms_places_add_messages(folder->places, &folder->mailbox->retry, possible);
        ms_places_add_messages(folder->places, &folder->mailbox->shallow, possible);
    }
}

/* An engine reads mapped files, which can be cut short under it, and Xapian trusts its own. */
static enum ms_status match_guarded(const struct evaluation *run, const struct ms_value *value,
                                    struct ms_match *match, struct ms_error *err)
{
    MS_GUARD_FAULTS(err, "the index");
    return run->driver->match(run->engine, ms_view_scope(run->view), value, match, err);
}

static enum ms_status evaluate_value(const struct evaluation *run, const struct ms_value *value,
                                     const struct ms_bitset *wanted, struct ms_answer *answer,
                                     struct ms_error *err)
{
    if (value->len == 0 && value->field != MS_SEARCH_HEADER) {
        answer->definite = ms_bitset_copy(wanted);
        answer->possible = ms_bitset_copy(wanted);
        return MS_OK;
    }
    g_autofree float *frequency = run->scores != nullptr ? g_new0(float, wanted->limit) : nullptr;
    struct ms_match match = {
        /* A value's rarity is that in the whole scope, wherever it stands in the query. */
        .wanted = run->scores != nullptr ? ms_view_messages(run->view) : wanted,
        .definite = ms_bitset_new(wanted->limit),
        .maybe = ms_bitset_new(wanted->limit),
        .frequency = frequency,
        .budget = run->budget,
    };
    enum ms_status status = MS_OK;
    if (!ms_bitset_is_empty(wanted))
        status = match_guarded(run, value, &match, err);
    answer->definite = match.definite;
    answer->possible = match.maybe;
    MS_TRY(status);

    ms_bitset_unite(&answer->possible, &answer->definite);
    ms_bitset_intersect(&answer->possible, match.wanted);
    if (run->scores != nullptr)
        add_scores(run, &answer->possible, frequency);
    if (value->field != MS_SEARCH_HEADER)
        add_incomplete(ms_view_scope(run->view), &answer->possible);
    ms_bitset_intersect(&answer->definite, wanted);
    ms_bitset_intersect(&answer->possible, wanted);
    return MS_OK;
}

/* Answers for the wanted messages only, so that each part of a query has less left to look at. */
static enum ms_status evaluate(const struct evaluation *run, const struct ms_query *query,
                               const struct ms_bitset *wanted, struct ms_answer *answer,
                               struct ms_error *err);

/* The parts of an AND are answered in this order. */
enum round {
    ROUND_SETS, /* filters that cost next to nothing, and may leave the engine no work */
    ROUND_TEXT,
    ROUND_TRAITS, /* filters that cost by the messages that are left */
    ROUNDS,
};

static enum round round_of(const struct ms_query *query)
{
    if (query->kind == MS_QUERY_NOT)
        return round_of(query->children->pdata[0]);
    if (query->kind != MS_QUERY_FILTER)
        return ROUND_TEXT;
    return ms_filter_reads_traits(&query->filter) ? ROUND_TRAITS : ROUND_SETS;
}

static enum ms_status evaluate_and(const struct evaluation *run, const GPtrArray *children,
                                   const struct ms_bitset *wanted, struct ms_answer *answer,
                                   struct ms_error *err)
{
    answer->definite = ms_bitset_copy(wanted);
    answer->possible = ms_bitset_copy(wanted);
    for (guint i = 0; i < ROUNDS * children->len; i++) {
        const struct ms_query *child = children->pdata[i % children->len];
        if (round_of(child) != i / children->len)
            continue;
        MS_AUTO(ms_answer_clear) struct ms_answer part = {};
        MS_TRY(evaluate(run, child, &answer->possible, &part, err));
        ms_bitset_intersect(&answer->definite, &part.definite);
        ms_bitset_intersect(&answer->possible, &part.possible);
    }
    return MS_OK;
}

static enum ms_status evaluate_or(const struct evaluation *run, const GPtrArray *children,
                                  const struct ms_bitset *wanted, struct ms_answer *answer,
                                  struct ms_error *err)
{
    answer->definite = ms_bitset_new(wanted->limit);
    answer->possible = ms_bitset_new(wanted->limit);
    MS_AUTO_BITSET struct ms_bitset open = ms_bitset_copy(wanted);
    for (guint i = 0; i < children->len; i++) {
        MS_AUTO(ms_answer_clear) struct ms_answer part = {};
        MS_TRY(evaluate(run, children->pdata[i], &open, &part, err));
        ms_bitset_unite(&answer->definite, &part.definite);
        ms_bitset_unite(&answer->possible, &part.possible);
        if (run->scores == nullptr)
            ms_bitset_subtract(&open, &part.definite);
    }
    return MS_OK;
}

static enum ms_status evaluate_not(const struct evaluation *run, const struct ms_query *child,
                                   const struct ms_bitset *wanted, struct ms_answer *answer,
                                   struct ms_error *err)
{
    struct evaluation unranked = *run;
    unranked.scores = nullptr;
    MS_AUTO(ms_answer_clear) struct ms_answer part = {};
    MS_TRY(evaluate(&unranked, child, wanted, &part, err));
    answer->definite = ms_bitset_copy(wanted);
    answer->possible = ms_bitset_copy(wanted);
    ms_bitset_subtract(&answer->definite, &part.possible);
    ms_bitset_subtract(&answer->possible, &part.definite);
    return MS_OK;
}

static enum ms_status evaluate(const struct evaluation *run, const struct ms_query *query,
                               const struct ms_bitset *wanted, struct ms_answer *answer,
                               struct ms_error *err)
{
    bool is_leaf = query->kind == MS_QUERY_VALUE || query->kind == MS_QUERY_FILTER;
    if (is_leaf && !ms_budget_take_value(run->budget)) {
        answer->definite = ms_bitset_new(wanted->limit);
        answer->possible = ms_bitset_copy(wanted);
        return MS_OK;
    }
    switch (query->kind) {
    case MS_QUERY_AND:
        return evaluate_and(run, query->children, wanted, answer, err);
    case MS_QUERY_OR:
        return evaluate_or(run, query->children, wanted, answer, err);
    case MS_QUERY_NOT:
        return evaluate_not(run, query->children->pdata[0], wanted, answer, err);
    case MS_QUERY_FILTER:
        return ms_evaluate_filter(ms_view_scope(run->view), &query->filter, run->folder, wanted,
                                  answer, err);
    case MS_QUERY_VALUE:
        break;
    }
    return evaluate_value(run, &query->value, wanted, answer, err);
}

/* The distinct values that can stand near each other in running text. */
static size_t choose_span_values(const struct ms_query *query, const struct ms_value **values)
{
    g_autoptr(GPtrArray) positive = ms_query_positive_values(query);
    size_t count = 0;
    for (guint i = 0; i < positive->len && count < MS_SPAN_VALUES_MAX; i++) {
        const struct ms_value *value = positive->pdata[i];
        bool useful = value->field != MS_SEARCH_HEADER && value->len > 0;
        for (size_t j = 0; useful && j < count; j++)
            useful = strcmp(values[j]->text, value->text) != 0;
        if (useful)
            values[count++] = value;
    }
    return count;
}

enum ms_status ms_evaluate_closeness(const struct ms_engine_driver *driver,
                                     struct ms_engine *engine, struct ms_view *view,
                                     const struct ms_query *query, const struct ms_bitset *found,
                                     float **closeness_r, struct ms_error *err)
{
    *closeness_r = nullptr;
    const struct ms_value *values[MS_SPAN_VALUES_MAX];
    size_t count = choose_span_values(query, values);
    if (count < 2 || driver->measure_spans == nullptr)
        return MS_OK;
    g_autofree uint32_t *spans = g_new0(uint32_t, found->limit);
    MS_TRY(driver->measure_spans(engine, ms_view_scope(view),
                                 &(struct ms_spans){values, count, found, spans}, err));
    float *closeness = *closeness_r = g_new0(float, found->limit);
    for (uint32_t i = 0; (i = ms_bitset_next(found, i)) < found->limit; i++) {
        if (spans[i] != 0)
            closeness[i] = (float)count / (float)MAX(spans[i], count);
    }
    return MS_OK;
}

static void apply_boosts(const struct ms_query *query, const struct ms_bitset *found, float *scores)
{
    g_autoptr(GPtrArray) filters = ms_query_filters(query);
    for (guint k = 0; k < filters->len; k++) {
        const struct ms_filter *filter = filters->pdata[k];
        if (filter->kind != MS_FILTER_BOOST)
            continue;
        for (uint32_t i = 0; (i = ms_bitset_next(found, i)) < found->limit; i++) {
            if (ms_bitset_has(filter->members, i))
                scores[i] = MIN(scores[i] * BOOST_FACTOR + BOOST_ADDEND, BOOST_MAX_SCORE);
        }
    }
}

enum ms_status ms_evaluate(const struct ms_engine_driver *driver, struct ms_engine *engine,
                           struct ms_view *view, const struct ms_question *question,
                           struct ms_budget *budget, struct ms_answer *answer_r,
                           struct ms_error *err)
{
    const struct ms_bitset *all = ms_view_messages(view);
    *answer_r = (struct ms_answer){.scores = question->rank ? g_new0(float, all->limit) : nullptr};
    struct evaluation run = {driver, engine, view, question->folder, answer_r->scores, budget};
    MS_TRY(evaluate(&run, question->query, all, answer_r, err));
    if (question->rank)
        apply_boosts(question->query, &answer_r->possible, answer_r->scores);
    return MS_OK;
}
