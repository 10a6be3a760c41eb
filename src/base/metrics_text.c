#include "base/metrics_text.h"

#include <inttypes.h>

void ms_metrics_write_head(GString *out, const char *name, enum ms_metric_type type,
                           const char *help)
{
    static const char *const types[] = {"counter", "gauge", "histogram"};
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, types[type]);
}

/* In the metric's published unit. */
static void write_amount(GString *out, const struct ms_metric_row *row, int64_t amount)
{
    if (strstr(row->name, "_seconds") != nullptr)
        g_string_append_printf(out, "%.15g", (double)amount / G_USEC_PER_SEC);
    else
        g_string_append_printf(out, "%" PRId64, amount);
}

static void write_name(GString *out, const struct ms_metric_row *row, const char *suffix)
{
    g_string_append_printf(out, "%s%s", row->name, suffix);
    if (row->label != nullptr)
        g_string_append_printf(out, "{%s}", row->label);
    g_string_append_c(out, ' ');
}

static void write_buckets(GString *out, const struct ms_metric_row *row,
                          const struct ms_metric_cell *cell)
{
    int64_t count = 0;
    for (size_t bucket = 0; bucket <= row->buckets->count; bucket++) {
        g_string_append_printf(out, "%s_bucket{", row->name);
        if (row->label != nullptr)
            g_string_append_printf(out, "%s,", row->label);
        g_string_append(out, "le=\"");
        if (bucket < row->buckets->count)
            write_amount(out, row, row->buckets->bounds[bucket]);
        else
            g_string_append(out, "+Inf");
        count += cell->hits[bucket];
        g_string_append_printf(out, "\"} %" PRId64 "\n", count);
    }
    write_name(out, row, "_count");
    g_string_append_printf(out, "%" PRId64 "\n", count);
}

void ms_metrics_write(GString *out, const struct ms_metrics *metrics)
{
    for (size_t i = 0; i < MS_METRIC_COUNT; i++) {
        const struct ms_metric_row *row = &ms_metric_table[i];
        if (row->help != nullptr)
            ms_metrics_write_head(out, row->name, row->type, row->help);
        if (row->type == MS_METRIC_HISTOGRAM)
            write_buckets(out, row, &metrics->cells[i]);
        write_name(out, row, row->type == MS_METRIC_HISTOGRAM ? "_sum" : "");
        write_amount(out, row, metrics->cells[i].value);
        g_string_append_c(out, '\n');
    }
}
