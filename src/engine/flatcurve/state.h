/* What the engine keeps for one user between calls: a few shards, open for reading. */
#pragma once

#include "engine/engine.h"
#include "engine/flatcurve/shard.h"

/* Each costs a descriptor. Opening one again takes about as long as a search in it. */
enum {
    MS_OPEN_SHARDS_MAX = 24
};

struct ms_engine {
    struct ms_engine_env env;
    struct {
        uint64_t id;
        uint64_t last_use; /* 0 in a free entry */
        struct ms_xapian *db;
    } readers[MS_OPEN_SHARDS_MAX];
    uint64_t uses;
};

struct ms_engine *ms_flatcurve_open(const struct ms_engine_env *env);
void ms_flatcurve_close(struct ms_engine *engine);

/* Closes the readers, which may hold on to the space of shards that are gone. */
void ms_flatcurve_close_readers(struct ms_engine *engine);

/* A database with all the documents that the record lists. It is borrowed until the next call. */
enum ms_status ms_flatcurve_reader(struct ms_engine *engine, const struct ms_shard *shard,
                                   struct ms_xapian **db_r, struct ms_error *err);

/* Call it when reading a shard has failed. Closes its reader and returns the status to report:
 * MS_STALE if the shard is gone, else the error's own. */
enum ms_status ms_flatcurve_read_failed(struct ms_engine *engine, const struct ms_shard *shard,
                                        struct ms_error *err);
