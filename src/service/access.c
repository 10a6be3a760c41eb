#include "service/access.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/metrics.h"
#include "engine/changes.h"
#include "service/personal/personal.h"
#include "service/rebuild.h"

/* A file, as the catalog may be what is damaged, and readers take no lock to write to it. */
#define DAMAGE_MARK "damaged"
#define WRITE_LOCK "write.lock"

enum {
    STALE_ATTEMPTS = 8,
    STALE_PAUSE_US = 500,
};

enum trust {
    TRUST_ALL,
    TRUST_MAILBOXES,
    TRUST_NOTHING,
};

void ms_user_report_damage(struct ms_user *user, const struct ms_error *cause)
{
    ms_log(MS_LOG_ERROR, "index is damaged and will be rebuilt", "user", user->name, "error",
           cause->text, nullptr);
    g_autofree char *path = ms_user_file(user, DAMAGE_MARK);
    MS_AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        ms_log(MS_LOG_ERROR, "cannot mark the index as damaged", "path", path, "error",
               g_strerror(errno), nullptr);
    user->service->followup.tidy = true;
}

static bool is_marked_damaged(const struct ms_user *user)
{
    g_autofree char *path = ms_user_file(user, DAMAGE_MARK);
    return access(path, F_OK) == 0;
}

static void snapshot_close(struct ms_snapshot *snapshot)
{
    ms_txn_end(&snapshot->txn);
}

/* The caller has set snapshot->damage, unless it trusts all. */
static enum ms_status snapshot_open(struct ms_user *user, enum trust trust,
                                    struct ms_snapshot *snapshot, struct ms_error *err)
{
    /* Looked at first: a writer removes the mark only after it has emptied the index. */
    if (trust == TRUST_ALL && is_marked_damaged(user))
        snapshot->damage = "the log has the cause";
    bool damaged = snapshot->damage != nullptr;
    if (trust != TRUST_NOTHING)
        MS_TRY(ms_allow_missing(ms_txn_begin_read(user->catalog, &snapshot->txn, err)));
    if (snapshot->txn == nullptr) {
        snapshot->meta.recovered = damaged;
        return MS_OK;
    }
    MS_TRY(ms_meta_get(snapshot->txn, &snapshot->meta, err));
    snapshot->usable = !damaged && snapshot->meta.settings == user->service->settings;
    if (!snapshot->usable)
        user->service->followup.tidy = true;
    return MS_OK;
}

/* Unless it trusts all, `err` comes with the reason. */
static enum ms_status read_until_fresh(struct ms_user *user, enum trust trust, ms_read_fn *read,
                                       void *context, struct ms_error *err)
{
    g_autofree char *damage = trust != TRUST_ALL ? g_strdup(err->text) : nullptr;
    uint64_t first_version = 0;
    for (unsigned attempt = 0;; attempt++) {
        MS_AUTO(snapshot_close) struct ms_snapshot snapshot = {.damage = damage};
        MS_TRY(snapshot_open(user, trust, &snapshot, err));
        enum ms_status status = read(user, &snapshot, context, err);
        if (status != MS_STALE || snapshot.txn == nullptr)
            return status;
        if (attempt == 0)
            first_version = ms_txn_version(snapshot.txn);
        if (attempt == STALE_ATTEMPTS) {
            /* What stays missing while nothing is committed was not replaced: it is lost. */
            err->status = ms_txn_version(snapshot.txn) == first_version ? MS_CORRUPT : MS_FAILED;
            return err->status;
        }
        ms_metric_count(MS_METRIC_RECOVERY_CLOSED);
        g_usleep((gulong)attempt * STALE_PAUSE_US);
    }
}

enum ms_status ms_user_read(struct ms_user *user, ms_read_fn *read, void *context,
                            struct ms_error *err)
{
    enum ms_status status = read_until_fresh(user, TRUST_ALL, read, context, err);
    if (status != MS_CORRUPT)
        return status;
    ms_user_report_damage(user, err);
    status = read_until_fresh(user, TRUST_MAILBOXES, read, context, err);
    if (status != MS_CORRUPT)
        return status;
    return read_until_fresh(user, TRUST_NOTHING, read, context, err);
}

enum ms_status ms_user_changes(const struct ms_user *user, const struct ms_snapshot *snapshot,
                               uint64_t *changes_r, struct ms_error *err)
{
    *changes_r = 0;
    if (!snapshot->usable)
        return MS_OK;
    MS_AUTO_PERSONAL struct ms_personal personal = {};
    MS_TRY(ms_personal_read(user->personal, &personal, err));
    MS_TRY(ms_changes_get(snapshot->txn, changes_r, err));
    *changes_r += personal.revision;
    return MS_OK;
}

