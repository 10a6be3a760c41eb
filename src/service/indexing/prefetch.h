/* Asks the kernel for the messages that a pass will read next, so that a slow disk works while the
 * pass parses. They wait in the page cache, not in our memory, and the order of reading is as
 * without it. */
#pragma once

#include "service/config/config.h"
#include "source/source.h"

struct ms_prefetch {
    const struct ms_config *config;
    struct ms_folder *folder;
    const struct ms_uids *uids;
    uint32_t last_uid;      /* the highest that was asked for */
    GQueue sizes;           /* of the messages asked for and not yet done with, in order */
    uint64_t bytes;         /* their sum */
    uint64_t waiting_bytes; /* of the next message, if it has not fitted; else 0 */
    int64_t waiting_since;
};

/* For a pass that reads `uids` in order. Borrows its arguments. */
struct ms_prefetch ms_prefetch_of(const struct ms_config *config, struct ms_folder *folder,
                                  const struct ms_uids *uids);
/* Call it before reading each message. */
void ms_prefetch_advance(struct ms_prefetch *prefetch);
void ms_prefetch_clear(struct ms_prefetch *prefetch);
