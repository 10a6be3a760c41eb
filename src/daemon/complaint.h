/* Trouble that others can cause at any rate, and that is logged now and then. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define MS_COMPLAINT_INTERVAL (10 * G_TIME_SPAN_SECOND)

struct ms_complaint {
    int64_t next_time;
    int64_t count; /* since it was last logged */
};

/* Counts one case. Returns how many to log now, or 0. */
static inline int64_t ms_complain(struct ms_complaint *complaint)
{
    int64_t count = ++complaint->count;
    int64_t now = g_get_monotonic_time();
    if (now < complaint->next_time)
        return 0;
    *complaint = (struct ms_complaint){.next_time = now + MS_COMPLAINT_INTERVAL};
    return count;
}
