#include "source/maildir_layout.h"

#include <fcntl.h>

static const char *const message_dirs[] = {"cur", "new", nullptr};

/* What cannot be examined counts as a folder: it then fails, where it would seem deleted. */
bool ms_maildir_is_folder(const struct ms_root *root, const char *path)
{
    for (const char *const *name = message_dirs; *name != nullptr; name++) {
        g_autofree char *child = ms_path_join(path, *name);
        struct stat info;
        if (fstatat(root->fd, child, &info, 0) == 0 ? S_ISDIR(info.st_mode)
                                                    : errno != ENOENT && errno != ENOTDIR)
            return true;
    }
    return false;
}

struct ms_walk_verdict ms_maildir_judge_plus(const struct ms_walk *walk,
                                             const struct ms_walk_entry *entry)
{
    /* Dovecot renames a folder to "..DOVECOT-TRASHED" while it deletes it. */
    if (!entry->is_dir || entry->file_name[0] != '.' || entry->file_name[1] == '.')
        return (struct ms_walk_verdict){};
    bool is_folder = ms_maildir_is_folder(walk->root, entry->path);
    if (!is_folder) {
        /* It may be a folder in the making. */
        ms_folder_table_watch(walk->table, walk->root, entry->path);
        is_folder = ms_maildir_is_folder(walk->root, entry->path);
    }
    return (struct ms_walk_verdict){g_strdup(entry->file_name + 1), is_folder, false};
}

/* A folder may itself be called "new" or "tmp", but not inside another folder. */
static bool is_maildir_part(const struct ms_root *root, const struct ms_walk_entry *entry)
{
    return (g_strv_contains(message_dirs, entry->file_name) ||
            strcmp(entry->file_name, "tmp") == 0) &&
           !ms_maildir_is_folder(root, entry->path);
}

static struct ms_walk_verdict judge_nested(const struct ms_walk *walk,
                                           const struct ms_walk_entry *entry)
{
    static const char *const tool_dirs[] = {".git", ".notmuch", ".stversions", nullptr};
    const char *name = entry->file_name;
    if (!entry->is_dir || g_str_has_prefix(name, "..") || g_strv_contains(tool_dirs, name) ||
        is_maildir_part(walk->root, entry))
        return (struct ms_walk_verdict){};
    return (struct ms_walk_verdict){g_strdup(name + (name[0] == '.')),
                                    ms_maildir_is_folder(walk->root, entry->path), true};
}

/* Sync tools keep INBOX in a subdirectory. It comes first, even if the root has a cur as well. */
static void add_nested_inbox(const struct ms_root *root, struct ms_folder_table *table)
{
    static const char *const spellings[] = {"INBOX", "Inbox", "inbox"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autofree char *place = ms_root_resolve(root, spellings[i]);
        if (place != nullptr && ms_maildir_is_folder(root, place))
            ms_folder_table_add(table, MS_INBOX, place);
    }
}

static enum ms_status find_folders(const struct ms_root *root, const struct ms_location *location,
                                   struct ms_folder_table **table_r, struct ms_error *err)
{
    bool nested = location->layout == MS_LAYOUT_FS;
    *table_r = ms_folder_table_new(MS_NAMING(nested ? '/' : '.'));
    const char *inbox = location->inbox != nullptr ? location->inbox : "";
    ms_folder_table_watch(*table_r, root, inbox);
    if (nested && location->inbox == nullptr)
        add_nested_inbox(root, *table_r);
    /* The root's "new" may be a folder of that name. */
    if (ms_maildir_is_folder(root, inbox) && (*inbox != '\0' || !ms_maildir_is_folder(root, "new")))
        ms_folder_table_add(*table_r, MS_INBOX, inbox);

    struct ms_walk walk = {
        .root = root,
        .table = *table_r,
        .utf8 = location->utf8,
        .judge = nested ? judge_nested : ms_maildir_judge_plus,
    };
    return ms_walk_folders(&walk, err);
}

static size_t count_folders(const struct ms_root *root, enum ms_layout layout)
{
    MS_AUTO(ms_folder_table_free) struct ms_folder_table *table = nullptr;
    struct ms_error ignored; /* it shows again when the store is used */
    (void)find_folders(root, &(struct ms_location){.layout = layout}, &table, &ignored);
    return ms_folder_table_size(table);
}

const char *ms_maildir_detect(const struct ms_root *root)
{
    size_t flat = count_folders(root, MS_LAYOUT_MAILDIR_PLUS);
    if (count_folders(root, MS_LAYOUT_FS) > flat)
        return ":LAYOUT=fs";
    return flat > 0 ? "" : nullptr;
}

enum ms_status ms_maildir_discover(struct ms_store *store, struct ms_folder_table **table_r,
                                   struct ms_error *err)
{
    MS_TRY(find_folders(&store->root, &store->location, table_r, err));
    if (ms_folder_table_size(*table_r) > 0)
        return MS_OK;
    if (count_folders(&store->root, MS_LAYOUT_FS) > 0)
        return ms_fail(err, MS_FAILED, "%s holds nested Maildirs: add :LAYOUT=fs to the location",
                       store->root.path);
    return ms_fail(err, MS_FAILED, "%s holds no Maildir (no cur or new): is it mounted?",
                   store->root.path);
}
