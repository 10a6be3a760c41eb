/* Integers are little-endian.
 *
 * yarilo.index        header: 0 u8 version (7), 2 u16 size without extensions, 4 u32 size with
 *                     them, 8 u32 record size, 16 u32 index id, 24 u32 UIDVALIDITY, 28 u32 next
 *                     UID, 32 u32 record count. Then the records, each starting with a u32 UID.
 *   an extension      u32 data size, u32, three u16, u16 name length, name, data; name and data
 *                     are padded to 8. Bytes 4 to 19 of the data of "dbox-hdr" are the GUID.
 * yarilo.index.log    header: 2 u16 its size, 4 u32 index id. Then entries: length, u32 type,
 *                     payload. The length is 4 bytes of 7 bits, top bits set, most significant
 *                     first; it counts 4-byte words, its own and the type's included.
 * yarilo.index.names  lines of "UID TAB file name [TAB size]", in any order; the last one wins.
 *
 * The log may repeat what the index holds. A UID is never given out twice, so the order of entries
 * does not matter: the live UIDs are all that were added, less all that were expunged. */
#include "source/yarilo_index.h"

#include "proto/line.h"
#include "source/identity.h"
#include "source/lines.h"
#include "source/maildir_subdir.h"

#define INDEX_FILE "yarilo.index"
#define LOG_FILE "yarilo.index.log"
#define NAMES_FILE "yarilo.index.names"
#define GUID_EXTENSION "dbox-hdr"

enum {
    /* Room for five million messages. */
    FILE_MAX_BYTES = 256 << 20,
    HEADER_MAX_BYTES = 4 << 20,

    INDEX_VERSION = 7,
    AT_BASE_SIZE = 2,
    AT_HEADER_SIZE = 4,
    AT_RECORD_SIZE = 8,
    AT_INDEX_ID = 16,
    AT_UIDVALIDITY = 24,
    AT_NEXT_UID = 28,
    AT_RECORD_COUNT = 32,
    HEADER_MIN_BYTES = 36,

    EXTENSION_BYTES = 16,
    EXTENSION_AT_NAME_LEN = 14,
    EXTENSION_ALIGNMENT = 8,
    EXTENSION_AT_GUID = 4,
    GUID_BYTES = MS_GUID_LEN / 2,

    LOG_AT_HEADER_SIZE = 2,
    LOG_AT_INDEX_ID = 4,
    LOG_HEADER_MIN_BYTES = 8,
    ENTRY_HEAD_BYTES = 8,
    TYPE_MASK = 0x0fffffff,
    TYPE_ADD = 0x2,
    TYPE_PATCH_HEADER = 0x20,
    TYPE_EXPUNGE = 0xed90,
    TYPE_GROUP = 0x80000,
    EXPUNGE_ITEM_BYTES = 28,
    SHORT_EXPUNGE_ITEM_BYTES = 20,
    PATCH_HEAD_BYTES = 4,
};

struct header {
    struct ms_mailbox_id id;
    uint32_t size;
    uint32_t record_size;
    uint32_t record_count;
    uint32_t index_id;
    uint32_t next_uid;
};

/* What the entries of the log say that have just been read. */
struct replay {
    uint32_t record_size;
    uint32_t next_uid;
    GArray *added;
    GArray *expunged;
};

static size_t load_u16(const uint8_t *from)
{
    return from[0] | (size_t)from[1] << 8;
}

static enum ms_status open_file(const struct ms_yarilo_index *index, const char *name,
                                struct ms_open_file *file_r, struct ms_error *err)
{
    g_autofree char *path = ms_path_join(index->dir, name);
    enum ms_status status = ms_root_open(index->root, path, S_IFREG, file_r, err);
    if (status == MS_OK && file_r->info.st_size > FILE_MAX_BYTES)
        return ms_fail(err, MS_FAILED, "%s/%s is larger than %d bytes", index->root->path, path,
                       FILE_MAX_BYTES);
    return status == MS_INVALID ? (err->status = MS_FAILED) : status;
}

/* Fills the buffer with up to `len` bytes. */
static enum ms_status read_bytes(struct ms_open_file *file, uint64_t offset, uint64_t len,
                                 GString *buffer, struct ms_error *err)
{
    g_string_set_size(buffer, MIN(len, (uint64_t)file->info.st_size));
    size_t got;
    MS_TRY(ms_read_range(&file->fd, buffer->str, buffer->len, offset, &got, err));
    g_string_truncate(buffer, got);
    return MS_OK;
}

static enum ms_status name_file(const struct ms_yarilo_index *index, const char *name,
                                struct ms_error *err)
{
    g_autofree char *path = g_build_filename(index->root->path, index->dir, name, nullptr);
    return ms_error_prefix(err, "read %s", path);
}

