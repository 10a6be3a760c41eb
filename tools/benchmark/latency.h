/* A set of times, summed up. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct latency {
    uint32_t count;
    double median; /* seconds */
    double p99;
};

/* An empty array of doubles, which the caller owns. */
GArray *times_new(void);
/* Sorts the times. */
struct latency latency_of(GArray *times);
