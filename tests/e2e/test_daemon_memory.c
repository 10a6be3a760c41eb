/* What the daemon's processes hold on to. */
#include <stdlib.h>

#include "base/scope.h"
#include "e2e/daemon_control.h"

enum {
    USERS = 80, /* more than a worker keeps open */
    MAX_HEAP_KB = 32 * 1024,
    BULK_MESSAGES = 40,
    BULK_MESSAGE_BYTES = 1 << 20,
    MAX_KB_LEFT_BY_BULK = 6 * 1024,
};

static long heap_kb(pid_t pid)
{
    const char *line = strstr(test_process_status(pid), "\nRssAnon:");
    ck_assert_ptr_nonnull(line);
    return strtol(line + strlen("\nRssAnon:"), nullptr, 10);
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

START_TEST(a_bulk_push_gives_its_memory_back)
{
    test_deliver_many(TEST_USER, "INBOX", 1);
    struct test_daemon daemon = test_daemon_start("  fts_index_workers: 1\n");
    pid_t worker = test_daemon_worker(&daemon, "index", 0);
    long supervisor_before = heap_kb(daemon.pid);
    long worker_before = heap_kb(worker);
    g_autofree char *body = g_strnfill(BULK_MESSAGE_BYTES, 'A');
    g_autofree char *message = g_strconcat("Content-Type: image/png\n\n", body, nullptr);
    MS_AUTO_FD int fd = test_daemon_connect(&daemon);
    for (int uid = 1; uid <= BULK_MESSAGES; uid++)
        test_send(fd, "PUSH\t" TEST_USER "\tINBOX\t\t%d\t%d\t%zu\n%s", TEST_UIDVALIDITY, uid + 1,
                  strlen(message), message);
    for (int i = 0; i < BULK_MESSAGES; i++)
        ck_assert_str_eq(test_receive(fd), "OK");
    wait_until(heap_kb(daemon.pid) < supervisor_before + MAX_KB_LEFT_BY_BULK);
    wait_until(heap_kb(worker) < worker_before + MAX_KB_LEFT_BY_BULK);
    test_daemon_stop(&daemon);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, open_indexes_cost_little);
    tcase_add_test(tests, a_bulk_push_gives_its_memory_back);
}
