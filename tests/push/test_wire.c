/* The framing and limits of PUSH, STATUS that waits, and CAPABILITY. */
#include "push/pusher.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/file.h>

#include "base/file.h"
#include "e2e/telemetry_fixture.h"
#include "engine/engine.h"

#define PUSH "PUSH\t" USER "\tFruit\t" GUID_A "\t7\t"
#define STATUS "STATUS\t" USER "\tFruit\t\t0"

static bool has_reply(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

static void send_zeros(int fd, size_t len)
{
    static char zeros[1 << 20];
    for (; len > 0; len -= MIN(len, sizeof zeros))
        assert_ok(ms_write_all(fd, zeros, MIN(len, sizeof zeros), "socket", &err));
}

START_TEST(a_refused_push_keeps_the_framing)
{
    pusher_start(0, PUSHED_ONLY, nullptr);
    MS_AUTO_FD int fd = test_daemon_connect(&server);
    test_send(fd, PUSH "0\t10\nVERSION\t1\n" PUSH "1\t3\tcolour=red\nab\n");
    ck_assert_str_eq(test_receive(fd), "NO\tmalformed PUSH uid");
    ck_assert_str_eq(test_receive(fd), "NO\tPUSH option number 1 is unknown or malformed");
    test_send(fd, "BULK\t" PUSH "1\t10\nVERSION\t1\n");
    ck_assert_str_eq(test_receive(fd), "NO\tPUSH cannot be bulk work");
    test_send(fd, PUSH "1\t%zu\n", MAILSEEK_MESSAGE_MAX + 1);
    ck_assert_ptr_nonnull(strstr(test_receive(fd), "the limit is 268435456"));
    send_zeros(fd, MAILSEEK_MESSAGE_MAX + 1);
    test_send(fd, PUSH "1\t7\n\nquince" STATUS "\n");
    ck_assert_str_eq(test_receive(fd), "OK");
    ck_assert(g_str_has_prefix(test_receive(fd), "OK\t1\t"));
    pusher_stop();
}
END_TEST

static const char *const lost_framings[][2] = {
    {PUSH "2\tmany\nDELETEUSER\t" USER "\n", "NO\tmalformed PUSH size"},
    {PUSH "2\nDELETEUSER\t" USER "\n", "NO\tmalformed PUSH"},
    {PUSH "2\t100\n\nquince", "NO\tthe message ends before its stated size"},
};

START_TEST(mail_is_never_taken_for_requests_nor_indexed_in_part)
{
    pusher_start(0, PUSHED_ONLY, nullptr);
    push(FRUIT, 1, QUINCE);
    MS_AUTO_FD int fd = test_daemon_connect(&server);
    test_send(fd, "%s", lost_framings[_i][0]);
    shutdown(fd, SHUT_WR);
    ck_assert_str_eq(test_receive(fd), lost_framings[_i][1]);
    ck_assert_ptr_null(test_receive(fd));
    ck_assert_str_eq(matches(FRUIT), "1");
    pusher_stop();
}
END_TEST

START_TEST(large_pushes_wait_for_room_and_deliveries_do_not)
{
    pusher_start(0, PUSHED_ONLY, nullptr);
    int hog = test_daemon_connect(&server);
    test_send(hog, PUSH "9\t%zu\n", MAILSEEK_MESSAGE_MAX);
    push(FRUIT, 1, QUINCE);
    MS_AUTO_FD int fd = test_daemon_connect(&server);
    test_send(fd, PUSH "2\t%d\tomitted=1\n", 64 << 20);
    static const char piece[64 << 10];
    size_t taken = 0;
    for (int round = 0; round < 100; round++) {
        send_zeros(hog, sizeof piece); /* a slow one would lose its room */
        ssize_t sent = send(fd, piece, sizeof piece, MSG_DONTWAIT);
        taken += (size_t)MAX(sent, 0);
        ck_assert_uint_eq(checkpoint(FRUIT), 1);
    }
    ck_assert_uint_lt(taken, 50 * sizeof piece);
    push(FRUIT, 3, QUINCE);

    close(hog);
    send_zeros(fd, (64 << 20) - taken);
    ck_assert_str_eq(test_receive(fd), "OK");
    ck_assert_uint_eq(checkpoint(FRUIT), 3);
    pusher_stop();
}
END_TEST

START_TEST(an_unreadable_message_stays_wanted_and_a_maybe)
{
    pusher_start(_i, PUSHED_ONLY, nullptr);
    push(FRUIT, 2, QUINCE);
    for (int repeat = 0; repeat < 2; repeat++) {
        ck_assert_str_eq(test_daemon_ask(&server, PUSH "1\t0\tunreadable=1"), "OK");
        ck_assert_str_eq(declare("1\t2\t1:2"), "checkpoint=2\twanted=1");
    }
    const char *reply = test_daemon_ask(&server, "SEARCH\t" USER "\tFruit\t\t0\tquince");
    ck_assert_msg(strstr(reply, "definite=2\tmaybe=1") != nullptr, "%s", reply);
    ck_assert_str_eq(test_daemon_ask(&server, "CHECK\t" USER), "OK");

    push(FRUIT, 1, QUINCE);
    ck_assert_str_eq(test_daemon_ask(&server, PUSH "1\t0\tunreadable=1"), "OK");
    ck_assert_str_eq(matches(FRUIT), "1:2");
    ck_assert_str_eq(declare("1\t2\t1:2"), "checkpoint=2\twanted=");
    pusher_stop();
}
END_TEST

START_TEST(status_waits_without_holding_a_worker)
{
    pusher_start(0, PUSHED_ONLY, "  fts_search_workers: 1\n");
    int fds[8];
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
        fds[i] = test_daemon_connect(&server);
        test_send(fds[i], STATUS "\twait_uid=%d\twait_ms=60000\n", i % 2 ? 5 : 2);
    }
    push(FRUIT, 1, QUINCE);
    ck_assert(g_str_has_prefix(test_daemon_ask(&server, STATUS "\t9\t60000"), "OK\t1\t"));
    uint32_t reached;
    assert_done(mailseek_wait(client, USER, FRUIT, 2, 10, &reached, &err));
    ck_assert(reached == 1 && !has_reply(fds[0]));

    push(FRUIT, 2, QUINCE);
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i += 2)
        ck_assert(g_str_has_prefix(test_receive(fds[i]), "OK\t2\t"));
    ck_assert(!has_reply(fds[1]));
    declare("3\t6\t");
    ck_assert(g_str_has_prefix(test_receive(fds[1]), "OK\t6\t"));
    test_send(fds[0], STATUS "\twait_uid=99\twait_ms=60000\n");
    pusher_stop();
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        close(fds[i]);
}
END_TEST

