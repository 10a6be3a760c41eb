#include "source/walk.h"

#include <fcntl.h>

#include "base/log.h"
#include "source/directory.h"

/* Links wait until every folder has its own name. */
struct progress {
    const struct ms_walk *walk;
    GPtrArray *links; /* name, place, name, place, ... */
};

static int compare_names(const void *left, const void *right, void *)
{
    return strcmp(left, right);
}

static void collect(void *children, const char *name, unsigned char type)
{
    if (strcmp(name, "lost+found") != 0)
        g_tree_insert(children, g_strdup(name), GUINT_TO_POINTER(type));
}

/* Sync tools write UTF-8 and plain "&" where Dovecot would not, so what does not decode stays. */
char *ms_walk_decode(const char *level, bool utf8)
{
    if (utf8 || strchr(level, '&') == nullptr)
        return g_strdup(level);
    g_autofree char *decoded =
        g_convert(level, -1, "UTF-8", "UTF-7-IMAP", nullptr, nullptr, nullptr);
    /* iconv silently drops an unfinished sequence, as in "R&D", so the way back has to agree. */
    g_autofree char *encoded = decoded != nullptr ? g_convert(decoded, -1, "UTF-7-IMAP", "UTF-8",
                                                              nullptr, nullptr, nullptr)
                                                  : nullptr;
    return g_strdup(g_strcmp0(encoded, level) == 0 ? decoded : level);
}

static unsigned char type_of(const struct ms_root *root, const char *path)
{
    struct stat info;
    return fstatat(root->fd, path, &info, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0
               ? IFTODT(info.st_mode)
               : DT_UNKNOWN;
}

static char *follow_link(const struct ms_root *root, const char *path)
{
    char *target = ms_root_resolve(root, path);
    if (target == nullptr)
        ms_log(MS_LOG_DEBUG, "passed over a link that is broken or leaves the mail store", "store",
               root->path, "link", path, nullptr);
    return target;
}

struct parent {
    const char *path;
    const char *name;
    unsigned depth;
};

static enum ms_status walk_dir(struct progress *progress, struct parent dir, struct ms_error *err);

static enum ms_status walk_child(struct progress *progress, struct parent dir,
                                 const char *file_name, unsigned char type, struct ms_error *err)
{
    const struct ms_walk *walk = progress->walk;
    g_autofree char *path = ms_path_join(dir.path, file_name);
    if (type == DT_UNKNOWN)
        type = type_of(walk->root, path);
    g_autofree char *target = type == DT_LNK ? follow_link(walk->root, path) : nullptr;
    if (target != nullptr)
        type = type_of(walk->root, target);
    if (type != DT_DIR && type != DT_REG)
        return MS_OK;

    struct ms_walk_entry entry = {file_name, target != nullptr ? target : path, type == DT_DIR};
    struct ms_walk_verdict verdict = walk->judge(walk, &entry);
    g_autofree char *level = verdict.level;
    if (level == nullptr)
        return MS_OK;
    g_autofree char *decoded = ms_walk_decode(level, walk->utf8);
    g_autofree char *renamed =
        walk->rename != nullptr ? walk->rename(decoded, walk->context) : nullptr;
    g_autofree char *name = ms_path_join(dir.name, renamed != nullptr ? renamed : decoded);

    if (verdict.is_folder && target != nullptr) {
        g_ptr_array_add(progress->links, g_strdup(name));
        g_ptr_array_add(progress->links, g_strdup(target));
    } else if (verdict.is_folder) {
        ms_folder_table_add(walk->table, name, path);
    }
    if (!verdict.descend || target != nullptr)
        return MS_OK;
    return walk_dir(progress, (struct parent){path, name, dir.depth + 1}, err);
}

static enum ms_status walk_dir(struct progress *progress, struct parent dir, struct ms_error *err)
{
    const struct ms_walk *walk = progress->walk;
    if (dir.depth > MS_FOLDER_MAX_DEPTH)
        return ms_fail(err, MS_LIMIT, "%s has folders more than %d levels deep", walk->root->path,
                       MS_FOLDER_MAX_DEPTH);

    ms_folder_table_watch(walk->table, walk->root, dir.path);
    MS_AUTO(ms_open_file_close) struct ms_open_file file = MS_OPEN_FILE_INIT;
    enum ms_status status = ms_root_open(walk->root, dir.path, S_IFDIR, &file, err);
    if (status == MS_NOT_FOUND && dir.depth > 0)
        return MS_OK;
    if (status != MS_OK)
        return err->status = MS_FAILED;

    /* Sorted, so that every process settles a clash of names in the same way. */
    g_autoptr(GTree) children = g_tree_new_full(compare_names, nullptr, g_free, nullptr);
    MS_TRY(ms_directory_read(&file, walk->root->path, collect, children, err));
    ms_open_file_close(&file);
    for (GTreeNode *node = g_tree_node_first(children); node != nullptr;
         node = g_tree_node_next(node))
        MS_TRY(walk_child(progress, dir, g_tree_node_key(node),
                          GPOINTER_TO_UINT(g_tree_node_value(node)), err));
    return MS_OK;
}

enum ms_status ms_walk_folders(const struct ms_walk *walk, struct ms_error *err)
{
    g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
    struct progress progress = {walk, links};
    MS_TRY(walk_dir(&progress, (struct parent){"", "", 0}, err));
    for (guint i = 0; i < links->len; i += 2)
        ms_folder_table_add(walk->table, links->pdata[i], links->pdata[i + 1]);
    return MS_OK;
}
