/* The engine's handle and its cache of open shards. */
#include "engine/flatcurve/state.h"

struct ms_engine *ms_flatcurve_open(const struct ms_engine_env *env)
{
    struct ms_engine *engine = g_new0(struct ms_engine, 1);
    engine->env = *env;
    return engine;
}

static void close_reader(struct ms_engine *engine, size_t index)
{
    ms_xapian_close(&engine->readers[index].db);
    engine->readers[index].last_use = 0;
}

void ms_flatcurve_close_readers(struct ms_engine *engine)
{
    for (size_t i = 0; i < MS_OPEN_SHARDS_MAX; i++)
        close_reader(engine, i);
}

void ms_flatcurve_close(struct ms_engine *engine)
{
    ms_flatcurve_close_readers(engine);
    g_free(engine);
}

/* The shard's entry or, if it has none, the one that has gone unused longest. */
static size_t find_reader(const struct ms_engine *engine, const struct ms_shard *shard)
{
    size_t oldest = 0;
    for (size_t i = 0; i < MS_OPEN_SHARDS_MAX; i++) {
        if (engine->readers[i].id == shard->id)
            return i;
        if (engine->readers[i].last_use < engine->readers[oldest].last_use)
            oldest = i;
    }
    return oldest;
}

enum ms_status ms_flatcurve_reader(struct ms_engine *engine, const struct ms_shard *shard,
                                   struct ms_xapian **db_r, struct ms_error *err)
{
    size_t index = find_reader(engine, shard);
    struct ms_xapian **db = &engine->readers[index].db;
    if (*db == nullptr || engine->readers[index].id != shard->id ||
        ms_xapian_revision(*db) < shard->revision) {
        close_reader(engine, index);
        engine->readers[index].id = shard->id;
        MS_TRY(ms_shard_open(engine->env.catalog, shard, MS_XAPIAN_READ, db, err));
    }
    engine->readers[index].last_use = ++engine->uses;
    *db_r = *db;
    return MS_OK;
}

enum ms_status ms_flatcurve_read_failed(struct ms_engine *engine, const struct ms_shard *shard,
                                        struct ms_error *err)
{
    close_reader(engine, find_reader(engine, shard));
    g_autofree char *path = ms_shard_path(engine->env.catalog, shard);
    if (access(path, F_OK) < 0 && errno == ENOENT)
        return ms_fail(err, MS_STALE, "shard %s is gone", path);
    return err->status;
}
