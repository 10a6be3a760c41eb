/* One connection to the daemon: a line out, and a line back. */
#pragma once

#include "client/credentials.h"
#include "client/wire.h"

struct ms_exchange {
    const char *request; /* with its LF */
    size_t request_len;
    const char *success;    /* the fields that a good reply starts with */
    struct ms_buffer reply; /* without its LF; the caller clears it */
    const void *payload;    /* follows the request */
    size_t payload_len;
    const char *user; /* whom it is about, or NULL */
};

/* The exchange of VERSION. */
struct ms_exchange ms_exchange_hello(void);

/* Connects and shakes hands. On MAILSEEK_OK the caller closes *wire_r. */
enum mailseek_status ms_connection_open(const struct ms_address *address,
                                        const struct ms_credentials *credentials, int64_t deadline,
                                        struct ms_wire *wire_r, struct mailseek_error *err);

/* Only after MAILSEEK_OK and MAILSEEK_REFUSED is the connection fit for another exchange. */
enum mailseek_status ms_connection_exchange(struct ms_wire *wire, struct ms_exchange *exchange,
                                            int64_t deadline, struct mailseek_error *err);

/* Tells a good reply from a NO and from garbage. */
enum mailseek_status ms_exchange_judge(const struct ms_exchange *exchange,
                                       struct mailseek_error *err);
