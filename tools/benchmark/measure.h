/* Puts one entry through the whole course: index, random searches, optimize, timed searches, cold
 * ones. */
#pragma once

#include "contender.h"
#include "latency.h"

/* How a set of answers compares with the scan's. */
struct tally {
    uint32_t asked;
    uint32_t right;
    uint64_t wanted;   /* messages that match */
    uint64_t missed;   /* of those */
    uint64_t returned; /* messages in the answers */
    uint64_t spurious; /* of those */
};

struct outcome {
    struct entry entry;
    struct cost index;
    struct cost optimize;
    uint64_t built_bytes;
    uint64_t optimized_bytes;
    struct tally tallies[KIND_COUNT]; /* through the main way */
    struct latency latencies[MAX_WAYS][KIND_RANDOM];
    /* Medians of a session's first search, through the main way; 0 if there was none to ask: */
    double first_warm;
    double first_cold;
    /* Of ours, over all ways and modes: */
    uint32_t checked;
    uint32_t wrong;
    uint32_t unsettled; /* sound, but with maybes left */
};

static inline const struct outcome *outcome_at(const GArray *outcomes, guint index)
{
    return &g_array_index(outcomes, struct outcome, index);
}

/* Our own promise: definite <= the scan's answer <= definite + maybe. */
bool answer_admits(const struct answer *answer, const struct ms_uids *expected);

/* Builds the index of outcome->entry anew, and fills in its cost and size. */
enum ms_status measure_indexing(struct outcome *outcome, struct ms_error *err);
/* The rest of the course, on that index. Each wrong answer of ours is told on standard error. */
enum ms_status measure_searching(struct outcome *outcome, const GPtrArray *searches,
                                 struct ms_error *err);
/* The short course for large folders: index, then timed searches through the main way. A kind of
 * search that turns out slow is cut short. */
enum ms_status measure_as_built(struct outcome *outcome, const GPtrArray *searches,
                                struct ms_error *err);
