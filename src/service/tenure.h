/* Emptying the index of a user who has been with another replica, and so has missed changes. */
#pragma once

#include "service/user.h"

/* For a user who was just opened. It waits for the write lock if the index has to be emptied. */
enum ms_status ms_user_begin_tenure(struct ms_user *user, struct ms_error *err);
