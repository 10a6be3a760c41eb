/* A progress bar on standard error. It shows only for work that lasts. A file or a pipe gets a line
 * of figures now and then. */
#pragma once

#include <stdint.h>

#include "terminal.h"

struct progress {
    struct terminal terminal;
    const char *label;
    gint64 started;
    gint64 logged;
    bool drawn;
};

struct progress progress_start(const char *label);
/* A fraction in `done` is the part of the items that are under way. */
void progress_update(struct progress *progress, double done, uint32_t total);
/* Wipes the bar. */
void progress_end(struct progress *progress);
