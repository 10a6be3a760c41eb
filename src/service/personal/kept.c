/* A file is: u64 checksum of the rest, seeded with the format's version; u64 state; the data. */
#include "service/personal/kept.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "service/resolve.h"

enum {
    FORMAT_VERSION = 1,
    CHECKSUM_BYTES = 8,
    HEAD_BYTES = 16,
};

static enum ms_status take_state(struct ms_user *user, const struct ms_snapshot *snapshot,
                                 void *context, struct ms_error *err)
{
    uint64_t *state_r = context;
    *state_r = 0;
    uint64_t changes;
    MS_TRY(ms_user_changes(user, snapshot, &changes, err));
    if (changes == 0)
        return MS_OK;
    const struct ms_config *config = user->service->config;
    uint64_t parts[] = {changes, snapshot->meta.build, user->service->settings,
                        ms_config_digest(config), (uint64_t)ms_config_ranking_time(config)};
    uint64_t state = ms_hash(parts, sizeof parts, 0);
    g_autoptr(GPtrArray) mailboxes = nullptr;
    if (user->source != nullptr)
        MS_TRY(ms_resolve_for_reading(user, snapshot, nullptr, &mailboxes, err));
    for (guint i = 0; mailboxes != nullptr && i < mailboxes->len; i++) {
        const struct ms_mailbox *mailbox = mailboxes->pdata[i];
        /* Whether unlisted mail is gone depends on the time. */
        if (mailbox->source_stamp == 0 || mailbox->unlisted.count > 0)
            return MS_OK;
        state = ms_hash(mailbox->name, strlen(mailbox->name), state ^ mailbox->source_stamp);
    }
    *state_r = state;
    return MS_OK;
}

enum ms_status ms_user_state(struct ms_user *user, uint64_t *state_r, struct ms_error *err)
{
    return ms_user_read(user, take_state, state_r, err);
}

static uint64_t checksum_of(const char *file, size_t len)
{
    return ms_hash(file + CHECKSUM_BYTES, len - CHECKSUM_BYTES, FORMAT_VERSION);
}

GString *ms_kept_load(const char *dir, const char *name, uint64_t *state_r)
{
    g_autofree char *path = g_build_filename(dir, name, nullptr);
    g_autofree char *file = nullptr;
    size_t len;
    if (!g_file_get_contents(path, &file, &len, nullptr) || len < HEAD_BYTES ||
        ms_load_u64(file) != checksum_of(file, len))
        return nullptr;
    *state_r = ms_load_u64(file + CHECKSUM_BYTES);
    return g_string_new_len(file + HEAD_BYTES, (gssize)(len - HEAD_BYTES));
}

enum ms_status ms_kept_store(const char *dir, const char *name, uint64_t state, const GString *data,
                             struct ms_error *err)
{
    g_autoptr(GString) file = g_string_new(nullptr);
    ms_put_u64(file, 0);
    ms_put_u64(file, state);
    g_string_append_len(file, data->str, (gssize)data->len);
    ms_store_u64(file->str, checksum_of(file->str, file->len));

    /* Not synced: a search waits for this, and the checksum shows what a crash has left. */
    MS_TRY(ms_make_dirs(dir, err));
    g_autofree char *path = g_build_filename(dir, name, nullptr);
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", nullptr);
    MS_AUTO_FD int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0)
        return ms_fail_errno(err, "create %s", draft);
    enum ms_status status = ms_write_all(fd, file->str, file->len, draft, err);
    if (status == MS_OK && rename(draft, path) < 0)
        status = ms_fail_errno(err, "rename %s", draft);
    if (status != MS_OK)
        unlink(draft);
    return status;
}

struct entry {
    int64_t changed;
    const char *name;
};

static int compare_newest_first(const void *first, const void *second)
{
    int64_t a = ((const struct entry *)first)->changed;
    int64_t b = ((const struct entry *)second)->changed;
    return (a < b) - (a > b);
}

void ms_kept_trim(const char *dir, unsigned most)
{
    struct ms_error ignored; /* the next call tries again */
    g_autoptr(GPtrArray) names = nullptr;
    if (ms_list_dir(dir, &names, &ignored) != MS_OK || names->len <= most)
        return;
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], nullptr);
        struct stat info;
        if (lstat(path, &info) < 0)
            continue;
        struct entry entry = {info.st_mtim.tv_sec * G_USEC_PER_SEC + info.st_mtim.tv_nsec / 1000,
                              names->pdata[i]};
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, compare_newest_first);
    for (guint i = most; i < entries->len; i++) {
        g_autofree char *path =
            g_build_filename(dir, g_array_index(entries, struct entry, i).name, nullptr);
        (void)ms_remove_tree(path, &ignored);
    }
}
