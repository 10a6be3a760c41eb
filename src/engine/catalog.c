/* Which generation of the catalog is current, and transactions on it.
 *
 *     catalog          a link to the current generation; replacing it is atomic
 *     catalog.<hex>/   a generation: LMDB's data.mdb and lock.mdb
 *     catalog.damaged/ the last generation that was set aside
 *
 * Every transaction checks the link, so no process stays on a generation that was replaced or
 * removed. A kernel lock on the index directory keeps apart all that write or make generations, so
 * that this does not depend on the contents of any file. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>

#include "base/fault_guard.h"
#include "base/file.h"
#include "base/log.h"
#include "base/metrics.h"
#include "base/random.h"
#include "engine/catalog_private.h"
#include "engine/lock_table.h"

#define GENERATION_PREFIX "catalog."

struct ms_catalog *ms_catalog_new(const char *dir)
{
    struct ms_catalog *catalog = g_new0(struct ms_catalog, 1);
    catalog->dir = g_strdup(dir);
    catalog->schema = ms_index_schema;
    catalog->writer_lock = -1;
    catalog->link = g_build_filename(dir, "catalog", nullptr);
    return catalog;
}

struct ms_catalog *ms_catalog_new_plain(const char *dir, uint32_t format_version)
{
    struct ms_catalog *catalog = ms_catalog_new(dir);
    catalog->schema = (struct ms_schema){format_version, MS_TABLE_META + 1};
    return catalog;
}

static void detach(struct ms_catalog *catalog)
{
    ms_generation_close(&catalog->current);
    g_clear_pointer(&catalog->name, g_free);
}

void ms_catalog_free(struct ms_catalog **catalog)
{
    if (*catalog == nullptr)
        return;
    detach(*catalog);
    g_clear_pointer(&(*catalog)->mapped_blobs, g_hash_table_unref);
    g_free((*catalog)->link);
    g_free((*catalog)->dir);
    g_clear_pointer(catalog, g_free);
}

const char *ms_catalog_dir(const struct ms_catalog *catalog)
{
    return catalog->dir;
}

static enum ms_status read_link(const struct ms_catalog *catalog, char name[NAME_MAX + 1],
                                struct ms_error *err)
{
    ssize_t len = readlink(catalog->link, name, NAME_MAX);
    if (len < 0 && errno == ENOENT)
        return ms_fail(err, MS_NOT_FOUND, "there is no index yet");
    if (len < 0 && errno != EINVAL)
        return ms_fail_errno(err, "read %s", catalog->link);
    name[MAX(len, 0)] = '\0';
    if (!g_str_has_prefix(name, GENERATION_PREFIX) || strchr(name, '/') != nullptr)
        return ms_fail(err, MS_CORRUPT, "%s is not a link to a catalog", catalog->link);
    return MS_OK;
}

bool ms_catalog_exists(const struct ms_catalog *catalog)
{
    char name[NAME_MAX + 1];
    struct ms_error ignored;
    return read_link(catalog, name, &ignored) != MS_NOT_FOUND;
}

void ms_catalog_before_creation(struct ms_catalog *catalog, ms_creation_fn *prepare, void *context)
{
    catalog->prepare = prepare;
    catalog->prepare_context = context;
}

static bool link_names(const struct ms_catalog *catalog, const char *expected)
{
    char name[NAME_MAX + 1];
    struct ms_error ignored;
    return read_link(catalog, name, &ignored) == MS_OK && strcmp(name, expected) == 0;
}

/* Opens the generation that the link names, unless it is open already. */
static enum ms_status attach(struct ms_catalog *catalog, char name[NAME_MAX + 1],
                             struct ms_error *err)
{
    for (;;) {
        enum ms_status status = read_link(catalog, name, err);
        if (status == MS_OK && g_strcmp0(name, catalog->name) == 0)
            return MS_OK;
        detach(catalog);
        MS_TRY(status);

        g_autofree char *path = g_build_filename(catalog->dir, name, nullptr);
        status = ms_generation_open(path, catalog->schema, MS_OPEN_SHARED, &catalog->current, err);
        if (status == MS_OK) {
            catalog->name = g_strdup(name);
            catalog->epoch++;
        }
        /* A generation that was removed while we opened it only looks damaged. */
        if (status == MS_OK || link_names(catalog, name))
            return status;
    }
}

