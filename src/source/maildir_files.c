#include "source/maildir_files.h"

#include <fcntl.h>

#include "base/metrics.h"
#include "source/unpack.h"

enum {
    /* How often a read chases a file that keeps being renamed. */
    READ_MAX_TRIES = 32,
};

/* In the order in which they are searched for a key. */
enum {
    CUR,
    NEW,
    SUBDIR_COUNT
};

struct ms_maildir_files {
    const struct ms_root *root;
    char *path;
    struct ms_subdir subdirs[SUBDIR_COUNT];
    struct ms_key_changes changes;
};

/* Returns its name or NULL, and sets *index_r to the subdirectory that holds it. */
static const char *find_file(const struct ms_maildir_files *files, uint64_t key, size_t *index_r)
{
    for (size_t i = 0; i < SUBDIR_COUNT; i++) {
        const char *name = ms_key_table_get(&files->subdirs[i].files, key);
        *index_r = i;
        if (name != nullptr)
            return name;
    }
    return nullptr;
}

const char *ms_maildir_files_name(const struct ms_maildir_files *files, uint64_t key)
{
    size_t holder;
    return find_file(files, key, &holder);
}

uint32_t ms_maildir_files_count(const struct ms_maildir_files *files)
{
    bool few_are_new = files->subdirs[NEW].files.count < files->subdirs[CUR].files.count;
    const struct ms_key_table *fewer = &files->subdirs[few_are_new ? NEW : CUR].files;
    const struct ms_key_table *more = &files->subdirs[few_are_new ? CUR : NEW].files;
    size_t count = more->count;
    for (const struct ms_key_slot *file = nullptr;
         (file = ms_key_table_next(fewer, file)) != nullptr;)
        count += ms_key_table_get(more, file->key) == nullptr;
    return (uint32_t)count;
}

struct ms_key_changes *ms_maildir_files_changes(struct ms_maildir_files *files)
{
    return &files->changes;
}

void ms_maildir_files_each_changed(const struct ms_maildir_files *files, ms_maildir_visitor *visit,
                                   void *context)
{
    for (size_t i = 0; i < SUBDIR_COUNT; i++) {
        const struct ms_key_table *keys =
            files->changes.all ? &files->subdirs[i].files : &files->changes.keys;
        for (const struct ms_key_slot *slot = nullptr;
             (slot = ms_key_table_next(keys, slot)) != nullptr;) {
            size_t holder;
            const char *name = find_file(files, slot->key, &holder);
            if (name != nullptr && holder == i)
                visit(context, slot->key, name);
        }
    }
}

struct ms_maildir_files *ms_maildir_files_new(const struct ms_root *root, const char *folder_path,
                                              struct ms_watcher *watcher)
{
    struct ms_maildir_files *files = g_new0(struct ms_maildir_files, 1);
    files->root = root;
    files->path = g_strdup(folder_path);
    files->changes.all = true;
    for (size_t i = 0; i < SUBDIR_COUNT; i++)
        ms_subdir_init(&files->subdirs[i], root,
                       ms_path_join(folder_path, i == CUR ? "cur" : "new"), watcher,
                       &files->changes);
    return files;
}

void ms_maildir_files_free(struct ms_maildir_files **files)
{
    if (*files == nullptr)
        return;
    for (size_t i = 0; i < SUBDIR_COUNT; i++)
        ms_subdir_clear(&(*files)->subdirs[i]);
    ms_key_changes_clear(&(*files)->changes);
    g_free((*files)->path);
    g_clear_pointer(files, g_free);
}

void ms_maildir_files_rest(struct ms_maildir_files *files)
{
    for (size_t i = 0; i < SUBDIR_COUNT; i++)
        ms_open_file_close(&files->subdirs[i].dir);
}

void ms_maildir_files_doubt(struct ms_maildir_files *files)
{
    for (size_t i = 0; i < SUBDIR_COUNT; i++)
        ms_subdir_doubt(&files->subdirs[i]);
}

enum ms_status ms_maildir_files_stamp(const struct ms_maildir_files *files, struct ms_stamp *stamp,
                                      struct ms_error *err)
{
    bool has_cur = ms_stamp_add(stamp, files->root, files->subdirs[CUR].path);
    bool has_new = ms_stamp_add(stamp, files->root, files->subdirs[NEW].path);
    if (has_cur || has_new)
        return MS_OK;
    if (errno == ENOENT || errno == ENOTDIR)
        return ms_fail(err, MS_NOT_FOUND, "no such folder");
    return ms_fail_errno(err, "read %s/%s", files->root->path, files->path);
}

