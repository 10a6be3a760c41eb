#include "daemon/clock_watch.h"

#include "base/log.h"
#include "base/metrics.h"
#include "daemon/timer.h"

constexpr GTimeSpan LOOK_INTERVAL = 10 * G_TIME_SPAN_SECOND;
/* More than a leap second, or a pause between reading the two clocks. */
constexpr GTimeSpan MIN_JUMP = 5 * G_TIME_SPAN_SECOND;

struct ms_clock_watch {
    struct event *timer;
    int64_t offset;
};

/* Gradual corrections move both clocks, so only a step or a suspend changes this. */
static int64_t offset_now(void)
{
    return g_get_real_time() - g_get_monotonic_time();
}

static void on_timer(int, short, void *context)
{
    struct ms_clock_watch *watch = context;
    int64_t jump = offset_now() - watch->offset;
    watch->offset += jump;
    if (ABS(jump) >= MIN_JUMP) {
        ms_metric_count(MS_METRIC_CLOCK_JUMPS);
        ms_log(MS_LOG_WARN, "the clock has jumped", "seconds",
               MS_LOG_NUMBER(jump / G_TIME_SPAN_SECOND), nullptr);
    }
    ms_timer_set(watch->timer, LOOK_INTERVAL);
}

struct ms_clock_watch *ms_clock_watch_new(struct event_base *base)
{
    struct ms_clock_watch *watch = g_new(struct ms_clock_watch, 1);
    *watch = (struct ms_clock_watch){evtimer_new(base, on_timer, watch), offset_now()};
    ms_timer_set(watch->timer, LOOK_INTERVAL);
    return watch;
}

void ms_clock_watch_free(struct ms_clock_watch **watch)
{
    if (*watch == nullptr)
        return;
    event_free((*watch)->timer);
    g_clear_pointer(watch, g_free);
}
