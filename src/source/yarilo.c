/* The driver for yarilo's Maildir store. The folders are those of the Maildir++ tree; identities
 * and UIDs come from yarilo's mail index, which may lie elsewhere. yarilo-uidlist is never read:
 * it lacks most UIDs, and its UIDVALIDITY and GUID are not the ones that clients see. */
#include "source/identity.h"
#include "source/maildir_files.h"
#include "source/maildir_layout.h"
#include "source/walk.h"
#include "source/yarilo_index.h"

struct yarilo {
    struct ms_folder folder;
    struct ms_maildir_files *files;
    struct ms_yarilo_index index;
    struct ms_roster roster;
    struct ms_stamp named_stamp; /* of the index, when the roster was read */
    struct ms_uids fileless;     /* in the roster, and named after a file that is not there */
};

static enum ms_status yarilo_check(const struct ms_location *location, struct ms_error *err)
{
    if (location->control == nullptr)
        return ms_fail(err, MS_INVALID, "yarilo's store needs INDEX=, the root of its mail index");
    return MS_OK;
}

static enum ms_status yarilo_reach(struct ms_store *store, struct ms_error *err)
{
    MS_TRY(ms_root_refresh(&store->root, err));
    MS_TRY(ms_root_refresh(&store->control, err));
    return store->inbox.path != nullptr ? ms_root_refresh(&store->inbox, err) : MS_OK;
}

/* On disk, dots part the levels. Inside a level, the escape character and two hex digits stand for
 * a byte. */
static char *name_of(const char *on_disk, const void *context)
{
    const struct ms_location *location = context;
    GString *name = g_string_new(nullptr);
    for (const char *next = on_disk; *next != '\0'; next++) {
        int byte = 0;
        if (*next == location->escape && g_ascii_isxdigit(next[1]) && g_ascii_isxdigit(next[2]))
            byte = g_ascii_xdigit_value(next[1]) << 4 | g_ascii_xdigit_value(next[2]);
        if (byte != 0)
            next += 2;
        else
            byte = *next == '.' ? location->separator : *next;
        g_string_append_c(name, (char)byte);
    }
    return g_string_free(name, FALSE);
}

static enum ms_status yarilo_discover(struct ms_store *store, struct ms_folder_table **table_r,
                                      struct ms_error *err)
{
    const struct ms_location *location = &store->location;
    *table_r = ms_folder_table_new((struct ms_naming){
        .separator = location->separator,
        /* Without escapes, "A.B" and "A/B" are one directory. */
        .other_separator = location->escape == '\0' ? '.' : location->separator,
        .exact_unicode = location->exact_unicode,
        .prefix = location->prefix,
    });
    if (!ms_maildir_is_folder(store->inbox.path != nullptr ? &store->inbox : &store->root, ""))
        return ms_fail(err, MS_FAILED, "%s holds no Maildir (no cur or new): is it mounted?",
                       store->inbox.path != nullptr ? store->inbox.path : store->root.path);
    ms_folder_table_add(*table_r, MS_INBOX, "");
    struct ms_walk walk = {
        .root = &store->root,
        .table = *table_r,
        .utf8 = location->utf8,
        .judge = ms_maildir_judge_plus,
        .rename = name_of,
        .context = location,
    };
    return ms_walk_folders(&walk, err);
}

static void yarilo_init(struct ms_folder *folder)
{
    struct yarilo *yarilo = (struct yarilo *)folder;
    struct ms_store *store = folder->store;
    bool apart = *folder->place == '\0' && store->inbox.path != nullptr;
    yarilo->files =
        ms_maildir_files_new(apart ? &store->inbox : &store->root, folder->place, store->watcher);
    /* The index's directories are named in UTF-8, whatever the Maildir's are. */
    yarilo->index.dir = ms_walk_decode(folder->place, store->location.utf8);
    yarilo->index.root = &store->control;
    ms_roster_init(&yarilo->roster, ms_maildir_files_changes(yarilo->files));
}

static void yarilo_clear(struct ms_folder *folder)
{
    struct yarilo *yarilo = (struct yarilo *)folder;
    ms_roster_clear(&yarilo->roster);
    ms_maildir_files_free(&yarilo->files);
    ms_yarilo_index_forget(&yarilo->index);
    g_free(yarilo->index.dir);
    ms_uids_clear(&yarilo->fileless);
}

static void yarilo_rest(struct ms_folder *folder)
{
    ms_maildir_files_rest(((struct yarilo *)folder)->files);
}

/* A folder that was never opened has no UIDs yet, and an identity that gives way to yarilo's. */
static enum ms_status allow_unopened(struct yarilo *yarilo, enum ms_status status)
{
    if (status != MS_NOT_FOUND)
        return status;
    yarilo->folder.id = (struct ms_mailbox_id){};
    ms_identity_derive_guid(&yarilo->folder.id, yarilo->index.dir);
    return MS_OK;
}

