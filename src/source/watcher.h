/* Has the kernel tell which names come to a directory and leave it. Watching only saves work: where
 * it is not to be had, or loses track, the caller reads the directory. */
#pragma once

#include "source/root.h"

/* One serves a whole process, as a user may have few of them. It opens nothing before its first
 * watch, and must outlive the last. */
struct ms_watcher;

struct ms_watcher *ms_watcher_new(void);
void ms_watcher_free(struct ms_watcher **watcher);

struct ms_dir_event {
    char *name; /* never that of a directory */
    bool came;  /* or else it left */
};

struct ms_dir_watch;

/* NULL if the directory cannot be watched, or could change unseen, as on a network file system. */
struct ms_dir_watch *ms_dir_watch_start(struct ms_watcher *watcher, const struct ms_open_file *dir);
void ms_dir_watch_stop(struct ms_dir_watch **watch);

/* The events not yet dropped, as struct ms_dir_event in order. They include all those of each
 * change that had begun before the call, so both halves of a rename. The array is borrowed, and
 * only grows at its end. NULL if events were lost, or `dir` is not the directory being watched. */
const GArray *ms_dir_watch_events(struct ms_dir_watch *watch, const struct ms_open_file *dir);
/* Drops the first `count` events. */
void ms_dir_watch_drop(struct ms_dir_watch *watch, guint count);
