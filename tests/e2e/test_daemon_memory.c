/* What the daemon's processes hold on to. */
#include <stdlib.h>

#include "e2e/daemon_control.h"

enum {
    USERS = 80, /* more than a worker keeps open */
    MAX_HEAP_KB = 32 * 1024,
};

static long heap_kb(pid_t pid)
{
    const char *line = strstr(test_process_status(pid), "\nRssAnon:");
    ck_assert_ptr_nonnull(line);
    return strtol(line + strlen("\nRssAnon:"), NULL, 10);
}

START_TEST(open_indexes_cost_little)
{
    struct test_daemon daemon = test_daemon_start("  fts_search_workers: 1\n");
    for (int i = 0; i < USERS; i++) {
        g_autofree char *user = g_strdup_printf("user%d@example.org", i);
        test_deliver_many(user, "INBOX", 1);
        test_daemon_index(&daemon, user, "INBOX", 1);
        ck_assert_str_eq(test_daemon_matches(&daemon, user, "INBOX"), "1");
    }
    ck_assert_int_lt(heap_kb(test_daemon_worker(&daemon, "index", 0)), MAX_HEAP_KB);
    ck_assert_int_lt(heap_kb(test_daemon_worker(&daemon, "search", 0)), MAX_HEAP_KB);
    test_daemon_stop(&daemon);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, open_indexes_cost_little);
}
