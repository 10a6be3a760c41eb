/* DELETEUSER, and how the processes that have the user open come to notice. */
#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "service/access.h"
#include "service/indexing/push.h"

static gboolean is_outdated([[maybe_unused]] void *index_dir, void *user, void *)
{
    return !ms_user_is_current(user);
}

void ms_service_close_deleted(struct ms_service *service)
{
    g_hash_table_foreach_remove(service->users, is_outdated, nullptr);
}

/* The rename is the deletion, so that nobody ever sees half an index. */
static enum ms_status move_away(const struct ms_user *user, const char *trash, struct ms_error *err)
{
    MS_AUTO_FD int lock = -1;
    MS_TRY(ms_user_lock(user, &lock, err));
    if (rename(user->paths.index_dir, trash) < 0)
        return ms_fail_errno(err, "remove %s", user->paths.index_dir);
    g_autofree char *parent = g_path_get_dirname(trash);
    return ms_sync_dir(parent, err);
}

enum ms_status ms_service_delete_user(struct ms_service *service, const char *user_name,
                                      struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    g_autofree char *trash = g_strconcat(user->paths.index_dir, ".deleted", nullptr);
    /* What a deletion left that was cut short. */
    MS_TRY(ms_remove_tree(trash, err));
    if (access(user->paths.index_dir, F_OK) < 0 && errno == ENOENT)
        return MS_OK;
    MS_TRY(move_away(user, trash, err));
    ms_service_close_deleted(service);
    ms_log(MS_LOG_INFO, "index deleted", "user", user_name, nullptr);
    return ms_remove_tree(trash, err);
}
