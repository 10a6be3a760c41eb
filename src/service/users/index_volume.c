#include "service/users/index_volume.h"

#include <sys/vfs.h>

#include "base/filesystem.h"
#include "service/users/user_paths.h"

#define REMEDY "put it on a local disk, as in \"fts_index_root: /var/lib/mailseek/users/%%u\""

/* Of the nearest directory on the way up that can be examined. */
static const char *network_under(const char *path)
{
    struct statfs info;
    if (statfs(path, &info) == 0)
        return ms_filesystem_network_name((uint32_t)info.f_type);
    g_autofree char *parent = g_path_get_dirname(path);
    return strcmp(parent, path) != 0 ? network_under(parent) : nullptr;
}

enum ms_status ms_index_volume_check(const char *dir, struct ms_error *err)
{
    const char *network = network_under(dir);
    if (network == nullptr)
        return MS_OK;
    return ms_fail(err, MS_INVALID,
                   "%s is on %s, and an index is not safe on a network file system; " REMEDY, dir,
                   network);
}

enum ms_status ms_index_volume_check_config(const struct ms_config *config, struct ms_error *err)
{
    const char *root = config->index_root;
    if (config->userdb_address != nullptr && root != nullptr && *root != '/')
        return MS_OK;
    g_autofree char *fixed = ms_user_paths_index_template(config);
    fixed[strcspn(fixed, "%")] = '\0';
    g_autofree char *dir = g_path_get_dirname(fixed);
    return ms_index_volume_check(dir, err);
}

enum ms_status ms_index_volume_check_type(struct ms_config *config, struct ms_error *err)
{
    if (g_ascii_strcasecmp(config->index_storage, "local") == 0)
        return MS_OK;
    if (g_ascii_strcasecmp(config->index_storage, "nfs") != 0)
        return ms_fail(err, MS_INVALID, "\"%.64s\" is neither local nor nfs",
                       config->index_storage);
    return ms_fail(err, MS_INVALID,
                   "an index is not safe on NFS; " REMEDY ", and set this key to local");
}
