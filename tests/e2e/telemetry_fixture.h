/* A test daemon's HTTP port, on loopback. */
#pragma once

#include "e2e/daemon_control.h"

/* To end the extra config of a daemon that serves telemetry. */
#define TEST_TELEMETRY "telemetry:\n  listen: 127.0.0.1:0\n"

/* The body lasts until the test ends. */
struct test_response {
    int code; /* 0 if nothing listens */
    const char *body;
};

/* The port that the daemon's last start has logged. */
unsigned test_telemetry_port(const struct test_daemon *daemon);

/* A blocking socket, which the caller closes; -1 if nothing listens. */
int test_http_connect(unsigned port);
/* `request` is as in "GET /healthz". Each of the `headers` ends with CRLF. */
struct test_response test_http(unsigned port, const char *request, const char *headers,
                               const char *body);
struct test_response test_telemetry_get(const struct test_daemon *daemon, const char *path);

/* The value of a series, which is written with its labels and must exist. */
double test_metric(const struct test_daemon *daemon, const char *series);

/* Rewrites the config, sends SIGHUP, and waits until the daemon has taken or refused it. */
void test_daemon_reload(const struct test_daemon *daemon, const char *extra_config);
