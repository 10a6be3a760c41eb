#include "source/maildir_files.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/bitset.h"
#include "base/metrics.h"
#include "source/directory.h"
#include "source/unpack.h"

enum {
    /* How often a read chases a file that keeps being renamed. */
    READ_MAX_TRIES = 32,
    NAME_CHUNK_BYTES = 4096,
    MIN_SLOTS = 16,
};

struct file {
    uint64_t key;
    const char *name; /* NULL in a free slot */
};

/* cur or new. Its files are an open-addressed table: the keys are hashes already, and a GHashTable
 * would need an allocation for each. */
struct subdir {
    char *path;
    struct ms_open_file dir;
    struct ms_stamp stamp;
    GStringChunk *names;
    struct file *slots;
    size_t slot_count; /* a power of two */
    size_t file_count;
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
    struct subdir subdirs[SUBDIR_COUNT];
};

/* Where the part of a name with its flags starts, or else the name ends. */
static const char *find_flags(const char *name, size_t len)
{
    const char *flags = memchr(name, ':', len);
    /* Where file names cannot hold a colon, mail programs write ";2," or "!2,". */
    for (size_t at = len; flags == NULL && at >= 3; at--) {
        if (name[at - 1] == ',' && name[at - 2] == '2' &&
            (name[at - 3] == ';' || name[at - 3] == '!'))
            flags = name + at - 3;
    }
    return flags != NULL ? flags : name + len;
}

uint64_t ms_maildir_key(const char *name, size_t len)
{
    return ms_hash(name, (size_t)(find_flags(name, len) - name), 0);
}

/* The slot that holds the key, or the free one where it belongs. */
static struct file *slot_of(const struct subdir *subdir, uint64_t key)
{
    size_t mask = subdir->slot_count - 1;
    size_t index = key & mask;
    while (subdir->slots[index].name != NULL && subdir->slots[index].key != key)
        index = (index + 1) & mask;
    return &subdir->slots[index];
}

static void grow(struct subdir *subdir)
{
    g_autofree struct file *old = subdir->slots;
    size_t old_count = subdir->slot_count;
    subdir->slot_count *= 2;
    subdir->slots = g_new0(struct file, subdir->slot_count);
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].name != NULL)
            *slot_of(subdir, old[i].key) = old[i];
    }
}

static void forget_files(struct subdir *subdir)
{
    g_string_chunk_clear(subdir->names);
    g_free(subdir->slots);
    subdir->slot_count = MAX(MIN_SLOTS, subdir->slot_count);
    subdir->slots = g_new0(struct file, subdir->slot_count);
    subdir->file_count = 0;
}

static void add_file(void *context, const char *name, unsigned char type)
{
    struct subdir *subdir = context;
    if (name[0] == '.' || (type != DT_REG && type != DT_LNK && type != DT_UNKNOWN))
        return;
    if (subdir->file_count >= subdir->slot_count / 5 * 4)
        grow(subdir);
    size_t len = strlen(name);
    uint64_t key = ms_maildir_key(name, len);
    struct file *slot = slot_of(subdir, key);
    subdir->file_count += slot->name == NULL;
    *slot = (struct file){key, g_string_chunk_insert_len(subdir->names, name, (gssize)len)};
}

/* Sets *index_r to the subdirectory that holds the file. */
static const struct file *find_file(const struct ms_maildir_files *files, uint64_t key,
                                    size_t *index_r)
{
    for (size_t i = 0; i < SUBDIR_COUNT; i++) {
        const struct file *file = slot_of(&files->subdirs[i], key);
        *index_r = i;
        if (file->name != NULL)
            return file;
    }
    return NULL;
}

bool ms_maildir_files_has(const struct ms_maildir_files *files, uint64_t key)
{
    size_t holder;
    return find_file(files, key, &holder) != NULL;
}

uint32_t ms_maildir_files_count(const struct ms_maildir_files *files)
{
    const struct subdir *cur = &files->subdirs[CUR];
    const struct subdir *new = &files->subdirs[NEW];
    size_t count = cur->file_count;
    for (const struct file *file = new->slots; file < new->slots + new->slot_count; file++)
        count += file->name != NULL && slot_of(cur, file->key)->name == NULL;
    return (uint32_t)count;
}

