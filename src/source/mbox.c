/* The mbox driver. A message is known by a hash of its content, so it keeps its UID wherever a
 * rewrite moves it, and every read proves that it found the right bytes. */
#include "base/metrics.h"
#include "source/mbox_format.h"
#include "source/mbox_layout.h"
#include "source/uid_map.h"

enum {
    /* A smaller file is scanned whole after every change, which leaves nothing to guess. */
    RESUME_MIN_BYTES = 1 << 20,
    /* The messages that must still be in place for growth to count as an append. */
    RESUME_SAMPLES = 8,
    SAMPLE_MAX_BYTES = 1 << 20,
    SCAN_MAX_TRIES = 3,
    READ_MAX_TRIES = 4,
};

struct mbox {
    struct ms_folder folder;
    struct ms_uid_map map;
    struct ms_mbox_file *file; /* NULL at rest */
};

static enum ms_status mbox_reach(struct ms_store *store, struct ms_error *err)
{
    return ms_root_refresh(&store->root, err);
}

static void mbox_init(struct ms_folder *folder)
{
    ms_uid_map_init(&((struct mbox *)folder)->map, folder->store->state_dir, folder->place);
}

static void mbox_rest(struct ms_folder *folder)
{
    ms_mbox_file_close(&((struct mbox *)folder)->file);
}

static void mbox_clear(struct ms_folder *folder)
{
    mbox_rest(folder);
    ms_uid_map_clear(&((struct mbox *)folder)->map);
}

static enum ms_status mbox_refresh(struct ms_folder *folder, struct ms_error *err)
{
    struct ms_stamp stamp = {};
    if (!ms_stamp_add(&stamp, &folder->store->root, folder->place) && errno == ENOENT)
        return ms_fail(err, MS_NOT_FOUND, "no such folder");

    struct ms_uid_map_header header;
    MS_TRY(ms_uid_map_peek(&((struct mbox *)folder)->map, &header, err));
    folder->id = header.id;
    folder->stamp = stamp;
    folder->stamp.hash += header.mark.repairs;
    return MS_OK;
}

static enum ms_status reopen(struct mbox *mbox, struct ms_error *err)
{
    ms_mbox_file_close(&mbox->file);
    enum ms_status status =
        ms_mbox_file_open(&mbox->folder.store->root, mbox->folder.place, &mbox->file, err);
    /* The folder as a whole is gone, which says nothing of any one message. */
    return status == MS_NOT_FOUND ? (err->status = MS_FAILED) : status;
}

static const struct ms_record *last_record(const struct mbox *mbox)
{
    const GArray *records = mbox->map.records;
    const struct ms_record *last = nullptr;
    for (guint i = 0; i < records->len; i++) {
        if (last == nullptr || ms_records_at(records, i)->offset > last->offset)
            last = ms_records_at(records, i);
    }
    return last;
}

static bool samples_are_in_place(const struct mbox *mbox, const struct ms_record *last)
{
    const GArray *records = mbox->map.records;
    g_autoptr(GString) message = g_string_new(nullptr);
    for (size_t i = 0; i < RESUME_SAMPLES; i++) {
        const struct ms_record *sample = ms_records_at(records, i * records->len / RESUME_SAMPLES);
        int64_t received;
        struct ms_error ignored;
        if (sample != last && sample->len <= SAMPLE_MAX_BYTES &&
            ms_mbox_read(mbox->file, sample, message, &received, &ignored) != MS_OK)
            return false;
    }
    return true;
}

static bool looks_appended_to(const struct mbox *mbox, struct ms_scan_mark now,
                              const struct ms_record *last)
{
    struct ms_scan_mark before = mbox->map.header.mark;
    return last != nullptr && !ms_mbox_file_is_packed(mbox->file) && now.size >= RESUME_MIN_BYTES &&
           now.inode == before.inode && (now.size > before.size || now.stamp == before.stamp) &&
           now.repairs == before.repairs && samples_are_in_place(mbox, last);
}

