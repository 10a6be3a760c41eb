#include "progress.h"

#include <string.h>

constexpr GTimeSpan QUIET_TIME = 200 * G_TIME_SPAN_MILLISECOND;
constexpr GTimeSpan LOG_INTERVAL = 10 * G_TIME_SPAN_SECOND;

enum {
    MAX_BAR_WIDTH = 40,
    /* What follows the bar grows and shrinks; room for the longest keeps the bar steady. */
    FIGURES_WIDTH = sizeof "100%  999999/999999  9:59:59 left",
};

struct progress progress_start(const char *label)
{
    gint64 now = g_get_monotonic_time();
    return (struct progress){terminal_of(stderr), label, .started = now, .logged = now};
}

static void append_bar(GString *line, size_t columns, double share)
{
    size_t taken = line->len + FIGURES_WIDTH + strlen("  ");
    size_t width = columns > taken ? MIN(columns - taken, MAX_BAR_WIDTH) : 0;
    g_string_append_c(line, ' ');
    for (size_t i = 0; i < width; i++)
        g_string_append(line, i < (size_t)(share * (double)width) ? "█" : "░");
}

static void append_time_left(GString *line, gint64 elapsed, double share)
{
    long left = (long)((double)elapsed / G_TIME_SPAN_SECOND * (1 - share) / share) + 1;
    long minutes = left / 60;
    if (minutes < 60)
        g_string_append_printf(line, "  %ld:%02ld left", minutes, left % 60);
    else
        g_string_append_printf(line, "  %ld:%02ld:%02ld left", minutes / 60, minutes % 60,
                               left % 60);
}

void progress_update(struct progress *progress, double done, uint32_t total)
{
    size_t columns = progress->terminal.columns;
    gint64 now = g_get_monotonic_time();
    if (total == 0 || now - progress->logged < (columns > 0 ? QUIET_TIME : LOG_INTERVAL))
        return;

    double share = MIN(done / total, 1);
    g_autoptr(GString) line = g_string_new(progress->label);
    if (columns > 0)
        append_bar(line, columns, share);
    g_string_append_printf(line, " %3d%%  %u/%u", (int)(100 * share), (uint32_t)done, total);
    if (done > 0)
        append_time_left(line, now - progress->started, share);
    if (columns == 0) {
        fprintf(stderr, "%s\n", line->str);
        progress->logged = now;
        return;
    }
    /* The cursor rests at the start of the line, so a warning from elsewhere is not torn. */
    terminal_cell(&progress->terminal, STYLE_PLAIN, line->str, columns - 1 - TERMINAL_GAP);
    fputc('\r', stderr);
    progress->drawn = true;
}

void progress_end(struct progress *progress)
{
    if (progress->drawn)
        fprintf(stderr, "%*s\r", (int)progress->terminal.columns - 1, "");
    progress->drawn = false;
}
