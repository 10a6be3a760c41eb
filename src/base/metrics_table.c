/* Every metric. Those named fts_* have yarilo's names and buckets, so its dashboards carry over. */
#include "base/metrics_block.h"

#define MS INT64_C(1000)
#define S INT64_C(1000000)
#define KIB INT64_C(1024)

#define BUCKETS(...)                                        \
    {                                                       \
        sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), \
        {                                                   \
            __VA_ARGS__                                     \
        }                                                   \
    }

static const struct ms_metric_buckets request_time = BUCKETS(
    5 * MS, 10 * MS, 25 * MS, 50 * MS, 100 * MS, 250 * MS, 500 * MS, S, 2500 * MS, 5 * S, 10 * S);
static const struct ms_metric_buckets message_time =
    BUCKETS(MS, 5 * MS, 10 * MS, 50 * MS, 100 * MS, 500 * MS, S, 5 * S);
static const struct ms_metric_buckets stage_time =
    BUCKETS(100, MS, 5 * MS, 10 * MS, 50 * MS, 100 * MS, 500 * MS, S, 5 * S);
static const struct ms_metric_buckets queue_time =
    BUCKETS(10 * MS, 100 * MS, 500 * MS, S, 5 * S, 15 * S, 60 * S, 300 * S);
static const struct ms_metric_buckets stall_time =
    BUCKETS(MS, 10 * MS, 100 * MS, 500 * MS, S, 5 * S, 30 * S);
static const struct ms_metric_buckets message_size =
    BUCKETS(KIB, 4 * KIB, 16 * KIB, 64 * KIB, 256 * KIB, 1024 * KIB, 4096 * KIB, 16384 * KIB);
static const struct ms_metric_buckets hit_count = BUCKETS(0, 1, 5, 10, 50, 100, 500, 1000, 5000);

