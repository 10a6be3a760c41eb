#include "service/indexing/disk_floor.h"

#include <sys/statvfs.h>

#include "service/user.h"

/* A directory that does not exist yet will be where its nearest ancestor is. */
static uint64_t free_bytes(const char *path)
{
    struct statvfs info;
    if (statvfs(path, &info) == 0) /* some network file systems report no size at all */
        return info.f_blocks > 0 ? (uint64_t)info.f_bavail * info.f_frsize : UINT64_MAX;
    if (errno != ENOENT)
        return UINT64_MAX;
    g_autofree char *parent = g_path_get_dirname(path);
    return strcmp(parent, path) != 0 ? free_bytes(parent) : UINT64_MAX;
}

uint32_t ms_service_held_by_disk(struct ms_service *service, const char *user_name,
                                 const struct ms_mailbox_ref *mailbox)
{
    struct ms_user *user;
    struct ms_user_status status;
    struct ms_error ignored;
    if (ms_user_open(service, user_name, &user, &ignored) != MS_OK ||
        free_bytes(user->paths.index_dir) >= service->config->min_free_disk ||
        ms_service_status(service, user_name, mailbox, &status, &ignored) != MS_OK)
        return 0;
    g_autoptr(GArray) folders = status.folders;
    return g_array_index(folders, struct ms_folder_status, 0).pending;
}