static uint64_t aligned(uint64_t offset)
{
    return (offset + EXTENSION_ALIGNMENT - 1) / EXTENSION_ALIGNMENT * EXTENSION_ALIGNMENT;
}

/* Leaves the GUID empty if the header has none. Returns false if an extension is damaged. */
static bool find_guid(struct ms_bytes header, struct ms_mailbox_id *id)
{
    static const uint8_t unset[GUID_BYTES];
    uint64_t at = aligned(load_u16(header.data + AT_BASE_SIZE));
    while (at + EXTENSION_BYTES <= header.len) {
        const uint8_t *extension = header.data + at;
        uint32_t data_len = ms_load_u32(extension);
        size_t name_len = load_u16(extension + EXTENSION_AT_NAME_LEN);
        uint64_t data_at = aligned(at + EXTENSION_BYTES + name_len);
        if (data_at + data_len > header.len)
            return false;
        at = aligned(data_at + data_len);
        if (name_len != strlen(GUID_EXTENSION) || data_len < EXTENSION_AT_GUID + GUID_BYTES ||
            memcmp(extension + EXTENSION_BYTES, GUID_EXTENSION, name_len) != 0)
            continue;
        const uint8_t *guid = header.data + data_at + EXTENSION_AT_GUID;
        for (size_t i = 0; memcmp(guid, unset, GUID_BYTES) != 0 && i < GUID_BYTES; i++)
            g_snprintf(id->guid + 2 * i, sizeof "00", "%02x", guid[i]);
    }
    return true;
}

static enum ms_status read_header(struct ms_open_file *file, const char *dir,
                                  struct header *header_r, struct ms_error *err)
{
    g_autoptr(GString) buffer = g_string_new(nullptr);
    MS_TRY(read_bytes(file, 0, HEADER_MIN_BYTES, buffer, err));
    const uint8_t *data = ms_bytes_of(buffer).data;
    if (buffer->len < HEADER_MIN_BYTES || data[0] != INDEX_VERSION)
        return ms_fail(err, MS_FAILED, "it is not an index of version %d", INDEX_VERSION);
    *header_r = (struct header){
        .id.uidvalidity = ms_load_u32(data + AT_UIDVALIDITY),
        .size = ms_load_u32(data + AT_HEADER_SIZE),
        .record_size = ms_load_u32(data + AT_RECORD_SIZE),
        .record_count = ms_load_u32(data + AT_RECORD_COUNT),
        .index_id = ms_load_u32(data + AT_INDEX_ID),
        .next_uid = ms_load_u32(data + AT_NEXT_UID),
    };
    size_t base_size = load_u16(data + AT_BASE_SIZE);
    if (base_size < HEADER_MIN_BYTES || header_r->size < base_size ||
        header_r->size > HEADER_MAX_BYTES || header_r->record_size < sizeof(uint32_t))
        return ms_fail(err, MS_FAILED, "its header is damaged");
    MS_TRY(read_bytes(file, 0, header_r->size, buffer, err));
    if (buffer->len < header_r->size || !find_guid(ms_bytes_of(buffer), &header_r->id))
        return ms_fail(err, MS_FAILED, "its header is damaged");
    if (header_r->id.guid[0] == '\0')
        ms_identity_derive_guid(&header_r->id, dir);
    return MS_OK;
}

static void take_uids(struct ms_bytes items, size_t item_size, GArray *records)
{
    for (size_t at = 0; items.len - at >= item_size; at += item_size) {
        struct ms_record record = {.uid = ms_load_u32(items.data + at)};
        if (record.uid != 0)
            g_array_append_val(records, record);
    }
}

static void clear_uids(struct ms_yarilo_uids *uids)
{
    ms_uids_clear(&uids->added);
    ms_uids_clear(&uids->expunged);
    *uids = (struct ms_yarilo_uids){};
}

static void add_uids(GArray *records, struct ms_uids *uids)
{
    ms_records_sort(records);
    ms_records_add_uids(records, uids);
}

static enum ms_status read_base(struct ms_open_file *file, const struct header *header,
                                struct ms_yarilo_uids *base, struct ms_error *err)
{
    uint64_t len = (uint64_t)header->record_count * header->record_size;
    if (ms_bookmark_resume(&base->bookmark, file) == header->size + len)
        return MS_OK;
    clear_uids(base);
    g_autoptr(GString) buffer = g_string_new(nullptr);
    MS_TRY(read_bytes(file, header->size, len, buffer, err));
    if (buffer->len < len)
        return ms_fail(err, MS_FAILED, "it ends before its last record");
    g_autoptr(GArray) records = ms_records_new();
    take_uids(ms_bytes_of(buffer), header->record_size, records);
    add_uids(records, &base->added);
    ms_bookmark_set(&base->bookmark, file, header->size + len);
    return MS_OK;
}