static bool lists(const char *key, const char *name)
{
    char *value;
    assert_done(mailseek_capability(client, key, &value, &err));
    g_auto(GStrv) names = g_strsplit(value != nullptr ? value : "", ",", -1);
    free(value);
    return g_strv_contains((const char *const *)names, name);
}

START_TEST(capability_lists_the_tables)
{
    pusher_start(_i, PUSHED_ONLY, nullptr);
    ck_assert(lists("verbs", "VERSION") && lists("verbs", "PUSH") && lists("verbs", "CAPABILITY"));
    ck_assert(lists("engines", ms_engine_drivers[_i]->name));
    ck_assert(lists("engine", ms_engine_drivers[_i]->name));
    ck_assert(lists("sources", "maildir") && lists("decoders", "tika"));
    ck_assert(lists("max_message_bytes", "268435456") && lists("pushed_only", "1"));
    ck_assert(!lists("verb", "PUSH"));
    pusher_stop();
}
END_TEST

START_TEST(pipelined_pushes_share_commits)
{
    const unsigned count = 200;
    pusher_start(_i, PUSHED_ONLY, TEST_TELEMETRY);
    g_autoptr(GString) requests = g_string_new(nullptr);
    for (unsigned uid = 1; uid <= count; uid++)
        g_string_append_printf(requests, PUSH "%u\t11\n\nquince %03u", uid, uid);
    MS_AUTO_FD int fd = test_daemon_connect(&server);
    test_send(fd, "%s", requests->str);
    for (unsigned uid = 1; uid <= count; uid++)
        ck_assert_str_eq(test_receive(fd), "OK");
    ck_assert_str_eq(matches(FRUIT), "1:200");
    double commits = test_metric(&server, "fts_index_duration_seconds_count");
    ck_assert_msg(commits >= 1 && commits * 10 <= count, "%g commits", commits);
    pusher_stop();
}
END_TEST

START_TEST(pushes_that_a_shutdown_cuts_off_are_refused_and_not_logged)
{
    pusher_start(0, PUSHED_ONLY, nullptr);
    push(FRUIT, 1, QUINCE);
    MS_AUTO_FD int lock =
        open(test_keep(g_strconcat(index_dir(), "/write.lock", nullptr)), O_RDONLY);
    ck_assert_int_eq(flock(lock, LOCK_EX), 0);
    MS_AUTO_FD int fd = test_daemon_connect(&server);
    test_send(fd, "VERSION\t1\n" PUSH "2\t1\n\n" PUSH "3\t1\n\n");
    ck_assert_str_eq(test_receive(fd), "VERSION\t1\tOK");
    pusher_stop();
    ck_assert_str_eq(test_receive(fd), "NO\tthe daemon is shutting down");
    ck_assert(!test_daemon_has_logged(&server, "request failed"));
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_refused_push_keeps_the_framing);
    tcase_add_loop_test(tests, mail_is_never_taken_for_requests_nor_indexed_in_part, 0,
                        G_N_ELEMENTS(lost_framings));
    tcase_add_test(tests, large_pushes_wait_for_room_and_deliveries_do_not);
    tcase_add_loop_test(tests, an_unreadable_message_stays_wanted_and_a_maybe, 0, engine_count());
    tcase_add_test(tests, status_waits_without_holding_a_worker);
    tcase_add_loop_test(tests, capability_lists_the_tables, 0, engine_count());
    tcase_add_loop_test(tests, pipelined_pushes_share_commits, 0, engine_count());
    tcase_add_test(tests, pushes_that_a_shutdown_cuts_off_are_refused_and_not_logged);
}
