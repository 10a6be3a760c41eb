/* A merge of neighbouring segments that drops deleted messages. It needs no transaction and no
 * lock between its steps, so deliveries can come between them. */
#pragma once

#include "base/uids.h"
#include "engine/lmdb/segment_writer.h"

struct ms_merge;

/* On MS_OK the caller owns *merge_r. */
enum ms_status ms_merge_begin(const struct ms_engine_env *env, struct ms_txn *txn,
                              const struct ms_segment_record *inputs, size_t count,
                              const struct ms_uids *deleted, struct ms_merge **merge_r,
                              struct ms_error *err);
void ms_merge_free(struct ms_merge **merge);

/* Whether all its inputs are still among the records, as they are unless another process has
 * merged them or the index was rebuilt. */
bool ms_merge_is_current(const struct ms_merge *merge, const GArray *records);

/* Does some milliseconds of the work. The last step commits the result, and sets *done_r. Needs
 * the write lock, and a merge that is current. */
enum ms_status ms_merge_step(struct ms_merge *merge, bool *done_r, struct ms_error *err);
