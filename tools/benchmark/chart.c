/* Lays out the title, a legend, the axis and one group of bars for each row. */
#include "chart.h"

#include <math.h>

#include "system.h"

/* In pixels. */
enum {
    WIDTH = 900,
    MARGIN = 16,
    LINE = 22,
    TOP = 4 * LINE,
    PLOT_LEFT = 430,
    PLOT_RIGHT = WIDTH - 56,
    BAR = 11,
    ROW_GAP = 7,
    LEGEND_STEP = 170,
};

/* Told apart by the colour-blind too. */
static const char *const colours[] = {"#e69f00", "#0072b2", "#009e73", "#cc79a7"};

/* Its ends are 2 to these powers. */
struct axis {
    int low;
    int high;
};

static struct axis axis_of(const GArray *ratios)
{
    struct axis axis = {-1, 1};
    for (guint i = 0; i < ratios->len; i++) {
        double ratio = g_array_index(ratios, double, i);
        double power = ratio > 0 ? log2(ratio) : 0;
        axis.low = MIN(axis.low, (int)floor(power));
        axis.high = MAX(axis.high, (int)ceil(power));
    }
    return axis;
}

static int x_of(struct axis axis, double ratio)
{
    double share = (log2(ratio) - axis.low) / (axis.high - axis.low);
    return PLOT_LEFT + (int)lround(share * (PLOT_RIGHT - PLOT_LEFT));
}

static void add_box(GString *svg, int x, int y, int width, int height, const char *colour)
{
    g_string_append_printf(svg, "<rect x='%d' y='%d' width='%d' height='%d' fill='%s'/>\n", x, y,
                           width, height, colour);
}

static void add_text(GString *svg, int x, int y, const char *attributes, const char *text)
{
    g_string_append_printf(svg, "<text x='%d' y='%d' %s>%s</text>\n", x, y, attributes, text);
}

static const char *colour_of(guint series)
{
    return colours[series % G_N_ELEMENTS(colours)];
}

static void add_axis(GString *svg, struct axis axis, int bottom)
{
    for (int power = axis.low; power <= axis.high; power++) {
        int x = x_of(axis, exp2(power));
        g_autofree char *label = g_strdup_printf(power < 0 ? "1/%.0f" : "%.0fx", exp2(ABS(power)));
        add_text(svg, x, TOP - MARGIN, "text-anchor='middle' font-size='10'", label);
        add_box(svg, x, TOP - BAR, 1, bottom - TOP + BAR, power == 0 ? "#000" : "#ddd");
    }
}

static void add_bars(GString *svg, const struct chart *chart, struct axis axis, guint row, int y)
{
    int middle = y + (int)chart->series->len * BAR / 2;
    add_text(svg, MARGIN, middle, "dy='0.35em'", chart->rows->pdata[row]);
    for (guint i = 0; i < chart->series->len; i++, y += BAR) {
        double ratio = chart_ratio(chart, row, i);
        if (ratio == 0) /* not measured */
            continue;
        int start = x_of(axis, 1), end = x_of(axis, ratio);
        add_box(svg, MIN(start, end), y, ABS(end - start), BAR - 1, colour_of(i));
        g_autofree char *label = g_strdup_printf(ratio < 10 ? "%.2fx" : "%.0fx", ratio);
        add_text(svg, end, y + BAR - 2,
                 ratio < 1 ? "font-size='10' dx='-4' text-anchor='end'" : "font-size='10' dx='4'",
                 label);
    }
}

enum ms_status chart_write(const struct chart *chart, const char *path, struct ms_error *err)
{
    struct axis axis = axis_of(chart->ratios);
    int row_height = (int)chart->series->len * BAR + ROW_GAP;
    int bottom = TOP + (int)chart->rows->len * row_height;
    g_autoptr(GString) svg = g_string_new(nullptr);
    g_string_printf(svg,
                    "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d'"
                    " font-family='sans-serif' font-size='12'>\n",
                    WIDTH, bottom + MARGIN);
    add_box(svg, 0, 0, WIDTH, bottom + MARGIN, "#fff");
    add_text(svg, MARGIN, LINE, "font-size='15' font-weight='bold'", chart->title);
    for (guint i = 0; i < chart->series->len; i++) {
        int x = MARGIN + (int)i * LEGEND_STEP;
        add_box(svg, x, 2 * LINE - BAR, BAR, BAR, colour_of(i));
        add_text(svg, x + BAR, 2 * LINE, "dx='5' dy='-1'", chart->series->pdata[i]);
    }
    add_axis(svg, axis, bottom);
    for (guint row = 0; row < chart->rows->len; row++)
        add_bars(svg, chart, axis, row, TOP + (int)row * row_height);
    g_string_append(svg, "</svg>\n");
    return write_file(path, svg->str, -1, err);
}
