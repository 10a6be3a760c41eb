/* The catalog's list of segments. Their ranges of message numbers follow each other with no gap,
 * so a lost record cannot pass for mail that does not match. */
#pragma once

#include "engine/catalog.h"
#include "engine/lmdb/segment.h"

struct ms_segment_record {
    uint32_t first, last;    /* message numbers */
    uint32_t document_count; /* fewer than those once deleted messages are dropped */
    uint64_t bytes;
    uint64_t words_blob, postings_blob;
};

/* All struct ms_segment_record in order. The caller owns the array. */
enum ms_status ms_manifest_load(struct ms_txn *txn, GArray **records_r, struct ms_error *err);
enum ms_status ms_manifest_put(struct ms_txn *txn, const struct ms_segment_record *record,
                               struct ms_error *err);
/* Deletes the record and its blobs. */
enum ms_status ms_manifest_delete(struct ms_txn *txn, const struct ms_segment_record *record,
                                  struct ms_error *err);

/* The segment outlives the transaction. On MS_OK the caller closes it. */
enum ms_status ms_manifest_open(struct ms_txn *txn, const struct ms_segment_record *record,
                                struct ms_segment *segment_r, struct ms_error *err);

/* A reader's open segments. A zeroed struct has none. */
struct ms_open_segments {
    uint64_t version; /* of the snapshot that they are those of */
    GArray *records;
    struct ms_segment *segments; /* one for each record */
};

/* Opens what the snapshot has gained since the last call, and closes what it has lost. */
enum ms_status ms_open_segments_update(struct ms_open_segments *open, struct ms_txn *txn,
                                       struct ms_error *err);
void ms_open_segments_clear(struct ms_open_segments *open);
