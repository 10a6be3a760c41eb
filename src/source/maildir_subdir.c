#include "source/maildir_subdir.h"

#include <fcntl.h>

#include "base/bytes.h"
#include "source/directory.h"

enum {
    NAME_CHUNK_BYTES = 4096,
    /* A directory of fewer files is read in about the time that it takes to ask a watch. Before
     * the first reading, only its size can tell. */
    WATCH_MIN_FILES = 256,
    WATCH_MIN_BYTES = 32 << 10,
};

const char *ms_maildir_name_flags(const char *name, size_t len)
{
    const char *flags = memchr(name, ':', len);
    /* Where file names cannot hold a colon, mail programs write ";2," or "!2,". */
    for (size_t at = len; flags == nullptr && at >= 3; at--) {
        if (name[at - 1] == ',' && name[at - 2] == '2' &&
            (name[at - 3] == ';' || name[at - 3] == '!'))
            flags = name + at - 3;
    }
    return flags != nullptr ? flags : name + len;
}

uint64_t ms_maildir_key(const char *name, size_t len)
{
    return ms_hash(name, (size_t)(ms_maildir_name_flags(name, len) - name), 0);
}

void ms_subdir_init(struct ms_subdir *subdir, const struct ms_root *root, char *path,
                    struct ms_watcher *watcher, struct ms_key_changes *changes)
{
    *subdir = (struct ms_subdir){
        .root = root,
        .dir = MS_OPEN_FILE_INIT,
        .changes = changes,
        .names = g_string_chunk_new(NAME_CHUNK_BYTES),
        .watcher = watcher,
    };
    subdir->path = path;
}

void ms_subdir_clear(struct ms_subdir *subdir)
{
    ms_dir_watch_stop(&subdir->watch);
    ms_open_file_close(&subdir->dir);
    ms_key_table_clear(&subdir->files);
    g_string_chunk_free(subdir->names);
    g_free(subdir->path);
}

enum ms_status ms_subdir_open(struct ms_subdir *subdir, struct ms_error *err)
{
    if (subdir->dir.fd >= 0)
        return MS_OK;
    enum ms_status status = ms_root_open(subdir->root, subdir->path, S_IFDIR, &subdir->dir, err);
    return status == MS_INVALID ? (err->status = MS_FAILED) : status;
}

void ms_subdir_doubt(struct ms_subdir *subdir)
{
    ms_dir_watch_stop(&subdir->watch);
    subdir->stamp.recent = true;
}

static bool is_message(const char *name, unsigned char type)
{
    return name[0] != '.' && (type == DT_REG || type == DT_LNK || type == DT_UNKNOWN);
}

static void add_file(void *context, const char *name, unsigned char type)
{
    struct ms_subdir *subdir = context;
    if (!is_message(name, type))
        return;
    size_t len = strlen(name);
    uint64_t key = ms_maildir_key(name, len);
    const char *before = ms_key_table_put(
        &subdir->files, key, g_string_chunk_insert_len(subdir->names, name, (gssize)len));
    subdir->dead_names += before != nullptr;
    subdir->has_twins |= before != nullptr && strcmp(before, name) != 0;
    ms_key_changes_add(subdir->changes, key);
}

static void add_unless_known(struct ms_subdir *subdir, const char *name)
{
    if (ms_key_table_get(&subdir->files, ms_maildir_key(name, strlen(name))) == nullptr)
        add_file(subdir, name, DT_UNKNOWN);
}

static void remove_file(struct ms_subdir *subdir, const char *name)
{
    uint64_t key = ms_maildir_key(name, strlen(name));
    if (g_strcmp0(ms_key_table_get(&subdir->files, key), name) != 0)
        return;
    ms_key_table_remove(&subdir->files, key);
    subdir->dead_names++;
    ms_key_changes_add(subdir->changes, key);
}

/* An event does not tell a file from a FIFO, and a name that was swapped with another seems to
 * have left. */
