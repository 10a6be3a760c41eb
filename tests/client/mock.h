/* A scripted stand-in for the daemon, on a socket of the running test. */
#pragma once

#include <mailseek.h>
#include <sys/socket.h>

#include "base/scope.h"
#include "support/test.h"

#define USER "user1@example.org"
#define INBOX (&(struct mailseek_mailbox){.name = "INBOX"})

/* A step is the bytes that answer one request, LF included, or one of the following. */
#define MOCK_HANG_UP "<hang up>" /* may follow bytes to send first */
#define MOCK_SILENCE "<silence>" /* no answer */
#define MOCK_HOLD "<hold>"       /* OK, after mock_release() */
#define MOCK_ECHO "<echo>"       /* OK, a TAB, and the request's last field twice */
#define MOCK_NUL "<nul>"         /* OK, a NUL and LF */
#define MOCK_FLOOD "<flood>"     /* bytes without end, and no LF */

struct mock;

/* The script ends with NULL. Requests take its steps in order, over all connections, and the last
 * step repeats. A handshake takes none, unless mock_script_handshakes() was called. */
struct mock *mock_start(int family, const char *const *script);
#define MOCK(...) mock_start(AF_UNIX, (const char *const[]){__VA_ARGS__, nullptr})
void mock_stop(struct mock **mock);
#define AUTO_MOCK MS_AUTO(mock_stop)

void mock_script_handshakes(struct mock *mock);
void mock_release(struct mock *mock);
/* Closes every connection, as a daemon that restarts does. */
void mock_hang_up(struct mock *mock);
/* Sends the text unasked on every connection. */
void mock_interject(struct mock *mock, const char *text);

const char *mock_address(const struct mock *mock);
unsigned mock_connections(struct mock *mock);
/* The requests that took a step, without their LF. */
unsigned mock_request_count(struct mock *mock);
const char *mock_request(struct mock *mock, unsigned index);

/* NULL options mean the defaults. */
struct mailseek *mock_client(const struct mock *mock, const struct mailseek_options *options);
#define AUTO_CLIENT MS_AUTO(mailseek_close)
#define AUTO_RESULT MS_AUTO(mailseek_result_free)

/* As assert_ok() and assert_fails(), for the library's calls. */
#define assert_done(call)                                                 \
    do {                                                                  \
        struct mailseek_error err = {};                                   \
        enum mailseek_status status_ = (call);                            \
        ck_assert_msg(status_ == MAILSEEK_OK, "%s: %s", #call, err.text); \
    } while (0)

#define assert_gives(call, expected, part)                                       \
    do {                                                                         \
        struct mailseek_error err = {};                                          \
        ck_assert_int_eq((call), (expected));                                    \
        ck_assert_int_eq(err.status, (expected));                                \
        ck_assert_msg(strstr(err.text, (part)) != nullptr, "got: %s", err.text); \
    } while (0)

/* The set as "1:4,7". The text lasts until the next call. */
const char *uids_text(const struct mailseek_uids *uids);
