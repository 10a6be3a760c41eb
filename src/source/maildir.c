/* The Maildir driver. UIDs are those of dovecot-uidlist, or ours while there is none. */
#include "source/maildir_flags.h"
#include "source/maildir_layout.h"
#include "source/uid_map.h"
#include "source/uidlist.h"

enum {
    /* The files that a listing checks for new content, as a stat() of each would be too slow. */
    SAMPLE_FILES = 256
};

struct maildir {
    struct ms_folder folder;
    struct ms_maildir_files *files;
    const struct ms_root *uidlist_root;
    char *uidlist_path;
    char *keywords_path; /* beside it */
    bool has_uidlist;
    struct ms_uid_map map;
    GArray *records; /* of the listed messages */
};

static enum ms_status maildir_reach(struct ms_store *store, struct ms_error *err)
{
    MS_TRY(ms_root_refresh(&store->root, err));
    /* Without this, an unmounted control directory would give every folder new UIDs. */
    return store->control.path != NULL ? ms_root_refresh(&store->control, err) : MS_OK;
}

/* Under CONTROL=, INBOX has a directory of its own like any other folder. */
static const char *control_dir(const struct ms_folder *folder)
{
    const struct ms_location *location = &folder->store->location;
    const char *inbox = location->inbox != NULL ? location->inbox : "";
    if (location->control == NULL || strcmp(folder->place, inbox) != 0)
        return folder->place;
    return location->layout == MS_LAYOUT_FS ? MS_INBOX : "." MS_INBOX;
}

static void maildir_init(struct ms_folder *folder)
{
    struct maildir *maildir = (struct maildir *)folder;
    struct ms_store *store = folder->store;
    maildir->files = ms_maildir_files_new(&store->root, folder->place);
    maildir->uidlist_root = store->control.path != NULL ? &store->control : &store->root;
    maildir->uidlist_path = ms_path_join(control_dir(folder), MS_UIDLIST_NAME);
    maildir->keywords_path = ms_path_join(control_dir(folder), MS_KEYWORDS_NAME);
    ms_uid_map_init(&maildir->map, store->state_dir, folder->place);
    maildir->records = ms_records_new();
}

static void maildir_clear(struct ms_folder *folder)
{
    struct maildir *maildir = (struct maildir *)folder;
    ms_maildir_files_free(&maildir->files);
    g_free(maildir->uidlist_path);
    g_free(maildir->keywords_path);
    ms_uid_map_clear(&maildir->map);
    g_array_unref(maildir->records);
}

static void maildir_rest(struct ms_folder *folder)
{
    ms_maildir_files_rest(((struct maildir *)folder)->files);
}

/* Takes over the list's identity if there is a list. `records` may be NULL. */
static enum ms_status read_uidlist(struct maildir *maildir, GArray *records,
                                   struct ms_uidlist *list_r, struct ms_error *err)
{
    enum ms_status status =
        ms_uidlist_read(maildir->uidlist_root, maildir->uidlist_path, records, list_r, err);
    if (status != MS_OK && status != MS_NOT_FOUND)
        return status;
    maildir->has_uidlist = status == MS_OK;
    if (maildir->has_uidlist)
        maildir->folder.id = list_r->id;
    return MS_OK;
}

static enum ms_status maildir_refresh(struct ms_folder *folder, struct ms_error *err)
{
    struct maildir *maildir = (struct maildir *)folder;
    struct ms_stamp stamp = ms_stamp_of(maildir->uidlist_root, maildir->uidlist_path);
    ms_stamp_add(&stamp, maildir->uidlist_root, maildir->keywords_path);
    MS_TRY(ms_maildir_files_stamp(maildir->files, &stamp, err));

    struct ms_uidlist list;
    if (!ms_stamp_holds(folder->stamp, stamp))
        MS_TRY(read_uidlist(maildir, NULL, &list, err));
    if (!maildir->has_uidlist) {
        struct ms_uid_map_header header;
        MS_TRY(ms_uid_map_peek(&maildir->map, &header, err));
        folder->id = header.id;
        /* A file that is rewritten in place changes no directory. */
        stamp.hash += header.mark.repairs;
    }
    folder->stamp = stamp;
    return MS_OK;
}

static void set_records(struct maildir *maildir, GArray *records)
{
    g_array_unref(maildir->records);
    maildir->records = records;
}

/* Archives keep whole seconds, so a file that was restored from one counts as the same. */
static bool is_rewritten(const struct ms_record *before, const struct ms_record *now)
{
    uint64_t whole_seconds = before->offset - before->offset % MS_NS_PER_SEC;
    return before->offset != 0 && (now->len != before->len ||
                                   (now->offset != before->offset && now->offset != whole_seconds));
}