/* 0 for bytes that are no length. */
static size_t entry_length(const uint8_t *entry)
{
    size_t words = 0;
    for (size_t i = 0; i < sizeof(uint32_t); i++) {
        if (entry[i] < 0x80)
            return 0;
        words = words << 7 | (entry[i] & 0x7f);
    }
    return words * sizeof(uint32_t);
}

/* The payload is u16 offset, u16 size, data. */
static void apply_patch(struct ms_bytes patch, struct replay *replay)
{
    if (patch.len < PATCH_HEAD_BYTES)
        return;
    size_t offset = load_u16(patch.data);
    size_t size = MIN(load_u16(patch.data + 2), patch.len - PATCH_HEAD_BYTES);
    if (offset > AT_NEXT_UID || offset + size < AT_NEXT_UID + sizeof(uint32_t))
        return;
    uint32_t next_uid = ms_load_u32(patch.data + PATCH_HEAD_BYTES + AT_NEXT_UID - offset);
    replay->next_uid = MAX(replay->next_uid, next_uid);
}

/* Stops at an entry, or a group of them, that is not yet written to its end. Returns how many bytes
 * are left from there. */
static size_t apply_entries(const uint8_t *next, size_t left, struct replay *replay)
{
    while (left >= ENTRY_HEAD_BYTES) {
        size_t len = entry_length(next);
        if (len < ENTRY_HEAD_BYTES || len > left)
            break;
        uint32_t type = ms_load_u32(next + sizeof(uint32_t)) & TYPE_MASK;
        struct ms_bytes payload = {next + ENTRY_HEAD_BYTES, len - ENTRY_HEAD_BYTES};
        if (type == TYPE_GROUP && payload.len >= sizeof(uint32_t) &&
            ms_load_u32(payload.data) > left)
            break;
        if (type == TYPE_ADD)
            take_uids(payload, replay->record_size, replay->added);
        else if (type == TYPE_EXPUNGE && payload.len % EXPUNGE_ITEM_BYTES == 0)
            take_uids(payload, EXPUNGE_ITEM_BYTES, replay->expunged);
        else if (type == TYPE_EXPUNGE)
            take_uids(payload, SHORT_EXPUNGE_ITEM_BYTES, replay->expunged);
        else if (type == TYPE_PATCH_HEADER)
            apply_patch(payload, replay);
        next += len;
        left -= len;
    }
    return left;
}

/* Sets *start_r to where the entries start. It is 0 for a log that says nothing: one that is
 * missing, is still getting its header, or belongs to an earlier index. */
static enum ms_status find_entries(struct ms_open_file *file, uint32_t index_id, uint64_t *start_r,
                                   struct ms_error *err)
{
    *start_r = 0;
    g_autoptr(GString) buffer = g_string_new(nullptr);
    if (file->fd >= 0)
        MS_TRY(read_bytes(file, 0, LOG_HEADER_MIN_BYTES, buffer, err));
    if (buffer->len < LOG_HEADER_MIN_BYTES)
        return MS_OK;
    const uint8_t *data = ms_bytes_of(buffer).data;
    if (load_u16(data + LOG_AT_HEADER_SIZE) < LOG_HEADER_MIN_BYTES)
        return ms_fail(err, MS_FAILED, "its header is damaged");
    if (ms_load_u32(data + LOG_AT_INDEX_ID) == index_id)
        *start_r = load_u16(data + LOG_AT_HEADER_SIZE);
    return MS_OK;
}

static enum ms_status read_log(struct ms_open_file *file, const struct header *header,
                               struct ms_yarilo_uids *log, struct ms_error *err)
{
    uint64_t start;
    MS_TRY(find_entries(file, header->index_id, &start, err));
    uint64_t resumed = start != 0 ? ms_bookmark_resume(&log->bookmark, file) : 0;
    if (resumed == 0)
        clear_uids(log);
    if (start == 0)
        return MS_OK;
    start = MAX(start, resumed);
    g_autoptr(GString) buffer = g_string_new(nullptr);
    MS_TRY(read_bytes(file, start, FILE_MAX_BYTES, buffer, err));

    g_autoptr(GArray) added = ms_records_new();
    g_autoptr(GArray) expunged = ms_records_new();
    struct replay replay = {header->record_size, log->next_uid, added, expunged};
    size_t left = apply_entries(ms_bytes_of(buffer).data, buffer->len, &replay);
    add_uids(added, &log->added);
    add_uids(expunged, &log->expunged);
    log->next_uid = replay.next_uid;
    ms_bookmark_set(&log->bookmark, file, start + buffer->len - left);
    return MS_OK;
}

