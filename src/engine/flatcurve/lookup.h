/* Finds the messages of one shard that meet one condition. */
#pragma once

#include "engine/engine.h"
#include "engine/flatcurve/conditions.h"
#include "engine/flatcurve/xapian_shim.h"

/* The terms that can meet the condition. */
struct ms_lookup;

/* Borrows the condition. */
struct ms_lookup *ms_lookup_new(const struct ms_condition *condition);
void ms_lookup_free(struct ms_lookup **lookup);

/* Finds the terms, and borrows them from the array of struct ms_vocabulary. */
enum ms_status ms_lookup_find(struct ms_lookup *lookup, const GArray *vocabularies,
                              struct ms_stemmer *stemmer, struct ms_error *err);
bool ms_lookup_is_empty(const struct ms_lookup *lookup);

/* The messages of a shard that are still in question. Index i stands for places[first + i]. */
struct ms_candidates {
    const GArray *places;
    size_t first;
    struct ms_bitset set;
};

static inline const struct ms_place *ms_candidate_place(const struct ms_candidates *candidates,
                                                        uint32_t index)
{
    return &g_array_index(candidates->places, struct ms_place, candidates->first + index);
}

/* Removes the candidates that fail the condition, or if it only narrows, perhaps not the last few.
 * If `weights` is not NULL, adds the weight of each candidate's occurrences to it; of thousands of
 * terms, only the best fitting count. With `terms_exist`, a term that the database lacks is
 * MS_CORRUPT. */
enum ms_status ms_lookup_run(struct ms_lookup *lookup, struct ms_xapian *db, bool terms_exist,
                             struct ms_candidates *candidates, float *weights,
                             struct ms_error *err);
