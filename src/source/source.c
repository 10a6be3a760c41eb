/* The driver table, and what all drivers share: finding folders by name and keeping the listings
 * of those in use. */
#include "source/source.h"

#include "source/driver.h"
#include "source/imap/account.h"

enum {
    /* The messages count beyond those of the largest folder, which is kept whatever its size.
     * Only the folder in use holds descriptors. */
    CACHE_MAX_FOLDERS = 2048,
    CACHE_MAX_MESSAGES = 100000,
    KEPT_BUFFER_MAX_BYTES = 4 << 20,
};

static const struct ms_driver *const drivers[] = {&ms_maildir_driver, &ms_mbox_driver,
                                                  &ms_yarilo_driver, &ms_imap_driver};

struct ms_source {
    const struct ms_driver *driver;
    struct ms_store store;
    struct ms_folder_table *table; /* NULL until first needed */
    GHashTable *folders;           /* by place */
    GQueue recency;                /* of the same folders, the one in use first */
    size_t weight;                 /* the sum of theirs */
    size_t heaviest;               /* the most that one has had */
};

const char *ms_source_driver_name(size_t index)
{
    return index < G_N_ELEMENTS(drivers) ? drivers[index]->name : nullptr;
}

static enum ms_status parse_location(const char *text, struct ms_location *location,
                                     const struct ms_driver **driver_r, struct ms_error *err)
{
    MS_TRY(ms_location_parse(text, location, err));
    g_autoptr(GString) known = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        if (g_ascii_strcasecmp(location->driver, drivers[i]->name) == 0) {
            *driver_r = drivers[i];
            return drivers[i]->check != nullptr ? drivers[i]->check(location, err) : MS_OK;
        }
        g_string_append_printf(known, "%s%s", i > 0 ? ", " : "", drivers[i]->name);
    }
    return ms_fail(err, MS_INVALID, "cannot read mail stored as \"%s\": the drivers are %s",
                   location->driver, known->str);
}

enum ms_status ms_source_check_location(const char *location, struct ms_error *err)
{
    MS_AUTO(ms_location_clear) struct ms_location parsed = {};
    const struct ms_driver *driver;
    return parse_location(location, &parsed, &driver, err);
}

char ms_source_separator(const char *location)
{
    MS_AUTO(ms_location_clear) struct ms_location parsed = {};
    const struct ms_driver *driver = nullptr;
    struct ms_error ignored;
    (void)parse_location(location, &parsed, &driver, &ignored);
    return driver == &ms_mbox_driver || parsed.layout == MS_LAYOUT_FS ? '/' : parsed.separator;
}

/* Such a directory would pass for one of mbox files, of which few messages are any. */
static bool is_inside_maildir(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *sibling =
        g_build_filename(path, "..", strcmp(name, "cur") == 0 ? "new" : "cur", nullptr);
    return (strcmp(name, "cur") == 0 || strcmp(name, "new") == 0) &&
           g_file_test(sibling, G_FILE_TEST_IS_DIR);
}

enum ms_status ms_source_detect(const char *path, char **location_r, struct ms_error *err)
{
    g_autofree char *cwd = g_get_current_dir();
    g_autofree char *absolute = g_path_is_absolute(path) ? g_strdup(path) : ms_path_join(cwd, path);
    MS_AUTO(ms_root_clear) struct ms_root root = MS_ROOT_INIT(absolute);
    MS_TRY(ms_root_refresh(&root, err));
    if (eaccess(absolute, R_OK) < 0)
        return ms_fail_errno(err, "read %s", path);
    if (is_inside_maildir(absolute))
        return ms_fail(err, MS_INVALID, "%s is a part of a Maildir; name the directory above it",
                       path);

    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        const char *options = drivers[i]->detect != nullptr ? drivers[i]->detect(&root) : nullptr;
        if (options != nullptr) {
            *location_r = ms_location_format(drivers[i]->name, absolute, options);
            return MS_OK;
        }
    }
    if (S_ISDIR(root.info.st_mode))
        return ms_fail(err, MS_FAILED,
                       "%s holds no Maildir (a directory with cur or new) and no mbox file", path);
    return ms_fail(err, MS_INVALID,
                   "%s is not an mbox file: it must start with \"From \", and be plain or gzip",
                   path);
}

static void folder_free(void *data)
{
    struct ms_folder *folder = data;
    folder->driver->clear(folder);
    ms_uids_clear(&folder->listing.uids);
    g_clear_pointer(&folder->listing.flags, g_hash_table_unref);
    g_free(folder->name);
    g_free(folder->place);
    g_free(folder);
}

