/* By inotify, which queues an event before the system call that causes it unlocks the directory. */
#include "source/watcher.h"

#include <dirent.h>
#include <sys/inotify.h>
#include <sys/vfs.h>

#include "base/filesystem.h"

enum {
    CAME = IN_CREATE | IN_MOVED_TO,
    LEFT = IN_DELETE | IN_MOVED_FROM,
    /* Bounds the memory of a directory that changes while nobody asks about it. */
    MAX_EVENTS = 4096,
    /* The kernel limits them by account, and the mail server may be running under ours. */
    MAX_WATCHES = 512,
    READ_BYTES = 16 << 10,
};

struct ms_watcher {
    int fd;              /* -1 until the first watch */
    GHashTable *watches; /* by descriptor; none that has lost events */
};

struct ms_dir_watch {
    struct ms_watcher *watcher;
    int descriptor;
    struct stat dir;
    GArray *events; /* NULL once some are lost */
};

struct ms_watcher *ms_watcher_new(void)
{
    struct ms_watcher *watcher = g_new(struct ms_watcher, 1);
    *watcher = (struct ms_watcher){-1, g_hash_table_new(nullptr, nullptr)};
    return watcher;
}

void ms_watcher_free(struct ms_watcher **watcher)
{
    if (*watcher == nullptr)
        return;
    ms_close_fd(&(*watcher)->fd);
    g_hash_table_unref((*watcher)->watches);
    g_clear_pointer(watcher, g_free);
}

static struct ms_dir_watch *find_watch(const struct ms_watcher *watcher, int descriptor)
{
    return g_hash_table_lookup(watcher->watches, GINT_TO_POINTER(descriptor));
}

static void give_up(struct ms_dir_watch *watch)
{
    if (watch->events == nullptr)
        return;
    g_clear_pointer(&watch->events, g_array_unref);
    g_hash_table_remove(watch->watcher->watches, GINT_TO_POINTER(watch->descriptor));
    inotify_rm_watch(watch->watcher->fd, watch->descriptor);
}

static void give_up_all(struct ms_watcher *watcher)
{
    g_autoptr(GList) watches = g_hash_table_get_values(watcher->watches);
    for (const GList *link = watches; link != nullptr; link = link->next)
        give_up(link->data);
}

static void note_event(struct ms_watcher *watcher, const struct inotify_event *event)
{
    if (event->mask & IN_Q_OVERFLOW)
        give_up_all(watcher);
    struct ms_dir_watch *watch = find_watch(watcher, event->wd);
    if (watch == nullptr || (event->mask & IN_ISDIR))
        return;
    /* Any other event says that the directory was deleted or unmounted. */
    if (!(event->mask & (CAME | LEFT)) || watch->events->len == MAX_EVENTS) {
        give_up(watch);
        return;
    }
    struct ms_dir_event noted = {g_strdup(event->name), (event->mask & CAME) != 0};
    g_array_append_val(watch->events, noted);
}

static void read_events(struct ms_watcher *watcher)
{
    alignas(struct inotify_event) char buffer[READ_BYTES];
    for (ssize_t len; (len = TEMP_FAILURE_RETRY(read(watcher->fd, buffer, sizeof buffer))) > 0;) {
        for (const char *next = buffer; next < buffer + len;) {
            const struct inotify_event *event = (const void *)next;
            note_event(watcher, event);
            next += sizeof *event + event->len;
        }
    }
    if (errno != EAGAIN)
        give_up_all(watcher);
}

static void clear_event(void *event)
{
    g_free(((struct ms_dir_event *)event)->name);
}

struct ms_dir_watch *ms_dir_watch_start(struct ms_watcher *watcher, const struct ms_open_file *dir)
{
    struct statfs volume;
    if (fstatfs(dir->fd, &volume) < 0 || !ms_filesystem_is_local((uint32_t)volume.f_type))
        return nullptr;
    if (watcher->fd < 0)
        watcher->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    /* Those that are still of use come back. */
    if (g_hash_table_size(watcher->watches) == MAX_WATCHES)
        give_up_all(watcher);
    /* Its own path might lead to another directory by now. */
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", dir->fd);
    int descriptor = inotify_add_watch(watcher->fd, path, CAME | LEFT);
    /* The kernel has one watch for a directory. A folder that was renamed may still hold it. */
    if (find_watch(watcher, descriptor) != nullptr) {
        give_up(find_watch(watcher, descriptor));
        descriptor = inotify_add_watch(watcher->fd, path, CAME | LEFT);
    }
    if (descriptor < 0)
        return nullptr;

    struct ms_dir_watch *watch = g_new(struct ms_dir_watch, 1);
    *watch = (struct ms_dir_watch){watcher, descriptor, dir->info,
                                   g_array_new(FALSE, FALSE, sizeof(struct ms_dir_event))};
    g_array_set_clear_func(watch->events, clear_event);
    g_hash_table_insert(watcher->watches, GINT_TO_POINTER(descriptor), watch);
    return watch;
}

void ms_dir_watch_stop(struct ms_dir_watch **watch)
{
    if (*watch != nullptr)
        give_up(*watch);
    g_clear_pointer(watch, g_free);
}

/* Reading a directory waits for the lock that a change holds. */
static bool await_changes(const struct ms_open_file *dir)
{
    struct dirent64 entry;
    return TEMP_FAILURE_RETRY(getdents64(dir->fd, &entry, sizeof entry)) >= 0;
}

const GArray *ms_dir_watch_events(struct ms_dir_watch *watch, const struct ms_open_file *dir)
{
    if (dir->info.st_dev != watch->dir.st_dev || dir->info.st_ino != watch->dir.st_ino ||
        !await_changes(dir))
        give_up(watch);
    read_events(watch->watcher);
    return watch->events;
}

void ms_dir_watch_drop(struct ms_dir_watch *watch, guint count)
{
    if (count > 0)
        g_array_remove_range(watch->events, 0, count);
}
