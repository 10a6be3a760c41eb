/* Results that are kept beside a user's index, each with the state of things that it reflects. They
 * are files, so that every process sees them and no reader waits for a writer. Any may be lost. */
#pragma once

#include "service/user.h"

/* A hash of all that an answer depends on: the change counter, the source's stamps, the settings
 * and, if ranking asks for ages, the day. 0 if it cannot be told. Take it before what it is to
 * vouch for. */
enum ms_status ms_user_state(struct ms_user *user, uint64_t *state_r, struct ms_error *err);

/* The data, which the caller frees, or NULL if the file is missing or damaged. */
GString *ms_kept_load(const char *dir, const char *name, uint64_t *state_r);
enum ms_status ms_kept_store(const char *dir, const char *name, uint64_t state, const GString *data,
                             struct ms_error *err);
/* Removes the entries that were changed longest ago, until `most` are left. */
void ms_kept_trim(const char *dir, unsigned most);
