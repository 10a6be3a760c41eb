/* Shards' records and directories. */
#include "engine/flatcurve/shard.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/metrics.h"
#include "base/random.h"

#define ROOT_NAME "flatcurve"

struct key {
    uint8_t bytes[sizeof(uint32_t) + sizeof(uint64_t)];
};

static struct ms_shard *allocate(uint32_t mailbox, uint64_t id)
{
    struct ms_shard *shard = g_new0(struct ms_shard, 1);
    shard->mailbox = mailbox;
    shard->id = id;
    shard->vocabularies = g_array_new(FALSE, FALSE, sizeof(struct ms_shard_vocabulary));
    return shard;
}

struct ms_shard *ms_shard_new(uint32_t mailbox, const char *guid)
{
    struct ms_shard *shard = allocate(mailbox, ms_random_u64());
    g_strlcpy(shard->guid, guid, sizeof shard->guid);
    return shard;
}

static void destroy(void *data)
{
    struct ms_shard *shard = data;
    ms_uids_clear(&shard->uids);
    ms_uids_clear(&shard->partial);
    g_array_unref(shard->vocabularies);
    g_free(shard);
}

void ms_shard_free(struct ms_shard **shard)
{
    g_clear_pointer(shard, destroy);
}

static struct ms_bytes make_key(const struct ms_shard *shard, struct key *key)
{
    memcpy(key->bytes, MS_KEY(shard->mailbox).data, sizeof(uint32_t));
    ms_store_u64(key->bytes + sizeof(uint32_t), shard->id);
    return (struct ms_bytes){key->bytes, sizeof key->bytes};
}

enum ms_status ms_shard_put(struct ms_txn *txn, const struct ms_shard *shard, struct ms_error *err)
{
    g_autoptr(GString) value = g_string_new_len(shard->guid, MS_GUID_LEN);
    ms_put_varint(value, shard->state);
    ms_put_varint(value, shard->revision);
    ms_put_varint(value, shard->packed);
    ms_put_varint(value, shard->has_stale_words);
    ms_uids_encode(&shard->uids, value);
    ms_uids_encode(&shard->partial, value);
    ms_put_varint(value, shard->vocabularies->len);
    for (size_t i = 0; i < shard->vocabularies->len; i++) {
        const struct ms_shard_vocabulary *vocabulary =
            &g_array_index(shard->vocabularies, struct ms_shard_vocabulary, i);
        ms_put_varint(value, vocabulary->blob);
        ms_put_varint(value, vocabulary->size);
    }
    struct key key;
    return ms_txn_put(txn, MS_TABLE_ENGINE, make_key(shard, &key), ms_bytes_of(value), err);
}

enum ms_status ms_shard_delete(struct ms_txn *txn, const struct ms_shard *shard,
                               struct ms_error *err)
{
    struct key key;
    return ms_txn_delete(txn, MS_TABLE_ENGINE, make_key(shard, &key), err);
}

static enum ms_status decode(void *shards, struct ms_bytes key, struct ms_bytes value,
                             struct ms_error *err)
{
    if (key.len != sizeof(struct key) || value.len < MS_GUID_LEN)
        return ms_fail(err, MS_CORRUPT, "a shard's record is too short");
    struct ms_shard *shard =
        allocate(ms_key_number(key, 0), ms_load_u64(key.data + sizeof(uint32_t)));
    g_ptr_array_add(shards, shard);

    struct ms_reader reader = ms_reader_of(value);
    memcpy(shard->guid, ms_read_fixed(&reader, MS_GUID_LEN).data, MS_GUID_LEN);
    shard->state = (enum ms_shard_state)ms_read_varint(&reader);
    shard->revision = ms_read_varint(&reader);
    shard->packed = (uint32_t)ms_read_varint(&reader);
    shard->has_stale_words = ms_read_varint(&reader) != 0;
    ms_uids_decode(&shard->uids, &reader);
    ms_uids_decode(&shard->partial, &reader);
    for (uint64_t left = ms_read_varint(&reader); left > 0 && !reader.failed; left--) {
        struct ms_shard_vocabulary vocabulary;
        vocabulary.blob = ms_read_varint(&reader);
        vocabulary.size = ms_read_varint(&reader);
        g_array_append_val(shard->vocabularies, vocabulary);
    }
    if (reader.failed || shard->uids.count == 0)
        return ms_fail(err, MS_CORRUPT, "a shard's record is malformed");
    return MS_OK;
}

static int compare_shards(const void *left, const void *right)
{
    const struct ms_shard *a = *(struct ms_shard *const *)left;
    const struct ms_shard *b = *(struct ms_shard *const *)right;
    if (a->mailbox != b->mailbox)
        return a->mailbox < b->mailbox ? -1 : 1;
    return ms_shard_first(a) < ms_shard_first(b) ? -1 : 1;
}