const char *ms_maildir_files_letters(const struct ms_maildir_files *files, uint64_t key)
{
    size_t holder;
    const struct file *file = find_file(files, key, &holder);
    const char *flags = file != NULL ? find_flags(file->name, strlen(file->name)) : "";
    return flags[0] != '\0' && flags[1] == '2' && flags[2] == ',' ? flags + 3 : "";
}

struct ms_maildir_files *ms_maildir_files_new(const struct ms_root *root, const char *folder_path)
{
    struct ms_maildir_files *files = g_new0(struct ms_maildir_files, 1);
    files->root = root;
    files->path = g_strdup(folder_path);
    for (size_t i = 0; i < SUBDIR_COUNT; i++) {
        files->subdirs[i] = (struct subdir){
            .path = ms_path_join(folder_path, i == CUR ? "cur" : "new"),
            .dir = MS_OPEN_FILE_INIT,
            .names = g_string_chunk_new(NAME_CHUNK_BYTES),
        };
        forget_files(&files->subdirs[i]);
    }
    return files;
}

void ms_maildir_files_free(struct ms_maildir_files **files)
{
    if (*files == NULL)
        return;
    ms_maildir_files_rest(*files);
    for (size_t i = 0; i < SUBDIR_COUNT; i++) {
        g_free((*files)->subdirs[i].path);
        g_free((*files)->subdirs[i].slots);
        g_string_chunk_free((*files)->subdirs[i].names);
    }
    g_free((*files)->path);
    g_clear_pointer(files, g_free);
}

void ms_maildir_files_rest(struct ms_maildir_files *files)
{
    for (size_t i = 0; i < SUBDIR_COUNT; i++)
        ms_open_file_close(&files->subdirs[i].dir);
}

static enum ms_status reopen(const struct ms_root *root, struct subdir *subdir,
                             struct ms_error *err)
{
    ms_open_file_close(&subdir->dir);
    enum ms_status status = ms_root_open(root, subdir->path, S_IFDIR, &subdir->dir, err);
    return status == MS_INVALID ? (err->status = MS_FAILED) : status;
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

/* One of cur and new may be missing: archives and Git leave out empty directories. */
static enum ms_status scan_subdir(const struct ms_root *root, struct subdir *subdir, bool keep_old,
                                  struct ms_error *err)
{
    struct ms_stamp now = ms_stamp_of(root, subdir->path);
    if (ms_stamp_holds(subdir->stamp, now))
        return MS_OK;
    enum ms_status status = reopen(root, subdir, err);
    if (status != MS_OK && status != MS_NOT_FOUND)
        return status;

    subdir->stamp.recent = true;
    if (!keep_old)
        forget_files(subdir);
    if (status == MS_OK)
        MS_TRY(ms_directory_read(&subdir->dir, subdir->path, add_file, subdir, err));
    if (!keep_old)
        subdir->stamp = now;
    return MS_OK;
}

enum ms_status ms_maildir_files_scan(struct ms_maildir_files *files, struct ms_error *err)
{
    /* With new read on both sides of cur, a file that moves either way is seen at least once. */
    MS_TRY(scan_subdir(files->root, &files->subdirs[NEW], false, err));
    MS_TRY(scan_subdir(files->root, &files->subdirs[CUR], false, err));
    MS_TRY(scan_subdir(files->root, &files->subdirs[NEW], true, err));

