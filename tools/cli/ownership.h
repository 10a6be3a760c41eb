/* Which users the session's daemon owns among its replicas. */
#pragma once

#include "session.h"

/* Removes from the array the users that the daemon does not own, or if `owned` is false, those that
 * it does. It goes by the daemon's list, which may not be the file's yet. */
enum ms_status ownership_keep(const struct session *session, GPtrArray *users, bool owned,
                              struct ms_error *err);