static enum ms_status lock_dir(const struct ms_catalog *catalog, int *fd_r, struct ms_error *err)
{
    /* The directory may be deleted while we wait. */
    do {
        ms_close_fd(fd_r);
        MS_TRY(ms_make_dirs(catalog->dir, err));
        *fd_r = open(catalog->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (*fd_r < 0 || TEMP_FAILURE_RETRY(flock(*fd_r, LOCK_EX)) < 0)
            return ms_fail_errno(err, "lock %s", catalog->dir);
    } while (!ms_fd_is_path(*fd_r, catalog->dir));
    return MS_OK;
}

/* What a new generation starts with. */
struct contents {
    struct ms_generation *from;
    enum ms_table table_count;
};

struct copy {
    struct ms_txn *to;
    enum ms_table table;
};

static enum ms_status copy_record(void *context, struct ms_bytes key, struct ms_bytes value,
                                  struct ms_error *err)
{
    const struct copy *copy = context;
    return ms_txn_put(copy->to, copy->table, key, value, err);
}

/* Record by record: mdb_env_copy2() copies pages, with whatever their unused bytes once held. */
static enum ms_status copy_tables(const struct contents *contents, struct ms_generation *generation,
                                  struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *from = g_new0(struct ms_txn, 1);
    from->tables = contents->from->tables;
    MS_TRY(ms_generation_begin(contents->from, false, 0, &from->txn, err));
    MS_AUTO_TXN struct ms_txn *to = g_new0(struct ms_txn, 1);
    to->tables = generation->tables;
    MS_TRY(
        ms_generation_begin(generation, true, ms_generation_size(contents->from), &to->txn, err));
    for (enum ms_table table = 0; table < contents->table_count; table++)
        MS_TRY(ms_txn_each(from, table, MS_KEY_ALL, copy_record, &(struct copy){to, table}, err));
    return ms_txn_commit(&to, err);
}

static enum ms_status fill_generation(const char *path, struct ms_schema schema,
                                      const struct contents *contents, struct ms_error *err)
{
    MS_AUTO(ms_generation_close) struct ms_generation generation = {};
    MS_TRY(ms_generation_open(path, schema, MS_OPEN_NEW, &generation, err));
    return contents != nullptr ? copy_tables(contents, &generation, err) : MS_OK;
}

/* Makes a generation with the contents, or none, and points the link at it. */
static enum ms_status make_current(struct ms_catalog *catalog, const struct contents *contents,
                                   struct ms_error *err)
{
    g_autofree char *name = g_strdup_printf(GENERATION_PREFIX "%016" PRIx64, ms_random_u64());
    g_autofree char *path = g_build_filename(catalog->dir, name, nullptr);
    g_autofree char *new_link = g_strconcat(path, ".link", nullptr);
    enum ms_status status = fill_generation(path, catalog->schema, contents, err);
    if (status == MS_OK && (symlink(name, new_link) < 0 || rename(new_link, catalog->link) < 0))
        status = ms_fail_errno(err, "replace %s", catalog->link);
    if (status != MS_OK) {
        struct ms_error ignored;
        (void)ms_remove_tree(path, &ignored);
        return status;
    }
    return ms_sync_dir(catalog->dir, err);
}

static enum ms_status remove_other_generations(struct ms_catalog *catalog, struct ms_error *err)
{
    char current[NAME_MAX + 1];
    MS_TRY(attach(catalog, current, err));
    g_autoptr(GPtrArray) names = nullptr;
    MS_TRY(ms_list_dir(catalog->dir, &names, err));
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(catalog->dir, name, nullptr);
        if (g_str_has_prefix(name, GENERATION_PREFIX) && strcmp(name, current) != 0)
            MS_TRY(ms_remove_tree(path, err));
    }
    return MS_OK;
}

