/* The Maildir driver. UIDs are those of dovecot-uidlist, or ours while there is none. */
#include "source/maildir_flags.h"
#include "source/maildir_layout.h"
#include "source/maildir_own_uids.h"
#include "source/uidlist.h"

struct maildir {
    struct ms_folder folder;
    struct ms_maildir_files *files;
    struct ms_uidlist uidlist;
    bool has_uidlist;
    struct ms_own_uids own;
    struct ms_roster roster; /* from one of the two */
    char *keywords_path;     /* beside the list */
    /* Of the last listing: */
    struct ms_stamp keywords_stamp;
    struct ms_uids uids;
};

static enum ms_status maildir_reach(struct ms_store *store, struct ms_error *err)
{
    MS_TRY(ms_root_refresh(&store->root, err));
    /* Without this, an unmounted control directory would give every folder new UIDs. */
    return store->control.path != nullptr ? ms_root_refresh(&store->control, err) : MS_OK;
}

/* Under CONTROL=, INBOX has a directory of its own like any other folder. */
static const char *control_dir(const struct ms_folder *folder)
{
    const struct ms_location *location = &folder->store->location;
    const char *inbox = location->inbox != nullptr ? location->inbox : "";
    if (location->control == nullptr || strcmp(folder->place, inbox) != 0)
        return folder->place;
    return location->layout == MS_LAYOUT_FS ? MS_INBOX : "." MS_INBOX;
}

static void maildir_init(struct ms_folder *folder)
{
    struct maildir *maildir = (struct maildir *)folder;
    struct ms_store *store = folder->store;
    maildir->files = ms_maildir_files_new(&store->root, folder->place, store->watcher);
    maildir->uidlist.root = store->control.path != nullptr ? &store->control : &store->root;
    maildir->uidlist.path = ms_path_join(control_dir(folder), MS_UIDLIST_NAME);
    maildir->keywords_path = ms_path_join(control_dir(folder), MS_KEYWORDS_NAME);
    ms_uid_map_init(&maildir->own.map, store->state_dir, folder->place);
    ms_roster_init(&maildir->roster, ms_maildir_files_changes(maildir->files));
}

static void maildir_clear(struct ms_folder *folder)
{
    struct maildir *maildir = (struct maildir *)folder;
    ms_roster_clear(&maildir->roster);
    ms_maildir_files_free(&maildir->files);
    g_free(maildir->uidlist.path);
    g_free(maildir->keywords_path);
    ms_uid_map_clear(&maildir->own.map);
    ms_uids_clear(&maildir->uids);
}

static void maildir_rest(struct ms_folder *folder)
{
    ms_maildir_files_rest(((struct maildir *)folder)->files);
}

/* Takes the outcome of reading the list. */
static enum ms_status note_uidlist(struct maildir *maildir, enum ms_status status)
{
    MS_TRY(ms_allow_missing(status));
    maildir->has_uidlist = status == MS_OK;
    return MS_OK;
}

static enum ms_status maildir_refresh(struct ms_folder *folder, struct ms_error *err)
{
    struct maildir *maildir = (struct maildir *)folder;
    struct ms_stamp stamp = ms_stamp_of(maildir->uidlist.root, maildir->uidlist.path);
    ms_stamp_add(&stamp, maildir->uidlist.root, maildir->keywords_path);
    MS_TRY(ms_maildir_files_stamp(maildir->files, &stamp, err));

    if (!ms_stamp_holds(folder->stamp, stamp))
        MS_TRY(note_uidlist(maildir, ms_uidlist_identify(&maildir->uidlist, &folder->id, err)));
    if (!maildir->has_uidlist) {
        struct ms_uid_map_header header;
        MS_TRY(ms_uid_map_peek(&maildir->own.map, &header, err));
        folder->id = header.id;
        /* A file that is rewritten in place changes no directory. */
        stamp.hash += header.mark.repairs;
    }
    folder->stamp = stamp;
    return MS_OK;
}

