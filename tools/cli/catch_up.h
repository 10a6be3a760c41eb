/* Getting the session's folders indexed, and waiting for it. */
#pragma once

#include "session.h"

enum catch_up_scope {
    CATCH_UP_PENDING,      /* only the folders that have unindexed mail; a search waits for it */
    CATCH_UP_EVERY_FOLDER, /* as bulk work; a pass also drops deleted mail, and retries reads */
};

struct catch_up_counts {
    uint32_t added;   /* messages that were pending at the start */
    uint32_t indexed; /* messages in the index at the end */
};

/* Covers the mail that is there at the start; later deliveries do not prolong it. Draws a progress
 * bar. Fails, with the reason, if some of that mail stays unindexed. */
enum ms_status catch_up(const struct session *session, enum catch_up_scope scope,
                        struct catch_up_counts *counts_r, struct ms_error *err);
