/* Which generation of the catalog is current, and transactions on it.
 *
 *     catalog          a link to the current generation; replacing it is atomic
 *     catalog.<hex>/   a generation: LMDB's data.mdb and lock.mdb
 *     catalog.damaged/ the last generation that was set aside
 *
 * Every transaction checks the link, so no process stays on a generation that was replaced or
 * removed. A lock on the index directory keeps apart those that make generations. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/metrics.h"
#include "base/random.h"
#include "engine/catalog_private.h"

#define GENERATION_PREFIX "catalog."

struct ms_catalog *ms_catalog_new(const char *dir)
{
    struct ms_catalog *catalog = g_new0(struct ms_catalog, 1);
    catalog->dir = g_strdup(dir);
    catalog->schema = ms_index_schema;
    catalog->link = g_build_filename(dir, "catalog", NULL);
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
    if (*catalog == NULL)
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
    if (!g_str_has_prefix(name, GENERATION_PREFIX) || strchr(name, '/') != NULL)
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
static enum ms_status attach(struct ms_catalog *catalog, struct ms_error *err)
{
    for (;;) {
        char name[NAME_MAX + 1];
        enum ms_status status = read_link(catalog, name, err);
        if (status == MS_OK && g_strcmp0(name, catalog->name) == 0)
            return MS_OK;
        detach(catalog);
        MS_TRY(status);

        g_autofree char *path = g_build_filename(catalog->dir, name, NULL);
        status = ms_generation_open(path, catalog->schema, false, &catalog->current, err);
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
    MS_TRY(ms_make_dirs(catalog->dir, err));
    *fd_r = open(catalog->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd_r < 0 || TEMP_FAILURE_RETRY(flock(*fd_r, LOCK_EX)) < 0)
        return ms_fail_errno(err, "lock %s", catalog->dir);
    return MS_OK;
}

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
static enum ms_status copy_tables(struct ms_txn *from, struct ms_generation *generation,
                                  struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *to = g_new0(struct ms_txn, 1);
    to->tables = generation->tables;
    size_t size = ms_generation_size(&from->catalog->current);
    MS_TRY(ms_generation_begin(generation, true, size, &to->txn, err));
    size_t count = from->salvages ? MS_TABLE_MAILBOX_KEYS + 1 : from->catalog->schema.table_count;
    for (enum ms_table table = 0; table < count; table++)
        MS_TRY(ms_txn_each(from, table, MS_KEY_ALL, copy_record, &(struct copy){to, table}, err));
    return ms_txn_commit(&to, err);
}

static enum ms_status fill_generation(const char *path, struct ms_schema schema,
                                      struct ms_txn *from, struct ms_error *err)
{
    MS_AUTO(ms_generation_close) struct ms_generation generation = {0};
    MS_TRY(ms_generation_open(path, schema, true, &generation, err));
    return from != NULL ? copy_tables(from, &generation, err) : MS_OK;
}

/* Makes a generation with the records of `from`, or none, and points the link at it. */
static enum ms_status make_current(struct ms_catalog *catalog, struct ms_txn *from,
                                   struct ms_error *err)
{
    g_autofree char *name = g_strdup_printf(GENERATION_PREFIX "%016" PRIx64, ms_random_u64());
    g_autofree char *path = g_build_filename(catalog->dir, name, NULL);
    g_autofree char *new_link = g_strconcat(path, ".link", NULL);
    enum ms_status status = fill_generation(path, catalog->schema, from, err);
    if (status == MS_OK && (symlink(name, new_link) < 0 || rename(new_link, catalog->link) < 0))
        status = ms_fail_errno(err, "replace %s", catalog->link);
    if (status != MS_OK) {
        struct ms_error ignored;
        ms_remove_tree(path, &ignored);
        return status;
    }
    return ms_sync_dir(catalog->dir, err);
}

static enum ms_status create_if_missing(struct ms_catalog *catalog, struct ms_error *err)
{
    MS_AUTO_FD int lock = -1;
    MS_TRY(lock_dir(catalog, &lock, err));
    enum ms_status status = attach(catalog, err);
    if (status != MS_NOT_FOUND)
        return status;
    if (catalog->prepare != NULL)
        MS_TRY(catalog->prepare(catalog->prepare_context, err));
    MS_TRY(make_current(catalog, NULL, err));
    return attach(catalog, err);
}

