/* Points in time, as milliseconds of the monotonic clock. */
#pragma once

#include <stdint.h>

#define MS_NEVER INT64_MAX

int64_t ms_clock_now(void);

/* A timeout of 0 gives MS_NEVER. */
int64_t ms_deadline_in(uint32_t timeout_ms);

/* Waits until poll() reports the events, or trouble, on the descriptor. Returns 0, or else
 * ETIMEDOUT or another errno. */
int ms_deadline_poll(int fd, short events, int64_t deadline);

/* A signal may cut it short. */
void ms_clock_pause(int64_t ms);
