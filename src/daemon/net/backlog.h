/* The memory that unfinished requests and unread replies take, against fts_max_buffered.
 *
 * From half of it on, a client must read its replies before it gets more. Past all of it, the
 * connections that have stood still for longest are cut off. */
#pragma once

#include "base/log.h"
#include "daemon/net/stream.h"
#include "service/config/config.h"

/* The members after the first start zeroed. */
struct ms_backlogs {
    const struct ms_config *config;
    uint64_t bytes;
    GQueue holders; /* of struct ms_backlog, the longest unchanged first */
    struct ms_log_limit cuts;
};

/* One for each connection. The members after the first two start zeroed. */
struct ms_backlog {
    struct ms_backlogs *all;
    struct ms_stream *stream;
    size_t bytes; /* as last counted; 0 unless it is among the holders */
    GList link;
};

/* Counts the stream's buffers and `other_bytes`. It may abort other streams. */
void ms_backlog_update(struct ms_backlog *backlog, size_t other_bytes);
void ms_backlog_clear(struct ms_backlog *backlog);

/* Whether the client has to read replies before another of its requests starts. */
bool ms_backlog_is_full(const struct ms_backlog *backlog);
