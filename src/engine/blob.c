/* MS_TABLE_BLOBS: the key is the id, 8 bytes little-endian. The value is the byte 0 and the blob,
 * or the byte 1 and the u64 size of the file blobs/<id in hex>. */
#include "engine/blob.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/random.h"
#include "engine/catalog_private.h"

enum {
    INLINE_MAX_BYTES = 32 << 10,
    BUFFER_BYTES = 256 << 10,
};

enum {
    STORED_INLINE,
    STORED_IN_FILE,
};

struct ms_blob_writer {
    struct ms_catalog *catalog;
    uint64_t id;
    uint64_t size;
    GString *buffer;
    char *path; /* NULL until the blob has outgrown the catalog */
    int fd;
};

#define BLOB_KEY(id) ((struct ms_bytes){(const uint8_t *)(uint64_t[]){GUINT64_TO_LE(id)}, 8})

static char *blob_dir(const struct ms_catalog *catalog)
{
    return g_build_filename(catalog->dir, "blobs", nullptr);
}

static char *blob_path(const struct ms_catalog *catalog, uint64_t id)
{
    g_autofree char *dir = blob_dir(catalog);
    return g_strdup_printf("%s/%016" PRIx64, dir, id);
}

struct ms_blob_writer *ms_blob_writer_new(struct ms_catalog *catalog)
{
    struct ms_blob_writer *writer = g_new(struct ms_blob_writer, 1);
    /* Random, so that a reader's cache cannot mistake a blob of a rebuilt index for an old one. */
    *writer = (struct ms_blob_writer){
        .catalog = catalog, .id = ms_random_u64(), .buffer = g_string_new(nullptr), .fd = -1};
    return writer;
}

void ms_blob_writer_free(struct ms_blob_writer **writer)
{
    if (*writer == nullptr)
        return;
    ms_close_fd(&(*writer)->fd);
    g_string_free((*writer)->buffer, TRUE);
    g_free((*writer)->path);
    g_clear_pointer(writer, g_free);
}

static enum ms_status write_buffer(struct ms_blob_writer *writer, struct ms_error *err)
{
    if (writer->path == nullptr) {
        g_autofree char *dir = blob_dir(writer->catalog);
        MS_TRY(ms_make_dirs(dir, err));
        writer->path = blob_path(writer->catalog, writer->id);
        writer->fd = open(writer->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (writer->fd < 0)
            return ms_fail_errno(err, "create %s", writer->path);
    }
    MS_TRY(ms_write_all(writer->fd, writer->buffer->str, writer->buffer->len, writer->path, err));
    g_string_truncate(writer->buffer, 0);
    return MS_OK;
}

enum ms_status ms_blob_writer_append(struct ms_blob_writer *writer, const void *data, size_t len,
                                     struct ms_error *err)
{
    writer->size += len;
    if (writer->buffer->len + len < BUFFER_BYTES) {
        g_string_append_len(writer->buffer, data, (gssize)len);
        return MS_OK;
    }
    MS_TRY(write_buffer(writer, err));
    return ms_write_all(writer->fd, data, len, writer->path, err);
}

uint64_t ms_blob_writer_size(const struct ms_blob_writer *writer)
{
    return writer->size;
}

enum ms_status ms_blob_writer_finish(struct ms_blob_writer *writer, struct ms_error *err)
{
    if (writer->size <= INLINE_MAX_BYTES)
        return MS_OK;
    MS_TRY(write_buffer(writer, err));
    if (access(writer->path, F_OK) < 0 && errno == ENOENT)
        return ms_fail(err, MS_STALE, "%s was removed while it was being written", writer->path);
    if (fdatasync(writer->fd) < 0)
        return ms_fail_errno(err, "sync %s", writer->path);
    ms_close_fd(&writer->fd);
    g_autofree char *dir = blob_dir(writer->catalog);
    return ms_sync_dir(dir, err);
}

enum ms_status ms_blob_writer_publish(struct ms_blob_writer *writer, struct ms_txn *txn,
                                      uint64_t *id_r, struct ms_error *err)
{
    g_autoptr(GString) record = g_string_new(nullptr);
    if (writer->path == nullptr) {
        ms_put_varint(record, STORED_INLINE);
        g_string_append_len(record, writer->buffer->str, (gssize)writer->buffer->len);
    } else {
        ms_put_varint(record, STORED_IN_FILE);
        ms_put_u64(record, writer->size);
    }
    *id_r = writer->id;
    return ms_txn_put(txn, MS_TABLE_BLOBS, BLOB_KEY(writer->id), ms_bytes_of(record), err);
}

static gboolean is_unnamed(void *id, [[maybe_unused]] void *file, void *txn)
{
    struct ms_bytes record;
    struct ms_error ignored;
    return ms_txn_get(txn, MS_TABLE_BLOBS, BLOB_KEY(*(uint64_t *)id), &record, &ignored) != MS_OK;
}

/* A mapping keeps an unlinked file on disk, so those of deleted blobs go with each new commit. */
static void prune_mappings(struct ms_txn *txn)
{
    struct ms_catalog *catalog = txn->catalog;
    if (catalog->mapped_blobs == nullptr)
        catalog->mapped_blobs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                                      (GDestroyNotify)g_mapped_file_unref);
    if (catalog->mapped_version != txn->version)
        g_hash_table_foreach_remove(catalog->mapped_blobs, is_unnamed, txn);
    catalog->mapped_version = txn->version;
}

