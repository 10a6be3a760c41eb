#include "source/mbox_layout.h"

#include "source/mbox_format.h"
#include "source/walk.h"

enum ms_status ms_mbox_check(const struct ms_location *location, struct ms_error *err)
{
    if (location->layout == MS_LAYOUT_MAILDIR_PLUS)
        return ms_fail(err, MS_INVALID, "LAYOUT=maildir++ is not supported for mbox");
    return MS_OK;
}

static bool strip_suffix(char *name, const char *suffix)
{
    size_t len = strlen(name);
    if (len <= strlen(suffix) || g_ascii_strcasecmp(name + len - strlen(suffix), suffix) != 0)
        return false;
    name[len - strlen(suffix)] = '\0';
    return true;
}

/* What cannot be read counts as a folder: it then fails, where it would seem deleted. */
static bool holds_mail(const struct ms_root *root, const char *path, bool if_empty)
{
    MS_AUTO(ms_mbox_file_close) struct ms_mbox_file *file = nullptr;
    struct ms_error err;
    enum ms_status status = ms_mbox_file_open(root, path, &file, &err);
    if (status != MS_OK)
        return status == MS_FAILED;
    return ms_mbox_file_info(file)->st_size == 0 ? if_empty : ms_mbox_is_mbox(file);
}

/* Other files lie among the folders: indexes, locks, the pages of a list archive. */
static struct ms_walk_verdict judge(const struct ms_walk *walk, const struct ms_walk_entry *entry)
{
    if (entry->file_name[0] == '.')
        return (struct ms_walk_verdict){};
    char *level = g_strdup(entry->file_name);
    if (entry->is_dir) {
        strip_suffix(level, ".sbd"); /* Thunderbird's subfolders */
        return (struct ms_walk_verdict){.level = level, .descend = true};
    }

    strip_suffix(level, ".gz");
    bool if_empty = strchr(level, '.') == nullptr;
    bool is_folder = strip_suffix(level, ".mbox") || holds_mail(walk->root, entry->path, if_empty);
    if (!is_folder) {
        /* It may be a folder in the making. */
        ms_folder_table_watch(walk->table, walk->root, entry->path);
        is_folder = holds_mail(walk->root, entry->path, if_empty);
    }
    return (struct ms_walk_verdict){.level = level, .is_folder = is_folder};
}

static enum ms_status find_folders(const struct ms_root *root, const struct ms_location *location,
                                   struct ms_folder_table **table_r, struct ms_error *err)
{
    *table_r = ms_folder_table_new(MS_NAMING('/'));
    if (!S_ISDIR(root->info.st_mode)) {
        ms_folder_table_add(*table_r, MS_INBOX, "");
        return MS_OK;
    }
    if (location->inbox != nullptr && holds_mail(root, location->inbox, true))
        ms_folder_table_add(*table_r, MS_INBOX, location->inbox);
    struct ms_walk walk = {.root = root, .table = *table_r, .utf8 = location->utf8, .judge = judge};
    return ms_walk_folders(&walk, err);
}

const char *ms_mbox_detect(const struct ms_root *root)
{
    if (!S_ISDIR(root->info.st_mode))
        return holds_mail(root, "", true) ? "" : nullptr;

    MS_AUTO(ms_folder_table_free) struct ms_folder_table *table = nullptr;
    struct ms_error ignored; /* it shows again when the store is used */
    (void)find_folders(root, &(struct ms_location){}, &table, &ignored);
    return ms_folder_table_size(table) > 0 ? "" : nullptr;
}

enum ms_status ms_mbox_discover(struct ms_store *store, struct ms_folder_table **table_r,
                                struct ms_error *err)
{
    MS_TRY(find_folders(&store->root, &store->location, table_r, err));
    if (ms_folder_table_size(*table_r) == 0)
        return ms_fail(err, MS_FAILED, "%s holds no mbox file: is it mounted?", store->root.path);
    return MS_OK;
}
