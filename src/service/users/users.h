/* Who the users are, as far as the directories tell. */
#pragma once

#include "service/config/config.h"

/* The users that have mail where the mail location leads; without one, those that have an index.
 * It reads directories only, in time proportional to the number of users.
 *
 * MS_INVALID if paths do not reveal the names, MS_FAILED if the top directory cannot be read. A
 * directory further down that cannot be read costs only the users in it: its error text is added
 * to `faults`, which owns its strings, or logged if that is NULL.
 *
 * On MS_OK the caller owns the sorted array, which owns its strings. */
enum ms_status ms_users_list(const struct ms_config *config, GPtrArray **names_r, GPtrArray *faults,
                             struct ms_error *err);
/* The same for those that have an index, wherever the mail is. */
enum ms_status ms_users_list_indexed(const struct ms_config *config, GPtrArray **names_r,
                                     GPtrArray *faults, struct ms_error *err);
/* The same for those who have labels or saved searches. */
enum ms_status ms_users_list_personal(const struct ms_config *config, GPtrArray **names_r,
                                      GPtrArray *faults, struct ms_error *err);
