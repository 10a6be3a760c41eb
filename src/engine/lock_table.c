#include "engine/lock_table.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/scope.h"

/* Version 1 of the file's format, which every 0.9 release of LMDB has. 0.9.70 and up are
 * development versions. */
static_assert(MDB_VERSION_FULL < MDB_VERINT(0, 9, 70));

#define MAGIC 0xbeefc0de
#define FORMAT 0x10001 /* with the flag that readers hold fcntl() locks */

enum {
    SLOT_BYTES = 64,
    SLOTS = 126,
    /* A look can catch another process between two of its steps. The pauses add up to 0.2 s; a
     * process that stands still for longer costs a needless copy of the catalog. */
    LOOKS = 100,
    PAUSE_STEP_US = 40,
};

struct header {
    uint32_t magic;
    uint32_t format;
    pthread_mutex_t readers_mutex;
    size_t last_commit;
    unsigned slots_used;
    alignas(SLOT_BYTES) pthread_mutex_t writer_mutex;
};

#define FILE_BYTES ((off_t)(sizeof(struct header) + (size_t)SLOTS * SLOT_BYTES))

static bool has_all_slots(int fd)
{
    struct stat info;
    return fstat(fd, &info) < 0 || info.st_size >= FILE_BYTES;
}

/* Each process that uses the table holds a shared lock on its first byte. */
static bool is_in_use(int fd)
{
    struct flock lock = {.l_type = F_WRLCK, .l_len = 1};
    return fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type == F_RDLCK;
}

enum ms_status ms_lock_table_open(const char *dir, bool create, int *fd_r, struct ms_error *err)
{
    g_autofree char *path = g_build_filename(dir, "lock.mdb", nullptr);
    *fd_r = open(path, O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), 0600);
    if (*fd_r < 0 && errno == ENOENT)
        return ms_fail(err, MS_STALE, "lock.mdb is missing");
    if (*fd_r < 0)
        return ms_fail_errno(err, "open %s", path);
    /* LMDB would work out an absurd number of slots, and in the end unmap that much. */
    if (is_in_use(*fd_r) && !has_all_slots(*fd_r))
        return ms_fail(err, MS_STALE, "lock.mdb is cut short");
    return MS_OK;
}

static int find_mutex_kind(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_t mutex;
    pthread_mutex_init(&mutex, &attributes);
    return mutex.__data.__kind;
}

/* Not through a mapping, which would fault if the file is short. */
static enum ms_status read_header(int fd, struct header *header_r, struct ms_error *err)
{
    ssize_t len = pread(fd, header_r, sizeof *header_r, 0);
    if (len < 0)
        return ms_fail_errno(err, "read the catalog's lock.mdb");
    int kind = find_mutex_kind();
    if (len != sizeof *header_r || header_r->magic != MAGIC || header_r->format != FORMAT ||
        header_r->slots_used > SLOTS || header_r->readers_mutex.__data.__kind != kind ||
        header_r->writer_mutex.__data.__kind != kind)
        return ms_fail(err, MS_STALE, "lock.mdb was overwritten");
    return MS_OK;
}

enum ms_status ms_lock_table_verify(int fd, struct ms_error *err)
{
    struct header header;
    return read_header(fd, &header, err);
}

static bool is_available(const pthread_mutex_t *mutex)
{
    return mutex->__data.__lock == 0 || (mutex->__data.__lock & FUTEX_OWNER_DIED) != 0;
}

static bool is_ready(const struct header *header, MDB_env *env, bool write)
{
    MDB_envinfo info;
    mdb_env_info(env, &info);
    /* A writer, live or dead, may have finished its commit and not yet noted it. */
    bool lags =
        header->writer_mutex.__data.__lock != 0 && header->last_commit + 1 == info.me_last_txnid;
    return (header->last_commit == info.me_last_txnid || lags) &&
           is_available(&header->readers_mutex) && (!write || is_available(&header->writer_mutex));
}

enum ms_status ms_lock_table_check(int fd, MDB_env *env, bool write, struct ms_error *err)
{
    /* A writer would use the pages again that a reader with a lost slot still needs. */
    if (write && !has_all_slots(fd))
        return ms_fail(err, MS_STALE, "lock.mdb is cut short");
    for (unsigned look = 0; look < LOOKS; look++) {
        struct header header;
        MS_TRY(read_header(fd, &header, err));
        if (is_ready(&header, env, write))
            return MS_OK;
        g_usleep((gulong)look * PAUSE_STEP_US);
    }
    return ms_fail(err, MS_STALE, "lock.mdb is stuck or disagrees with data.mdb");
}

void ms_lock_table_close(int fd, MDB_env *env)
{
    /* Closing reads the slots through LMDB's mapping, and would fault if they are gone. */
    if (fd >= 0 && !has_all_slots(fd) && ftruncate(fd, FILE_BYTES) < 0)
        ms_log(MS_LOG_WARN, "cannot restore the size of lock.mdb", "error", g_strerror(errno),
               nullptr);
    mdb_env_close(env);
    /* This drops every fcntl() lock that the process has on the file, LMDB's too. */
    ms_close_fd(&fd);
}
