#include "daemon/priority.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"

/* From ioprio_set(2), which the C library does not wrap. */
enum {
    IO_WHO_PROCESS = 1,
    IO_LOWEST_BEST_EFFORT = 2 << 13 | 7,
};

void ms_priority_lower(unsigned niceness)
{
    if (niceness == 0)
        return;
    /* Not the idle classes: a worker that starves while it holds a catalog would stall EXPUNGE.
     * A batch process that wakes never takes the CPU from another. */
    bool lowered = setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + (int)niceness) == 0;
    lowered &= sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) == 0;
    lowered &= syscall(SYS_ioprio_set, IO_WHO_PROCESS, 0, IO_LOWEST_BEST_EFFORT) == 0;
    if (!lowered)
        ms_log(MS_LOG_INFO, "cannot lower a worker's priority", "error", g_strerror(errno), NULL);
}
