/* Ratios as an SVG bar chart. Bars start at 1 on a logarithmic axis, so a loss points left. */
#pragma once

#include "base/error.h"

/* No text may hold '<' or '&'. */
struct chart {
    const char *title;
    GPtrArray *series; /* names */
    GPtrArray *rows;   /* names */
    GArray *ratios;    /* of double, above 0; row after row, one for each series */
};

static inline double chart_ratio(const struct chart *chart, guint row, guint series)
{
    return g_array_index(chart->ratios, double, (row * chart->series->len) + series);
}

enum ms_status chart_write(const struct chart *chart, const char *path, struct ms_error *err);
