#include "daemon/workers/priority.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"

/* From sched_setattr(2) and ioprio_set(2), which the C library does not wrap. */
struct scheduling {
    uint32_t size;
    uint32_t policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice_ns;
    uint64_t deadline_ns;
    uint64_t period_ns;
};

enum {
    IO_WHO_PROCESS = 1,
    IO_LOWEST_BEST_EFFORT = 2 << 13 | 7,
    NICEST = 19,
    /* From Linux 6.12, a process that wakes takes the CPU at once from one with a longer slice than
     * its own, which is about 3 ms. Earlier kernels ignore this. */
    LONG_SLICE_NS = 10000000,
};

void ms_priority_lower(unsigned niceness)
{
    if (niceness == 0)
        return;
    /* Not the idle classes: a worker that starves while it holds a catalog would stall EXPUNGE.
     * A batch process that wakes never takes the CPU from another. */
    struct scheduling scheduling = {
        .size = sizeof scheduling,
        .policy = SCHED_BATCH,
        .nice = MIN(getpriority(PRIO_PROCESS, 0) + (int)niceness, NICEST),
        .slice_ns = LONG_SLICE_NS,
    };
    bool lowered = syscall(SYS_sched_setattr, 0, &scheduling, 0) == 0;
    lowered &= syscall(SYS_ioprio_set, IO_WHO_PROCESS, 0, IO_LOWEST_BEST_EFFORT) == 0;
    if (!lowered)
        ms_log(MS_LOG_INFO, "cannot lower a worker's priority", "error", g_strerror(errno),
               nullptr);
}