    /* A folder that has just vanished must not pass for an empty one. */
    struct ms_stamp unused = {0};
    if (ms_maildir_files_stamp(files, &unused, err) != MS_OK)
        return ms_fail(err, MS_FAILED, "%s/%s is no longer there", files->root->path, files->path);
    return MS_OK;
}

/* Names start with the time of delivery, in numbers that are not padded. */
static int compare_delivery(const void *left, const void *right)
{
    const char *a = ((const struct file *)left)->name;
    const char *b = ((const struct file *)right)->name;
    for (;; a++, b++) {
        if (g_ascii_isdigit(*a) && g_ascii_isdigit(*b)) {
            char *a_end;
            char *b_end;
            unsigned long long a_number = strtoull(a, &a_end, 10);
            unsigned long long b_number = strtoull(b, &b_end, 10);
            if (a_number != b_number)
                return a_number < b_number ? -1 : 1;
            a = a_end;
            b = b_end;
        }
        if (*a != *b || *a == '\0')
            return (unsigned char)*a - (unsigned char)*b;
    }
}

static void append_unknown(const struct ms_maildir_files *files, const struct ms_bitset *matched,
                           GArray *unknown)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct file));
    for (size_t i = 0; i < SUBDIR_COUNT; i++) {
        for (uint32_t slot = 0; slot < files->subdirs[i].slot_count; slot++) {
            const struct file *file = &files->subdirs[i].slots[slot];
            size_t holder;
            if (file->name != NULL && !ms_bitset_has(&matched[i], slot) &&
                find_file(files, file->key, &holder) == file)
                g_array_append_vals(found, file, 1);
        }
    }
    g_array_sort(found, compare_delivery);
    for (guint i = 0; i < found->len; i++) {
        struct ms_record record = {.key = g_array_index(found, struct file, i).key};
        g_array_append_val(unknown, record);
    }
}

GArray *ms_maildir_files_match(struct ms_maildir_files *files, const GArray *records,
                               GArray *unknown)
{
    struct ms_bitset matched[SUBDIR_COUNT];
    for (size_t i = 0; i < SUBDIR_COUNT; i++)
        matched[i] = ms_bitset_new((uint32_t)files->subdirs[i].slot_count);

    GArray *present = g_array_set_size(ms_records_new(), records->len);
    guint first = records->len;
    uint32_t previous_uid = 0;
    for (guint i = records->len; i-- > 0;) {
        const struct ms_record *record = ms_records_at(records, i);
        size_t holder;
        const struct file *file = find_file(files, record->key, &holder);
        if (file == NULL || record->uid == previous_uid)
            continue;
        uint32_t slot = (uint32_t)(file - files->subdirs[holder].slots);
        if (ms_bitset_has(&matched[holder], slot))
            continue;
        ms_bitset_add(&matched[holder], slot);
        *ms_records_at(present, --first) = *record;
        previous_uid = record->uid;
    }
    if (first > 0)
        g_array_remove_range(present, 0, first);

    if (unknown != NULL)
        append_unknown(files, matched, unknown);
    for (size_t i = 0; i < SUBDIR_COUNT; i++)
        ms_bitset_clear(&matched[i]);
    return present;
}

void ms_maildir_files_measure(struct ms_maildir_files *files, struct ms_record *record)
{
    size_t holder;
    const struct file *file = find_file(files, record->key, &holder);
    struct subdir *subdir = &files->subdirs[holder];
    struct ms_error ignored;
    struct stat info;
    if (file == NULL || (subdir->dir.fd < 0 && reopen(files->root, subdir, &ignored) != MS_OK) ||
        fstatat(subdir->dir.fd, file->name, &info, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    record->len = (uint32_t)MIN(info.st_size, UINT32_MAX);
    record->offset = (uint64_t)info.st_mtim.tv_sec * MS_NS_PER_SEC + (uint64_t)info.st_mtim.tv_nsec;
}

static enum ms_status open_message(struct ms_maildir_files *files, uint64_t key,
                                   struct ms_open_file *file_r, struct ms_error *err)
{
    for (int tries = 0; tries < READ_MAX_TRIES; tries++) {
        size_t holder;
        const struct file *file = find_file(files, key, &holder);
        if (file == NULL)
            return ms_fail(err, MS_NOT_FOUND, "the message has left %s/%s", files->root->path,
                           files->path);
        struct subdir *subdir = &files->subdirs[holder];
        enum ms_status status = subdir->dir.fd < 0 ? reopen(files->root, subdir, err) : MS_OK;
        if (status == MS_OK)
            status =
                ms_root_open_in(files->root, subdir->path, subdir->dir.fd, file->name, file_r, err);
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
    const struct file *file = find_file(files, key, &holder);
    if (file == NULL)
        return ms_path_join(files->root->path, files->path);
    return g_build_filename(files->root->path, files->subdirs[holder].path, file->name, NULL);
}
