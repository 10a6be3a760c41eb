/* Xapian keeps no checksums, so a shard is held against those in its summaries, and against the
 * catalog. */
#include "engine/flatcurve/check.h"

#include "engine/flatcurve/state.h"
#include "engine/flatcurve/summary.h"
#include "engine/flatcurve/words.h"

/* The checksums are subtracted from the postings' hashes, so no order has to agree. */
struct audit {
    const struct ms_uids *uids;
    uint32_t sum;
    uint32_t summaries;
};

/* An odd factor for each document, so that a posting cannot move to another unnoticed. */
static uint32_t weigh(uint32_t hash, uint32_t uid)
{
    return hash * (2 * uid + 1);
}

static void add_posting(void *context, uint32_t uid, const struct ms_xapian_term *term)
{
    struct audit *audit = context;
    if (ms_uids_contains(audit->uids, uid))
        audit->sum += weigh(ms_posting_hash(term), uid);
}

static uint32_t subtract_checksum(void *context, uint32_t uid, const char *summary, size_t len)
{
    struct audit *audit = context;
    if (ms_uids_contains(audit->uids, uid)) {
        audit->sum -= weigh(ms_summary_postings_hash(summary, len), uid);
        audit->summaries++;
    }
    return uid + 1;
}

static enum ms_status check_postings(const struct ms_shard *shard, struct ms_xapian *db,
                                     const char *path, struct ms_error *err)
{
    struct audit audit = {.uids = &shard->uids};
    MS_TRY(ms_xapian_each_term(db, 1, UINT32_MAX, add_posting, &audit, err));
    MS_TRY(ms_xapian_each_summary(db, 1, subtract_checksum, &audit, err));
    if (audit.summaries != ms_uids_size(&shard->uids))
        return ms_fail(err, MS_CORRUPT, "shard %s lacks a message", path);
    if (audit.sum != 0)
        return ms_fail(err, MS_CORRUPT, "shard %s: postings and checksums disagree", path);
    return MS_OK;
}

static enum ms_status check_database(struct ms_engine *engine, const struct ms_shard *shard,
                                     struct ms_error *err)
{
    const struct ms_catalog *catalog = engine->env.catalog;
    g_autofree char *path = ms_shard_path(catalog, shard);
    MS_AUTO_XAPIAN struct ms_xapian *db = nullptr;
    MS_TRY(ms_shard_open(catalog, shard, MS_XAPIAN_READ, &db, err));
    MS_TRY(check_postings(shard, db, path, err));
    enum ms_status status = ms_xapian_check(path, err);
    if (status != MS_CORRUPT)
        return status;

    /* To Xapian's check, a writer at work looks like damage. */
    MS_AUTO_XAPIAN struct ms_xapian *now = nullptr;
    MS_TRY(ms_shard_open(catalog, shard, MS_XAPIAN_READ, &now, err));
    if (ms_xapian_revision(now) != ms_xapian_revision(db))
        return ms_fail(err, MS_STALE, "shard %s changed during the check", path);
    return status;
}

static enum ms_status check_shard(struct ms_engine *engine, struct ms_txn *txn,
                                  const struct ms_shard *shard, struct ms_error *err)
{
    g_autoptr(GArray) vocabularies = g_array_new(FALSE, FALSE, sizeof(struct ms_vocabulary));
    MS_TRY(ms_words_open(txn, shard, 0, vocabularies, err));
    for (size_t i = 0; i < vocabularies->len; i++)
        MS_TRY(ms_vocabulary_check(&g_array_index(vocabularies, struct ms_vocabulary, i), err));
    if (check_database(engine, shard, err) != MS_OK)
        return ms_flatcurve_read_failed(engine, shard, err);
    return MS_OK;
}

static enum ms_status check_folder(struct ms_engine *engine, struct ms_txn *txn,
                                   const struct ms_scope_folder *folder, struct ms_error *err)
{
    const struct ms_mailbox *mailbox = folder->mailbox;
    g_autoptr(GPtrArray) shards = nullptr;
    MS_TRY(ms_shards_load(txn, mailbox->number, &shards, err));
    MS_AUTO_UIDS struct ms_uids covered = {};
    for (size_t i = 0; i < shards->len; i++) {
        const struct ms_shard *shard = shards->pdata[i];
        if (ms_shard_first(shard) <= ms_uids_last(&covered))
            return ms_fail(err, MS_CORRUPT, "shards of folder %s overlap", mailbox->id.guid);
        MS_TRY(check_shard(engine, txn, shard, err));
        ms_uids_unite(&covered, &shard->uids);
    }
    for (size_t i = 0; i < folder->places->len; i++) {
        uint32_t uid = g_array_index(folder->places, struct ms_place, i).uid;
        if (!ms_uids_contains(&covered, uid) && !ms_uids_contains(&mailbox->unread, uid))
            return ms_fail(err, MS_CORRUPT, "no shard of folder %s has UID %u", mailbox->id.guid,
                           uid);
    }
    return MS_OK;
}

enum ms_status ms_flatcurve_check(struct ms_engine *engine, const struct ms_scope *scope,
                                  struct ms_error *err)
{
    for (size_t i = 0; i < scope->folder_count; i++)
        MS_TRY(check_folder(engine, scope->txn, &scope->folders[i], err));
    return MS_OK;
}
