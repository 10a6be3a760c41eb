/* Metrics in Prometheus's text format, version 0.0.4. */
#pragma once

#include "base/metrics_block.h"

/* Appends the two comment lines that open a metric. */
void ms_metrics_write_head(GString *out, const char *name, enum ms_metric_type type,
                           const char *help);

/* Appends every series of the table, those at zero too. */
void ms_metrics_write(GString *out, const struct ms_metrics *metrics);