enum ms_status ms_shards_load(struct ms_txn *txn, uint32_t mailbox, GPtrArray **shards_r,
                              struct ms_error *err)
{
    g_autoptr(GPtrArray) shards = g_ptr_array_new_with_free_func(destroy);
    struct ms_bytes prefix = mailbox != 0 ? MS_KEY(mailbox) : MS_KEY_ALL;
    MS_TRY(ms_txn_each(txn, MS_TABLE_ENGINE, prefix, decode, shards, err));
    g_ptr_array_sort(shards, compare_shards);
    *shards_r = g_steal_pointer(&shards);
    return MS_OK;
}

char *ms_shard_path(const struct ms_catalog *catalog, const struct ms_shard *shard)
{
    return g_strdup_printf("%s/" ROOT_NAME "/%s/%016" PRIx64, ms_catalog_dir(catalog), shard->guid,
                           shard->id);
}

enum ms_status ms_shard_open(const struct ms_catalog *catalog, const struct ms_shard *shard,
                             enum ms_xapian_mode mode, struct ms_xapian **db_r,
                             struct ms_error *err)
{
    g_autofree char *path = ms_shard_path(catalog, shard);
    MS_TRY(ms_xapian_open(path, mode, db_r, err));
    if (ms_xapian_revision(*db_r) >= shard->revision)
        return MS_OK;
    ms_xapian_close(db_r);
    ms_metric_count(MS_METRIC_RECOVERY_REV_FILE);
    return ms_fail(err, MS_CORRUPT, "shard %s is older than the catalog says", path);
}

enum ms_status ms_shard_sync(const char *path, struct ms_error *err)
{
    g_autoptr(GPtrArray) names = nullptr;
    MS_TRY(ms_list_dir(path, &names, err));
    for (size_t i = 0; i < names->len; i++) {
        g_autofree char *file = g_build_filename(path, names->pdata[i], nullptr);
        MS_AUTO_FD int fd = open(file, O_RDONLY | O_CLOEXEC);
        struct stat info;
        if (fd < 0 || fstat(fd, &info) < 0)
            return ms_fail_errno(err, "open %s", file);
        /* Xapian follows the umask. Until now the directory's mode kept others out. */
        if ((info.st_mode & 0777) != 0600 && fchmod(fd, 0600) < 0)
            return ms_fail_errno(err, "set the mode of %s", file);
        if (info.st_size > 0 && fdatasync(fd) < 0)
            return ms_fail_errno(err, "sync %s", file);
    }
    return ms_sync_dir(path, err);
}

/* The rename lets a reader tell a shard that is gone from one that has lost a file. */
static enum ms_status remove_directory(const char *path, struct ms_error *err)
{
    if (g_str_has_suffix(path, ".old"))
        return ms_remove_tree(path, err);
    g_autofree char *old = g_strconcat(path, ".old", nullptr);
    if (rename(path, old) < 0)
        return ms_fail_errno(err, "rename %s", path);
    return ms_remove_tree(old, err);
}

static enum ms_status sweep_folder(const char *folder, GHashTable *named, struct ms_error *err)
{
    g_autoptr(GPtrArray) names = nullptr;
    MS_TRY(ms_list_dir(folder, &names, err));
    for (size_t i = 0; i < names->len; i++) {
        g_autofree char *path = g_strconcat(folder, "/", names->pdata[i], nullptr);
        if (!g_hash_table_contains(named, path))
            MS_TRY(remove_directory(path, err));
    }
    return g_hash_table_contains(named, folder) ? MS_OK : ms_remove_tree(folder, err);
}

enum ms_status ms_shards_sweep(const struct ms_catalog *catalog, const GPtrArray *all_shards,
                               struct ms_error *err)
{
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (size_t i = 0; i < all_shards->len; i++) {
        char *path = ms_shard_path(catalog, all_shards->pdata[i]);
        g_hash_table_add(named, g_path_get_dirname(path));
        g_hash_table_add(named, path);
    }
    g_autofree char *root = g_strconcat(ms_catalog_dir(catalog), "/" ROOT_NAME, nullptr);
    g_autoptr(GPtrArray) folders = nullptr;
    MS_TRY(ms_list_dir(root, &folders, err));
    for (size_t i = 0; i < folders->len; i++) {
        g_autofree char *folder = g_strconcat(root, "/", folders->pdata[i], nullptr);
        MS_TRY(sweep_folder(folder, named, err));
    }
    return MS_OK;
}