void ms_yarilo_index_forget(struct ms_yarilo_index *index)
{
    clear_uids(&index->base);
    clear_uids(&index->log);
    index->names = (struct ms_bookmark){};
}

struct ms_stamp ms_yarilo_index_stamp(const struct ms_yarilo_index *index)
{
    static const char *const files[] = {INDEX_FILE, LOG_FILE, NAMES_FILE};
    struct ms_stamp stamp = {};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = ms_path_join(index->dir, files[i]);
        ms_stamp_add(&stamp, index->root, path);
    }
    return stamp;
}

static enum ms_status open_base(const struct ms_yarilo_index *index, struct ms_open_file *file_r,
                                struct header *header_r, struct ms_error *err)
{
    MS_TRY(open_file(index, INDEX_FILE, file_r, err));
    if (read_header(file_r, index->dir, header_r, err) != MS_OK)
        return name_file(index, INDEX_FILE, err);
    return MS_OK;
}

enum ms_status ms_yarilo_index_identify(const struct ms_yarilo_index *index,
                                        struct ms_mailbox_id *id_r, struct ms_error *err)
{
    MS_AUTO(ms_open_file_close) struct ms_open_file base = MS_OPEN_FILE_INIT;
    struct header header = {};
    MS_TRY(open_base(index, &base, &header, err));
    *id_r = header.id;
    return MS_OK;
}

enum ms_status ms_yarilo_index_read(struct ms_yarilo_index *index, struct ms_mailbox_id *id_r,
                                    struct ms_uids *live, uint32_t *last_uid_r,
                                    struct ms_error *err)
{
    /* Compaction replaces the index and then the log. Opened in the other order, they can never be
     * the old index and the new log, which between them lack what the old log held. */
    MS_AUTO(ms_open_file_close) struct ms_open_file log = MS_OPEN_FILE_INIT;
    MS_TRY(ms_allow_missing(open_file(index, LOG_FILE, &log, err)));
    MS_AUTO(ms_open_file_close) struct ms_open_file base = MS_OPEN_FILE_INIT;
    struct header header = {};
    MS_TRY(open_base(index, &base, &header, err));
    if (read_base(&base, &header, &index->base, err) != MS_OK)
        return name_file(index, INDEX_FILE, err);
    if (read_log(&log, &header, &index->log, err) != MS_OK)
        return name_file(index, LOG_FILE, err);

    *id_r = header.id;
    ms_uids_unite(live, &index->base.added);
    ms_uids_unite(live, &index->log.added);
    /* Either file may be the newer. */
    uint32_t next_uid = MAX(1, MAX(header.next_uid, index->log.next_uid));
    *last_uid_r = MAX(next_uid - 1, ms_uids_last(live));
    ms_uids_subtract(live, &index->log.expunged);
    return MS_OK;
}

/* The line ends with LF, which stops the digits. */
static void take_name(struct ms_line line, GArray *records)
{
    const char *name = line.text;
    uint64_t uid;
    if (!ms_number_take(&name, UINT32_MAX, &uid) || uid == 0 || *name++ != '\t')
        return;
    size_t len = line.len - (size_t)(name - line.text);
    const char *tab = memchr(name, '\t', len);
    if (tab != nullptr)
        len = (size_t)(tab - name);
    struct ms_record record = {.uid = (uint32_t)uid,
                               .key = len > 0 ? ms_maildir_key(name, len) : 0};
    g_array_append_val(records, record);
}

enum ms_status ms_yarilo_index_read_names(struct ms_yarilo_index *index, struct ms_roster *roster,
                                          struct ms_error *err)
{
    MS_AUTO(ms_open_file_close) struct ms_open_file file = MS_OPEN_FILE_INIT;
    MS_TRY(ms_allow_missing(open_file(index, NAMES_FILE, &file, err)));
    MS_AUTO(ms_lines_clear) struct ms_lines lines = ms_lines_of_file(&file.fd);
    uint64_t start = lines.offset = ms_bookmark_resume(&index->names, &file);
    uint64_t end = start;
    g_autoptr(GArray) records = ms_records_new();
    for (struct ms_line line; file.fd >= 0 && ms_lines_next(&lines, &line);) {
        if (line.finished) {
            take_name(line, records);
            end = line.end;
        }
    }
    if (lines.status != MS_OK) {
        *err = lines.error;
        return name_file(index, NAMES_FILE, err);
    }
    if (start == 0)
        ms_roster_empty(roster);
    ms_roster_add(roster, records);
    ms_bookmark_set(&index->names, &file, end);
    return MS_OK;
}
