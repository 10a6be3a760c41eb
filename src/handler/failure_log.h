/* The log line for a request that is answered NO. */
#pragma once

#include "handler/request.h"

/* `request` is zeros for a line that did not parse. A complaint that could quote a query or mail is
 * for the client alone, and is left out. A process writes only so many of these lines,
 * and at level info, since the client has been told. */
void ms_log_failed_request(const struct ms_request *request, enum ms_status status,
                           const char *text);
