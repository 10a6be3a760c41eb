/* A map is the file STATE_DIR/HASH.uids, where HASH is that of the folder's place. It holds numbers
 * and hashes, and no text. Integers are little-endian.
 *
 *     header   8  "MSUIDS", 0, and the format version: 1
 *             32  GUID, in hex
 *              4  UIDVALIDITY
 *              4  the highest UID given out
 *          5 x 8  struct ms_scan_mark
 *              8  the length of the body
 *              8  the body's checksum: ms_hash() of each record, seeded with the result before
 *              8  ms_hash() of the header up to here
 *     body        records in UID order: varint UID, varint offset, varint length, 8 bytes of key
 *
 * An append syncs the new records and only then the header, which fits one disk sector. So bytes
 * past the stated length are from a crash and harmless, while a shorter file is damaged. Other
 * changes replace the file. Writers hold a flock() on HASH.uids.lock. */
#include "source/uid_map.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/bytes.h"
#include "base/file.h"
#include "base/log.h"
#include "base/scope.h"
#include "source/root.h"

[[gnu::nonstring]] static const char magic[8] = "MSUIDS\0\1";

enum {
    HEADER_LEN = 112,
    CHECKED_HEADER_LEN = HEADER_LEN - 8,
};

void ms_uid_map_init(struct ms_uid_map *map, const char *state_dir, const char *place)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, place, -1);
    *map = (struct ms_uid_map){
        .path = g_strdup_printf("%s/%.32s.uids", state_dir, hash),
        .records = ms_records_new(),
        .edition = 1,
        .lock_fd = -1,
    };
}

void ms_uid_map_clear(struct ms_uid_map *map)
{
    ms_uid_map_unlock(map);
    g_clear_pointer(&map->records, g_array_unref);
    g_clear_pointer(&map->path, g_free);
}

static GString *encode_header(const struct ms_uid_map_header *header)
{
    GString *out = g_string_new_len(magic, sizeof magic);
    g_string_append_len(out, header->id.guid, MS_GUID_LEN);
    ms_put_u32(out, header->id.uidvalidity);
    ms_put_u32(out, header->last_uid);
    ms_put_u64(out, header->mark.stamp);
    ms_put_u64(out, header->mark.settled);
    ms_put_u64(out, header->mark.inode);
    ms_put_u64(out, header->mark.size);
    ms_put_u64(out, header->mark.repairs);
    ms_put_u64(out, header->body_len);
    ms_put_u64(out, header->body_hash);
    ms_put_u64(out, ms_hash(out->str, out->len, 0));
    return out;
}

/* MS_CORRUPT is for what was read and is wrong. A failed read must not cost a folder its UIDs. */
static enum ms_status read_header(const struct ms_uid_map *map, int fd,
                                  struct ms_uid_map_header *header_r, struct ms_error *err)
{
    uint8_t data[HEADER_LEN];
    size_t len;
    struct stat info;
    if (ms_read_range(&fd, (char *)data, sizeof data, 0, &len, err) != MS_OK ||
        fstat(fd, &info) < 0)
        return ms_fail_errno(err, "read %s", map->path);
    if (len < HEADER_LEN || memcmp(data, magic, sizeof magic) != 0 ||
        ms_load_u64(data + CHECKED_HEADER_LEN) != ms_hash(data, CHECKED_HEADER_LEN, 0))
        return ms_fail(err, MS_CORRUPT, "its header is damaged or of another version");

    struct ms_reader reader = ms_reader_of((struct ms_bytes){data, sizeof data});
    ms_read_fixed(&reader, sizeof magic);
    *header_r = (struct ms_uid_map_header){.id.guid_is_ours = true};
    memcpy(header_r->id.guid, ms_read_fixed(&reader, MS_GUID_LEN).data, MS_GUID_LEN);
    header_r->id.uidvalidity = ms_read_u32(&reader);
    header_r->last_uid = ms_read_u32(&reader);
    header_r->mark.stamp = ms_read_u64(&reader);
    header_r->mark.settled = ms_read_u64(&reader);
    header_r->mark.inode = ms_read_u64(&reader);
    header_r->mark.size = ms_read_u64(&reader);
    header_r->mark.repairs = ms_read_u64(&reader);
    header_r->body_len = ms_read_u64(&reader);
    header_r->body_hash = ms_read_u64(&reader);
    if (header_r->body_len > (uint64_t)info.st_size - HEADER_LEN)
        return ms_fail(err, MS_CORRUPT, "it is cut short");
    return MS_OK;
}

