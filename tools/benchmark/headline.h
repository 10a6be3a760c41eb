/* The ratios that we steer by. */
#pragma once

#include "measure.h"
#include "table.h"

/* Prints a table of those that the outcomes allow, if any, and draws them into the file `chart`
 * unless that is NULL. */
enum ms_status headline_print(const GArray *outcomes, const char *chart, struct ms_error *err);

/* The same in brief, with a row for each entry of ours on each kind of mail. A ratio over the kinds
 * of search is their geometric mean, followed by the worst. */
struct table headline_summary_new(void);
void headline_summary_add(struct table *table, const char *mail, const GArray *outcomes);
