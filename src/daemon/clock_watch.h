/* Reports when the system clock jumps. No timer goes by that clock, but the log's times do, and so
 * does how long an expunged message is kept. */
#pragma once

#include <event2/event.h>

struct ms_clock_watch;

struct ms_clock_watch *ms_clock_watch_new(struct event_base *base);
void ms_clock_watch_free(struct ms_clock_watch **watch);
