/* One verb's work for many users, several at a time. */
#pragma once

#include "session.h"

/* Works through the users of --all-users or --users-from, and prints a line for each. A user who
 * fails holds up no other; the failures are listed at the end, and fail the whole. */
enum ms_status batch_run(const struct session *session, const struct options *options,
                         struct ms_error *err);
