/* A user's catalog: one LMDB, and the single commit point of the index. This file has its tables
 * and transactions; meta.h, mailbox.h, places.h, message.h, flaws.h and blob.h have the records.
 *
 * A process opens a catalog once and has one transaction on it at a time. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "base/scope.h"

enum ms_table {
    MS_TABLE_META,
    MS_TABLE_MAILBOXES,
    MS_TABLE_FLAGS, /* a mailbox's stamp vouches for them, so they are salvaged with it */
    MS_TABLE_MAILBOX_KEYS,
    MS_TABLE_PLACES,
    MS_TABLE_MESSAGES,
    MS_TABLE_IDENTITIES,
    MS_TABLE_BLOBS,
    MS_TABLE_ENGINE, /* the engine's own records */
    MS_TABLE_FLAWS,
    MS_TABLE_TRAITS,
    MS_TABLE_COUNT,
};

struct ms_catalog;
struct ms_txn;

/* Touches no file until the first transaction. The caller owns the handle. */
struct ms_catalog *ms_catalog_new(const char *dir);
/* The same for other data than an index: it has only MS_TABLE_META, and its own format version. */
struct ms_catalog *ms_catalog_new_plain(const char *dir, uint32_t format_version);
void ms_catalog_free(struct ms_catalog **catalog);
const char *ms_catalog_dir(const struct ms_catalog *catalog);
/* Whether anything was ever written; true also if that cannot be told. */
bool ms_catalog_exists(const struct ms_catalog *catalog);

typedef enum ms_status ms_creation_fn(void *context, struct ms_error *err);
/* Has `prepare` run whenever this handle is about to create the catalog, in a directory that
 * exists.
 */
void ms_catalog_before_creation(struct ms_catalog *catalog, ms_creation_fn *prepare, void *context);

/* A snapshot of the latest commit. It waits for writers only to replace a damaged lock.mdb.
 * MS_NOT_FOUND if nothing was ever written. */
enum ms_status ms_txn_begin_read(struct ms_catalog *catalog, struct ms_txn **txn_r,
                                 struct ms_error *err);
/* Waits for other writers, so keep it short. Creates the catalog if there is none. */
enum ms_status ms_txn_begin_write(struct ms_catalog *catalog, struct ms_txn **txn_r,
                                  struct ms_error *err);
/* Makes the changes durable. Ends and clears *txn, also on failure. */
enum ms_status ms_txn_commit(struct ms_txn **txn, struct ms_error *err);
/* Ends and clears *txn, which may be NULL, and drops its changes. */
void ms_txn_end(struct ms_txn **txn);
#define MS_AUTO_TXN MS_AUTO(ms_txn_end)

/* Equal for two snapshots of a handle only if they show the same data. Never 0. */
uint64_t ms_txn_version(const struct ms_txn *txn);

/* Values are checksummed: damage is MS_CORRUPT. They have any alignment, and are borrowed until
 * the transaction's next change or end. A missing key is MS_NOT_FOUND. */
enum ms_status ms_txn_get(struct ms_txn *txn, enum ms_table table, struct ms_bytes key,
                          struct ms_bytes *value_r, struct ms_error *err);
/* The first record whose key is at least `key`, or MS_NOT_FOUND. */
enum ms_status ms_txn_seek(struct ms_txn *txn, enum ms_table table, struct ms_bytes key,
                           struct ms_bytes *key_r, struct ms_bytes *value_r, struct ms_error *err);
enum ms_status ms_txn_put(struct ms_txn *txn, enum ms_table table, struct ms_bytes key,
                          struct ms_bytes value, struct ms_error *err);
/* A missing key is no error. */
enum ms_status ms_txn_delete(struct ms_txn *txn, enum ms_table table, struct ms_bytes key,
                             struct ms_error *err);
/* Deletes every record whose key starts with the prefix, which may be empty. */
enum ms_status ms_txn_delete_prefix(struct ms_txn *txn, enum ms_table table, struct ms_bytes prefix,
                                    struct ms_error *err);

/* Must not change the table. Any status but MS_OK ends the walk and is returned. */
typedef enum ms_status ms_record_fn(void *context, struct ms_bytes key, struct ms_bytes value,
                                    struct ms_error *err);
/* Does nothing, for a walk that only verifies checksums. */
ms_record_fn ms_record_accept;
/* Visits, in key order, each record whose key starts with the prefix, which may be empty. */
enum ms_status ms_txn_each(struct ms_txn *txn, enum ms_table table, struct ms_bytes prefix,
                           ms_record_fn *visit, void *context, struct ms_error *err);

/* Keys of one or two numbers, big-endian so that they sort. They last until the end of the block.
 */
#define MS_KEY(a) ((struct ms_bytes){(const uint8_t *)(uint32_t[]){GUINT32_TO_BE(a)}, 4})
#define MS_KEY2(a, b) \
    ((struct ms_bytes){(const uint8_t *)(uint32_t[]){GUINT32_TO_BE(a), GUINT32_TO_BE(b)}, 8})
#define MS_KEY_ALL ((struct ms_bytes){nullptr, 0})
#define MS_KEY_TEXT(literal) ((struct ms_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})
/* The key's number at `index`, or 0 if the key is too short. */
uint32_t ms_key_number(struct ms_bytes key, size_t index);

/* Copies the live records to a new file and unlinks the old one, so that nothing deleted remains
 * on disk. Other processes move over at their next transaction. A catalog that was set aside
 * goes too. */
enum ms_status ms_catalog_rewrite(struct ms_catalog *catalog, struct ms_error *err);

/* Rewrites it if most of its file is unused. An LMDB file never shrinks by itself. */
enum ms_status ms_catalog_shrink(struct ms_catalog *catalog, struct ms_error *err);

/* A rewrite with only the tables up to MS_TABLE_MAILBOX_KEYS. It changes nothing in the old file,
 * where LMDB could not safely write if its pages are damaged. */
enum ms_status ms_catalog_salvage(struct ms_catalog *catalog, struct ms_error *err);

/* Moves a damaged catalog out of the way; the next write starts an empty one. */
enum ms_status ms_catalog_set_aside(struct ms_catalog *catalog, struct ms_error *err);