/* Scans from the last known message on. MS_STALE: that message is not as it was. */
static enum ms_status scan_appended(struct mbox *mbox, struct ms_scan_mark mark,
                                    struct ms_record last, struct ms_error *err)
{
    g_autoptr(GArray) found = ms_records_new();
    if (ms_mbox_scan(mbox->file, last.offset, last.key, found, err) != MS_OK || found->len == 0 ||
        ms_records_at(found, 0)->offset != last.offset)
        return MS_STALE;
    struct ms_record *again = ms_records_at(found, 0);
    if (again->key == last.key && again->len == last.len)
        return ms_uid_map_append(&mbox->map, g_array_remove_index(found, 0), mark, err);

    /* It was caught half written. If it has more text now, it needs a UID that is not indexed. */
    if (again->key == last.key)
        again->uid = last.uid;
    g_autoptr(GString) message = g_string_new(nullptr);
    int64_t received;
    if (ms_mbox_read(mbox->file, &last, message, &received, err) != MS_OK)
        return MS_STALE;
    g_autoptr(GArray) records = g_array_copy(mbox->map.records);
    g_array_remove_index(records,
                         (guint)(ms_records_find(records, last.uid) - ms_records_at(records, 0)));
    g_array_append_vals(records, found->data, found->len);
    return ms_uid_map_replace(&mbox->map, records, mark, err);
}

static int compare_keys(const void *left, const void *right)
{
    uint64_t a = (*(struct ms_record *const *)left)->key;
    uint64_t b = (*(struct ms_record *const *)right)->key;
    return (a > b) - (a < b);
}

/* The sort is stable, so copies of one message stay in their order. */
static GPtrArray *sorted_by_key(const GArray *records)
{
    GPtrArray *sorted = g_ptr_array_sized_new(records->len);
    for (guint i = 0; i < records->len; i++)
        g_ptr_array_add(sorted, ms_records_at(records, i));
    g_ptr_array_sort(sorted, compare_keys);
    return sorted;
}

/* Gives each found message the UID that it had before, and returns how many had one. */
static guint carry_uids(const GArray *known, GArray *found)
{
    g_autoptr(GPtrArray) old = sorted_by_key(known);
    g_autoptr(GPtrArray) new = sorted_by_key(found);
    guint carried = 0;
    for (guint i = 0, j = 0; i < old->len && j < new->len;) {
        int order = compare_keys(&old->pdata[i], &new->pdata[j]);
        if (order == 0) {
            ((struct ms_record *)new->pdata[j])->uid = ((struct ms_record *)old->pdata[i])->uid;
            carried++;
        }
        i += order <= 0;
        j += order >= 0;
    }
    return carried;
}

/* MS_STALE, only if `may_retry`: messages are missing from a file that is still being rewritten. */
static enum ms_status scan_whole(struct mbox *mbox, struct ms_scan_mark mark, uint64_t last_key,
                                 bool may_retry, struct ms_error *err)
{
    const struct ms_root *root = &mbox->folder.store->root;
    g_autoptr(GArray) found = ms_records_new();
    if (ms_mbox_scan(mbox->file, 0, last_key, found, err) != MS_OK) {
        g_autofree char *path = ms_path_join(root->path, mbox->folder.place);
        return ms_error_prefix(err, "read %s", path);
    }
    if (carry_uids(mbox->map.records, found) < mbox->map.records->len && may_retry &&
        ms_stamp_of(root, mbox->folder.place).hash != mark.stamp)
        return MS_STALE;
    return ms_uid_map_replace(&mbox->map, found, mark, err);
}

static enum ms_status scan(struct mbox *mbox, bool repair, bool may_retry, struct ms_error *err)
{
    struct ms_root *root = &mbox->folder.store->root;
    MS_TRY(ms_root_refresh(root, err));
    struct ms_stamp stamp = ms_stamp_of(root, mbox->folder.place);
    MS_TRY(reopen(mbox, err));
    struct ms_scan_mark before = mbox->map.header.mark;
    if (!repair && before.settled && before.stamp == stamp.hash)
        return MS_OK;

    struct ms_scan_mark now = {
        .stamp = stamp.hash,
        .settled = !stamp.recent,
        .inode = ms_mbox_file_info(mbox->file)->st_ino,
        .size = (uint64_t)ms_mbox_file_info(mbox->file)->st_size,
        .repairs = before.repairs + repair,
    };
    const struct ms_record *last = last_record(mbox);
    enum ms_status status =
        looks_appended_to(mbox, now, last) ? scan_appended(mbox, now, *last, err) : MS_STALE;
    if (status != MS_STALE)
        return status;
    return scan_whole(mbox, now, last != nullptr ? last->key : 0, may_retry, err);
}

