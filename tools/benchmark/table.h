/* Markdown tables on standard output. */
#pragma once

#include "latency.h"

#define MEGABYTE 1e6

/* Cells, row after row. The first row is the heading. */
struct table {
    GPtrArray *cells;
    guint columns;
};

struct table table_new(void);
#define add_cell(table, ...) g_ptr_array_add((table)->cells, g_strdup_printf(__VA_ARGS__))
/* In milliseconds, as "median / p99"; a dash if nothing was timed. */
void add_latency(struct table *table, const struct latency *latency);
/* Takes seconds, and gives milliseconds as "first / second"; a dash for NAN. */
void add_times(struct table *table, double first, double second);
void end_heading(struct table *table);
/* Also frees the cells. */
void table_print(struct table *table);
