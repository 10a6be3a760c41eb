/* The daemon's first process. It owns the sockets and the queue, and never parses mail or opens an
 * index. Who talks to whom:
 *
 *   listener -> connection, with its gate -> router -> peer -> relay -> the user's replica
 *                                              |
 *        +-------------------------------------+
 *        +- VERSION, INDEX, PREPEND: answered at once
 *        +- reads   -> dispatcher -> pool of search workers, or the one status worker
 *        +- EXPUNGE -> dispatcher -> pool of one catalog worker
 *        +- PUSH    -> inbox -> indexer
 *        +- the rest, passes and all followup work
 *                   -> indexer (queue) -> pool of index workers
 *                        -> completer -> pool of one decode worker
 */
#pragma once

#include "service/config/config.h"

/* Serves until SIGTERM or SIGINT. SIGHUP loads the file at `config_path` into the config. */
enum ms_status ms_supervisor_run(struct ms_config *config, const char *config_path,
                                 struct ms_error *err);
