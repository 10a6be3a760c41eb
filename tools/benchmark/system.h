/* Files, clocks and child processes, and what those processes cost. */
#pragma once

#include <gio/gio.h>

#include "base/error.h"

/* A negative len means strlen(data). */
enum ms_status write_file(const char *path, const char *data, gssize len, struct ms_error *err);

/* Takes the files at or below the path out of the page cache. None may be mapped. */
void evict_files(const char *path);

/* On a clock that never steps. */
double seconds_now(void);

/* A program of the same build as this one. The caller frees the path. */
char *program_path(const char *name);
/* Starts a program that ends when we do. Its standard error is appended to the file `log`. */
enum ms_status process_start(const char *const *argv, GSubprocessFlags flags, const char *log,
                             GSubprocess **process_r, struct ms_error *err);
/* Waits for it, and fails unless it exits with 0. */
enum ms_status process_wait(GSubprocess *process, const char *log, struct ms_error *err);
/* Both, with standard output thrown away. */
enum ms_status process_run(const char *const *argv, const char *log, struct ms_error *err);

/* Returns once our descendants have done no work for that long. */
void descendants_wait_idle(double seconds);
/* Of all of them so far, ended or living. */
double descendants_cpu_seconds(void);

struct cost {
    double cpu_seconds; /* user and system, of all processes */
    double wall_seconds;
    uint64_t peak_bytes;     /* resident in the largest process */
    uint64_t peak_own_bytes; /* the same without mapped files */
};

/* Measures all our descendants that start and end between the two calls. */
struct meter;

struct meter *meter_start(void);
/* Ends the wall time early: what follows is work that nobody waits for. */
void meter_stop_clock(struct meter *meter);
/* Frees the meter. */
struct cost meter_stop(struct meter *meter);
