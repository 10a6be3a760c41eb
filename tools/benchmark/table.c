/* Tables are padded, so that they read as well in a terminal as on a page. */
#include "table.h"

#include <math.h>
#include <stdio.h>

static int decimals(double milliseconds)
{
    return milliseconds < 0.1 ? 3 : milliseconds < 1 ? 2 : milliseconds < 100;
}

void add_latency(struct table *table, const struct latency *latency)
{
    double median = latency->median * 1e3, p99 = latency->p99 * 1e3;
    if (latency->count == 0)
        add_cell(table, "-");
    else
        add_cell(table, "%.*f / %.*f", decimals(median), median, decimals(p99), p99);
}

void add_time(struct table *table, double seconds)
{
    if (isnan(seconds))
        add_cell(table, "-");
    else
        add_cell(table, "%.*f", decimals(seconds * 1e3), seconds * 1e3);
}

struct table table_new(void)
{
    return (struct table){.cells = g_ptr_array_new_with_free_func(g_free)};
}

void end_heading(struct table *table)
{
    table->columns = table->cells->len;
}

static void print_rule(const int *widths, guint columns)
{
    for (guint column = 0; column < columns; column++) {
        g_autofree char *dashes = g_strnfill((gsize)widths[column], '-');
        printf("|-%s%c", dashes, column == 0 ? '-' : ':');
    }
    puts("|");
}

void table_print(struct table *table)
{
    g_autoptr(GPtrArray) cells = table->cells;
    g_autofree int *widths = g_new0(int, table->columns);
    for (guint i = 0; i < cells->len; i++)
        widths[i % table->columns] = MAX(widths[i % table->columns], (int)strlen(cells->pdata[i]));
    putchar('\n');
    for (guint i = 0; i < cells->len; i++) {
        guint column = i % table->columns;
        printf("| %*s ", column == 0 ? -widths[0] : widths[column], (char *)cells->pdata[i]);
        if (column + 1 == table->columns)
            puts("|");
        if (i + 1 == table->columns)
            print_rule(widths, table->columns);
    }
}
