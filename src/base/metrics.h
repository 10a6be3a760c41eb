/* What the daemon counts. Each of its processes counts into a block of memory of its own, which the
 * supervisor can read and which outlives the process. In a process with no block, such as the
 * embedded CLI, every call here returns at once. Any thread may count. */
#pragma once

#include "base/error.h"

/* One for each series. metrics_table.c has the names, labels, units and buckets. */
enum ms_metric {
    /* Counters. */
    MS_METRIC_INDEX_MESSAGES,
    MS_METRIC_INDEX_ERRORS,
    MS_METRIC_INDEX_DEFERRED,
    MS_METRIC_INDEX_DROPPED,
    MS_METRIC_INDEX_BUILD_HALTS,
    MS_METRIC_INDEX_READ_FAULTS,
    MS_METRIC_VANISHED,
    MS_METRIC_SKIPPED_EMPTY,
    MS_METRIC_SKIPPED_UNREADABLE,
    MS_METRIC_SKIPPED_CRASH,
    MS_METRIC_DEGRADED_PARSE,
    MS_METRIC_DEGRADED_ATTACHMENT, /* a message indexed without an attachment's text */
    MS_METRIC_DECODER_DEGRADED,    /* a part that the decoder failed on */
    MS_METRIC_AUTOINDEX_SKIPPED,
    MS_METRIC_QUEUE_MERGED,
    MS_METRIC_QUEUE_REQUEUED,
    MS_METRIC_POP_SKIPPED,
    MS_METRIC_JOURNAL_ERRORS,
    MS_METRIC_WORKER_BUSY, /* microseconds */
    MS_METRIC_LOOKUPS,
    MS_METRIC_LOOKUP_ERRORS,
    MS_METRIC_MAYBES_UNSETTLED,
    MS_METRIC_OPTIMIZE_RUNS,
    MS_METRIC_OPTIMIZE_SHARDS_MERGED,
    MS_METRIC_RECOVERY_CLOSED,
    MS_METRIC_RECOVERY_OPENING,
    MS_METRIC_RECOVERY_REV_FILE,
    MS_METRIC_RECOVERY_LOCK_FILE,
    MS_METRIC_REBUILDS_DAMAGE,
    MS_METRIC_REBUILDS_SETTINGS,
    MS_METRIC_CRASHES_INDEX,
    MS_METRIC_CRASHES_SEARCH,
    MS_METRIC_CRASHES_STATUS,
    MS_METRIC_CRASHES_CATALOG,
    MS_METRIC_CRASHES_DECODE,
    MS_METRIC_CONNECTIONS_ACCEPTED,
    MS_METRIC_ACCEPT_ERRORS,
    MS_METRIC_DROPPED_GUARD,
    MS_METRIC_DROPPED_HANDSHAKE,
    MS_METRIC_DROPPED_FULL,
    MS_METRIC_DROPPED_BUFFERS,
    MS_METRIC_FORWARDED,
    MS_METRIC_DISK_PAUSES,
    MS_METRIC_RELOADS_OK,
    MS_METRIC_RELOADS_FAILED,
    MS_METRIC_SWEEPS,
    MS_METRIC_CLOCK_JUMPS,

    /* Gauges. Each process sets its own share, which ends with it. */
    MS_METRIC_QUEUE_DEPTH,
    MS_METRIC_PREFETCH_INFLIGHT_BYTES,
    MS_METRIC_LAG_UIDS,
    MS_METRIC_LAG_TIME, /* microseconds */
    MS_METRIC_CONNECTIONS,
    MS_METRIC_BUFFERED_BYTES,
    MS_METRIC_REPLICAS_UNREACHABLE,
    MS_METRIC_DISK_PAUSED,

    /* Histograms of microseconds. */
    MS_METRIC_INDEX_TIME,
    MS_METRIC_LOOKUP_TIME,
    MS_METRIC_LOCK_WAIT,
    MS_METRIC_FETCH_TIME,
    MS_METRIC_READ_TIME,
    MS_METRIC_BUILD_TIME,
    MS_METRIC_STAGE_PARSE,
    MS_METRIC_STAGE_DECODE,
    MS_METRIC_STAGE_TOKENIZE,
    MS_METRIC_STAGE_WRITE,
    MS_METRIC_QUEUE_WAIT,
    MS_METRIC_PREFETCH_STALL,

    /* Other histograms. */
    MS_METRIC_MESSAGE_BYTES,
    MS_METRIC_LOOKUP_CANDIDATES,

    MS_METRIC_COUNT
};

/* For a counter or a gauge; only a gauge takes a negative amount. */
void ms_metric_add(enum ms_metric metric, int64_t amount);
static inline void ms_metric_count(enum ms_metric metric)
{
    ms_metric_add(metric, 1);
}

/* For a gauge. */
void ms_metric_set(enum ms_metric metric, int64_t value);

/* For a histogram. */
void ms_metric_observe(enum ms_metric metric, int64_t value);

/* Timing, which does not read the clock in a process that does not count:
 *
 *     int64_t start = ms_metric_clock();
 *     ...
 *     ms_metric_since(MS_METRIC_STAGE_DECODE, start);
 *
 * The second returns the time at which it was called, to start the next stage with. */
int64_t ms_metric_clock(void);
int64_t ms_metric_since(enum ms_metric metric, int64_t start);
