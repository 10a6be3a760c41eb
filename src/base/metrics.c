#include "base/metrics.h"

#include "base/metrics_block.h"

static struct ms_metrics *own;

void ms_metrics_use(struct ms_metrics *block)
{
    own = block;
}

static void add(_Atomic int64_t *number, int64_t amount)
{
    atomic_fetch_add_explicit(number, amount, memory_order_relaxed);
}

void ms_metric_add(enum ms_metric metric, int64_t amount)
{
    if (own != nullptr)
        add(&own->cells[metric].value, amount);
}

void ms_metric_set(enum ms_metric metric, int64_t value)
{
    if (own != nullptr)
        own->cells[metric].value = value;
}

void ms_metric_observe(enum ms_metric metric, int64_t value)
{
    if (own == nullptr)
        return;
    const struct ms_metric_buckets *buckets = ms_metric_table[metric].buckets;
    size_t bucket = 0;
    while (bucket < buckets->count && value > buckets->bounds[bucket])
        bucket++;
    add(&own->cells[metric].hits[bucket], 1);
    add(&own->cells[metric].value, value);
}

int64_t ms_metric_clock(void)
{
    return own != nullptr ? g_get_monotonic_time() : 0;
}

int64_t ms_metric_since(enum ms_metric metric, int64_t start)
{
    int64_t now = ms_metric_clock();
    ms_metric_observe(metric, now - start);
    return now;
}

void ms_metrics_merge(struct ms_metrics *total, const struct ms_metrics *part, bool with_gauges)
{
    for (size_t i = 0; i < MS_METRIC_COUNT; i++) {
        if (ms_metric_table[i].type == MS_METRIC_GAUGE && !with_gauges)
            continue;
        add(&total->cells[i].value, part->cells[i].value);
        for (size_t bucket = 0; bucket <= MS_METRIC_BOUNDS_MAX; bucket++)
            add(&total->cells[i].hits[bucket], part->cells[i].hits[bucket]);
    }
}
