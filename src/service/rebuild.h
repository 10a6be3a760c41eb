/* Emptying an index that is damaged, or was built with other settings. */
#pragma once

#include "service/user.h"

/* Leaves an empty index with today's settings, and passes that refill it as followup. Folders keep
 * their expunges unless the catalog itself is beyond use. Needs the user's write lock. */
enum ms_status ms_user_start_rebuild(struct ms_user *user, bool damaged, struct ms_error *err);
