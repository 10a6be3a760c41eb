/* How the client library reports failures. */
#pragma once

#include <mailseek.h>

/* `err` may be NULL. Control characters are blanked, since the text may quote a peer. "%m" gives
 * the text of errno. */
void ms_client_error_set(struct mailseek_error *err, enum mailseek_status status,
                         const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Macros, so that compilers and analysers see which status comes back. */
#define ms_client_fail(err, status, ...) \
    (ms_client_error_set((err), (status), __VA_ARGS__), (status))
#define ms_client_no_memory(err) ms_client_fail((err), MAILSEEK_NO_MEMORY, "out of memory")

/* Returns from the caller unless the call gives MAILSEEK_OK. */
#define MS_CLIENT_TRY(call)                        \
    do {                                           \
        enum mailseek_status try_status_ = (call); \
        if (try_status_ != MAILSEEK_OK)            \
            return try_status_;                    \
    } while (0)
