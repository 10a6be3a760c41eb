/* The results, side by side, as Markdown on standard output. */
#pragma once

#include "measure.h"

/* `outcomes` holds at least one `struct outcome`. */
void report_print(const GArray *outcomes, const struct workload_plan *plan);
