/* LMDB's lock.mdb is memory that all users of a generation share: two mutexes, the number of the
 * last commit, and a slot for each reader. LMDB trusts it, so if something else has written to the
 * file, it may wait forever or commit on top of an old snapshot. This looks at it first.
 *
 * A table that is beyond use is MS_STALE: the records are sound, and need a new generation. */
#pragma once

#include <lmdb.h>

#include "base/error.h"

/* Before mdb_env_open(), which would replace a missing file that other processes still use. `dir`
 * is the generation's. */
enum ms_status ms_lock_table_open(const char *dir, bool create, int *fd_r, struct ms_error *err);

/* Whether a transaction can safely begin. A writer must have shut out all other writers. */
enum ms_status ms_lock_table_check(int fd, MDB_env *env, bool write, struct ms_error *err);

/* Whether it still looks like a lock table, whatever state it is in. */
enum ms_status ms_lock_table_verify(int fd, struct ms_error *err);

/* Closes the environment and then the descriptor, the only order in which both are safe. The latter
 * may be -1. */
void ms_lock_table_close(int fd, MDB_env *env);