enum ms_status ms_source_open(const char *location, const char *state_dir,
                              struct ms_source **source_r, struct ms_error *err)
{
    MS_AUTO(ms_location_clear) struct ms_location parsed = {};
    const struct ms_driver *driver;
    MS_TRY(parse_location(location, &parsed, &driver, err));

    struct ms_source *source = g_new0(struct ms_source, 1);
    source->driver = driver;
    source->store = (struct ms_store){
        .location = parsed,
        .state_dir = g_strdup(state_dir),
        .root = MS_ROOT_INIT(parsed.path),
        .control = MS_ROOT_INIT(parsed.control),
        .inbox = MS_ROOT_INIT(parsed.inbox_root),
        .message = g_string_new(nullptr),
    };
    parsed = (struct ms_location){};
    source->folders = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, folder_free);
    *source_r = source;
    return MS_OK;
}

void ms_source_use_pool(struct ms_source *source, struct ms_imap_pool *pool)
{
    if (source->driver == &ms_imap_driver)
        source->store.account = ms_imap_account_new(pool, &source->store.location.imap);
}

void ms_source_use_watcher(struct ms_source *source, struct ms_watcher *watcher)
{
    source->store.watcher = watcher;
}

void ms_source_close(struct ms_source **source)
{
    if (*source == nullptr)
        return;
    struct ms_store *store = &(*source)->store;
    g_hash_table_unref((*source)->folders);
    ms_folder_table_free(&(*source)->table);
    ms_imap_account_free(&store->account);
    ms_root_clear(&store->root);
    ms_root_clear(&store->control);
    ms_root_clear(&store->inbox);
    ms_location_clear(&store->location);
    g_string_free(store->message, TRUE);
    g_free(store->state_dir);
    g_clear_pointer(source, g_free);
}

static enum ms_status update_table(struct ms_source *source, struct ms_error *err)
{
    if (source->table != nullptr && ms_folder_table_is_current(source->table, &source->store.root))
        return MS_OK;
    ms_folder_table_free(&source->table);
    enum ms_status status = source->driver->discover(&source->store, &source->table, err);
    if (status != MS_OK)
        ms_folder_table_free(&source->table);
    return status;
}

enum ms_status ms_source_list_folders(struct ms_source *source, GPtrArray **names_r,
                                      struct ms_error *err)
{
    MS_TRY(source->driver->reach(&source->store, err));
    MS_TRY(update_table(source, err));
    *names_r = ms_folder_table_names(source->table);
    return MS_OK;
}

static void put_aside(struct ms_source *source, struct ms_folder *folder)
{
    source->driver->rest(folder);
    source->weight -= folder->weight;
    folder->weight = ms_uids_size(&folder->listing.uids);
    source->weight += folder->weight;
    source->heaviest = MAX(source->heaviest, folder->weight);
}

static void trim_cache(struct ms_source *source)
{
    while (source->recency.length > CACHE_MAX_FOLDERS ||
           source->weight > source->heaviest + CACHE_MAX_MESSAGES) {
        struct ms_folder *oldest = g_queue_pop_tail_link(&source->recency)->data;
        source->weight -= oldest->weight;
        g_hash_table_remove(source->folders, oldest->place);
    }
}

static struct ms_folder *use_folder(struct ms_source *source, const struct ms_folder_entry *entry)
{
    struct ms_folder *folder = g_hash_table_lookup(source->folders, entry->place);
    struct ms_folder *previous = g_queue_peek_head(&source->recency);
    if (previous != nullptr && previous != folder)
        put_aside(source, previous);

    if (folder != nullptr) {
        g_queue_unlink(&source->recency, &folder->recency);
    } else {
        folder = g_malloc0(source->driver->folder_size);
        folder->driver = source->driver;
        folder->store = &source->store;
        folder->place = g_strdup(entry->place);
        folder->recency.data = folder;
        source->driver->init(folder);
        g_hash_table_insert(source->folders, folder->place, folder);
    }
    if (g_strcmp0(folder->name, entry->name) != 0) {
        g_free(folder->name);
        folder->name = g_strdup(entry->name);
    }
    g_queue_push_head_link(&source->recency, &folder->recency);
    trim_cache(source);
    return folder;
}

static enum ms_status find_in_table(struct ms_source *source, const char *name,
                                    struct ms_folder **folder_r, struct ms_error *err)
{
    const struct ms_folder_entry *entry =
        source->table != nullptr ? ms_folder_table_find(source->table, name) : nullptr;
    if (entry == nullptr)
        return ms_fail(err, MS_NOT_FOUND, "no such folder");

