/* One connection to the daemon: a line out, and a line back. */
#pragma once

#include "client/address.h"
#include "client/buffer.h"

/* The longest reply that we read: enough for the UIDs and scores of some millions of hits. */
#define MS_REPLY_LINE_MAX ((size_t)256 * 1024 * 1024)

struct ms_exchange {
    const char *request; /* with its LF */
    size_t request_len;
    const char *success;    /* the fields that a good reply starts with */
    struct ms_buffer reply; /* without its LF; the caller clears it */
    const void *payload;    /* follows the request */
    size_t payload_len;
};

/* The exchange of VERSION. */
struct ms_exchange ms_exchange_hello(void);

/* Connects and shakes hands. On MAILSEEK_OK the caller closes *fd_r. */
enum mailseek_status ms_connection_open(const struct ms_address *address, int64_t deadline,
                                        int *fd_r, struct mailseek_error *err);

/* Each takes the errno of a failed send, receive or wait. */
bool ms_connection_may_try_again(int cause);
enum mailseek_status ms_connection_fail(int cause, struct mailseek_error *err);

/* False if the peer has hung up, or has said something that nobody asked for. */
bool ms_connection_is_idle(int fd);

/* Only after MAILSEEK_OK and MAILSEEK_REFUSED is the connection fit for another exchange. */
enum mailseek_status ms_connection_exchange(int fd, struct ms_exchange *exchange, int64_t deadline,
                                            struct mailseek_error *err);

/* Tells a good reply from a NO and from garbage. */
enum mailseek_status ms_exchange_judge(const struct ms_exchange *exchange,
                                       struct mailseek_error *err);
