/* Counts the supervisor's answers, by verb and outcome. */
#pragma once

#include <event2/buffer.h>

#include "handler/request.h"

/* `request` is zeros for a line that did not parse. `start` is from ms_metric_clock(). */
void ms_call_metrics_count(const struct ms_request *request, struct evbuffer *reply, int64_t start);

/* Appends the counts in Prometheus's format. A verb shows once it has been used. */
void ms_call_metrics_write(GString *out);
