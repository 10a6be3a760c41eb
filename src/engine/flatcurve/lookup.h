/* Finds the messages of one shard that hold one piece of text. */
#pragma once

#include "engine/engine.h"
#include "engine/flatcurve/xapian_shim.h"
#include "engine/vocabulary.h"

/* The terms that hold the piece. */
struct ms_lookup;

/* `where` is a mask of MS_IN_ values. The pattern's text is borrowed. */
struct ms_lookup *ms_lookup_new(const struct ms_pattern *pattern, uint32_t where);
void ms_lookup_free(struct ms_lookup **lookup);

/* Adds the pattern itself, for a term that vocabularies do not list. */
void ms_lookup_add_itself(struct ms_lookup *lookup);
/* Adds the words that hold the pattern or have one of the stems, which may be NULL. They are
 * borrowed from the vocabularies. */
enum ms_status ms_lookup_add_words(struct ms_lookup *lookup, const GArray *vocabularies,
                                   const GArray *stems, struct ms_stemmer *stemmer,
                                   struct ms_error *err);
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

/* Removes the candidates that have none of the terms. If `weights` is not NULL, adds the weight of
 * each candidate's occurrences to it; of thousands of terms, only the best fitting count.
 * With `terms_exist`, a term that the database lacks is MS_CORRUPT. */
enum ms_status ms_lookup_run(struct ms_lookup *lookup, struct ms_xapian *db, bool terms_exist,
                             struct ms_candidates *candidates, float *weights,
                             struct ms_error *err);