enum ms_status ms_maildir_files_scan(struct ms_maildir_files *files, struct ms_error *err)
{
    /* With new read on both sides of cur, a file that moves either way is seen at least once. */
    MS_TRY(ms_subdir_scan(&files->subdirs[NEW], false, err));
    MS_TRY(ms_subdir_scan(&files->subdirs[CUR], false, err));
    MS_TRY(ms_subdir_scan(&files->subdirs[NEW], true, err));

    /* A folder that has just vanished must not pass for an empty one. */
    struct ms_stamp unused = {};
    if (ms_maildir_files_stamp(files, &unused, err) != MS_OK)
        return ms_fail(err, MS_FAILED, "%s/%s is no longer there", files->root->path, files->path);
    return MS_OK;
}

void ms_maildir_files_measure(struct ms_maildir_files *files, struct ms_record *record)
{
    size_t holder;
    const char *name = find_file(files, record->key, &holder);
    struct ms_subdir *subdir = &files->subdirs[holder];
    struct ms_error ignored;
    struct stat info;
    if (name == nullptr || ms_subdir_open(subdir, &ignored) != MS_OK ||
        fstatat(subdir->dir.fd, name, &info, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    record->len = (uint32_t)MIN(info.st_size, UINT32_MAX);
    record->offset = (uint64_t)info.st_mtim.tv_sec * MS_NS_PER_SEC + (uint64_t)info.st_mtim.tv_nsec;
}

static enum ms_status open_message(struct ms_maildir_files *files, uint64_t key,
                                   struct ms_open_file *file_r, struct ms_error *err)
{
    for (int tries = 0; tries < READ_MAX_TRIES; tries++) {
        size_t holder;
        const char *name = find_file(files, key, &holder);
        if (name == nullptr)
            return ms_fail(err, MS_NOT_FOUND, "the message has left %s/%s", files->root->path,
                           files->path);
        struct ms_subdir *subdir = &files->subdirs[holder];
        enum ms_status status = ms_subdir_open(subdir, err);
        if (status == MS_OK)
            status = ms_root_open_in(files->root, subdir->path, subdir->dir.fd, name, file_r, err);
        if (status != MS_NOT_FOUND)
            return status;
        subdir->stamp.recent = true;
        MS_TRY(ms_maildir_files_scan(files, err));
    }
    return err->status = MS_FAILED;
}

static enum ms_status read_message(struct ms_open_file *file, GString *buffer, struct ms_error *err)
{
    if ((uint64_t)file->info.st_size > MS_MESSAGE_MAX_BYTES)
        return ms_fail(err, MS_LIMIT, "it is larger than %zu bytes", MS_MESSAGE_MAX_BYTES);
    g_string_set_size(buffer, (size_t)file->info.st_size);
    size_t len;
    MS_TRY(ms_read_range(&file->fd, buffer->str, buffer->len, 0, &len, err));
    g_string_truncate(buffer, len);
    return ms_unpack(buffer, MS_MESSAGE_MAX_BYTES, err);
}

enum ms_status ms_maildir_files_read(struct ms_maildir_files *files, uint64_t key, GString *buffer,
                                     struct ms_stored_message *message_r, struct ms_error *err)
{
    MS_AUTO(ms_open_file_close) struct ms_open_file file = MS_OPEN_FILE_INIT;
    int64_t start = ms_metric_clock();
    MS_TRY(open_message(files, key, &file, err));
    int64_t opened = ms_metric_since(MS_METRIC_FETCH_TIME, start);
    if (read_message(&file, buffer, err) != MS_OK) {
        g_autofree char *path = ms_maildir_files_path(files, key);
        return ms_error_prefix(err, "read %s", path);
    }
    ms_metric_since(MS_METRIC_READ_TIME, opened);
    *message_r = (struct ms_stored_message){buffer->str, buffer->len, file.info.st_mtim.tv_sec};
    return MS_OK;
}

uint64_t ms_maildir_files_prefetch(struct ms_maildir_files *files, uint64_t key, uint64_t room)
{
    MS_AUTO(ms_open_file_close) struct ms_open_file file = MS_OPEN_FILE_INIT;
    struct ms_error ignored; /* the read will meet it again */
    if (open_message(files, key, &file, &ignored) != MS_OK)
        return 0;
    uint64_t size = (uint64_t)file.info.st_size;
    if (size <= MIN(room, MS_MESSAGE_MAX_BYTES))
        posix_fadvise(file.fd, 0, 0, POSIX_FADV_WILLNEED);
    return size;
}

char *ms_maildir_files_path(const struct ms_maildir_files *files, uint64_t key)
{
    size_t holder;
    const char *name = find_file(files, key, &holder);
    if (name == nullptr)
        return ms_path_join(files->root->path, files->path);
    return g_build_filename(files->root->path, files->subdirs[holder].path, name, nullptr);
}
