/* What a test shares with the library that it preloads into the daemon: one mapped file. */
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/types.h>

#define CONTROL_VARIABLE "MAILSEEK_TEST_CONTROL"

enum call {
    CALL_OPEN = 1 << 0,
    CALL_READ = 1 << 1,
    CALL_CREATE = 1 << 2, /* a file, directory or link; or opening a file for writing */
    CALL_WRITE = 1 << 3,
    CALL_SYNC = 1 << 4,
    CALL_RENAME = 1 << 5, /* also removing and truncating */
    CALLS_THAT_CHANGE = CALL_CREATE | CALL_WRITE | CALL_SYNC | CALL_RENAME,
};

/* With no error, the fault is a signal, and strikes once. */
struct fault {
    unsigned calls;
    int spared; /* so many calls succeed first */
    int error;
    int signal;
    pid_t victim; /* as for kill(), but 0 is the caller */
};

struct control {
    atomic_bool armed;
    struct fault fault;
    char scope[PATH_MAX]; /* the fault is for paths that start with this */
    atomic_int calls_seen;
    _Atomic int64_t wall_clock_shift; /* seconds */
    _Atomic int64_t monotonic_shift;
    char platter[PATH_MAX]; /* unless empty, the directory for platter.h */
};
