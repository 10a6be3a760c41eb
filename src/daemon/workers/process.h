/* Starting and ending one worker process. */
#pragma once

#include <sys/types.h>

#include "daemon/workers/channel.h"

/* What a worker process runs. Returns its exit status. */
typedef int ms_worker_main(int channel, struct ms_worker_page *page,
                           const struct ms_config *config);

struct ms_process {
    pid_t pid;
    int channel; /* the supervisor's end, non-blocking; the caller closes it */
    struct ms_worker_page *page;
};

/* Forks. The child keeps no descriptor but the standard three and its channel, leaves SIGTERM,
 * SIGINT and SIGHUP to the supervisor, and is killed by the kernel if the supervisor dies. */
enum ms_status ms_process_start(const char *role, ms_worker_main *run,
                                const struct ms_config *config, struct ms_process *process_r,
                                struct ms_error *err);

/* Sends SIGKILL and lets go of the page. The caller still has to wait for the pid. */
void ms_process_kill(struct ms_process *process);
