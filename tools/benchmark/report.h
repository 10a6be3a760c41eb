/* The results, side by side, as Markdown on standard output. */
#pragma once

#include "measure.h"

void report_setting(const struct corpus *corpus, const struct workload_plan *plan);
/* `outcomes` holds at least one `struct outcome`. */
void report_print(const GArray *outcomes);
/* Prints how our answers compared with the scan's, and fails if any was wrong. */
enum ms_status report_verdict(const GArray *outcomes, struct ms_error *err);
