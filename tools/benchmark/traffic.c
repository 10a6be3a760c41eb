/* Each thread takes the next number, sleeps until that request is due, and sends it. */
#include "traffic.h"

#include "system.h"

struct traffic {
    struct traffic_plan plan;
    double start;
    GPtrArray *threads;
    gint next;
    gint interrupted;
    GMutex lock; /* for the rest */
    GArray *times;
    struct ms_error failure;
};

/* Returns the moment that the request is timed from. */
static double wait_for_turn(const struct traffic *traffic, uint32_t number)
{
    if (traffic->plan.per_second > 0) {
        double due = traffic->start + number / traffic->plan.per_second;
        double early = due - seconds_now();
        if (early <= 0)
            return due;
        g_usleep((gulong)(early * G_USEC_PER_SEC));
    }
    return seconds_now();
}

static bool send_next(struct traffic *traffic)
{
    const struct traffic_plan *plan = &traffic->plan;
    uint32_t number = (uint32_t)g_atomic_int_add(&traffic->next, 1);
    if (number >= plan->max_count || g_atomic_int_get(&traffic->interrupted) ||
        seconds_now() > traffic->start + plan->max_seconds)
        return false;
    double began = wait_for_turn(traffic, number);
    struct ms_error err;
    enum ms_status status = plan->send(plan->context, number, &err);
    double seconds = seconds_now() - began;
    if (status == MS_OK && plan->verify != nullptr)
        status = plan->verify(plan->context, number, &err);

    g_mutex_lock(&traffic->lock);
    g_array_append_val(traffic->times, seconds);
    if (status != MS_OK && traffic->failure.status == MS_OK) {
        traffic->failure = err;
        traffic_interrupt(traffic);
    }
    g_mutex_unlock(&traffic->lock);
    return true;
}

static void *send_all(void *traffic)
{
    while (send_next(traffic))
        continue;
    return nullptr;
}

struct traffic *traffic_start(const struct traffic_plan *plan)
{
    struct traffic *traffic = g_new(struct traffic, 1);
    *traffic = (struct traffic){*plan, seconds_now(), g_ptr_array_new(), .times = times_new()};
    g_mutex_init(&traffic->lock);
    for (int i = 0; i < plan->threads; i++)
        g_ptr_array_add(traffic->threads, g_thread_new("traffic", send_all, traffic));
    return traffic;
}

void traffic_interrupt(struct traffic *traffic)
{
    g_atomic_int_set(&traffic->interrupted, 1);
}

enum ms_status traffic_finish(struct traffic *traffic, struct traffic_result *result_r,
                              struct ms_error *err)
{
    for (guint i = 0; i < traffic->threads->len; i++)
        g_thread_join(traffic->threads->pdata[i]);
    result_r->per_second = traffic->times->len / (seconds_now() - traffic->start);
    result_r->latency = latency_of(traffic->times);
    enum ms_status status = traffic->failure.status;
    if (status != MS_OK)
        *err = traffic->failure;
    g_ptr_array_unref(traffic->threads);
    g_array_unref(traffic->times);
    g_mutex_clear(&traffic->lock);
    g_free(traffic);
    return status;
}
