/* What every test program shares: its main function, scratch files and status checks. */
#pragma once

#include <check.h>

#include "base/error.h"

/* Each test program defines this and adds its tests to the one case. */
void test_register(TCase *tests);

/* Fails the test with the error's text unless the call, which is given &err, returns MS_OK. */
#define assert_ok(call)                                             \
    do {                                                            \
        struct ms_error err = {};                                   \
        enum ms_status status_ = (call);                            \
        ck_assert_msg(status_ == MS_OK, "%s: %s", #call, err.text); \
    } while (0)

/* Fails the test unless the call, which is given &err, fails as expected and says `part`. */
#define assert_fails(call, expected, part)                                       \
    do {                                                                         \
        struct ms_error err = {};                                                \
        ck_assert_int_eq((call), (expected));                                    \
        ck_assert_msg(strstr(err.text, (part)) != nullptr, "got: %s", err.text); \
    } while (0)

/* A path in the running test's own scratch directory. The string lasts until the test ends. */
const char *test_path(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Writes a file and its missing parents. A negative len means strlen(data). */
void test_write(const char *path, const char *data, gssize len);

/* Takes over the string and returns a copy that lasts until the test ends. */
const char *test_keep(char *text);
