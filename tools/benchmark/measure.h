/* Puts one entry through the whole course: index, random searches, optimize, timed searches. */
#pragma once

#include "contender.h"
#include "system.h"

/* How a set of answers compares with the scan's. */
struct tally {
    uint32_t asked;
    uint32_t right;
    uint64_t wanted;   /* messages that match */
    uint64_t missed;   /* of those */
    uint64_t returned; /* messages in the answers */
    uint64_t spurious; /* of those */
};

struct latency {
    uint32_t count;
    double median; /* seconds */
    double p99;
};

struct outcome {
    struct entry entry;
    struct cost index;
    struct cost optimize;
    uint64_t built_bytes;
    uint64_t optimized_bytes;
    struct tally tallies[KIND_COUNT]; /* through the main way */
    struct latency latencies[MAX_WAYS][KIND_RANDOM];
    /* Of ours, over all ways and modes: */
    uint32_t checked;
    uint32_t wrong;
    uint32_t unsettled; /* sound, but with maybes left */
};

/* Fills in the outcome of outcome->entry. Each wrong answer of ours is told on standard error. */
enum ms_status measure(struct outcome *outcome, const GPtrArray *searches, struct ms_error *err);
