/* Unpredictable bytes from the kernel. Unlike GLib's generator, they differ after a fork. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

static inline uint64_t ms_random_u64(void)
{
    uint64_t value;
    arc4random_buf(&value, sizeof value);
    return value;
}
