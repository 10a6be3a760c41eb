/* Inside a worker process: tasks in, calls to the service, results out. Roles differ only in the
 * tasks that they are given. */
#pragma once

#include "daemon/workers/process.h"

ms_worker_main ms_worker_run;
/* The same for work that no search waits behind, at the priority that fts_index_nice gives. */
ms_worker_main ms_worker_run_in_background;
