/* The script protocol's serving end, so that documents can be read under another user. */
#pragma once

#include "base/error.h"

/* Serves until a signal ends the process. The socket is open to its owner and group. */
enum ms_status server_run(const char *address, unsigned timeout_secs, struct ms_error *err);
