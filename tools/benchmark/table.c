/* Tables are padded, so that they read as well in a terminal as on a page. */
#include "table.h"

#include <math.h>
#include <stdio.h>

/* In milliseconds, to about three digits. The caller frees it. */
static char *format_time(double seconds)
{
    double time = seconds * 1e3;
    if (isnan(time))
        return g_strdup("-");
    return g_strdup_printf("%.*f", time < 0.1 ? 3 : time < 1 ? 2 : time < 100, time);
}

void add_times(struct table *table, double first, double second)
{
    g_autofree char *left = format_time(first);
    g_autofree char *right = format_time(second);
    add_cell(table, "%s / %s", left, right);
}

void add_latency(struct table *table, const struct latency *latency)
{
    if (latency->count == 0)
        add_cell(table, "-");
    else
        add_times(table, latency->median, latency->p99);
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
