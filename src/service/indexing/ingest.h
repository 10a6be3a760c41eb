/* The messages of one commit, on their way from raw bytes into the engine and the catalog. */
#pragma once

#include "base/metrics.h"
#include "service/user.h"

/* How long one commit takes on messages. With the commit itself that stays under a second, and so
 * the checkpoint rises that often. */
constexpr GTimeSpan MS_INGEST_TIME = 500 * G_TIME_SPAN_MILLISECOND;

struct ms_ingest;

/* For the holder of the write lock. Borrows the stored `mailbox`, and `folder`, which names
 * files in the log, and is NULL for pushed mail. Holds a read transaction until ms_ingest_flush().
 */
enum ms_status ms_ingest_begin(struct ms_user *user, const struct ms_mailbox *mailbox,
                               struct ms_folder *folder, struct ms_ingest **ingest_r,
                               struct ms_error *err);
void ms_ingest_free(struct ms_ingest **ingest);

/* Each of these takes on one message. UIDs ascend. */
enum ms_status ms_ingest_add(struct ms_ingest *ingest, uint32_t uid,
                             const struct ms_stored_message *stored, struct ms_error *err);
/* Gives up on the message: it counts as indexed, with no text. */
enum ms_status ms_ingest_skip(struct ms_ingest *ingest, uint32_t uid, enum ms_metric reason,
                              const char *cause, struct ms_error *err);
/* Lets the checkpoint pass a message that cannot be read for now. */
void ms_ingest_defer(struct ms_ingest *ingest, uint32_t uid, const char *cause);

/* How many were taken on. */
uint32_t ms_ingest_count(const struct ms_ingest *ingest);
bool ms_ingest_is_full(const struct ms_ingest *ingest);

/* The slow part of committing, outside any transaction. */
enum ms_status ms_ingest_flush(struct ms_ingest *ingest, struct ms_error *err);
/* The quick part. `mailbox` is the record as `txn` holds it, which the caller stores afterwards. */
enum ms_status ms_ingest_publish(struct ms_ingest *ingest, struct ms_txn *txn,
                                 struct ms_mailbox *mailbox, struct ms_error *err);