/* Reading the mapping would then fault. */
static bool was_cut_short(GMappedFile *file, const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && (size_t)info.st_size < g_mapped_file_get_length(file);
}

static enum ms_status map_file(struct ms_txn *txn, uint64_t id, GMappedFile **file_r,
                               struct ms_error *err)
{
    *file_r = g_hash_table_lookup(txn->catalog->mapped_blobs, &id);
    g_autofree char *path = blob_path(txn->catalog, id);
    if (*file_r != nullptr && was_cut_short(*file_r, path))
        return ms_fail(err, MS_CORRUPT, "%s was cut short", path);
    if (*file_r != nullptr)
        return MS_OK;
    g_autoptr(GError) cause = nullptr;
    *file_r = g_mapped_file_new(path, FALSE, &cause);
    if (*file_r == nullptr)
        return ms_fail(err, cause->code == G_FILE_ERROR_NOENT ? MS_STALE : MS_FAILED, "%s",
                       cause->message);
    g_hash_table_insert(txn->catalog->mapped_blobs, g_memdup2(&id, sizeof id), *file_r);
    return MS_OK;
}

enum ms_status ms_blob_read(struct ms_txn *txn, uint64_t id, struct ms_bytes *bytes_r,
                            struct ms_error *err)
{
    prune_mappings(txn);
    struct ms_bytes record;
    enum ms_status status = ms_txn_get(txn, MS_TABLE_BLOBS, BLOB_KEY(id), &record, err);
    if (status == MS_NOT_FOUND)
        return ms_fail(err, MS_CORRUPT, "the catalog has lost blob %016" PRIx64, id);
    MS_TRY(status);

    struct ms_reader reader = ms_reader_of(record);
    if (ms_read_varint(&reader) == STORED_INLINE) {
        *bytes_r = (struct ms_bytes){reader.next, (size_t)(reader.end - reader.next)};
        return MS_OK;
    }
    GMappedFile *file;
    MS_TRY(map_file(txn, id, &file, err));
    *bytes_r = (struct ms_bytes){(const uint8_t *)g_mapped_file_get_contents(file),
                                 g_mapped_file_get_length(file)};
    if (bytes_r->len != ms_read_u64(&reader))
        return ms_fail(err, MS_CORRUPT, "blob %016" PRIx64 " has the wrong size", id);
    return MS_OK;
}

enum ms_status ms_blob_hold(struct ms_txn *txn, uint64_t id, GBytes **bytes_r, struct ms_error *err)
{
    struct ms_bytes bytes;
    MS_TRY(ms_blob_read(txn, id, &bytes, err));
    GMappedFile *file = g_hash_table_lookup(txn->catalog->mapped_blobs, &id);
    *bytes_r = file != nullptr ? g_mapped_file_get_bytes(file) : g_bytes_new(bytes.data, bytes.len);
    return MS_OK;
}

enum ms_status ms_blob_delete(struct ms_txn *txn, uint64_t id, struct ms_error *err)
{
    return ms_txn_delete(txn, MS_TABLE_BLOBS, BLOB_KEY(id), err);
}

enum ms_status ms_blobs_sweep(struct ms_catalog *catalog, struct ms_error *err)
{
    g_autofree char *dir = blob_dir(catalog);
    g_autoptr(GPtrArray) names = nullptr;
    MS_TRY(ms_list_dir(dir, &names, err));
    if (names->len == 0)
        return MS_OK;
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_read(catalog, &txn, err));
    prune_mappings(txn);
    for (guint i = 0; i < names->len; i++) {
        uint64_t id = g_ascii_strtoull(names->pdata[i], nullptr, 16);
        struct ms_bytes record;
        enum ms_status status = ms_txn_get(txn, MS_TABLE_BLOBS, BLOB_KEY(id), &record, err);
        if (status == MS_NOT_FOUND) {
            g_autofree char *path = g_build_filename(dir, names->pdata[i], nullptr);
            status = ms_remove_tree(path, err);
        }
        MS_TRY(status);
    }
    return MS_OK;
}
