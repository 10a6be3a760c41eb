/* The memory that metrics are counted in, and the table that says what they are. */
#pragma once

#include <stdatomic.h>

#include "base/metrics.h"

enum {
    MS_METRIC_BOUNDS_MAX = 11
};

enum ms_metric_type {
    MS_METRIC_COUNTER,
    MS_METRIC_GAUGE,
    MS_METRIC_HISTOGRAM,
};

struct ms_metric_buckets {
    size_t count;
    int64_t bounds[MS_METRIC_BOUNDS_MAX]; /* ascending, inclusive */
};

/* A metric whose name holds "_seconds" is counted in microseconds. */
struct ms_metric_row {
    enum ms_metric_type type;
    const char *name;
    const char *label; /* as in reason="parse", or NULL */
    const char *help;  /* NULL if the row before has the same name */
    const struct ms_metric_buckets *buckets;
};

extern const struct ms_metric_row ms_metric_table[MS_METRIC_COUNT];

struct ms_metric_cell {
    _Atomic int64_t value; /* of a histogram, the sum */
    /* Observations by the first bound that holds them; after the last bound, the rest. */
    _Atomic int64_t hits[MS_METRIC_BOUNDS_MAX + 1];
};

/* All zeros to begin with. */
struct ms_metrics {
    struct ms_metric_cell cells[MS_METRIC_COUNT];
};

/* Makes this process count into the block, which it borrows; NULL ends that. */
void ms_metrics_use(struct ms_metrics *block);

/* Adds one block to another. The gauges of a process that has ended are left out. */
void ms_metrics_merge(struct ms_metrics *total, const struct ms_metrics *part, bool with_gauges);
