/* Percentiles of measured times. */
#include "latency.h"

static int compare_times(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

/* By nearest rank. */
static double percentile(const GArray *sorted, guint percent)
{
    return g_array_index(sorted, double, (sorted->len * percent + 99) / 100 - 1);
}

GArray *times_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(double));
}

struct latency latency_of(GArray *times)
{
    if (times->len == 0)
        return (struct latency){};
    g_array_sort(times, compare_times);
    return (struct latency){times->len, percentile(times, 50), percentile(times, 99)};
}
