/* One LMDB environment of a catalog: its tables, its format version and the size of its map. */
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/fault_guard.h"
#include "base/file.h"
#include "base/heap.h"
#include "engine/catalog_private.h"
#include "engine/lock_table.h"

enum {
    FORMAT_VERSION = 1,
    /* Free address space before each write. No ordinary commit comes near it, so none has to be
     * redone with a larger map. */
    MAP_HEADROOM = 256 << 20,
};

const struct ms_schema ms_index_schema = {FORMAT_VERSION, MS_TABLE_COUNT};

static const char *const table_names[MS_TABLE_COUNT] = {
    [MS_TABLE_META] = "meta",
    [MS_TABLE_MAILBOXES] = "mailboxes",
    [MS_TABLE_MAILBOX_KEYS] = "mailbox_keys",
    [MS_TABLE_PLACES] = "places",
    [MS_TABLE_MESSAGES] = "messages",
    [MS_TABLE_IDENTITIES] = "identities",
    [MS_TABLE_BLOBS] = "blobs",
    [MS_TABLE_ENGINE] = "engine",
    [MS_TABLE_FLAWS] = "flaws",
    [MS_TABLE_TRAITS] = "traits",
    [MS_TABLE_FLAGS] = "flags",
};

enum ms_status ms_lmdb_check(int result, const char *action, struct ms_error *err)
{
    enum ms_status status = MS_FAILED;
    switch (result) {
    case MDB_SUCCESS:
        return MS_OK;
    case MDB_NOTFOUND:
        status = MS_NOT_FOUND;
        break;
    case MDB_BAD_TXN:
    case MDB_BAD_VALSIZE:
    case MDB_CORRUPTED:
    case MDB_CURSOR_FULL:
    case MDB_INCOMPATIBLE:
    case MDB_INVALID:
    case MDB_KEYEXIST:
    case MDB_PAGE_FULL:
    case MDB_PAGE_NOTFOUND:
    case MDB_VERSION_MISMATCH:
    case ENOENT:
        status = MS_CORRUPT;
        break;
    default:
        break;
    }
    return ms_fail(err, status, "%s: %s", action, mdb_strerror(result));
}

size_t ms_generation_size(const struct ms_generation *generation)
{
    MDB_envinfo info;
    MDB_stat stat;
    mdb_env_info(generation->env, &info);
    mdb_env_stat(generation->env, &stat);
    return (info.me_last_pgno + 1) * stat.ms_psize;
}

enum ms_status ms_generation_used(const struct ms_txn *txn, size_t *bytes_r, struct ms_error *err)
{
    MS_GUARD_FAULTS(err, "the catalog");
    *bytes_r = 0;
    for (size_t i = 0; i < txn->catalog->schema.table_count; i++) {
        MDB_stat stat;
        MS_TRY(ms_lmdb_check(mdb_stat(txn->txn, txn->tables[i], &stat), "measure a table", err));
        *bytes_r +=
            (stat.ms_branch_pages + stat.ms_leaf_pages + stat.ms_overflow_pages) * stat.ms_psize;
    }
    return MS_OK;
}

static enum ms_status make_room(struct ms_generation *generation, size_t bytes,
                                struct ms_error *err)
{
    MDB_envinfo info;
    mdb_env_info(generation->env, &info);
    size_t needed = 2 * (ms_generation_size(generation) + bytes) + MAP_HEADROOM;
    if (info.me_mapsize >= needed)
        return MS_OK;
    return ms_lmdb_check(mdb_env_set_mapsize(generation->env, 2 * needed), "map the catalog", err);
}

/* LMDB never shortens its file. It need not write free pages at the end, but those are whole ones,
 * and never more than one commit made. */
static enum ms_status check_size(struct ms_generation *generation, struct ms_error *err)
{
    int fd;
    struct stat info;
    mdb_env_get_fd(generation->env, &fd);
    MDB_stat pages;
    mdb_env_stat(generation->env, &pages);
    size_t claimed = ms_generation_size(generation);
    if (fstat(fd, &info) < 0)
        return ms_fail_errno(err, "examine the catalog");
    size_t size = (size_t)info.st_size;
    if (size < generation->file_size || claimed > size + MAP_HEADROOM ||
        (claimed > size && size % pages.ms_psize != 0))
        return ms_fail(err, MS_CORRUPT, "the catalog's file is cut short");
    generation->file_size = size;
    return MS_OK;
}

