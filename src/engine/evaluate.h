/* A query tree's answer from an engine's answers for its values. */
#pragma once

#include "engine/view.h"

/* By message number: definite ⊆ true matches ⊆ possible ⊆ the view's messages. */
struct ms_answer {
    struct ms_bitset definite;
    struct ms_bitset possible;
    float *scores; /* BM25, or NULL if not ranked */
};

void ms_answer_clear(struct ms_answer *answer);

struct ms_question {
    const struct ms_query *query;
    const char *folder; /* in: filters are answered as if every message were there; else NULL */
    bool rank;
};

/* The caller clears *answer_r, whatever the status. */
enum ms_status ms_evaluate(const struct ms_engine_driver *driver, struct ms_engine *engine,
                           struct ms_view *view, const struct ms_question *question,
                           struct ms_budget *budget, struct ms_answer *answer_r,
                           struct ms_error *err);

/* By message number, how close together the query's values stand in the messages found: 1 side by
 * side, and less the further apart. NULL if there is nothing to measure. The caller frees it. */
enum ms_status ms_evaluate_closeness(const struct ms_engine_driver *driver,
                                     struct ms_engine *engine, struct ms_view *view,
                                     const struct ms_query *query, const struct ms_bitset *found,
                                     float **closeness_r, struct ms_error *err);