/* Takes the UID from each `step`th record whose file has new content. Returns whether any has. */
static bool renew_rewritten(struct maildir *maildir, GArray *records, guint step)
{
    bool found = false;
    for (guint i = 0; i < records->len; i += step) {
        struct ms_record *record = ms_records_at(records, i);
        struct ms_record now = {.len = record->len, .offset = record->offset, .key = record->key};
        ms_maildir_files_measure(maildir->files, &now);
        if (is_rewritten(record, &now)) {
            *record = now;
            found = true;
        }
    }
    return found;
}

/* A file that has left is forgotten, so that it gets a new UID if it comes back. */
static enum ms_status assign_uids(struct maildir *maildir, struct ms_error *err)
{
    struct ms_uid_map *map = &maildir->map;
    MS_TRY(ms_uid_map_lock(map, err));
    MS_TRY(ms_maildir_files_scan(maildir->files, err));

    g_autoptr(GArray) added = ms_records_new();
    g_autoptr(GArray) present = ms_maildir_files_match(maildir->files, map->records, added);
    for (guint i = 0; i < added->len; i++)
        ms_maildir_files_measure(maildir->files, ms_records_at(added, i));
    guint step = maildir->folder.is_doubted ? 1 : 1 + present->len / SAMPLE_FILES;
    bool rewritten = renew_rewritten(maildir, present, step);
    if (rewritten && step > 1)
        renew_rewritten(maildir, present, 1);

    struct ms_scan_mark mark = {.repairs = map->header.mark.repairs + rewritten};
    if (present->len == map->records->len && !rewritten) {
        MS_TRY(ms_uid_map_append(map, added, mark, err));
    } else {
        g_array_append_vals(present, added->data, added->len);
        MS_TRY(ms_uid_map_replace(map, present, mark, err));
    }
    set_records(maildir, g_array_copy(map->records));
    maildir->folder.id = map->header.id;
    return MS_OK;
}

static enum ms_status maildir_list(struct ms_folder *folder, struct ms_listing *listing,
                                   struct ms_error *err)
{
    struct maildir *maildir = (struct maildir *)folder;
    /* The list first: Dovecot writes a record only once its file is in place, so a record whose
     * file we then do not see is of expunged mail. */
    g_autoptr(GArray) recorded = ms_records_new();
    struct ms_uidlist list;
    MS_TRY(read_uidlist(maildir, recorded, &list, err));

    if (maildir->has_uidlist) {
        MS_TRY(ms_maildir_files_scan(maildir->files, err));
        set_records(maildir, ms_maildir_files_match(maildir->files, recorded, NULL));
        listing->unnumbered = ms_maildir_files_count(maildir->files) - maildir->records->len;
        listing->last_uid = list.last_uid;
    } else {
        enum ms_status status = assign_uids(maildir, err);
        ms_uid_map_unlock(&maildir->map);
        MS_TRY(status);
        listing->last_uid = maildir->map.header.last_uid;
    }
    ms_records_add_uids(maildir->records, &listing->uids);
    return ms_maildir_flags_list(maildir->files, maildir->records, maildir->uidlist_root,
                                 maildir->keywords_path, listing, err);
}

static enum ms_status maildir_read(struct ms_folder *folder, uint32_t uid,
                                   struct ms_stored_message *message_r, struct ms_error *err)
{
    struct maildir *maildir = (struct maildir *)folder;
    return ms_maildir_files_read(maildir->files, ms_records_key(maildir->records, uid),
                                 folder->store->message, message_r, err);
}

static uint64_t maildir_prefetch(struct ms_folder *folder, uint32_t uid, uint64_t room)
{
    struct maildir *maildir = (struct maildir *)folder;
    return ms_maildir_files_prefetch(maildir->files, ms_records_key(maildir->records, uid), room);
}

static char *maildir_describe(struct ms_folder *folder, uint32_t uid)
{
    struct maildir *maildir = (struct maildir *)folder;
    return ms_maildir_files_path(maildir->files, ms_records_key(maildir->records, uid));
}

const struct ms_driver ms_maildir_driver = {
    .name = "maildir",
    .folder_size = sizeof(struct maildir),
    .detect = ms_maildir_detect,
    .reach = maildir_reach,
    .discover = ms_maildir_discover,
    .init = maildir_init,
    .clear = maildir_clear,
    .rest = maildir_rest,
    .refresh = maildir_refresh,
    .list = maildir_list,
    .read = maildir_read,
    .prefetch = maildir_prefetch,
    .describe = maildir_describe,
};
