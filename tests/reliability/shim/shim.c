/* Preloaded into the daemon under test, to fail its file system calls, signal it at one of them,
 * shift its clocks and note what it syncs. control.h has the switches. */
#undef _FORTIFY_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "reliability/platter.h"
#include "reliability/shim/control.h"

#define REPLACES [[gnu::visibility("default")]]

static struct control idle;
static struct control *control = &idle;
/* While it is set, the calls are the shim's own. */
static _Thread_local bool inside;

[[gnu::constructor]] static void attach(void)
{
    const char *path = getenv(CONTROL_VARIABLE);
    int fd = path != nullptr ? open(path, O_RDWR | O_CLOEXEC) : -1;
    control = mmap(nullptr, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (control == MAP_FAILED)
        abort();
    close(fd);
}

/* The path of `name` under the directory `fd`, or with no name that of `fd`. */
static void resolve(int fd, const char *name, char path[PATH_MAX])
{
    ssize_t len = 0;
    if (name == nullptr || name[0] != '/') {
        char link[32];
        snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
        len = readlink(link, path, PATH_MAX - 1);
        len = len < 0 ? 0 : len;
    }
    snprintf(path + len, PATH_MAX - len, "%s%s", name != nullptr && len > 0 ? "/" : "",
             name != nullptr ? name : "");
}

/* If so, errno is set. */
static bool fails(unsigned call, int fd, const char *name)
{
    const struct fault *fault = &control->fault;
    if (inside || !control->armed || (fault->calls & call) == 0)
        return false;
    char path[PATH_MAX];
    resolve(fd, name, path);
    if (strncmp(path, control->scope, strlen(control->scope)) != 0)
        return false;
    int number = atomic_fetch_add(&control->calls_seen, 1);
    if (fault->error == 0 && number == fault->spared)
        kill(fault->victim != 0 ? fault->victim : getpid(), fault->signal);
    if (fault->error == 0 || number < fault->spared)
        return false;
    errno = fault->error;
    return true;
}

/* With no data, the whole file is synced. */
static void note_sync(int fd, const void *data, size_t len, off_t offset)
{
    char path[PATH_MAX];
    resolve(fd, nullptr, path);
    inside = true;
    if (data != nullptr ? !platter_note_write(control->platter, path, data, len, offset)
                        : !platter_note_sync(control->platter, path))
        abort();
    inside = false;
}

static bool notes_syncs(void)
{
    return !inside && control->platter[0] != '\0';
}

static int open_under(int dir, const char *name, int flags, va_list args)
{
    mode_t mode = (flags & O_CREAT) != 0 ? va_arg(args, mode_t) : 0;
    unsigned call = CALL_OPEN | ((flags & O_ACCMODE) != O_RDONLY ? CALL_CREATE : 0);
    return fails(call, dir, name) ? -1 : (int)syscall(SYS_openat, dir, name, flags, mode);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names. */
REPLACES int open(const char *name, int flags, ...)
{
    va_list args;
    va_start(args, flags);
    int fd = open_under(AT_FDCWD, name, flags, args);
    va_end(args);
    return fd;
}

REPLACES int openat(int dir, const char *name, int flags, ...)
{
    va_list args;
    va_start(args, flags);
    int fd = open_under(dir, name, flags, args);
    va_end(args);
    return fd;
}

REPLACES ssize_t read(int fd, void *data, size_t len)
{
    return fails(CALL_READ, fd, nullptr) ? -1 : syscall(SYS_read, fd, data, len);
}

REPLACES ssize_t pread(int fd, void *data, size_t len, off_t offset)
{
    return fails(CALL_READ, fd, nullptr) ? -1 : syscall(SYS_pread64, fd, data, len, offset);
}

REPLACES ssize_t write(int fd, const void *data, size_t len)
{
    return fails(CALL_WRITE, fd, nullptr) ? -1 : syscall(SYS_write, fd, data, len);
}

REPLACES ssize_t writev(int fd, const struct iovec *parts, int count)
{
    return fails(CALL_WRITE, fd, nullptr) ? -1 : syscall(SYS_writev, fd, parts, count);
}

REPLACES ssize_t pwrite(int fd, const void *data, size_t len, off_t offset)
{
    ssize_t written =
        fails(CALL_WRITE, fd, nullptr) ? -1 : syscall(SYS_pwrite64, fd, data, len, offset);
    if (written > 0 && notes_syncs() && (fcntl(fd, F_GETFL) & O_DSYNC) != 0)
        note_sync(fd, data, (size_t)written, offset);
    return written;
}

/* Nothing is really synced: the tests cut no real power, and need not wait for a disk. */
REPLACES int fsync(int fd)
{
    if (fails(CALL_SYNC, fd, nullptr))
        return -1;
    if (notes_syncs())
        note_sync(fd, nullptr, 0, 0);
    return 0;
}

REPLACES int fdatasync(int fd)
{
    return fsync(fd);
}

REPLACES int mkdir(const char *path, mode_t mode)
{
    return fails(CALL_CREATE, -1, path) ? -1 : (int)syscall(SYS_mkdirat, AT_FDCWD, path, mode);
}

REPLACES int symlink(const char *target, const char *path)
{
    return fails(CALL_CREATE, -1, path) ? -1 : (int)syscall(SYS_symlinkat, target, AT_FDCWD, path);
}

REPLACES int ftruncate(int fd, off_t len)
{
    return fails(CALL_RENAME, fd, nullptr) ? -1 : (int)syscall(SYS_ftruncate, fd, len);
}

REPLACES int rename(const char *from, const char *to)
{
    return fails(CALL_RENAME, -1, from) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

REPLACES int unlink(const char *path)
{
    return fails(CALL_RENAME, -1, path) ? -1 : unlinkat(AT_FDCWD, path, 0);
}

REPLACES int remove(const char *path)
{
    int result = unlink(path);
    return result < 0 && errno == EISDIR ? rmdir(path) : result;
}

REPLACES int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME)
        now->tv_sec += control->wall_clock_shift;
    if (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE)
        now->tv_sec += control->monotonic_shift;
    return result;
}

REPLACES int gettimeofday(struct timeval *now_r, void *zone)
{
    (void)zone;
    struct timespec now;
    int result = clock_gettime(CLOCK_REALTIME, &now);
    TIMESPEC_TO_TIMEVAL(now_r, &now);
    return result;
}

REPLACES time_t time(time_t *now_r)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (now_r != nullptr)
        *now_r = now.tv_sec;
    return now.tv_sec;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
