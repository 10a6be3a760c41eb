/* The file "tenure" in a user's index directory holds "1", a TAB, and the tenure in which the
 * catalog was started, in decimal. Without the file, or with any other text, that is 0. */
#include "service/tenure.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/log.h"
#include "proto/line.h"
#include "service/access.h"
#include "service/rebuild.h"
#include "service/users/placement.h"

#define STAMP "tenure"
#define STAMP_START "1\t"
constexpr GTimeSpan LOCK_PATIENCE = 30 * G_TIME_SPAN_SECOND;
constexpr GTimeSpan LOCK_PAUSE = 5 * G_TIME_SPAN_MILLISECOND;

static enum ms_status stamp(void *context, struct ms_error *err)
{
    const struct ms_user *user = context;
    g_autofree char *path = ms_user_file(user, STAMP);
    g_autofree char *text = g_strdup_printf(STAMP_START "%" PRIu64, user->tenure);
    return ms_replace_file(path, text, strlen(text), err);
}

static bool is_outdated(const struct ms_user *user)
{
    /* The catalog first: a new one has its stamp before it exists. */
    if (!ms_catalog_exists(user->catalog))
        return false;
    g_autofree char *path = ms_user_file(user, STAMP);
    g_autofree char *text = nullptr;
    uint64_t stamped;
    return !g_file_get_contents(path, &text, nullptr, nullptr) ||
           !g_str_has_prefix(text, STAMP_START) ||
           !ms_number_parse(text + strlen(STAMP_START), UINT64_MAX, &stamped) ||
           stamped < user->tenure;
}

/* A rebuild would keep folders and flags, but those may have changed meanwhile too. */
static enum ms_status forget_folders(struct ms_user *user, struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_write(user->catalog, &txn, err));
    for (enum ms_table table = 0; table < MS_TABLE_COUNT; table++) {
        if (table != MS_TABLE_META)
            MS_TRY(ms_txn_delete_prefix(txn, table, MS_KEY_ALL, err));
    }
    return ms_txn_commit(&txn, err);
}

static enum ms_status empty_if_outdated(struct ms_user *user, struct ms_error *err)
{
    if (!is_outdated(user))
        return MS_OK;
    MS_AUTO_FD int lock = -1;
    MS_TRY(ms_user_lock(user, &lock, err));
    if (!is_outdated(user))
        return MS_OK;
    enum ms_status status = forget_folders(user, err);
    if (status == MS_CORRUPT)
        status = ms_catalog_set_aside(user->catalog, err);
    MS_TRY(status);
    MS_TRY(ms_user_start_rebuild(user, false, err));
    ms_log(MS_LOG_INFO, "index emptied, as the user has been with another replica", "user",
           user->name, nullptr);
    return stamp(user, err);
}

enum ms_status ms_user_begin_tenure(struct ms_user *user, struct ms_error *err)
{
    user->tenure = ms_placement_tenure(user->service->config->placement, user->name);
    if (user->tenure == 0)
        return MS_OK;
    ms_catalog_before_creation(user->catalog, stamp, user);
    int64_t deadline = g_get_monotonic_time() + LOCK_PATIENCE;
    enum ms_status status;
    while ((status = empty_if_outdated(user, err)) == MS_BUSY && g_get_monotonic_time() < deadline)
        g_usleep(LOCK_PAUSE);
    return status;
}