/* Returns the records' bytes, and counts them in the header. */
static GString *encode_records(const GArray *records, struct ms_uid_map_header *header)
{
    GString *out = g_string_new(nullptr);
    for (guint i = 0; i < records->len; i++) {
        const struct ms_record *record = ms_records_at(records, i);
        size_t start = out->len;
        ms_put_varint(out, record->uid);
        ms_put_varint(out, record->offset);
        ms_put_varint(out, record->len);
        ms_put_u64(out, record->key);
        header->body_hash = ms_hash(out->str + start, out->len - start, header->body_hash);
    }
    header->body_len += out->len;
    return out;
}

static void forget_records(struct ms_uid_map *map)
{
    g_array_set_size(map->records, 0);
    map->header = (struct ms_uid_map_header){};
    map->edition++;
}

/* Reads on from the records in memory, which works if the file was only appended to. */
static enum ms_status read_records(struct ms_uid_map *map, int fd,
                                   const struct ms_uid_map_header *stored, struct ms_error *err)
{
    if (stored->body_len < map->header.body_len)
        forget_records(map);
    size_t len = stored->body_len - map->header.body_len;
    g_autofree uint8_t *data = g_malloc(len + 1);
    if (ms_read_range(&fd, (char *)data, len, HEADER_LEN + map->header.body_len, &len, err) !=
        MS_OK)
        return ms_error_prefix(err, "read %s", map->path);

    uint64_t hash = map->header.body_hash;
    struct ms_reader reader = ms_reader_of((struct ms_bytes){data, len});
    while (reader.next < reader.end && !reader.failed) {
        const uint8_t *start = reader.next;
        struct ms_record record;
        record.uid = (uint32_t)ms_read_varint(&reader);
        record.offset = ms_read_varint(&reader);
        record.len = (uint32_t)ms_read_varint(&reader);
        record.key = ms_read_u64(&reader);
        hash = ms_hash(start, (size_t)(reader.next - start), hash);
        g_array_append_val(map->records, record);
    }
    if (reader.failed || hash != stored->body_hash) {
        forget_records(map);
        return ms_fail(err, MS_CORRUPT, "its records are damaged");
    }
    map->header = *stored;
    return MS_OK;
}

static enum ms_status load(struct ms_uid_map *map, struct ms_error *err)
{
    MS_AUTO_FD int fd = open(map->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return MS_NOT_FOUND;
    if (fd < 0)
        return ms_fail_errno(err, "open %s", map->path);

    struct ms_uid_map_header stored;
    MS_TRY(read_header(map, fd, &stored, err));
    enum ms_status status = read_records(map, fd, &stored, err);
    /* The second try starts from nothing, in case the file was replaced. */
    return status == MS_CORRUPT ? read_records(map, fd, &stored, err) : status;
}

/* Random, because a time would repeat if the map were lost twice in a second. */
static enum ms_status start_afresh(struct ms_uid_map *map, struct ms_error *err)
{
    forget_records(map);
    struct ms_mailbox_id *id = &map->header.id;
    /* Not GLib's shared generator, whose state forked workers have in common. */
    g_autoptr(GRand) random = g_rand_new();
    for (size_t i = 0; i < MS_GUID_LEN; i += 8)
        g_snprintf(id->guid + i, 9, "%08x", g_rand_int(random));
    id->guid_is_ours = true;
    id->uidvalidity = (uint32_t)g_rand_int_range(random, 1, INT32_MAX);

