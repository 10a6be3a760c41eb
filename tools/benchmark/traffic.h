/* Numbered requests, sent by several threads, flat out or on a fixed schedule. */
#pragma once

#include "base/error.h"
#include "latency.h"

struct traffic_plan {
    /* Called from many threads, with the numbers from 0 on. The first failure ends the traffic. */
    enum ms_status (*send)(void *context, uint32_t number, struct ms_error *err);
    /* Optional. It follows each send(), and is not timed. */
    enum ms_status (*verify)(void *context, uint32_t number, struct ms_error *err);
    void *context;
    int threads;
    /* 0 is flat out. Otherwise a request that finds every thread busy is timed from when it was
     * due, so that a slow server cannot hide its queue. */
    double per_second;
    uint32_t max_count;
    double max_seconds; /* no request starts later */
};

struct traffic_result {
    struct latency latency;
    double per_second;
};

struct traffic;

struct traffic *traffic_start(const struct traffic_plan *plan);
/* Starts no further request. */
void traffic_interrupt(struct traffic *traffic);
/* Waits for the end, and frees the traffic. */
enum ms_status traffic_finish(struct traffic *traffic, struct traffic_result *result_r,
                              struct ms_error *err);