/* Brings the map up to date with the file. `repair` is for when it only seems to be. */
static enum ms_status update_map(struct mbox *mbox, bool repair, struct ms_error *err)
{
    enum ms_status status = ms_uid_map_lock(&mbox->map, err);
    if (status == MS_OK) {
        int tries = 0;
        do {
            status = scan(mbox, repair, ++tries < SCAN_MAX_TRIES, err);
        } while (status == MS_STALE);
    }
    ms_uid_map_unlock(&mbox->map);
    return status;
}

static enum ms_status mbox_list(struct ms_folder *folder, struct ms_listing *listing,
                                struct ms_error *err)
{
    struct mbox *mbox = (struct mbox *)folder;
    MS_TRY(update_map(mbox, folder->is_doubted, err));
    folder->id = mbox->map.header.id;
    listing->last_uid = mbox->map.header.last_uid;
    ms_records_add_uids(mbox->map.records, &listing->uids);
    return MS_OK;
}

static char *mbox_describe(struct ms_folder *folder, uint32_t uid)
{
    const struct ms_record *record = ms_records_find(((struct mbox *)folder)->map.records, uid);
    g_autofree char *path = ms_path_join(folder->store->root.path, folder->place);
    if (record == nullptr)
        return g_steal_pointer(&path);
    return g_strdup_printf("%s at byte %" G_GUINT64_FORMAT, path, record->offset);
}

static enum ms_status read_mapped(struct mbox *mbox, uint32_t uid,
                                  struct ms_stored_message *message_r, struct ms_error *err)
{
    if (strcmp(mbox->map.header.id.guid, mbox->folder.id.guid) != 0)
        return ms_fail(err, MS_STALE, "the folder has a new UIDVALIDITY");
    const struct ms_record *record = ms_records_find(mbox->map.records, uid);
    if (record == nullptr)
        return ms_fail(err, MS_NOT_FOUND, "the message has left it");

    GString *message = mbox->folder.store->message;
    int64_t received;
    int64_t start = ms_metric_clock();
    MS_TRY(ms_mbox_read(mbox->file, record, message, &received, err));
    ms_metric_since(MS_METRIC_READ_TIME, start);
    if (received == 0)
        received = ms_mbox_file_info(mbox->file)->st_mtim.tv_sec;
    *message_r = (struct ms_stored_message){message->str, message->len, received};
    return MS_OK;
}

static enum ms_status mbox_read(struct ms_folder *folder, uint32_t uid,
                                struct ms_stored_message *message_r, struct ms_error *err)
{
    struct mbox *mbox = (struct mbox *)folder;
    /* A file that is broken as a whole is no reason to give up on this message for good. */
    if (mbox->file == nullptr && reopen(mbox, err) != MS_OK)
        return err->status = MS_FAILED;
    enum ms_status status = read_mapped(mbox, uid, message_r, err);
    for (int tries = 1; status == MS_STALE && tries < READ_MAX_TRIES; tries++) {
        if (update_map(mbox, tries > 1, err) != MS_OK)
            return err->status = MS_FAILED;
        status = read_mapped(mbox, uid, message_r, err);
    }
    if (status == MS_OK)
        return MS_OK;
    if (status == MS_STALE || status == MS_INVALID)
        err->status = MS_FAILED;
    g_autofree char *where = mbox_describe(folder, uid);
    return ms_error_prefix(err, "read %s", where);
}

const struct ms_driver ms_mbox_driver = {
    .name = "mbox",
    .folder_size = sizeof(struct mbox),
    .check = ms_mbox_check,
    .detect = ms_mbox_detect,
    .reach = mbox_reach,
    .discover = ms_mbox_discover,
    .init = mbox_init,
    .clear = mbox_clear,
    .rest = mbox_rest,
    .refresh = mbox_refresh,
    .list = mbox_list,
    .read = mbox_read,
    .describe = mbox_describe,
};
