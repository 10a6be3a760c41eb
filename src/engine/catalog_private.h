/* What the files that make up the catalog share. */
#pragma once

#include <lmdb.h>

#include "engine/catalog.h"

struct ms_schema {
    uint32_t format_version;
    enum ms_table table_count;
};

extern const struct ms_schema ms_index_schema;

/* An open LMDB environment: one generation of the catalog. */
struct ms_generation {
    MDB_env *env;
    int lock_table;   /* see lock_table.h; valid while `env` is set, and -1 for a sole user */
    size_t file_size; /* when it was last looked at */
    MDB_dbi tables[MS_TABLE_COUNT];
};

struct ms_catalog {
    ms_creation_fn *prepare; /* or NULL */
    void *prepare_context;
    char *dir;
    struct ms_schema schema;
    char *link;                   /* the path of the link to the current generation */
    char *name;                   /* of the open generation, or NULL */
    struct ms_generation current; /* valid while `name` is set */
    int writer_lock;              /* held during a write transaction, or -1 */
    uint64_t epoch;               /* rises with each generation opened and each write begun */
    GHashTable *mapped_blobs;     /* blob.c's cache, or NULL */
    uint64_t mapped_version;      /* the snapshot for which that cache was last pruned */
};

struct ms_txn {
    struct ms_catalog *catalog;
    const MDB_dbi *tables;
    MDB_txn *txn;
    uint64_t version;
    bool holds_writer_lock;
};

/* Turns an LMDB result into a status; damage is MS_CORRUPT. */
enum ms_status ms_lmdb_check(int result, const char *action, struct ms_error *err);

/* generation.c */

enum ms_opening {
    MS_OPEN_SHARED,
    MS_OPEN_NEW,     /* makes the directory, and empty tables */
    MS_OPEN_TO_COPY, /* does without lock.mdb; the caller has shut out all writers */
};

/* This and ms_generation_begin() give MS_STALE if the lock table is beyond use. */
enum ms_status ms_generation_open(const char *path, struct ms_schema schema, enum ms_opening how,
                                  struct ms_generation *generation_r, struct ms_error *err);
void ms_generation_close(struct ms_generation *generation);
/* `expected_bytes` is how much a write may add at most, beyond ordinary commits. */
enum ms_status ms_generation_begin(struct ms_generation *generation, bool write,
                                   size_t expected_bytes, MDB_txn **txn_r, struct ms_error *err);
size_t ms_generation_size(const struct ms_generation *generation);
/* The bytes of the pages that hold the snapshot's tables. */
enum ms_status ms_generation_used(const struct ms_txn *txn, size_t *bytes_r, struct ms_error *err);