    g_autoptr(GArray) none = ms_records_new();
    return ms_uid_map_replace(map, none, (struct ms_scan_mark){}, err);
}

enum ms_status ms_uid_map_lock(struct ms_uid_map *map, struct ms_error *err)
{
    g_autofree char *dir = g_path_get_dirname(map->path);
    MS_TRY(ms_make_dirs(dir, err));
    g_autofree char *path = g_strconcat(map->path, ".lock", nullptr);
    map->lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (map->lock_fd < 0 || TEMP_FAILURE_RETRY(flock(map->lock_fd, LOCK_EX)) < 0)
        return ms_fail_errno(err, "lock %s", path);

    enum ms_status status = load(map, err);
    if (status == MS_CORRUPT)
        ms_log(MS_LOG_WARN, "a UID map is unusable; its folder gets new UIDs", "file", map->path,
               "cause", err->text, nullptr);
    return status == MS_CORRUPT || status == MS_NOT_FOUND ? start_afresh(map, err) : status;
}

void ms_uid_map_unlock(struct ms_uid_map *map)
{
    ms_close_fd(&map->lock_fd);
}

enum ms_status ms_uid_map_peek(struct ms_uid_map *map, struct ms_uid_map_header *header_r,
                               struct ms_error *err)
{
    MS_AUTO_FD int fd = open(map->path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && read_header(map, fd, header_r, err) == MS_OK)
        return MS_OK;

    /* Under the lock, a header that was only half written reads whole. */
    enum ms_status status = ms_uid_map_lock(map, err);
    *header_r = map->header;
    ms_uid_map_unlock(map);
    return status;
}

static enum ms_status assign_uids(const struct ms_uid_map *map, GArray *records,
                                  struct ms_uid_map_header *header, struct ms_error *err)
{
    for (guint i = 0; i < records->len; i++) {
        struct ms_record *record = ms_records_at(records, i);
        if (record->uid == 0 && header->last_uid == UINT32_MAX)
            return ms_fail(err, MS_LIMIT, "all UIDs are used up: delete %s", map->path);
        if (record->uid == 0)
            record->uid = ++header->last_uid;
    }
    return MS_OK;
}

static enum ms_status write_synced(const struct ms_uid_map *map, int fd, const GString *data,
                                   uint64_t offset, struct ms_error *err)
{
    if (data->len == 0)
        return MS_OK;
    if (lseek(fd, (off_t)offset, SEEK_SET) < 0)
        return ms_fail_errno(err, "seek in %s", map->path);
    MS_TRY(ms_write_all(fd, data->str, data->len, map->path, err));
    return fdatasync(fd) == 0 ? MS_OK : ms_fail_errno(err, "sync %s", map->path);
}

enum ms_status ms_uid_map_append(struct ms_uid_map *map, GArray *records, struct ms_scan_mark mark,
                                 struct ms_error *err)
{
    if (records->len == 0 && memcmp(&mark, &map->header.mark, sizeof mark) == 0)
        return MS_OK;
    struct ms_uid_map_header header = map->header;
    header.mark = mark;
    MS_TRY(assign_uids(map, records, &header, err));
    g_autoptr(GString) body = encode_records(records, &header);
    g_autoptr(GString) head = encode_header(&header);

    MS_AUTO_FD int fd = open(map->path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0)
        return ms_fail_errno(err, "open %s", map->path);
    MS_TRY(write_synced(map, fd, body, HEADER_LEN + map->header.body_len, err));
    MS_TRY(write_synced(map, fd, head, 0, err));
    g_array_append_vals(map->records, records->data, records->len);
    map->header = header;
    return MS_OK;
}

enum ms_status ms_uid_map_replace(struct ms_uid_map *map, GArray *records, struct ms_scan_mark mark,
                                  struct ms_error *err)
{
    struct ms_uid_map_header header = {
        .id = map->header.id,
        .last_uid = map->header.last_uid,
        .mark = mark,
    };
    MS_TRY(assign_uids(map, records, &header, err));
    ms_records_sort(records);
    g_autoptr(GString) file = encode_records(records, &header);
    g_autoptr(GString) head = encode_header(&header);
    g_string_prepend_len(file, head->str, (gssize)head->len);

    MS_TRY(ms_replace_file(map->path, file->str, file->len, err));
    forget_records(map);
    g_array_append_vals(map->records, records->data, records->len);
    map->header = header;
    return MS_OK;
}
