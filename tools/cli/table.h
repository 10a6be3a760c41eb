/* Rows in aligned columns on standard output. */
#pragma once

#include <glib.h>

struct table;

/* `headings` are parted by "|". One that starts with ">" is for numbers, and aligns to the right.
 * On a narrow terminal the widest column is cut. The caller owns the table. */
struct table *table_new(const char *headings);
/* Adds the next cell, row by row. It may hold any bytes. */
void table_add(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Prints nothing if there are no rows. */
void table_print(const struct table *table);
void table_free(struct table **table);