static enum ms_status yarilo_refresh(struct ms_folder *folder, struct ms_error *err)
{
    struct yarilo *yarilo = (struct yarilo *)folder;
    struct ms_stamp stamp = ms_yarilo_index_stamp(&yarilo->index);
    MS_TRY(ms_maildir_files_stamp(yarilo->files, &stamp, err));
    if (!ms_stamp_holds(folder->stamp, stamp))
        MS_TRY(allow_unopened(yarilo, ms_yarilo_index_identify(&yarilo->index, &folder->id, err)));
    folder->stamp = stamp;
    return MS_OK;
}

/* The index first: yarilo adds a message only once its file is in place, so one whose file we then
 * do not see is gone. */
static enum ms_status find_files(struct yarilo *yarilo, struct ms_error *err)
{
    struct ms_stamp stamp = ms_yarilo_index_stamp(&yarilo->index);
    MS_TRY(ms_yarilo_index_read_names(&yarilo->index, &yarilo->roster, err));
    MS_TRY(ms_maildir_files_scan(yarilo->files, err));
    yarilo->named_stamp = stamp;
    return MS_OK;
}

static void update_fileless(struct yarilo *yarilo)
{
    g_autoptr(GArray) changed = ms_roster_changed(&yarilo->roster);
    g_autoptr(GArray) fileless = ms_records_new();
    for (guint i = 0; i < changed->len; i++) {
        const struct ms_record *record = ms_records_at(changed, i);
        if (record->key != 0 && ms_maildir_files_name(yarilo->files, record->key) == nullptr)
            g_array_append_vals(fileless, record, 1);
    }
    if (yarilo->roster.changes->all)
        ms_uids_clear(&yarilo->fileless);
    else
        ms_records_remove_uids(changed, &yarilo->fileless);
    ms_records_add_uids(fileless, &yarilo->fileless);
    ms_key_changes_clear(yarilo->roster.changes);
}

static enum ms_status yarilo_list(struct ms_folder *folder, struct ms_listing *listing,
                                  struct ms_error *err)
{
    struct yarilo *yarilo = (struct yarilo *)folder;
    if (folder->is_doubted) {
        ms_maildir_files_doubt(yarilo->files);
        ms_yarilo_index_forget(&yarilo->index);
    }
    listing->last_uid = 0;
    MS_TRY(allow_unopened(yarilo, ms_yarilo_index_read(&yarilo->index, &folder->id, &listing->uids,
                                                       &listing->last_uid, err)));
    MS_TRY(find_files(yarilo, err));
    /* A message whose name is still to come is listed, so that no search passes over it. */
    update_fileless(yarilo);
    ms_uids_subtract(&listing->uids, &yarilo->fileless);
    return MS_OK;
}

static enum ms_status yarilo_read(struct ms_folder *folder, uint32_t uid,
                                  struct ms_stored_message *message_r, struct ms_error *err)
{
    struct yarilo *yarilo = (struct yarilo *)folder;
    if (ms_records_key(yarilo->roster.records, uid) == 0 &&
        yarilo->named_stamp.hash != ms_yarilo_index_stamp(&yarilo->index).hash)
        MS_TRY(find_files(yarilo, err));
    uint64_t key = ms_records_key(yarilo->roster.records, uid);
    if (key == 0)
        return ms_fail(err, MS_FAILED, "yarilo's index of %s names no file for UID %u",
                       folder->name, uid);
    return ms_maildir_files_read(yarilo->files, key, folder->store->message, message_r, err);
}

static uint64_t yarilo_prefetch(struct ms_folder *folder, uint32_t uid, uint64_t room)
{
    struct yarilo *yarilo = (struct yarilo *)folder;
    return ms_maildir_files_prefetch(yarilo->files, ms_records_key(yarilo->roster.records, uid),
                                     room);
}

static char *yarilo_describe(struct ms_folder *folder, uint32_t uid)
{
    struct yarilo *yarilo = (struct yarilo *)folder;
    return ms_maildir_files_path(yarilo->files, ms_records_key(yarilo->roster.records, uid));
}

const struct ms_driver ms_yarilo_driver = {
    .name = "yarilo",
    .folder_size = sizeof(struct yarilo),
    .check = yarilo_check,
    .reach = yarilo_reach,
    .discover = yarilo_discover,
    .init = yarilo_init,
    .clear = yarilo_clear,
    .rest = yarilo_rest,
    .refresh = yarilo_refresh,
    .list = yarilo_list,
    .read = yarilo_read,
    .prefetch = yarilo_prefetch,
    .describe = yarilo_describe,
};
