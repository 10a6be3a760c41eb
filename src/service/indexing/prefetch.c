#include "service/indexing/prefetch.h"

#include "base/metrics.h"

struct ms_prefetch ms_prefetch_of(const struct ms_config *config, struct ms_folder *folder,
                                  const struct ms_uids *uids)
{
    return (struct ms_prefetch){.config = config, .folder = folder, .uids = uids};
}

/* A message larger than the whole window is let in alone. */
static uint64_t room_left(const struct ms_prefetch *prefetch)
{
    uint64_t most = prefetch->config->prefetch_max_bytes;
    return prefetch->sizes.length == 0 ? UINT64_MAX : most - MIN(most, prefetch->bytes);
}

/* Returns whether the next message joined the window. */
static bool admit_next(struct ms_prefetch *prefetch)
{
    uint32_t uid = ms_uids_next(prefetch->uids, prefetch->last_uid);
    uint64_t room = room_left(prefetch);
    if (uid == 0 || prefetch->waiting_bytes > room)
        return false;
    uint64_t size = ms_folder_prefetch(prefetch->folder, uid, room);
    if (size > room) {
        prefetch->waiting_bytes = size;
        prefetch->waiting_since = ms_metric_clock();
        return false;
    }
    if (prefetch->waiting_bytes > 0)
        ms_metric_since(MS_METRIC_PREFETCH_STALL, prefetch->waiting_since);
    prefetch->waiting_bytes = 0;
    prefetch->last_uid = uid;
    prefetch->bytes += size;
    g_queue_push_tail(&prefetch->sizes, GSIZE_TO_POINTER(size));
    return true;
}

void ms_prefetch_advance(struct ms_prefetch *prefetch)
{
    uint32_t depth = prefetch->config->prefetch_depth;
    if (depth < 2)
        return;
    prefetch->bytes -= GPOINTER_TO_SIZE(g_queue_pop_head(&prefetch->sizes));
    while (prefetch->sizes.length < depth && admit_next(prefetch))
        continue;
    ms_metric_set(MS_METRIC_PREFETCH_INFLIGHT_BYTES, (int64_t)prefetch->bytes);
}

void ms_prefetch_clear(struct ms_prefetch *prefetch)
{
    g_queue_clear(&prefetch->sizes);
    ms_metric_set(MS_METRIC_PREFETCH_INFLIGHT_BYTES, 0);
}