/* Replaces the generation with a copy of its first tables. The directory is locked. */
static enum ms_status rewrite_locked(struct ms_catalog *catalog, enum ms_table table_count,
                                     struct ms_error *err)
{
    char name[NAME_MAX + 1];
    MS_TRY(read_link(catalog, name, err));
    g_autofree char *path = g_build_filename(catalog->dir, name, nullptr);
    MS_AUTO(ms_generation_close) struct ms_generation old = {};
    MS_TRY(ms_generation_open(path, catalog->schema, MS_OPEN_TO_COPY, &old, err));
    MS_TRY(make_current(catalog, &(struct contents){&old, table_count}, err));
    return remove_other_generations(catalog, err);
}

/* Other processes may still read by the old table, so nothing is written beside it again. `err`
 * comes with what is wrong with it. */
static enum ms_status replace_lock_table(struct ms_catalog *catalog, const char *name,
                                         struct ms_error *err)
{
    MS_AUTO_FD int lock = -1;
    if (catalog->writer_lock < 0)
        MS_TRY(lock_dir(catalog, &lock, err));
    if (!link_names(catalog, name))
        return MS_OK;
    struct ms_error cause = *err;
    MS_TRY(rewrite_locked(catalog, catalog->schema.table_count, err));
    ms_metric_count(MS_METRIC_RECOVERY_LOCK_FILE);
    ms_log(MS_LOG_WARN, "catalog was copied to get a new lock file", "path", catalog->dir, "error",
           cause.text, nullptr);
    return MS_OK;
}

static enum ms_status try_begin(struct ms_catalog *catalog, bool write, char name[NAME_MAX + 1],
                                MDB_txn **txn_r, struct ms_error *err)
{
    MS_TRY(attach(catalog, name, err));
    enum ms_status status = ms_generation_begin(&catalog->current, write, 0, txn_r, err);
    /* After a failed write of its meta page, an environment fails until it is reopened. */
    if (status != MS_OK)
        detach(catalog);
    return status;
}

static enum ms_status begin(struct ms_catalog *catalog, bool write, struct ms_txn **txn_r,
                            struct ms_error *err)
{
    char name[NAME_MAX + 1];
    MDB_txn *lmdb_txn = nullptr;
    enum ms_status status = try_begin(catalog, write, name, &lmdb_txn, err);
    if (status == MS_STALE && (status = replace_lock_table(catalog, name, err)) == MS_OK)
        status = try_begin(catalog, write, name, &lmdb_txn, err);
    if (status != MS_OK)
        return err->status = status == MS_STALE ? MS_FAILED : status;

    /* A write shows data that no snapshot before or after it does. */
    uint64_t epoch = write ? ++catalog->epoch : catalog->epoch;
    catalog->epoch += write;
    *txn_r = g_new(struct ms_txn, 1);
    **txn_r = (struct ms_txn){
        .catalog = catalog,
        .tables = catalog->current.tables,
        .txn = lmdb_txn,
        .version = epoch << 32 | (uint32_t)mdb_txn_id(lmdb_txn),
        .holds_writer_lock = write,
    };
    return MS_OK;
}

enum ms_status ms_txn_begin_read(struct ms_catalog *catalog, struct ms_txn **txn_r,
                                 struct ms_error *err)
{
    return begin(catalog, false, txn_r, err);
}

static enum ms_status lock_and_begin(struct ms_catalog *catalog, struct ms_txn **txn_r,
                                     struct ms_error *err)
{
    int64_t start = ms_metric_clock();
    MS_TRY(lock_dir(catalog, &catalog->writer_lock, err));
    ms_metric_since(MS_METRIC_LOCK_WAIT, start);
    enum ms_status status = begin(catalog, true, txn_r, err);
    if (status != MS_NOT_FOUND)
        return status;
    if (catalog->prepare != nullptr)
        MS_TRY(catalog->prepare(catalog->prepare_context, err));
    MS_TRY(make_current(catalog, nullptr, err));
    return begin(catalog, true, txn_r, err);
}