static enum ms_status begin(struct ms_catalog *catalog, bool write, struct ms_txn **txn_r,
                            struct ms_error *err)
{
    MDB_txn *lmdb_txn = NULL;
    enum ms_status status = ms_generation_begin(&catalog->current, write, 0, &lmdb_txn, err);
    if (status != MS_OK) {
        /* After a failed write of its meta page, an environment fails until it is reopened. */
        detach(catalog);
        return status;
    }
    /* A write shows data that no snapshot before or after it does. */
    uint64_t epoch = write ? ++catalog->epoch : catalog->epoch;
    catalog->epoch += write;
    *txn_r = g_new(struct ms_txn, 1);
    **txn_r = (struct ms_txn){
        .catalog = catalog,
        .tables = catalog->current.tables,
        .txn = lmdb_txn,
        .version = epoch << 32 | (uint32_t)mdb_txn_id(lmdb_txn),
    };
    return MS_OK;
}

enum ms_status ms_txn_begin_read(struct ms_catalog *catalog, struct ms_txn **txn_r,
                                 struct ms_error *err)
{
    MS_TRY(attach(catalog, err));
    return begin(catalog, false, txn_r, err);
}

/* The generation may be replaced while we wait for its write lock. */
static enum ms_status begin_write_on_current(struct ms_catalog *catalog, struct ms_txn **txn_r,
                                             struct ms_error *err)
{
    do {
        ms_txn_end(txn_r);
        MS_TRY(attach(catalog, err));
        MS_TRY(begin(catalog, true, txn_r, err));
    } while (!link_names(catalog, catalog->name));
    return MS_OK;
}

enum ms_status ms_txn_begin_write(struct ms_catalog *catalog, struct ms_txn **txn_r,
                                  struct ms_error *err)
{
    *txn_r = NULL;
    int64_t start = ms_metric_clock();
    enum ms_status status = begin_write_on_current(catalog, txn_r, err);
    ms_metric_since(MS_METRIC_LOCK_WAIT, start);
    if (status != MS_NOT_FOUND)
        return status;
    MS_TRY(create_if_missing(catalog, err));
    return begin_write_on_current(catalog, txn_r, err);
}

static enum ms_status remove_other_generations(struct ms_catalog *catalog, struct ms_error *err)
{
    MS_TRY(attach(catalog, err));
    g_autoptr(GPtrArray) names = NULL;
    MS_TRY(ms_list_dir(catalog->dir, &names, err));
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(catalog->dir, name, NULL);
        if (g_str_has_prefix(name, GENERATION_PREFIX) && strcmp(name, catalog->name) != 0)
            MS_TRY(ms_remove_tree(path, err));
    }
    return MS_OK;
}

static enum ms_status rewrite(struct ms_catalog *catalog, bool salvages, struct ms_error *err)
{
    MS_AUTO_FD int lock = -1;
    MS_TRY(lock_dir(catalog, &lock, err));
    /* A write transaction, so that no commit lands in the old generation after the copy. */
    MS_AUTO_TXN struct ms_txn *txn = NULL;
    MS_TRY(begin_write_on_current(catalog, &txn, err));
    txn->salvages = salvages;
    MS_TRY(make_current(catalog, txn, err));
    ms_txn_end(&txn);
    return remove_other_generations(catalog, err);
}

enum ms_status ms_catalog_rewrite(struct ms_catalog *catalog, struct ms_error *err)
{
    return rewrite(catalog, false, err);
}

enum ms_status ms_catalog_salvage(struct ms_catalog *catalog, struct ms_error *err)
{
    return rewrite(catalog, true, err);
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
        g_autofree char *path = g_build_filename(catalog->dir, name, NULL);
        g_autofree char *aside = g_build_filename(catalog->dir, GENERATION_PREFIX "damaged", NULL);
        MS_TRY(ms_remove_tree(aside, err));
        if (rename(path, aside) < 0 && errno != ENOENT)
            return ms_fail_errno(err, "set %s aside", path);
    }
    return ms_sync_dir(catalog->dir, err);
}
