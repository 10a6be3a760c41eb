#include "support/caps.h"

#include <sys/resource.h>

#include "support/test.h"

enum {
    CAP_SECONDS = 30,
    CAP_BYTES = 1536 << 20,
};

void test_cap_resources(void)
{
    ck_assert_int_eq(setrlimit(RLIMIT_CPU, &(struct rlimit){CAP_SECONDS, CAP_SECONDS}), 0);
    /* ASan reserves terabytes. */
    if (!TEST_SANITIZED)
        ck_assert_int_eq(setrlimit(RLIMIT_DATA, &(struct rlimit){CAP_BYTES, CAP_BYTES}), 0);
}
