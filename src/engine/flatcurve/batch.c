/* Sends each message of a batch to its shard, and rotates shards. Xapian is open only during the
 * flush, so a batch that is dropped before it has touched no file. */
#include "engine/flatcurve/batch.h"

#include "base/file.h"
#include "base/random.h"
#include "engine/flatcurve/copy.h"
#include "engine/flatcurve/plan.h"
#include "engine/flatcurve/postings.h"
#include "engine/flatcurve/state.h"

/* The consecutive messages of a batch that go to one shard. */
struct share {
    struct ms_shard *shard; /* in the batch's `shards` */
    bool is_new;
    size_t first;  /* the index of the first message */
    uint32_t size; /* of the shard with these messages */
    struct ms_uids uids;
    struct ms_uids partial;
    uint64_t original_id; /* differs from the shard's once that is a copy */
    struct ms_words_writer *words;
};

struct ms_batch {
    const struct ms_engine_env *env;
    uint32_t mailbox;
    char guid[MS_GUID_LEN + 1];
    GPtrArray *shards; /* all of the folder's, by UID */
    size_t passed;     /* how many of them start at or below the latest UID */
    GArray *shares;
    struct ms_postings *postings;
    size_t count;
};

static struct share *share_at(const struct ms_batch *batch, size_t index)
{
    return &g_array_index(batch->shares, struct share, index);
}

static void clear_share(void *data)
{
    struct share *share = data;
    ms_uids_clear(&share->uids);
    ms_uids_clear(&share->partial);
    ms_words_writer_free(&share->words);
}

enum ms_status ms_flatcurve_batch_begin(struct ms_engine *engine, struct ms_txn *txn,
                                        const struct ms_mailbox *mailbox, struct ms_batch **batch_r,
                                        struct ms_error *err)
{
    if (strspn(mailbox->id.guid, "0123456789abcdef") != MS_GUID_LEN)
        return ms_fail(err, MS_INVALID, "a folder's GUID must be %d hex digits", MS_GUID_LEN);
    GPtrArray *shards = nullptr;
    MS_TRY(ms_shards_load(txn, mailbox->number, &shards, err));
    struct ms_batch *batch = g_new(struct ms_batch, 1);
    *batch = (struct ms_batch){
        .env = &engine->env,
        .mailbox = mailbox->number,
        .shards = shards,
        .shares = g_array_new(FALSE, FALSE, sizeof(struct share)),
        .postings = ms_postings_new(&engine->env),
    };
    g_strlcpy(batch->guid, mailbox->id.guid, sizeof batch->guid);
    g_array_set_clear_func(batch->shares, clear_share);
    *batch_r = batch;
    return MS_OK;
}

void ms_flatcurve_batch_free(struct ms_batch *batch)
{
    if (batch == nullptr)
        return;
    g_array_unref(batch->shares);
    g_ptr_array_unref(batch->shards);
    ms_postings_free(&batch->postings);
    g_free(batch);
}

/* Whether a shard of this size, which starts at or below the UID, is the place for it. */
static bool takes(const struct ms_batch *batch, const struct ms_shard *shard, uint32_t size,
                  uint32_t uid)
{
    return uid <= ms_uids_last(&shard->uids) ||
           (shard->state == MS_SHARD_OPEN && size < batch->env->settings->flatcurve.rotate_count);
}

static struct share *find_share(struct ms_batch *batch, uint32_t uid)
{
    GPtrArray *shards = batch->shards;
    while (batch->passed < shards->len && ms_shard_first(shards->pdata[batch->passed]) <= uid)
        batch->passed++;
    struct ms_shard *below = batch->passed > 0 ? shards->pdata[batch->passed - 1] : nullptr;
    struct share *latest =
        batch->shares->len > 0 ? share_at(batch, batch->shares->len - 1) : nullptr;

    struct share share = {.shard = below, .first = batch->count};
    if (below != nullptr && latest != nullptr && latest->shard == below) {
        if (takes(batch, below, latest->size, uid))
            return latest;
        share.is_new = true;
    } else {
        share.size = below != nullptr ? ms_uids_size(&below->uids) : 0;
        share.is_new = below == nullptr || !takes(batch, below, share.size, uid);
    }
    if (share.is_new) {
        share.shard = ms_shard_new(batch->mailbox, batch->guid);
        share.size = 0;
        g_ptr_array_insert(shards, (int)batch->passed++, share.shard);
    }
    share.original_id = share.shard->id;
    g_array_append_val(batch->shares, share);
    return share_at(batch, batch->shares->len - 1);
}

enum ms_status ms_flatcurve_batch_add(struct ms_batch *batch, const struct ms_place *place,
                                      const struct ms_document *document, struct ms_error *err)
{
    if (batch->count > 0 &&
        place->uid <= ms_uids_last(&share_at(batch, batch->shares->len - 1)->uids))
        return ms_fail(err, MS_INVALID, "UID %u is out of order in its batch", place->uid);
    struct share *share = find_share(batch, place->uid);
    ms_uids_add(&share->uids, place->uid);
    share->size++;
    if (!ms_postings_add(batch->postings, document))
        ms_uids_add(&share->partial, place->uid);
    batch->count++;
    return MS_OK;
}

