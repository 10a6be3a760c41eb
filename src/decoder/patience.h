/* How long a caller will wait for a decoder. Zeroed, it will not wait at all. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>

struct ms_patience {
    int64_t deadline;        /* by g_get_monotonic_time() */
    const atomic_bool *stop; /* optional: ends the wait early once it is set */
};

/* Nothing sleeps for longer without a look at `stop`. */
#define MS_PATIENCE_STEP_MS 100

static inline bool ms_patience_is_over(struct ms_patience patience)
{
    return g_get_monotonic_time() >= patience.deadline ||
           (patience.stop != nullptr && atomic_load(patience.stop));
}

/* The same patience, but for no longer than `span` from now. */
static inline struct ms_patience ms_patience_within(struct ms_patience patience, int64_t span)
{
    int64_t latest = g_get_monotonic_time() + span;
    patience.deadline = MIN(patience.deadline, latest);
    return patience;
}

/* The timeout for the next poll. */
static inline int ms_patience_step_ms(struct ms_patience patience)
{
    int64_t left = (patience.deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
    return (int)CLAMP(left, 1, MS_PATIENCE_STEP_MS);
}