enum ms_status ms_txn_begin_write(struct ms_catalog *catalog, struct ms_txn **txn_r,
                                  struct ms_error *err)
{
    *txn_r = nullptr;
    enum ms_status status = lock_and_begin(catalog, txn_r, err);
    if (status != MS_OK)
        ms_close_fd(&catalog->writer_lock);
    return status;
}

enum ms_status ms_txn_commit(struct ms_txn **txn, struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *ending = g_steal_pointer(txn);
    MS_GUARD_FAULTS(err, "the catalog");
    int result = mdb_txn_commit(ending->txn);
    ending->txn = nullptr;
    return ms_lmdb_check(result, "commit to the catalog", err);
}

/* It faults if the lock table was cut short meanwhile, which the next transaction finds out. */
static enum ms_status abort_guarded(MDB_txn *txn, struct ms_error *err)
{
    MS_GUARD_FAULTS(err, "the catalog");
    mdb_txn_abort(txn);
    return MS_OK;
}

/* The C library links the mutexes that a thread holds through their own memory. If one is
 * overwritten meanwhile, the next lock of any other would write through a stale pointer. */
static void exit_if_mutex_was_lost(const struct ms_catalog *catalog)
{
    struct ms_error err;
    if (ms_lock_table_verify(catalog->current.lock_table, &err) != MS_STALE)
        return;
    ms_log(MS_LOG_ERROR, "cannot go on, as a lock was destroyed while it was held", "path",
           catalog->dir, "error", err.text, nullptr);
    _exit(EXIT_FAILURE);
}

void ms_txn_end(struct ms_txn **txn)
{
    if (*txn == nullptr)
        return;
    struct ms_error ignored;
    (void)abort_guarded((*txn)->txn, &ignored);
    if ((*txn)->holds_writer_lock) {
        exit_if_mutex_was_lost((*txn)->catalog);
        ms_close_fd(&(*txn)->catalog->writer_lock);
    }
    g_clear_pointer(txn, g_free);
}

static enum ms_status rewrite(struct ms_catalog *catalog, enum ms_table table_count,
                              struct ms_error *err)
{
    MS_AUTO_FD int lock = -1;
    MS_TRY(lock_dir(catalog, &lock, err));
    return rewrite_locked(catalog, table_count, err);
}

enum ms_status ms_catalog_rewrite(struct ms_catalog *catalog, struct ms_error *err)
{
    return rewrite(catalog, catalog->schema.table_count, err);
}

enum ms_status ms_catalog_shrink(struct ms_catalog *catalog, struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_read(catalog, &txn, err));
    size_t used;
    MS_TRY(ms_generation_used(txn, &used, err));
    bool is_sparse = ms_generation_size(&catalog->current) > 2 * used;
    ms_txn_end(&txn);
    return is_sparse ? ms_catalog_rewrite(catalog, err) : MS_OK;
}

enum ms_status ms_catalog_salvage(struct ms_catalog *catalog, struct ms_error *err)
{
    return rewrite(catalog, MS_TABLE_MAILBOX_KEYS + 1, err);
}

enum ms_status ms_catalog_set_aside(struct ms_catalog *catalog, struct ms_error *err)
{
    MS_AUTO_FD int lock = -1;
    MS_TRY(lock_dir(catalog, &lock, err));
    detach(catalog);
    char name[NAME_MAX + 1];
    bool linked = read_link(catalog, name, err) == MS_OK;
    MS_TRY(ms_remove_tree(catalog->link, err));
    if (linked) {
        g_autofree char *path = g_build_filename(catalog->dir, name, nullptr);
        g_autofree char *aside =
            g_build_filename(catalog->dir, GENERATION_PREFIX "damaged", nullptr);
        MS_TRY(ms_remove_tree(aside, err));
        if (rename(path, aside) < 0 && errno != ENOENT)
            return ms_fail_errno(err, "set %s aside", path);
    }
    return ms_sync_dir(catalog->dir, err);
}
