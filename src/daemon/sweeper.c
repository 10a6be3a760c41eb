#include "daemon/sweeper.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/metrics.h"
#include "daemon/timer.h"

/* However long the interval: a daemon that is restarted more often must still sweep. */
constexpr GTimeSpan FIRST_SWEEP_DELAY = G_TIME_SPAN_MINUTE;

struct ms_sweeper {
    const struct ms_config *config;
    ms_sweeper_step *queue_step;
    void *context;
    struct event *timer;
    int64_t created;
    int64_t last_end; /* 0 before the first */
    bool running;
    struct evbuffer *users; /* those still to come, a line each */
    unsigned swept;
};

void ms_sweeper_reschedule(struct ms_sweeper *sweeper)
{
    int64_t interval = sweeper->config->sweep_interval_ms * G_TIME_SPAN_MILLISECOND;
    evtimer_del(sweeper->timer);
    if (interval == 0)
        evbuffer_drain(sweeper->users, evbuffer_get_length(sweeper->users));
    if (interval == 0 || sweeper->running)
        return;
    int64_t due = sweeper->last_end != 0 ? sweeper->last_end + interval
                                         : sweeper->created + MIN(interval, FIRST_SWEEP_DELAY);
    ms_timer_set(sweeper->timer, due - g_get_monotonic_time());
}

static void on_timer(int, short, void *context)
{
    struct ms_sweeper *sweeper = context;
    sweeper->running = true;
    sweeper->swept = 0;
    sweeper->queue_step(sweeper->context, "");
}

void ms_sweeper_step_done(struct ms_sweeper *sweeper, struct evbuffer *reply)
{
    if (reply != nullptr)
        evbuffer_add_buffer(sweeper->users, reply);
    char *user = evbuffer_readln(sweeper->users, nullptr, EVBUFFER_EOL_LF);
    if (user != nullptr) {
        sweeper->swept++;
        sweeper->queue_step(sweeper->context, user);
        free(user);
        return;
    }
    ms_metric_count(MS_METRIC_SWEEPS);
    ms_log(MS_LOG_INFO, "sweep done", "users", MS_LOG_NUMBER(sweeper->swept), nullptr);
    sweeper->running = false;
    sweeper->last_end = g_get_monotonic_time();
    ms_sweeper_reschedule(sweeper);
}

struct ms_sweeper *ms_sweeper_new(struct event_base *base, const struct ms_config *config,
                                  ms_sweeper_step *queue_step, void *context)
{
    struct ms_sweeper *sweeper = g_new(struct ms_sweeper, 1);
    *sweeper = (struct ms_sweeper){
        .config = config,
        .queue_step = queue_step,
        .context = context,
        .timer = evtimer_new(base, on_timer, sweeper),
        .created = g_get_monotonic_time(),
        .users = evbuffer_new(),
    };
    ms_sweeper_reschedule(sweeper);
    return sweeper;
}

void ms_sweeper_free(struct ms_sweeper **sweeper)
{
    if (*sweeper == nullptr)
        return;
    event_free((*sweeper)->timer);
    evbuffer_free((*sweeper)->users);
    g_clear_pointer(sweeper, g_free);
}
