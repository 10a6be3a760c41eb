/* A progress bar on standard error. It shows only on a terminal, and only for work that lasts. */
#pragma once

#include <stdint.h>

#include "terminal.h"

struct progress {
    struct terminal terminal;
    const char *label;
    gint64 started;
    bool drawn;
};

struct progress progress_start(const char *label);
void progress_update(struct progress *progress, uint32_t done, uint32_t total);
/* Wipes the bar. */
void progress_end(struct progress *progress);
