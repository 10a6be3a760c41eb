/* libevent's timers, in GLib's unit of time. */
#pragma once

#include <event2/event.h>
#include <glib.h>
#include <stdint.h>

/* Replaces any earlier setting. A negative delay means now. */
static inline void ms_timer_set(struct event *timer, int64_t microseconds)
{
    microseconds = MAX(microseconds, 0);
    struct timeval delay = {microseconds / G_USEC_PER_SEC, microseconds % G_USEC_PER_SEC};
    evtimer_add(timer, &delay);
}