static void check_name(struct ms_subdir *subdir, const char *name)
{
    struct stat info;
    if (fstatat(subdir->dir.fd, name, &info, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    if (is_message(name, IFTODT(info.st_mode)))
        add_unless_known(subdir, name);
    else
        remove_file(subdir, name);
}

static const struct ms_dir_event *event_at(const GArray *events, guint index)
{
    return &g_array_index(events, struct ms_dir_event, index);
}

/* Returns false if a name has left that may have had a twin. */
static bool apply_events(struct ms_subdir *subdir, const GArray *events, guint count)
{
    for (guint i = 0; i < count; i++) {
        if (event_at(events, i)->came)
            add_file(subdir, event_at(events, i)->name, DT_UNKNOWN);
        else if (subdir->has_twins)
            return false;
        else
            remove_file(subdir, event_at(events, i)->name);
    }
    for (guint i = 0; i < count; i++)
        check_name(subdir, event_at(events, i)->name);
    return true;
}

/* Returns false if the directory has to be read after all. */
static bool follow_watch(struct ms_subdir *subdir, bool has_changed, bool keep_old)
{
    if (subdir->watch == nullptr || (!keep_old && subdir->dead_names > subdir->files.count))
        return false;
    const GArray *events = ms_dir_watch_events(subdir->watch, &subdir->dir);
    /* Some changes send none, such as a return to a snapshot. */
    if (events == nullptr || (events->len == 0 && has_changed))
        return false;
    guint count = !keep_old ? events->len : 0;
    /* The last may be half of a rename. So we ask again, and take from the later events only what
     * keeps a file from being missed. The next scan applies them in full. */
    if (count > 0)
        events = ms_dir_watch_events(subdir->watch, &subdir->dir);
    if (events == nullptr || !apply_events(subdir, events, count))
        return false;
    for (guint i = count; i < events->len; i++) {
        if (event_at(events, i)->came)
            add_unless_known(subdir, event_at(events, i)->name);
    }
    ms_dir_watch_drop(subdir->watch, count);
    return true;
}

static void forget_files(struct ms_subdir *subdir)
{
    size_t count = subdir->files.count;
    for (const struct ms_key_slot *file = nullptr;
         !subdir->changes->all && (file = ms_key_table_next(&subdir->files, file)) != nullptr;)
        ms_key_changes_add(subdir->changes, file->key);
    ms_key_table_clear(&subdir->files);
    ms_key_table_reserve(&subdir->files, count);
    g_string_chunk_clear(subdir->names);
    subdir->dead_names = 0;
    subdir->has_twins = false;
}

/* The watch comes first, so that no change falls between the two. */
static enum ms_status read_afresh(struct ms_subdir *subdir, struct ms_error *err)
{
    bool seems_large =
        subdir->files.count >= WATCH_MIN_FILES || subdir->dir.info.st_size >= WATCH_MIN_BYTES;
    forget_files(subdir);
    if (subdir->dir.fd < 0)
        return MS_OK;
    MS_AUTO(ms_dir_watch_stop) struct ms_dir_watch *watch = nullptr;
    if (subdir->watcher != nullptr && seems_large)
        watch = ms_dir_watch_start(subdir->watcher, &subdir->dir);
    MS_TRY(ms_directory_read(&subdir->dir, subdir->path, add_file, subdir, err));
    subdir->watch = g_steal_pointer(&watch);
    return MS_OK;
}

/* One of cur and new may be missing: archives and Git leave out empty directories. */
enum ms_status ms_subdir_scan(struct ms_subdir *subdir, bool keep_old, struct ms_error *err)
{
    struct ms_stamp now = ms_stamp_of(subdir->root, subdir->path);
    if (ms_stamp_holds(subdir->stamp, now))
        return MS_OK;
    ms_open_file_close(&subdir->dir);
    MS_TRY(ms_allow_missing(ms_subdir_open(subdir, err)));

    subdir->stamp.recent = true;
    if (subdir->dir.fd < 0 || !follow_watch(subdir, now.hash != subdir->stamp.hash, keep_old)) {
        ms_dir_watch_stop(&subdir->watch);
        if (!keep_old)
            MS_TRY(read_afresh(subdir, err));
        else if (subdir->dir.fd >= 0)
            MS_TRY(ms_directory_read(&subdir->dir, subdir->path, add_file, subdir, err));
    }
    if (!keep_old)
        subdir->stamp = now;
    return MS_OK;
}
