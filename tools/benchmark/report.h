/* The results, side by side, as Markdown on standard output. */
#pragma once

#include "measure.h"

void report_setting(const struct corpus *corpus, const struct workload_plan *plan);
/* `outcomes` holds at least one `struct outcome`. */
void report_print(const GArray *outcomes);
/* Fails if any answer of ours was wrong. */
enum ms_status report_check(const GArray *outcomes, struct ms_error *err);
/* The same, after printing how our answers compared with the scan's. */
enum ms_status report_verdict(const GArray *outcomes, struct ms_error *err);
