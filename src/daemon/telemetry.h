/* /metrics, /healthz, /readyz and /debug/loglevel; docs/monitoring.md describes them. */
#pragma once

#include <event2/event.h>

#include "base/metrics_block.h"
#include "service/config/config.h"

struct ms_readiness {
    bool listening;
    bool workers; /* every pool can take work */
};

struct ms_telemetry_hooks {
    /* Adds what all processes have counted to `total`. */
    void (*collect)(void *context, struct ms_metrics *total);
    struct ms_readiness (*readiness)(void *context);
    void *context;
};

struct ms_telemetry;

/* Listens at $TELEMETRY_LISTEN, or else where the config says; with neither, *telemetry_r is NULL.
 * Borrows the config. */
enum ms_status ms_telemetry_open(struct event_base *base, const struct ms_config *config,
                                 const struct ms_telemetry_hooks *hooks,
                                 struct ms_telemetry **telemetry_r, struct ms_error *err);
void ms_telemetry_close(struct ms_telemetry **telemetry);
