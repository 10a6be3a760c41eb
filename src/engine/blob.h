/* Immutable byte strings that the catalog names: vocabularies and segments. Small ones sit in the
 * catalog and cost no sync of their own. Large ones are files, because an LMDB file never shrinks.
 * Their owner checksums what it reads from them. */
#pragma once

#include "engine/catalog.h"

/* A blob on its way in. Only the holder of the index's write lock makes one. */
struct ms_blob_writer;

struct ms_blob_writer *ms_blob_writer_new(struct ms_catalog *catalog);
/* An unpublished blob's file is left to ms_blobs_sweep(). */
void ms_blob_writer_free(struct ms_blob_writer **writer);

/* Holds a bounded amount in memory, whatever the blob's size. */
enum ms_status ms_blob_writer_append(struct ms_blob_writer *writer, const void *data, size_t len,
                                     struct ms_error *err);
uint64_t ms_blob_writer_size(const struct ms_blob_writer *writer);
/* Does the slow part of making the blob durable. Call it outside any write transaction.
 * MS_STALE if the write lock was given up meanwhile and a sweep took the file. */
enum ms_status ms_blob_writer_finish(struct ms_blob_writer *writer, struct ms_error *err);
/* Adds the finished blob to the catalog under an id that is never used again. */
enum ms_status ms_blob_writer_publish(struct ms_blob_writer *writer, struct ms_txn *txn,
                                      uint64_t *id_r, struct ms_error *err);

/* The bytes have any alignment and are borrowed until the transaction's next change or end. Files
 * stay mapped between transactions. MS_STALE if the file is gone. */
enum ms_status ms_blob_read(struct ms_txn *txn, uint64_t id, struct ms_bytes *bytes_r,
                            struct ms_error *err);
/* The same as bytes that outlive the transaction, and the blob too. The caller unrefs them. */
enum ms_status ms_blob_hold(struct ms_txn *txn, uint64_t id, GBytes **bytes_r,
                            struct ms_error *err);
enum ms_status ms_blob_delete(struct ms_txn *txn, uint64_t id, struct ms_error *err);

/* Unlinks the files that the latest commit does not name. Needs the index's write lock. */
enum ms_status ms_blobs_sweep(struct ms_catalog *catalog, struct ms_error *err);