bool ms_flatcurve_batch_is_full(const struct ms_batch *batch)
{
    return batch->count >= batch->env->settings->flatcurve.commit_limit ||
           ms_postings_are_full(batch->postings);
}

/* Gives the shard a new id, and that directory the documents which the share does not replace. */
static enum ms_status copy_shard(const struct ms_catalog *catalog, struct share *share,
                                 struct ms_xapian *original, bool replaces, struct ms_error *err)
{
    struct ms_shard *shard = share->shard;
    g_autofree char *original_path = ms_shard_path(catalog, shard);
    shard->id = ms_random_u64();
    if (shard->state == MS_SHARD_COMPACT)
        shard->state = MS_SHARD_SEALED;
    g_autofree char *path = ms_shard_path(catalog, shard);
    if (!replaces) {
        MS_TRY(ms_make_dirs(path, err));
        return ms_xapian_compact((const char *[]){original_path}, 1, path, err);
    }
    shard->has_stale_words = true;
    MS_AUTO_UIDS struct ms_uids kept = ms_uids_copy(&shard->uids);
    ms_uids_subtract(&kept, &share->uids);
    return ms_documents_copy(original, &kept, path, MS_COPY_MEMORY, err);
}

/* Opens the database to write to. */
static enum ms_status open_shard(const struct ms_catalog *catalog, struct share *share,
                                 struct ms_xapian **db_r, struct ms_error *err)
{
    struct ms_shard *shard = share->shard;
    if (!share->is_new) {
        MS_AUTO_XAPIAN struct ms_xapian *original = nullptr;
        MS_AUTO_UIDS struct ms_uids replaced = {};
        MS_TRY(ms_shard_open(catalog, shard, MS_XAPIAN_READ, &original, err));
        MS_TRY(ms_documents_list(original, ms_uids_next(&share->uids, 0), &replaced, err));
        ms_uids_intersect(&replaced, &share->uids);
        /* See shard.h: a document never changes in place, nor does a compact shard. */
        if (replaced.count == 0 && shard->state != MS_SHARD_COMPACT)
            return ms_shard_open(catalog, shard, MS_XAPIAN_UPDATE, db_r, err);
        MS_TRY(copy_shard(catalog, share, original, replaced.count > 0, err));
    }
    g_autofree char *path = ms_shard_path(catalog, shard);
    MS_TRY(ms_make_dirs(path, err));
    return ms_xapian_open(path, MS_XAPIAN_DRAFT, db_r, err);
}

static enum ms_status flush_share(struct ms_batch *batch, struct share *share, struct ms_error *err)
{
    const struct ms_engine_env *env = batch->env;
    struct ms_shard *shard = share->shard;
    MS_AUTO_XAPIAN struct ms_xapian *db = nullptr;
    MS_TRY(open_shard(env->catalog, share, &db, err));
    share->words = ms_words_writer_new(env->catalog, env->stemmer);
    MS_TRY(ms_postings_write(batch->postings, share->first, &share->uids, db, share->words, err));
    MS_TRY(ms_words_writer_finish(share->words, err));

    int64_t started = g_get_monotonic_time();
    MS_TRY(ms_xapian_commit(db, err));
    int64_t limit = env->settings->flatcurve.rotate_time_ms * G_TIME_SPAN_MILLISECOND;
    if (limit > 0 && g_get_monotonic_time() - started > limit)
        shard->state = MS_SHARD_SEALED;
    shard->revision = ms_xapian_revision(db);
    ms_xapian_close(&db);

    ms_uids_unite(&shard->uids, &share->uids);
    ms_uids_subtract(&shard->partial, &share->uids);
    ms_uids_unite(&shard->partial, &share->partial);
    g_autofree char *path = ms_shard_path(env->catalog, shard);
    return ms_shard_sync(path, err);
}

enum ms_status ms_flatcurve_batch_flush(struct ms_batch *batch, struct ms_error *err)
{
    for (size_t i = 0; i < batch->shares->len; i++)
        MS_TRY(flush_share(batch, share_at(batch, i), err));
    return MS_OK;
}

enum ms_status ms_flatcurve_batch_publish(struct ms_batch *batch, struct ms_txn *txn,
                                          bool *untidy_r, struct ms_error *err)
{
    for (size_t i = 0; i < batch->shares->len; i++) {
        struct share *share = share_at(batch, i);
        struct ms_shard *shard = share->shard;
        if (shard->id != share->original_id) {
            struct ms_shard original = {.mailbox = shard->mailbox, .id = share->original_id};
            MS_TRY(ms_shard_delete(txn, &original, err));
            *untidy_r = true;
        }
        MS_TRY(ms_words_writer_publish(share->words, txn, shard, err));
        MS_TRY(ms_shard_put(txn, shard, err));
    }
    struct ms_shard_run all = {(struct ms_shard **)batch->shards->pdata, batch->shards->len};
    if (ms_plan_routine(all, nullptr, true, batch->env->settings).job != MS_JOB_NONE)
        *untidy_r = true;
    return MS_OK;
}
