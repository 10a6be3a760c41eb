/* Failures: a status to act on, and a text that names the cause for a person. */
#pragma once

#include <errno.h>
#include <glib.h>
#include <stdint.h>
#include <string.h>

enum [[nodiscard]] ms_status {
    MS_OK,
    MS_INVALID,   /* bad input; trying again cannot help */
    MS_NOT_FOUND, /* no such folder, message or record */
    MS_LIMIT,     /* input past a stated limit */
    MS_BUSY,      /* another writer holds the index */
    MS_STALE,     /* data changed under a reader; start again from a new snapshot */
    MS_CORRUPT,   /* our stored data is damaged */
    MS_FAILED,    /* the system failed us; it may pass */
};

struct ms_error {
    enum ms_status status;
    char text[512];
};

void ms_error_set(struct ms_error *err, enum ms_status status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Sets MS_FAILED and "<text>: <strerror(errno)>". Keeps errno. */
void ms_error_set_errno(struct ms_error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Puts "<text>: " before the error's text and returns its status. */
enum ms_status ms_error_prefix(struct ms_error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Macros, so that compilers and analysers see which status comes back. */
#define ms_fail(err, status, ...) (ms_error_set((err), (status), __VA_ARGS__), (status))
#define ms_fail_errno(err, ...) (ms_error_set_errno((err), __VA_ARGS__), MS_FAILED)

/* For a lookup whose miss is an ordinary outcome. */
static inline enum ms_status ms_allow_missing(enum ms_status status)
{
    return status == MS_NOT_FOUND ? MS_OK : status;
}

/* Returns from the caller unless the call gives MS_OK. */
#define MS_TRY(call)                         \
    do {                                     \
        enum ms_status try_status_ = (call); \
        if (try_status_ != MS_OK)            \
            return try_status_;              \
    } while (0)
