/* Xapian's compaction cannot leave documents out. So the live documents of a shard that has dead
 * ones are copied first, and that copy is compacted. */
#include "engine/flatcurve/rewrite.h"

#include "base/file.h"
#include "engine/flatcurve/copy.h"

/* Adds the path of a database that has the shard's `kept` documents and no others. */
static enum ms_status add_source(const struct ms_catalog *catalog, const struct ms_shard *shard,
                                 const struct ms_uids *kept, GPtrArray *sources,
                                 struct ms_error *err)
{
    /* Ask Xapian, not the record: a crash may have left documents that it does not list. */
    MS_AUTO_XAPIAN struct ms_xapian *db = nullptr;
    MS_AUTO_UIDS struct ms_uids dead = {};
    MS_TRY(ms_shard_open(catalog, shard, MS_XAPIAN_READ, &db, err));
    MS_TRY(ms_documents_list(db, 1, &dead, err));
    ms_uids_subtract(&dead, kept);

    if (dead.count == 0) {
        g_ptr_array_add(sources, ms_shard_path(catalog, shard));
        return MS_OK;
    }
    MS_AUTO_SHARD struct ms_shard *scratch = ms_shard_new(shard->mailbox, shard->guid);
    char *copy = ms_shard_path(catalog, scratch);
    g_ptr_array_add(sources, copy);
    return ms_documents_copy(db, kept, copy, MS_COPY_MEMORY, err);
}

enum ms_status ms_shards_rewrite(const struct ms_catalog *catalog, struct ms_shard_run run,
                                 const struct ms_uids *live, struct ms_shard **shard_r,
                                 struct ms_error *err)
{
    *shard_r = nullptr;
    MS_AUTO_SHARD struct ms_shard *merged =
        ms_shard_new(run.shards[0]->mailbox, run.shards[0]->guid);
    merged->state = MS_SHARD_COMPACT;
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < run.count; i++) {
        MS_AUTO_UIDS struct ms_uids kept = ms_shard_live(run.shards[i], live);
        if (kept.count > 0)
            MS_TRY(add_source(catalog, run.shards[i], &kept, sources, err));
        ms_uids_unite(&merged->uids, &kept);
        merged->has_stale_words |= run.shards[i]->has_stale_words ||
                                   ms_uids_size(&kept) < ms_uids_size(&run.shards[i]->uids);
        ms_uids_unite(&merged->partial, &run.shards[i]->partial);
    }
    if (sources->len == 0)
        return MS_OK;
    ms_uids_intersect(&merged->partial, &merged->uids);
    merged->packed = ms_uids_size(&merged->uids);

    g_autofree char *path = ms_shard_path(catalog, merged);
    MS_TRY(ms_make_dirs(path, err));
    MS_TRY(ms_xapian_compact((const char *const *)sources->pdata, sources->len, path, err));
    MS_TRY(ms_shard_sync(path, err));
    *shard_r = g_steal_pointer(&merged);
    return MS_OK;
}
