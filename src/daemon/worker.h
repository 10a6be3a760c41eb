/* Inside a worker process: tasks in, calls to the service, results out. Roles differ only in the
 * tasks that they are given. */
#pragma once

#include "daemon/process.h"

ms_worker_main ms_worker_run;
