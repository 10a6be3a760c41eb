/* What filters need to know of each message, packed so that all of it is read in one sweep. */
#pragma once

#include "engine/message.h"

/* Longer lists of file names are not stored. */
#define MS_FILE_NAMES_MAX_BYTES 4096

struct ms_traits {
    uint64_t mark; /* ms_identity_mark(), or 0 for a message that was skipped */
    uint32_t size;
    bool has_attachment;
    bool is_partial;  /* only the scan can tell its attachments and their names */
    uint8_t language; /* its place among the configured ones, from 1; 0 if it was not detected */
};

/* The start of an identity, by which people's labels know a message. */
static inline uint64_t ms_identity_mark(const struct ms_identity *identity)
{
    return ms_load_u64(identity->bytes);
}

/* Stores those of `count` messages, numbered from `first`, which follow all that are stored. */
enum ms_status ms_traits_append(struct ms_txn *txn, uint32_t first, const struct ms_traits *traits,
                                size_t count, struct ms_error *err);

/* For a message that is now among the `deleted`. */
enum ms_status ms_traits_drop(struct ms_txn *txn, uint32_t number, const struct ms_uids *deleted,
                              struct ms_error *err);

/* Reads traits by number, and is fastest if the numbers ascend. Start from {.txn = ...}. Those of
 * ms_messages_deleted() must not be asked for. */
struct ms_traits_reader {
    struct ms_txn *txn;
    uint32_t chunk;
    struct ms_bytes record;
};

enum ms_status ms_traits_read(struct ms_traits_reader *reader, uint32_t number,
                              struct ms_traits *traits_r, struct ms_error *err);

/* The names are as in struct ms_facts. A message that has none has no record. */
enum ms_status ms_file_names_put(struct ms_txn *txn, uint32_t number, const char *names,
                                 struct ms_error *err);
enum ms_status ms_file_names_delete(struct ms_txn *txn, uint32_t number, struct ms_error *err);
typedef void ms_file_names_fn(void *context, uint32_t number, const char *names);
enum ms_status ms_file_names_each(struct ms_txn *txn, ms_file_names_fn *visit, void *context,
                                  struct ms_error *err);
