#include "progress.h"

#include <string.h>

#define QUIET_TIME (200 * G_TIME_SPAN_MILLISECOND)

enum {
    MAX_BAR_WIDTH = 40,
    /* What follows the bar grows and shrinks; room for the longest keeps the bar steady. */
    FIGURES_WIDTH = sizeof "100%  999999/999999  99:59 left",
};

struct progress progress_start(const char *label)
{
    return (struct progress){terminal_of(stderr), label, g_get_monotonic_time(), false};
}

static void append_bar(GString *line, size_t columns, double share)
{
    size_t taken = line->len + FIGURES_WIDTH + strlen("  ");
    size_t width = columns > taken ? MIN(columns - taken, MAX_BAR_WIDTH) : 0;
    g_string_append_c(line, ' ');
    for (size_t i = 0; i < width; i++)
        g_string_append(line, i < (size_t)(share * (double)width) ? "█" : "░");
}

void progress_update(struct progress *progress, uint32_t done, uint32_t total)
{
    size_t columns = progress->terminal.columns;
    gint64 elapsed = g_get_monotonic_time() - progress->started;
    if (columns == 0 || total == 0 || elapsed < QUIET_TIME)
        return;

    double share = (double)done / total;
    g_autoptr(GString) line = g_string_new(progress->label);
    append_bar(line, columns, share);
    g_string_append_printf(line, " %3d%%  %u/%u", (int)(100 * share), done, total);
    if (done > 0) {
        long left = (long)((double)elapsed / G_TIME_SPAN_SECOND * (1 - share) / share) + 1;
        g_string_append_printf(line, "  %ld:%02ld left", left / 60, left % 60);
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
