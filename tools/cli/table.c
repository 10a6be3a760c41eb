#include "table.h"

#include <string.h>

#include "terminal.h"

enum {
    MIN_CUT_WIDTH = 8
};

struct column {
    size_t width;
    bool to_the_right;
};

struct table {
    struct column *columns;
    size_t column_count;
    GPtrArray *cells; /* harmless text, from the headings on */
};

struct table *table_new(const char *headings)
{
    g_auto(GStrv) names = g_strsplit(headings, "|", 0);
    size_t count = g_strv_length(names);
    struct table *table = g_new(struct table, 1);
    *table =
        (struct table){g_new0(struct column, count), count, g_ptr_array_new_with_free_func(g_free)};
    for (size_t i = 0; i < count; i++) {
        table->columns[i].to_the_right = names[i][0] == '>';
        table_add(table, "%s", names[i] + table->columns[i].to_the_right);
    }
    return table;
}

void table_add(struct table *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    char *cell = terminal_harmless(text);
    struct column *column = &table->columns[table->cells->len % table->column_count];
    column->width = MAX(column->width, terminal_width(cell));
    g_ptr_array_add(table->cells, cell);
}

static void fit_columns(struct column *columns, size_t count, size_t room)
{
    size_t total = (count - 1) * TERMINAL_GAP;
    struct column *widest = columns;
    for (struct column *column = columns; column < columns + count; column++) {
        total += column->width;
        if (!column->to_the_right && column->width > widest->width)
            widest = column;
    }
    if (room > 0 && total > room && widest->width >= total - room + MIN_CUT_WIDTH)
        widest->width -= total - room;
}

static void print_row(const struct terminal *terminal, const struct column *columns, size_t count,
                      char *const *cells, bool is_heading)
{
    while (count > 1 && *cells[count - 1] == '\0')
        count--;
    for (size_t i = 0; i < count; i++) {
        enum style style = is_heading ? STYLE_BOLD : i == 0 ? STYLE_FOLDER : STYLE_PLAIN;
        size_t width = columns[i].width;
        if (columns[i].to_the_right) {
            width = terminal_width(cells[i]);
            printf("%*s", (int)(columns[i].width - width), "");
        }
        if (i + 1 < count)
            terminal_cell(terminal, style, cells[i], width);
        else
            terminal_print(terminal, style, cells[i], width);
    }
    putchar('\n');
}

void table_print(const struct table *table)
{
    size_t count = table->column_count;
    if (table->cells->len == count)
        return;
    const struct terminal terminal = terminal_of(stdout);
    g_autofree struct column *columns = g_memdup2(table->columns, count * sizeof *columns);
    fit_columns(columns, count, terminal.columns);
    for (size_t at = 0; at + count <= table->cells->len; at += count)
        print_row(&terminal, columns, count, (char **)table->cells->pdata + at, at == 0);
}

void table_free(struct table **table)
{
    if (*table == nullptr)
        return;
    g_free((*table)->columns);
    g_ptr_array_unref((*table)->cells);
    g_clear_pointer(table, g_free);
}