#define COUNTER(id, name, label, help) \
    [MS_METRIC_##id] = {MS_METRIC_COUNTER, name, label, help, nullptr}
#define GAUGE(id, name, help) [MS_METRIC_##id] = {MS_METRIC_GAUGE, name, nullptr, help, nullptr}
#define HISTOGRAM(id, name, label, buckets, help) \
    [MS_METRIC_##id] = {MS_METRIC_HISTOGRAM, name, label, help, &(buckets)}

const struct ms_metric_row ms_metric_table[MS_METRIC_COUNT] = {
    COUNTER(INDEX_MESSAGES, "fts_index_messages_total", nullptr, "Messages that were indexed."),
    COUNTER(INDEX_ERRORS, "fts_index_errors_total", nullptr, "Index work that failed."),
    COUNTER(INDEX_DEFERRED, "fts_index_deferred_total", nullptr,
            "Index jobs put back because another process held the user's write lock."),
    COUNTER(INDEX_DROPPED, "fts_index_dropped_total", nullptr, "Index jobs that were given up."),
    COUNTER(INDEX_BUILD_HALTS, "fts_index_build_halts_total", nullptr,
            "Passes that stopped because a worker died on a message."),
    COUNTER(INDEX_READ_FAULTS, "mailseek_index_read_faults_total", nullptr,
            "Messages that could not be read for now and are tried again later."),
    COUNTER(VANISHED, "mailseek_vanished_messages_total", nullptr,
            "Indexed messages that left the mail store with no EXPUNGE."),
    COUNTER(SKIPPED_EMPTY, "fts_index_skipped_total", "reason=\"empty\"",
            "Messages indexed with no text."),
    COUNTER(SKIPPED_UNREADABLE, "fts_index_skipped_total", "reason=\"unreadable\"", nullptr),
    COUNTER(SKIPPED_CRASH, "fts_index_skipped_total", "reason=\"crash\"", nullptr),
    COUNTER(DEGRADED_PARSE, "fts_index_degraded_total", "reason=\"parse\"",
            "Messages indexed after a repair or without some of their text."),
    COUNTER(DEGRADED_ATTACHMENT, "fts_index_degraded_total", "reason=\"attachment\"", nullptr),
    COUNTER(DECODER_DEGRADED, "fts_decoder_degraded_total", nullptr,
            "Attachments that the decoder failed on."),
    COUNTER(AUTOINDEX_SKIPPED, "fts_autoindex_skipped_total", nullptr,
            "INDEX requests that the autoindex settings refused."),
    COUNTER(QUEUE_MERGED, "fts_queue_merged_total", nullptr,
            "Requests folded into a job that was waiting."),
    COUNTER(QUEUE_REQUEUED, "fts_queue_requeued_total", nullptr,
            "Jobs put back because a request came while they ran."),
    COUNTER(POP_SKIPPED, "fts_pop_skipped_total", nullptr,
            "Times that work was passed over because its user was being served."),
    COUNTER(JOURNAL_ERRORS, "mailseek_journal_errors_total", nullptr,
            "Failures to note queued work on disk."),
    COUNTER(WORKER_BUSY, "fts_worker_busy_seconds_total", nullptr,
            "Time that index workers spent on jobs."),
    COUNTER(LOOKUPS, "fts_lookup_total", nullptr, "LOOKUP and SEARCH requests."),
    COUNTER(LOOKUP_ERRORS, "fts_lookup_errors_total", nullptr,
            "LOOKUP and SEARCH requests that failed."),
    COUNTER(MAYBES_UNSETTLED, "mailseek_maybes_unsettled_total", nullptr,
            "Messages that searches left for the client to scan."),
    COUNTER(OPTIMIZE_RUNS, "fts_optimize_runs_total", nullptr, "Merges of shards or segments."),
    COUNTER(OPTIMIZE_SHARDS_MERGED, "fts_optimize_shards_merged_total", nullptr,
            "Shards or segments that went into merges."),
    COUNTER(RECOVERY_CLOSED, "fts_recovery_total", "reason=\"database_closed\"",
            "Times that an index had to be opened anew or repaired."),
    COUNTER(RECOVERY_OPENING, "fts_recovery_total", "reason=\"database_opening\"", nullptr),
    COUNTER(RECOVERY_REV_FILE, "fts_recovery_total", "reason=\"rev_file\"", nullptr),
    COUNTER(RECOVERY_LOCK_FILE, "fts_recovery_total", "reason=\"lock_file\"", nullptr),
    COUNTER(REBUILDS_DAMAGE, "mailseek_rebuilds_total", "reason=\"damage\"",
            "Users' indexes that were emptied to be built again."),
    COUNTER(REBUILDS_SETTINGS, "mailseek_rebuilds_total", "reason=\"settings\"", nullptr),
    COUNTER(CRASHES_INDEX, "mailseek_worker_crashes_total", "role=\"index\"",
            "Workers that ended unasked."),
    COUNTER(CRASHES_SEARCH, "mailseek_worker_crashes_total", "role=\"search\"", nullptr),
    COUNTER(CRASHES_STATUS, "mailseek_worker_crashes_total", "role=\"status\"", nullptr),
    COUNTER(CRASHES_CATALOG, "mailseek_worker_crashes_total", "role=\"catalog\"", nullptr),
    COUNTER(CRASHES_DECODE, "mailseek_worker_crashes_total", "role=\"decode\"", nullptr),
    COUNTER(CONNECTIONS_ACCEPTED, "mailseek_connections_accepted_total", nullptr,
            "Client connections accepted."),
    COUNTER(ACCEPT_ERRORS, "mailseek_accept_errors_total", nullptr,
            "Failed attempts to accept a connection, as when no descriptor is left."),
    COUNTER(DROPPED_GUARD, "mailseek_connections_dropped_total", "cause=\"guard\"",
            "Client connections that were refused or cut off."),
    COUNTER(DROPPED_HANDSHAKE, "mailseek_connections_dropped_total", "cause=\"handshake\"",
            nullptr),
    COUNTER(DROPPED_FULL, "mailseek_connections_dropped_total", "cause=\"full\"", nullptr),
    COUNTER(DROPPED_BUFFERS, "mailseek_connections_dropped_total", "cause=\"buffers\"", nullptr),
    COUNTER(FORWARDED, "mailseek_forwarded_requests_total", nullptr,
            "Requests that were for another replica."),
    COUNTER(DISK_PAUSES, "mailseek_disk_pauses_total", nullptr,
            "Times that bulk work was paused for lack of free disk."),
    COUNTER(RELOADS_OK, "mailseek_reloads_total", "outcome=\"ok\"",
            "Reloads of the configuration."),
    COUNTER(RELOADS_FAILED, "mailseek_reloads_total", "outcome=\"failed\"", nullptr),
    COUNTER(SWEEPS, "mailseek_sweeps_total", nullptr, "Sweeps over all users that were completed."),
    COUNTER(CLOCK_JUMPS, "mailseek_clock_jumps_total", nullptr,
            "Times that the system clock jumped."),

    GAUGE(QUEUE_DEPTH, "fts_index_queue_depth", "Index jobs that are waiting."),
    GAUGE(PREFETCH_INFLIGHT_BYTES, "fts_prefetch_inflight_bytes",
          "Bytes read ahead and not yet indexed."),
    GAUGE(LAG_UIDS, "fts_index_lag_uids", "Messages waiting in the folder that has the most."),
    GAUGE(LAG_TIME, "fts_index_lag_seconds", "The longest that a folder's mail has been waiting."),
    GAUGE(CONNECTIONS, "mailseek_connections", "Client connections that are open."),
    GAUGE(BUFFERED_BYTES, "mailseek_buffered_bytes", "Unfinished requests and unread replies."),
    GAUGE(REPLICAS_UNREACHABLE, "mailseek_replicas_unreachable",
          "Other replicas that do not answer."),
    GAUGE(DISK_PAUSED, "mailseek_disk_paused", "1 while bulk work waits for free disk."),

    HISTOGRAM(INDEX_TIME, "fts_index_duration_seconds", nullptr, request_time,
              "One slice of an index pass, with its commit."),
    HISTOGRAM(LOOKUP_TIME, "fts_lookup_duration_seconds", nullptr, request_time,
              "A LOOKUP or SEARCH, from request to reply."),
    HISTOGRAM(LOCK_WAIT, "fts_lock_wait_seconds", nullptr, request_time,
              "Waiting for a user's catalog in order to write to it."),
    HISTOGRAM(FETCH_TIME, "fts_fetch_seconds", nullptr, message_time, "Opening a message."),
    HISTOGRAM(READ_TIME, "fts_read_seconds", nullptr, message_time, "Reading a message's bytes."),
    HISTOGRAM(BUILD_TIME, "fts_build_seconds", nullptr, message_time, "Indexing one message."),
    HISTOGRAM(STAGE_PARSE, "fts_build_stage_seconds", "stage=\"parse\"", stage_time,
              "The stages of indexing one message."),
    HISTOGRAM(STAGE_DECODE, "fts_build_stage_seconds", "stage=\"decode\"", stage_time, nullptr),
    HISTOGRAM(STAGE_TOKENIZE, "fts_build_stage_seconds", "stage=\"tokenize\"", stage_time, nullptr),
    HISTOGRAM(STAGE_WRITE, "fts_build_stage_seconds", "stage=\"write\"", stage_time, nullptr),
    HISTOGRAM(QUEUE_WAIT, "fts_queue_wait_seconds", nullptr, queue_time,
              "How long a job waited for an index worker."),
    HISTOGRAM(PREFETCH_STALL, "fts_prefetch_stall_seconds", nullptr, stall_time,
              "Read-ahead waiting for room in its window."),
    HISTOGRAM(MESSAGE_BYTES, "fts_message_bytes", nullptr, message_size,
              "The size of each indexed message."),
    HISTOGRAM(LOOKUP_CANDIDATES, "fts_lookup_candidates", nullptr, hit_count,
              "Definite and maybe messages in each answer."),
};
