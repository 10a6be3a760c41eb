#include "source/stamp.h"

#include <fcntl.h>

#include "base/bytes.h"

/* Linux takes file times from a clock that ticks every 10 ms at worst. */
constexpr GTimeSpan FINE_WINDOW_USECS = 25 * G_TIME_SPAN_MILLISECOND;
/* For file systems that count whole seconds, and for servers whose clock is a little off. */
constexpr GTimeSpan COARSE_WINDOW_USECS = 2 * G_TIME_SPAN_SECOND;
/* A time further ahead is from before the clock was set back: the next change will differ. */
constexpr GTimeSpan FUTURE_WINDOW_USECS = G_TIME_SPAN_MINUTE;

/* Goes by ctime, which no program can set. */
static bool is_recent(const struct ms_root *root, const struct stat *info, int64_t now)
{
    int64_t age = now - (info->st_ctim.tv_sec * G_USEC_PER_SEC + info->st_ctim.tv_nsec / 1000);
    bool coarse = root->remote || info->st_ctim.tv_nsec == 0;
    return age > -FUTURE_WINDOW_USECS && age < (coarse ? COARSE_WINDOW_USECS : FINE_WINDOW_USECS);
}

bool ms_stamp_add(struct ms_stamp *stamp, const struct ms_root *root, const char *path)
{
    int64_t now = g_get_real_time();
    struct stat info = {};
    bool present = fstatat(root->fd, path, &info, AT_EMPTY_PATH) == 0;
    if (present ? is_recent(root, &info, now) : errno != ENOENT)
        stamp->recent = true;

    const int64_t facts[] = {
        (int64_t)info.st_ino, info.st_size,        info.st_mtim.tv_sec,
        info.st_mtim.tv_nsec, info.st_ctim.tv_sec, info.st_ctim.tv_nsec,
    };
    stamp->hash = ms_hash(facts, sizeof facts, stamp->hash);
    return present;
}
