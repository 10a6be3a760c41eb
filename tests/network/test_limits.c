/* Limits on connections, on handshakes and on buffered bytes. */
#include <poll.h>

#include "network/node.h"

#define ALLOW_LOOPBACK "  fts_allow_networks: 127.0.0.1\n"
#define PUSH_START "PUSH\tuser1@example.org\tINBOX\t\t1\t"

static struct node node;

static double dropped(const char *cause)
{
    return test_metric(&node.daemon,
                       text_of("mailseek_connections_dropped_total{cause=\"%s\"}", cause));
}

static double buffered(void)
{
    return test_metric(&node.daemon, "mailseek_buffered_bytes");
}

static const char *greet(int fd)
{
    test_send(fd, "VERSION\t1\n");
    return test_receive(fd);
}

static struct mailseek *client_with_secret(void)
{
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.secret_file = test_path("secret");
    struct mailseek *client;
    assert_done(mailseek_open(node.tcp, &options, &client, &err));
    assert_done(mailseek_ping(client, &err));
    return client;
}

START_TEST(a_connection_too_many_is_told_why)
{
    node = node_new(0);
    node_start(&node, ALLOW_LOOPBACK "  fts_max_connections: 2\n");
    wait_until(test_metric(&node.daemon, "mailseek_connections") == 0);
    MS_AUTO_FD int first = node_connect(&node);
    MS_AUTO_FD int second = node_connect(&node);
    MS_AUTO_FD int third = node_connect(&node);
    ck_assert_str_eq(greet(third), "NO\ttoo many connections (fts_max_connections)");
    ck_assert_ptr_null(test_receive(third));
    ck_assert_double_eq(dropped("full"), 1);
    ck_assert_str_eq(greet(first), "VERSION\t1\tOK");

    ms_close_fd(&second);
    wait_until(test_metric(&node.daemon, "mailseek_connections") == 1);
    MS_AUTO_FD int fourth = node_connect(&node);
    ck_assert_str_eq(greet(fourth), "VERSION\t1\tOK");
    test_daemon_stop(&node.daemon);
}
END_TEST

START_TEST(silent_strangers_keep_nobody_out)
{
    node = node_new(0);
    node_start(&node, text_of("%s  fts_max_handshakes: 3\n  fts_handshake_timeout: 1h\n"
                              "  fts_max_connections: 2\n",
                              secret_config(SECRET)));
    int silent[10];
    for (size_t i = 0; i < G_N_ELEMENTS(silent); i++)
        silent[i] = node_connect(&node);
    AUTO_CLIENT struct mailseek *client = client_with_secret();
    ck_assert_double_eq(dropped("handshake"), 8);
    ck_assert_ptr_null(test_receive(silent[0]));
    assert_done(mailseek_ping(client, &err));
    for (size_t i = 0; i < G_N_ELEMENTS(silent); i++)
        close(silent[i]);
    test_daemon_stop(&node.daemon);
}
END_TEST

START_TEST(a_handshake_has_a_deadline_and_a_session_has_none)
{
    node = node_new(0);
    node_start(&node, secret_config(SECRET));
    AUTO_CLIENT struct mailseek *client = client_with_secret();
    ck_assert(
        node_reload(&node, text_of("%s  fts_handshake_timeout: 20ms\n", secret_config(SECRET))));
    MS_AUTO_FD int idle = test_daemon_connect(&node.daemon);
    MS_AUTO_FD int slow = node_connect(&node);
    send(slow, "CHALL", strlen("CHALL"), MSG_NOSIGNAL);
    ck_assert_ptr_null(test_receive(slow));
    ck_assert_double_eq(dropped("handshake"), 1);

    double accepted = test_metric(&node.daemon, "mailseek_connections_accepted_total");
    assert_done(mailseek_ping(client, &err));
    ck_assert_str_eq(greet(idle), "VERSION\t1\tOK");
    ck_assert_double_eq(test_metric(&node.daemon, "mailseek_connections_accepted_total"), accepted);
    test_daemon_stop(&node.daemon);
}
END_TEST