/* A kernel lock, so that it dies with a killed worker. */
static enum ms_status take_lock(const struct ms_user *user, int mode, int *fd_r,
                                struct ms_error *err)
{
    MS_TRY(ms_make_dirs(user->paths.index_dir, err));
    g_autofree char *path = ms_user_file(user, WRITE_LOCK);
    *fd_r = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (*fd_r < 0)
        return ms_fail_errno(err, "open %s", path);
    bool locked = flock(*fd_r, mode | LOCK_NB) == 0;
    if (locked && ms_fd_is_path(*fd_r, path))
        return MS_OK;
    /* Locked, but no longer there: the user was deleted just now. */
    if (locked || errno == EWOULDBLOCK)
        return ms_fail(err, MS_BUSY, "another process is writing to this user's index");
    return ms_fail_errno(err, "lock %s", path);
}

enum ms_status ms_user_lock(const struct ms_user *user, int *fd_r, struct ms_error *err)
{
    return take_lock(user, LOCK_EX, fd_r, err);
}

static enum ms_status make_usable(struct ms_user *user, bool damaged, struct ms_error *err)
{
    MS_AUTO(snapshot_close) struct ms_snapshot snapshot = {};
    enum ms_status status = snapshot_open(user, TRUST_ALL, &snapshot, err);
    if (status != MS_OK && status != MS_CORRUPT)
        return status;
    if (snapshot.usable && !damaged)
        return MS_OK;
    snapshot_close(&snapshot);
    damaged = damaged || status == MS_CORRUPT || snapshot.damage != nullptr;
    MS_TRY(ms_user_start_rebuild(user, damaged, err));
    g_autofree char *mark = ms_user_file(user, DAMAGE_MARK);
    return ms_remove_tree(mark, err);
}

/* What killed the last writer may be damage that reading does not meet, and writing would meet
 * again. A copy of the catalog has none of that. The writer may also have left files behind. */
static enum ms_status follow_dead_writer(struct ms_user *user, bool *damaged_r,
                                         struct ms_error *err)
{
    user->service->followup.tidy = true;
    enum ms_status status = ms_allow_missing(ms_catalog_rewrite(user->catalog, err));
    *damaged_r = status == MS_CORRUPT;
    if (*damaged_r)
        ms_user_report_damage(user, err);
    return *damaged_r ? MS_OK : status;
}

static enum ms_status write_and_repair(struct ms_user *user, bool damaged, ms_write_fn *write,
                                       void *context, struct ms_error *err)
{
    MS_TRY(make_usable(user, damaged, err));
    enum ms_status status = write(user, context, err);
    /* Nothing moves on under the only writer, so stale data is damage too. */
    if (status != MS_CORRUPT && status != MS_STALE)
        return status;
    ms_user_report_damage(user, err);
    MS_TRY(make_usable(user, true, err));
    return write(user, context, err);
}

enum ms_status ms_user_write(struct ms_user *user, ms_write_fn *write, void *context,
                             struct ms_error *err)
{
    MS_AUTO_FD int lock = -1;
    MS_TRY(ms_user_lock(user, &lock, err));
    /* The lock file is one byte long while it is held, and so stays if its holder dies. */
    struct stat info;
    if (fstat(lock, &info) < 0 || ftruncate(lock, 1) < 0)
        return ms_fail_errno(err, "mark the index's write lock");
    bool damaged = false;
    if (info.st_size > 0)
        MS_TRY(follow_dead_writer(user, &damaged, err));
    enum ms_status status = write_and_repair(user, damaged, write, context, err);
    if (ftruncate(lock, 0) < 0 && status == MS_OK)
        return ms_fail_errno(err, "clear the index's write lock");
    return status;
}

enum ms_status ms_user_write_shared(struct ms_user *user, ms_write_fn *write, void *context,
                                    struct ms_error *err)
{
    MS_AUTO_FD int lock = -1;
    MS_TRY(take_lock(user, LOCK_SH, &lock, err));
    struct ms_snapshot snapshot = {};
    enum ms_status status = snapshot_open(user, TRUST_ALL, &snapshot, err);
    snapshot_close(&snapshot);
    if (status == MS_OK)
        status = snapshot.usable ? write(user, context, err) : MS_STALE;
    if (status == MS_CORRUPT)
        ms_user_report_damage(user, err);
    if (status == MS_CORRUPT || status == MS_STALE)
        return ms_fail(err, MS_BUSY, "the index awaits a rebuild");
    return status;
}