enum ms_status ms_generation_begin(struct ms_generation *generation, bool write,
                                   size_t expected_bytes, MDB_txn **txn_r, struct ms_error *err)
{
    MS_GUARD_FAULTS(err, "the catalog");
    if (generation->lock_table >= 0)
        MS_TRY(ms_lock_table_check(generation->lock_table, generation->env, write, err));
    MS_TRY(check_size(generation, err));
    /* The slot of a killed reader would keep every page that is freed from now on. */
    int dead = 0;
    if (write)
        mdb_reader_check(generation->env, &dead);
    int result;
    do {
        MS_TRY(make_room(generation, expected_bytes, err));
        result = mdb_txn_begin(generation->env, nullptr, write ? 0 : MDB_RDONLY, txn_r);
        dead = 0;
        if (result == MDB_READERS_FULL)
            mdb_reader_check(generation->env, &dead);
    } while (result == MDB_MAP_RESIZED || dead > 0);
    return ms_lmdb_check(result, "begin a catalog transaction", err);
}

static void on_failed_assertion(MDB_env *, [[maybe_unused]] const char *message)
{
    ms_fault_guard_trip();
}

static enum ms_status check_format(struct ms_txn *txn, uint32_t version, bool create,
                                   struct ms_error *err)
{
    if (create)
        return ms_txn_put(txn, MS_TABLE_META, MS_KEY_TEXT("format"), MS_KEY(version), err);
    struct ms_bytes stored;
    MS_TRY(ms_txn_get(txn, MS_TABLE_META, MS_KEY_TEXT("format"), &stored, err));
    if (ms_key_number(stored, 0) != version)
        return ms_fail(err, MS_CORRUPT, "the catalog has format %u, and this release reads %u",
                       ms_key_number(stored, 0), version);
    return MS_OK;
}

static enum ms_status open_tables(struct ms_generation *generation, struct ms_schema schema,
                                  bool create, struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *txn = g_new0(struct ms_txn, 1);
    txn->tables = generation->tables;
    MS_GUARD_FAULTS(err, "the catalog");
    MS_TRY(ms_generation_begin(generation, create, 0, &txn->txn, err));
    for (size_t i = 0; i < schema.table_count; i++) {
        int result =
            mdb_dbi_open(txn->txn, table_names[i], create ? MDB_CREATE : 0, &generation->tables[i]);
        MS_TRY(ms_lmdb_check(result, "open a catalog table", err));
    }
    MS_TRY(check_format(txn, schema.format_version, create, err));
    /* Table handles outlive only a transaction that commits, even if it just reads. */
    return ms_txn_commit(&txn, err);
}

/* If so, a map that could not be made had an absurd size, taken from a damaged file. */
static bool has_address_space(const char *path)
{
    size_t size = 2 * (ms_tree_size(path) + MAP_HEADROOM);
    void *map = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return map != MAP_FAILED && munmap(map, size) == 0;
}

static enum ms_status open_env(const char *path, struct ms_schema schema, enum ms_opening how,
                               struct ms_generation *generation, struct ms_error *err)
{
    bool create = how == MS_OPEN_NEW;
    if (create)
        MS_TRY(ms_make_dirs(path, err));
    MS_TRY(ms_lmdb_check(mdb_env_create(&generation->env), "open the catalog", err));
    mdb_env_set_maxdbs(generation->env, MS_TABLE_COUNT);
    mdb_env_set_assert(generation->env, on_failed_assertion);
    /* In place of the size that the file names, which may be damaged. */
    mdb_env_set_mapsize(generation->env, 2 * (size_t)MAP_HEADROOM);
    if (how != MS_OPEN_TO_COPY)
        MS_TRY(ms_lock_table_open(path, create, &generation->lock_table, err));
    /* LMDB asks for blocks of 1 and 2 MiB that it hardly touches. */
    [[maybe_unused]] g_autoptr(GPtrArray) fillers = ms_heap_fill_gaps();
    MS_GUARD_FAULTS(err, "the catalog");
    unsigned flags = MDB_NOTLS | (how == MS_OPEN_TO_COPY ? MDB_NOLOCK : 0);
    int result = mdb_env_open(generation->env, path, flags, 0600);
    /* LMDB starts the table anew if no other process has it open, so it is judged only now. */
    if (how == MS_OPEN_SHARED && result <= 0)
        MS_TRY(ms_lock_table_verify(generation->lock_table, err));
    MS_TRY(ms_lmdb_check(result == ENOMEM && has_address_space(path) ? MDB_INVALID : result, path,
                         err));
    MS_TRY(open_tables(generation, schema, create, err));
    return create ? ms_sync_dir(path, err) : MS_OK;
}

enum ms_status ms_generation_open(const char *path, struct ms_schema schema, enum ms_opening how,
                                  struct ms_generation *generation_r, struct ms_error *err)
{
    *generation_r = (struct ms_generation){.lock_table = -1};
    enum ms_status status = open_env(path, schema, how, generation_r, err);
    if (status != MS_OK)
        ms_generation_close(generation_r);
    if (status == MS_NOT_FOUND)
        return ms_fail(err, MS_CORRUPT, "%s has lost its tables", path);
    return status;
}

void ms_generation_close(struct ms_generation *generation)
{
    if (generation->env != nullptr)
        ms_lock_table_close(generation->lock_table, g_steal_pointer(&generation->env));
}
