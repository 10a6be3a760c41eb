/* Mail with attachments, and a decoder that does as it is told. Strings last until the test ends.
 */
#pragma once

#include <stdatomic.h>

#include "support/test.h"

/* A PDF of one page that shows the ASCII text. */
const char *test_pdf(const char *text);
/* A message with a text part and one attachment, which goes in base64. */
const char *test_mail_with(const char *body, const char *type, const char *name, const char *data);

enum test_protocol {
    TEST_SCRIPT_UNIX,
    TEST_SCRIPT_TCP,
    TEST_TIKA,
};

/* A server on loopback, in threads of the test. A part's text is the part itself, unless it starts
 * with "reply:": then the rest is sent as the whole reply. */
struct test_decoder {
    enum test_protocol protocol;
    const char *address;     /* as the config takes it */
    const char *types;       /* the reply to TYPES; set it before the first request */
    atomic_bool is_down;     /* it closes each connection at once */
    atomic_bool is_held;     /* it takes parts, and answers once this is cleared */
    atomic_uint delay_ms;    /* before each answer to a part */
    atomic_uint connections; /* so far */
    atomic_uint parts;       /* so far, leaving out probes */
    char last_request[2048]; /* the DECODE line, or the HTTP head with LF line ends */
    int listener;
};

/* One for each test. */
struct test_decoder *test_decoder_start(enum test_protocol protocol);
