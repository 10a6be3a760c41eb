/* The ratios that we steer by. */
#pragma once

#include "measure.h"

/* Prints a table of those that the outcomes allow, if any, and draws them into the file `chart`
 * unless that is NULL. */
enum ms_status headline_print(const GArray *outcomes, const char *chart, struct ms_error *err);
