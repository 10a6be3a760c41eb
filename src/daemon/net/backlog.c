#include "daemon/net/backlog.h"

#include "base/metrics.h"

enum {
    /* A connection that holds no more is not counted, and never cut off. */
    ALLOWANCE_BYTES = 16 << 10,
    OUTPUT_PAUSE_BYTES = 1 << 20,
};

static uint64_t limit_of(const struct ms_backlogs *all)
{
    return all->config->max_buffered != 0 ? all->config->max_buffered : UINT64_MAX;
}

static void count(struct ms_backlog *backlog, size_t bytes)
{
    struct ms_backlogs *all = backlog->all;
    if (bytes == backlog->bytes)
        return;
    if (backlog->bytes > 0)
        g_queue_unlink(&all->holders, &backlog->link);
    backlog->link.data = backlog;
    if (bytes > 0)
        g_queue_push_tail_link(&all->holders, &backlog->link);
    all->bytes = all->bytes - backlog->bytes + bytes;
    ms_metric_add(MS_METRIC_BUFFERED_BYTES, (int64_t)bytes - (int64_t)backlog->bytes);
    backlog->bytes = bytes;
}

static void cut_off(struct ms_backlog *backlog)
{
    ms_metric_count(MS_METRIC_DROPPED_BUFFERS);
    ms_log_limited(&backlog->all->cuts, MS_LOG_WARN,
                   "cut off a stalled client, as fts_max_buffered is reached", "bytes",
                   MS_LOG_NUMBER(backlog->bytes), nullptr);
    ms_stream_abort(backlog->stream);
    count(backlog, 0);
}

void ms_backlog_update(struct ms_backlog *backlog, size_t other_bytes)
{
    struct ms_backlogs *all = backlog->all;
    const struct ms_stream *stream = backlog->stream;
    size_t bytes =
        evbuffer_get_length(stream->input) + evbuffer_get_length(stream->output) + other_bytes;
    size_t before = backlog->bytes;
    count(backlog, bytes > ALLOWANCE_BYTES && !stream->peer_gone ? bytes : 0);
    if (backlog->bytes <= before)
        return;
    while (all->bytes > limit_of(all) && all->holders.head != &backlog->link)
        cut_off(all->holders.head->data);
}

void ms_backlog_clear(struct ms_backlog *backlog)
{
    count(backlog, 0);
}

bool ms_backlog_is_full(const struct ms_backlog *backlog)
{
    const struct ms_backlogs *all = backlog->all;
    size_t output = evbuffer_get_length(backlog->stream->output); /* more than was last counted */
    bool tight = all->bytes - backlog->bytes + output > limit_of(all) / 2;
    return output >= (tight ? ALLOWANCE_BYTES : OUTPUT_PAUSE_BYTES);
}