/* Brings the roster up to date with whoever gives out the UIDs, and then the files. */
static enum ms_status read_uids(struct maildir *maildir, uint32_t *last_uid_r, struct ms_error *err)
{
    struct ms_folder *folder = &maildir->folder;
    /* The list first: Dovecot writes a record only once its file is in place, so a record whose
     * file we then do not see is of expunged mail. */
    MS_TRY(note_uidlist(maildir,
                        ms_uidlist_read(&maildir->uidlist, &maildir->roster, &folder->id, err)));
    if (maildir->has_uidlist) {
        maildir->own.edition = 0;
        *last_uid_r = maildir->uidlist.last_uid;
        return ms_maildir_files_scan(maildir->files, err);
    }
    MS_TRY(ms_own_uids_assign(&maildir->own, maildir->files, &maildir->roster, folder->is_doubted,
                              err));
    folder->id = maildir->own.map.header.id;
    *last_uid_r = maildir->own.map.header.last_uid;
    return MS_OK;
}

/* The records whose file is there. Where a key repeats, the last wins. */
static GArray *pick_present(const struct maildir *maildir, const GArray *records)
{
    const struct ms_roster *roster = &maildir->roster;
    GArray *present = ms_records_new();
    for (guint i = 0; i < records->len; i++) {
        const struct ms_record *record = ms_records_at(records, i);
        if (ms_maildir_files_name(maildir->files, record->key) != nullptr &&
            (!roster->shares_keys || ms_roster_uid(roster, record->key) == record->uid))
            g_array_append_vals(present, record, 1);
    }
    return present;
}

/* Only the messages that have changed since the last listing are looked at. */
static enum ms_status maildir_list(struct ms_folder *folder, struct ms_listing *listing,
                                   struct ms_error *err)
{
    struct maildir *maildir = (struct maildir *)folder;
    struct ms_key_changes *changes = ms_maildir_files_changes(maildir->files);
    if (folder->is_doubted) {
        ms_maildir_files_doubt(maildir->files);
        maildir->uidlist.bookmark = (struct ms_bookmark){};
    }
    MS_TRY(read_uids(maildir, &listing->last_uid, err));
    struct ms_stamp keywords = ms_stamp_of(maildir->uidlist.root, maildir->keywords_path);
    if (!ms_stamp_holds(maildir->keywords_stamp, keywords))
        ms_key_changes_add_all(changes);
    maildir->keywords_stamp = keywords;

    g_autoptr(GArray) changed = ms_roster_changed(&maildir->roster);
    g_autoptr(GArray) present = pick_present(maildir, changed);
    if (changes->all)
        ms_uids_clear(&maildir->uids);
    else
        ms_records_remove_uids(changed, &maildir->uids);
    g_autoptr(GHashTable) flags = ms_maildir_flags_of(listing->flags, &maildir->uids);
    MS_TRY(ms_maildir_flags_add(flags, maildir->files, present, maildir->uidlist.root,
                                maildir->keywords_path, err));
    ms_records_add_uids(present, &maildir->uids);
    ms_key_changes_clear(changes);

    g_clear_pointer(&listing->flags, g_hash_table_unref);
    listing->flags = g_steal_pointer(&flags);
    listing->uids = ms_uids_copy(&maildir->uids);
    listing->unnumbered = ms_maildir_files_count(maildir->files) - ms_uids_size(&maildir->uids);
    return MS_OK;
}

static enum ms_status maildir_read(struct ms_folder *folder, uint32_t uid,
                                   struct ms_stored_message *message_r, struct ms_error *err)
{
    struct maildir *maildir = (struct maildir *)folder;
    return ms_maildir_files_read(maildir->files, ms_records_key(maildir->roster.records, uid),
                                 folder->store->message, message_r, err);
}

static uint64_t maildir_prefetch(struct ms_folder *folder, uint32_t uid, uint64_t room)
{
    struct maildir *maildir = (struct maildir *)folder;
    return ms_maildir_files_prefetch(maildir->files, ms_records_key(maildir->roster.records, uid),
                                     room);
}

static char *maildir_describe(struct ms_folder *folder, uint32_t uid)
{
    struct maildir *maildir = (struct maildir *)folder;
    return ms_maildir_files_path(maildir->files, ms_records_key(maildir->roster.records, uid));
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
