#include "client/deadline.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <time.h>

int64_t ms_clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t ms_deadline_in(uint32_t timeout_ms)
{
    /* One more, since the clock is rounded down. */
    return timeout_ms == 0 ? MS_NEVER : ms_clock_now() + timeout_ms + 1;
}

int ms_deadline_poll(int fd, short events, int64_t deadline)
{
    for (int64_t left; (left = deadline - ms_clock_now()) > 0;) {
        struct pollfd entry = {.fd = fd, .events = events};
        int ready = poll(&entry, 1, left < INT_MAX ? (int)left : INT_MAX);
        if (ready > 0)
            return 0;
        if (ready < 0 && errno != EINTR)
            return errno;
    }
    return ETIMEDOUT;
}

void ms_clock_pause(int64_t ms)
{
    poll(nullptr, 0, (int)ms);
}
