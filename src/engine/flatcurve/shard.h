/* A shard: the Xapian database of one range of a folder's UIDs, with docid = UID, in the directory
 * <catalog dir>/flatcurve/<folder GUID>/<id in hex>. The ranges of a folder's shards never overlap.
 *
 * A shard exists once the catalog names it. From then on its database only gains documents;
 * whatever would remove or change one works on a copy with a new id. So every snapshot of the
 * catalog stays right for as long as it finds its shards, and what a crash leaves behind is a
 * document or a directory that nothing lists.
 *
 * The record in MS_TABLE_ENGINE has the key (u32 mailbox number, big-endian; u64 id) and holds:
 *
 *   32 bytes  folder GUID
 *   varint    state
 *   varint    revision
 *   varint    packed
 *   varint    has_stale_words
 *   UID set   uids, as ms_uids_encode() writes it
 *   UID set   partial
 *   varint    number of vocabularies, then for each: varint blob id, varint size
 */
#pragma once

#include "engine/flatcurve/xapian_shim.h"
#include "engine/mailbox.h"

enum ms_shard_state {
    MS_SHARD_OPEN,    /* takes UIDs above its range until it is full */
    MS_SHARD_SEALED,  /* takes only late UIDs inside its range */
    MS_SHARD_COMPACT, /* never written to, so its files hold its documents and nothing else */
};

struct ms_shard_vocabulary {
    uint64_t blob;
    uint64_t size;
};

struct ms_shard {
    uint32_t mailbox;
    uint64_t id;
    char guid[MS_GUID_LEN + 1];
    enum ms_shard_state state;
    uint64_t revision;      /* Xapian's, when it had all of `uids` */
    uint32_t packed;        /* how many documents it had when Xapian last compacted it */
    bool has_stale_words;   /* a document was replaced, so a listed word may have no postings */
    struct ms_uids uids;    /* never empty in a record; some may have lost their place */
    struct ms_uids partial; /* in `uids`, with more terms than are indexed: always maybes */
    GArray *vocabularies;   /* of struct ms_shard_vocabulary, oldest first */
};

/* An open shard with a new id and no UIDs. The caller owns it. */
struct ms_shard *ms_shard_new(uint32_t mailbox, const char *guid);
void ms_shard_free(struct ms_shard **shard);
#define MS_AUTO_SHARD MS_AUTO(ms_shard_free)

static inline uint32_t ms_shard_first(const struct ms_shard *shard)
{
    return ms_uids_next(&shard->uids, 0);
}

/* A folder's shards by UID or, with mailbox 0, all shards by mailbox and UID. The caller owns the
 * array, which owns them. */
enum ms_status ms_shards_load(struct ms_txn *txn, uint32_t mailbox, GPtrArray **shards_r,
                              struct ms_error *err);
enum ms_status ms_shard_put(struct ms_txn *txn, const struct ms_shard *shard, struct ms_error *err);
/* Deletes the record alone, not the vocabularies that it names. */
enum ms_status ms_shard_delete(struct ms_txn *txn, const struct ms_shard *shard,
                               struct ms_error *err);

/* The caller frees the path. */
char *ms_shard_path(const struct ms_catalog *catalog, const struct ms_shard *shard);

/* Opens the database of a named shard. One that is older than the record is MS_CORRUPT. */
enum ms_status ms_shard_open(const struct ms_catalog *catalog, const struct ms_shard *shard,
                             enum ms_xapian_mode mode, struct ms_xapian **db_r,
                             struct ms_error *err);

/* Makes the files of a shard's directory private and durable. */
enum ms_status ms_shard_sync(const char *path, struct ms_error *err);

/* Removes the directories that none of the shards has. Needs the index's write lock. */
enum ms_status ms_shards_sweep(const struct ms_catalog *catalog, const GPtrArray *all_shards,
                               struct ms_error *err);