    struct ms_folder *folder = use_folder(source, entry);
    folder->cut_off = false;
    enum ms_status status = source->driver->refresh(folder, err);
    if (status == MS_NOT_FOUND)
        ms_folder_table_free(&source->table);
    if (status == MS_OK)
        *folder_r = folder;
    return status;
}

enum ms_status ms_source_find_folder(struct ms_source *source, const char *name,
                                     struct ms_folder **folder_r, struct ms_error *err)
{
    MS_TRY(source->driver->reach(&source->store, err));
    /* Checking the table may cost a stat call per folder, so only a miss pays for it. */
    enum ms_status status = find_in_table(source, name, folder_r, err);
    if (status != MS_NOT_FOUND)
        return status;
    MS_TRY(update_table(source, err));
    return find_in_table(source, name, folder_r, err);
}

const char *ms_folder_name(const struct ms_folder *folder)
{
    return folder->name;
}

const struct ms_mailbox_id *ms_folder_id(const struct ms_folder *folder)
{
    return &folder->id;
}

uint64_t ms_folder_stamp(const struct ms_folder *folder)
{
    if (folder->stamp.recent)
        return 0;
    return ms_hash(folder->id.guid, MS_GUID_LEN, folder->stamp.hash + folder->id.uidvalidity) | 1;
}

static bool has_listing(const struct ms_folder *folder)
{
    return folder->listed_id.uidvalidity == folder->id.uidvalidity &&
           strcmp(folder->listed_id.guid, folder->id.guid) == 0;
}

enum ms_status ms_folder_list(struct ms_folder *folder, const struct ms_listing **listing_r,
                              struct ms_error *err)
{
    if (!has_listing(folder) || !ms_stamp_holds(folder->listed_stamp, folder->stamp)) {
        folder->listed_id = (struct ms_mailbox_id){};
        ms_uids_clear(&folder->listing.uids);
        folder->listing.unnumbered = 0;
        MS_TRY(folder->driver->list(folder, &folder->listing, err));
        folder->listed_id = folder->id;
        folder->listed_stamp = folder->stamp;
        folder->is_doubted = false;
    }
    *listing_r = &folder->listing;
    return MS_OK;
}

void ms_folder_doubt(struct ms_folder *folder)
{
    folder->is_doubted = true;
    folder->listed_stamp.recent = true;
}

/* An old listing serves a read if it knows of the UID: drivers follow a message that has moved. */
static bool can_tell_of(const struct ms_folder *folder, uint32_t uid)
{
    if (!has_listing(folder))
        return false;
    return ms_uids_contains(&folder->listing.uids, uid) ||
           (uid <= folder->listing.last_uid && folder->listed_stamp.hash == folder->stamp.hash);
}

/* Gives back the memory that an unusually large message took. */
static void reset_buffer(struct ms_store *store)
{
    if (store->message->allocated_len > KEPT_BUFFER_MAX_BYTES) {
        g_string_free(store->message, TRUE);
        store->message = g_string_new(nullptr);
    }
    g_string_truncate(store->message, 0);
}

enum ms_status ms_folder_read(struct ms_folder *folder, uint32_t uid,
                              struct ms_stored_message *message_r, struct ms_error *err)
{
    const struct ms_listing *listing = &folder->listing;
    folder->cut_off = false;
    if (!can_tell_of(folder, uid)) {
        uint32_t uidvalidity = folder->id.uidvalidity;
        MS_TRY(ms_folder_list(folder, &listing, err));
        if (folder->id.uidvalidity != uidvalidity)
            return ms_fail(err, MS_FAILED, "%s has a new UIDVALIDITY", folder->name);
    }
    if (!ms_uids_contains(&listing->uids, uid))
        return ms_fail(err, MS_NOT_FOUND, "no message with UID %u in %s", uid, folder->name);

    reset_buffer(folder->store);
    return folder->driver->read(folder, uid, message_r, err);
}

bool ms_folder_is_cut_off(const struct ms_folder *folder)
{
    return folder->cut_off;
}

void ms_folder_expect(struct ms_folder *folder, const struct ms_uids *uids)
{
    if (folder->driver->expect != nullptr)
        folder->driver->expect(folder, uids);
}

uint64_t ms_folder_prefetch(struct ms_folder *folder, uint32_t uid, uint64_t room)
{
    if (folder->driver->prefetch == nullptr || !ms_uids_contains(&folder->listing.uids, uid))
        return 0;
    return folder->driver->prefetch(folder, uid, room);
}

char *ms_folder_describe(struct ms_folder *folder, uint32_t uid)
{
    return folder->driver->describe(folder, uid);
}
