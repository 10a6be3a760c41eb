/* Xapian keeps no checksums, so a shard is held against its own second copy of the postings, the
 * term lists, and against the catalog. */
#include "engine/flatcurve/check.h"

#include "engine/flatcurve/state.h"
#include "engine/flatcurve/words.h"

/* The term lists are subtracted from the postings, as sums of hashes, so no order has to agree. */
struct audit {
    const struct ms_shard *shard;
    struct ms_xapian *db;
    uint64_t sum;
    uint64_t term_hash; /* of the term at hand */
    uint32_t uid;       /* of the document at hand */
    enum ms_status status;
    struct ms_error *err;
};

static uint64_t hash_posting(uint64_t term_hash, uint32_t uid, uint32_t wdf)
{
    const uint32_t posting[] = {uid, wdf};
    return ms_hash(posting, sizeof posting, term_hash);
}

static uint32_t add_posting(void *context, uint32_t uid, uint32_t wdf)
{
    struct audit *audit = context;
    if (ms_uids_contains(&audit->shard->uids, uid))
        audit->sum += hash_posting(audit->term_hash, uid, wdf);
    return uid + 1;
}

static bool add_postings(void *context, const struct ms_xapian_term *term)
{
    struct audit *audit = context;
    audit->term_hash = ms_hash(term->text, term->len, 0);
    audit->status =
        ms_xapian_each_posting(audit->db, term->text, term->len, 1, add_posting, audit, audit->err);
    return audit->status == MS_OK;
}

static bool subtract_posting(void *context, const struct ms_xapian_term *term)
{
    struct audit *audit = context;
    audit->sum -= hash_posting(ms_hash(term->text, term->len, 0), audit->uid, term->wdf);
    return true;
}

static enum ms_status check_postings(const struct ms_shard *shard, struct ms_xapian *db,
                                     const char *path, struct ms_error *err)
{
    struct audit audit = {shard, db, .err = err};
    MS_TRY(ms_xapian_each_term(db, 0, add_postings, &audit, err));
    if (audit.status == MS_NOT_FOUND)
        return ms_fail(err, MS_CORRUPT, "shard %s has a term out of order", path);
    MS_TRY(audit.status);
    while ((audit.uid = ms_uids_next(&shard->uids, audit.uid)) != 0)
        MS_TRY(ms_xapian_each_term(db, audit.uid, subtract_posting, &audit, err));
    if (audit.sum != 0)
        return ms_fail(err, MS_CORRUPT, "shard %s: postings and term lists disagree", path);
    return MS_OK;
}

static enum ms_status check_database(struct ms_engine *engine, const struct ms_shard *shard,
                                     struct ms_error *err)
{
    const struct ms_catalog *catalog = engine->env.catalog;
    g_autofree char *path = ms_shard_path(catalog, shard);
    MS_AUTO_XAPIAN struct ms_xapian *db = NULL;
    MS_TRY(ms_shard_open(catalog, shard, MS_XAPIAN_READ, &db, err));
    MS_TRY(check_postings(shard, db, path, err));
    enum ms_status status = ms_xapian_check(path, err);
    if (status != MS_CORRUPT)
        return status;

    /* To Xapian's check, a writer at work looks like damage. */
    MS_AUTO_XAPIAN struct ms_xapian *now = NULL;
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
    g_autoptr(GPtrArray) shards = NULL;
    MS_TRY(ms_shards_load(txn, mailbox->number, &shards, err));
    MS_AUTO_UIDS struct ms_uids covered = {0};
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