START_TEST(stalled_lines_give_way_to_one_that_moves)
{
    node = node_new(0);
    node_start(&node, ALLOW_LOOPBACK "  fts_max_buffered: 1M\n");
    MS_AUTO_FD int idle = node_connect(&node);
    g_autofree char *long_text = g_strnfill(400000, 'x');
    int fds[3];
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
        fds[i] = node_connect(&node);
        test_send(fds[i], "%s", long_text);
        wait_until(buffered() == 400000.0 * (double)MIN(i + 1, 2) &&
                   dropped("buffers") == (i == 2));
    }
    ck_assert_ptr_null(test_receive(fds[0]));
    for (size_t i = 1; i < G_N_ELEMENTS(fds); i++) {
        test_send(fds[i], "\n");
        assert_holds(test_receive(fds[i]), "NO\tunknown command");
    }
    ck_assert_str_eq(greet(idle), "VERSION\t1\tOK");
    wait_until(buffered() == 0);
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        close(fds[i]);
    test_daemon_stop(&node.daemon);
}
END_TEST

START_TEST(stalled_deliveries_count_as_buffered)
{
    node = node_new(0);
    node_start(&node, ALLOW_LOOPBACK "  fts_max_buffered: 1M\n");
    g_autofree char *half = g_strnfill(400000, 'x');
    int fds[3];
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
        fds[i] = node_connect(&node);
        test_send(fds[i], PUSH_START "%zu\t800000\n%s", i + 1, half);
        wait_until(buffered() > 400000.0 * (double)MIN(i + 1, 2) && dropped("buffers") == (i == 2));
    }
    ck_assert_ptr_null(test_receive(fds[0]));
    for (size_t i = 1; i < G_N_ELEMENTS(fds); i++)
        close(fds[i]);
    wait_until(buffered() == 0);
    close(fds[0]);
    test_daemon_stop(&node.daemon);
}
END_TEST

START_TEST(a_slow_push_gives_its_room_to_one_that_waits)
{
    node = node_new(0);
    node_start(&node, ALLOW_LOOPBACK);
    MS_AUTO_FD int slow = test_daemon_connect(&node.daemon);
    test_send(slow, "VERSION\t1\n" PUSH_START "1\t%zu\nSubject: ", MAILSEEK_MESSAGE_MAX);
    ck_assert_str_eq(test_receive(slow), "VERSION\t1\tOK");
    g_autofree char *message = g_strnfill(2 << 20, '\n');
    MS_AUTO_FD int fd = test_daemon_connect(&node.daemon);
    test_send(fd, PUSH_START "2\t%zu\n", strlen(message));
    /* A byte now and then does not save it. */
    struct pollfd reply = {.fd = slow, .events = POLLIN};
    wait_until((send(slow, "x", 1, MSG_NOSIGNAL), poll(&reply, 1, 200) > 0));
    assert_holds(test_receive(slow), "ends before its stated size");
    test_send(fd, "%s", message);
    ck_assert_str_eq(test_receive(fd), "OK");
    test_daemon_stop(&node.daemon);
}
END_TEST

START_TEST(a_client_that_reads_late_is_held_back_and_loses_nothing)
{
    node = node_new(0);
    node_start(&node, ALLOW_LOOPBACK "  fts_max_buffered: 256K\n");
    const unsigned requests = 5000; /* the sockets hold these, but not their replies */
    g_autoptr(GString) lines = g_string_new(nullptr);
    for (unsigned i = 0; i < requests; i++)
        g_string_append(lines, "CAPABILITY\n");
    MS_AUTO_FD int fd = test_daemon_connect(&node.daemon);
    test_send(fd, "%s", lines->str);
    wait_until(buffered() > 0);
    ck_assert_str_eq(test_daemon_ask(&node.daemon, "VERSION\t1"), "VERSION\t1\tOK");
    ck_assert_double_le(buffered(), 256 << 10);
    for (unsigned i = 0; i < requests; i++) {
        if (!g_str_has_prefix(test_receive(fd), "OK\t"))
            ck_abort_msg("reply %u is wrong", i);
    }
    test_daemon_stop(&node.daemon);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_connection_too_many_is_told_why);
    tcase_add_test(tests, silent_strangers_keep_nobody_out);
    tcase_add_test(tests, a_handshake_has_a_deadline_and_a_session_has_none);
    tcase_add_test(tests, stalled_lines_give_way_to_one_that_moves);
    tcase_add_test(tests, stalled_deliveries_count_as_buffered);
    tcase_add_test(tests, a_slow_push_gives_its_room_to_one_that_waits);
    tcase_add_test(tests, a_client_that_reads_late_is_held_back_and_loses_nothing);
}
