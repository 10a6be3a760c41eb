/* Connections: addresses, the handshake, reuse, deadlines, broken peers and threads. */
#include "client/mock.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/un.h>

#include "proto/line.h"

enum {
    SHORT_MS = 30,
    THREADS = 8,
    CALLS_PER_THREAD = 200,
};

static enum mailseek_status call(struct mailseek *client, struct mailseek_error *err)
{
    return mailseek_prepend(client, USER, INBOX, 1, err);
}

START_TEST(addresses_are_checked_without_connecting)
{
    g_autofree char *long_path = g_strdup_printf("unix:/%0200d", 0);
    const char *bad[] = {nullptr,  "",        "unix:",      long_path, "localhost",
                         ":9106",  "host:0",  "host:65536", "host:x",  "::1:9106",
                         "[]:123", "[::1:99", "/run/a:1",   "[:1"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        struct mailseek *client;
        assert_gives(mailseek_open(bad[i], nullptr, &client, &err), MAILSEEK_INVALID, "\"");
        ck_assert_ptr_null(client);
    }
    static const char *const good[] = {"unix:relative", "localhost:9106", "[::1]:9106"};
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        AUTO_CLIENT struct mailseek *client = nullptr;
        assert_done(mailseek_open(good[i], nullptr, &client, &err));
    }
}
END_TEST

START_TEST(options_are_checked)
{
    struct mailseek *client;
    struct mailseek_options options = {};
    assert_gives(mailseek_open("unix:x", &options, &client, &err), MAILSEEK_INVALID, "_INIT");
    options.size = sizeof options + 8;
    assert_gives(mailseek_open("unix:x", &options, &client, &err), MAILSEEK_INVALID, "newer");
    options.size = sizeof options;
    assert_gives(mailseek_open("unix:x", &options, &client, &err), MAILSEEK_INVALID, "max_conns");
}
END_TEST

START_TEST(one_connection_serves_calls_and_refusals)
{
    AUTO_MOCK struct mock *mock =
        mock_start(_i == 0 ? AF_UNIX : AF_INET,
                   (const char *[]){"OK\n", "NO\tno\x1b[2Jluck\n", "OK\n", nullptr});
    AUTO_CLIENT struct mailseek *client = mock_client(mock, nullptr);
    ck_assert_uint_eq(mock_connections(mock), 0);
    assert_done(call(client, &err));
    assert_gives(call(client, &err), MAILSEEK_REFUSED, "no [2Jluck");
    assert_done(call(client, &err));
    assert_done(mailseek_ping(client, &err));
    ck_assert_uint_eq(mock_connections(mock), 1);
}
END_TEST

START_TEST(a_daemon_that_is_down_is_reached_once_it_is_up)
{
    g_autofree char *address = g_strconcat("unix:", test_path("mock"), nullptr);
    AUTO_CLIENT struct mailseek *client = nullptr;
    assert_done(mailseek_open(address, nullptr, &client, &err));
    assert_gives(call(client, &err), MAILSEEK_UNREACHABLE, "No such file");
    ck_assert_int_eq(call(client, nullptr), MAILSEEK_UNREACHABLE);
    AUTO_MOCK struct mock *mock = MOCK("OK\n");
    assert_done(call(client, &err));
    ck_assert_uint_eq(mock_request_count(mock), 1);
}
END_TEST

START_TEST(a_bad_handshake_sends_no_request)
{
    AUTO_MOCK struct mock *mock =
        MOCK("NO\tunsupported protocol version\n", "* OK IMAP\r\n", "OK\n", MOCK_SILENCE);
    mock_script_handshakes(mock);
    AUTO_CLIENT struct mailseek *client = mock_client(mock, nullptr);
    assert_gives(call(client, &err), MAILSEEK_UNREACHABLE, "unsupported protocol version");
    assert_gives(call(client, &err), MAILSEEK_BAD_REPLY, "is the peer a mailseek daemon");
    assert_gives(call(client, &err), MAILSEEK_BAD_REPLY, "no handshake");
    for (unsigned i = 0; i < 3; i++)
        ck_assert_str_eq(mock_request(mock, i), "VERSION\t1");

    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.connect_timeout_ms = SHORT_MS;
    AUTO_CLIENT struct mailseek *hasty = mock_client(mock, &options);
    assert_gives(call(hasty, &err), MAILSEEK_UNREACHABLE, "in time");
}
END_TEST

START_TEST(a_full_backlog_is_waited_for_until_the_deadline)
{
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    g_strlcpy(local.sun_path, test_path("deaf"), sizeof local.sun_path);
    MS_AUTO_FD int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    ck_assert_int_eq(bind(listener, (struct sockaddr *)&local, sizeof local), 0);
    ck_assert_int_eq(listen(listener, 0), 0);
    MS_AUTO_FD int first = socket(AF_UNIX, SOCK_STREAM, 0);
    ck_assert_int_eq(connect(first, (struct sockaddr *)&local, sizeof local), 0);

    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.connect_timeout_ms = SHORT_MS;
    g_autofree char *address = g_strconcat("unix:", local.sun_path, nullptr);
    AUTO_CLIENT struct mailseek *client = nullptr;
    assert_done(mailseek_open(address, &options, &client, &err));
    assert_gives(call(client, &err), MAILSEEK_UNREACHABLE, "timed out");
}
END_TEST

START_TEST(a_stale_idle_connection_is_replaced)
{
    AUTO_MOCK struct mock *mock = MOCK("OK\n");
    AUTO_CLIENT struct mailseek *client = mock_client(mock, nullptr);
    assert_done(call(client, &err));
    mock_hang_up(mock);
    assert_done(call(client, &err));
    mock_interject(mock, "NO\tnobody asked\n");
    assert_done(call(client, &err));
    ck_assert_uint_eq(mock_connections(mock), 3);
    ck_assert_uint_eq(mock_request_count(mock), 3);
}
END_TEST

START_TEST(only_a_reused_connection_with_no_reply_is_retried)
{
    AUTO_MOCK struct mock *mock = MOCK(MOCK_HANG_UP, "OK\n", MOCK_HANG_UP, "OK\n", MOCK_HANG_UP,
                                       MOCK_HANG_UP, "OK\n", ("O" MOCK_HANG_UP), "OK\n");
    AUTO_CLIENT struct mailseek *client = mock_client(mock, nullptr);
    assert_gives(call(client, &err), MAILSEEK_DISCONNECTED, "closed");
    assert_done(call(client, &err));
    assert_done(call(client, &err));
    ck_assert_uint_eq(mock_request_count(mock), 4);
    assert_gives(call(client, &err), MAILSEEK_DISCONNECTED, "closed");
    assert_done(call(client, &err));
    assert_gives(call(client, &err), MAILSEEK_DISCONNECTED, "closed");
    ck_assert_uint_eq(mock_request_count(mock), 8);
}
END_TEST

START_TEST(a_peer_that_stops_reading_raises_no_signal)
{
    ck_assert(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    AUTO_MOCK struct mock *mock = MOCK("VERSION\t1\tOK\n" MOCK_HANG_UP);
    mock_script_handshakes(mock);
    AUTO_CLIENT struct mailseek *client = mock_client(mock, nullptr);
    g_autofree char *user = g_strnfill(MS_REQUEST_LINE_MAX - 100, 'u');
    assert_gives(mailseek_optimize(client, user, &err), MAILSEEK_DISCONNECTED, "daemon");
}
END_TEST

START_TEST(a_late_reply_never_answers_the_next_call)
{
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.call_timeout_ms = SHORT_MS;
    AUTO_MOCK struct mock *mock = MOCK(_i == 0 ? MOCK_HOLD : "OK\tcut short", "NO\tsecond\n");
    AUTO_CLIENT struct mailseek *client = mock_client(mock, &options);
    assert_gives(call(client, &err), MAILSEEK_TIMEOUT, "in time");
    while (mock_request_count(mock) == 0)
        g_usleep(1000);
    assert_gives(mailseek_check(client, USER, &err), MAILSEEK_REFUSED, "second");
    ck_assert_uint_eq(mock_connections(mock), 2);
}
END_TEST

START_TEST(long_verbs_have_their_own_deadline)
{
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.call_timeout_ms = 0;
    options.long_timeout_ms = SHORT_MS;
    AUTO_MOCK struct mock *mock = MOCK(MOCK_SILENCE);
    AUTO_CLIENT struct mailseek *client = mock_client(mock, &options);
    assert_gives(mailseek_rescan(client, USER, nullptr, &err), MAILSEEK_TIMEOUT, "");
    assert_gives(mailseek_optimize(client, USER, &err), MAILSEEK_TIMEOUT, "");
    assert_gives(mailseek_check(client, USER, &err), MAILSEEK_TIMEOUT, "");
}
END_TEST

static const char *const garbage[] = {"\n",       "OKAY\n", "ok\n",   "OK\r\n",
                                      "OK\nOK\n", "NOPE\n", MOCK_NUL, MOCK_FLOOD};

START_TEST(garbage_costs_the_connection)
{
    AUTO_MOCK struct mock *mock = MOCK(garbage[_i], "OK\n");
    AUTO_CLIENT struct mailseek *client = mock_client(mock, nullptr);
    assert_gives(call(client, &err), MAILSEEK_BAD_REPLY, "reply");
    assert_done(call(client, &err));
    ck_assert_uint_eq(mock_connections(mock), 2);
}
END_TEST

static void *call_once(void *client)
{
    return GINT_TO_POINTER(call(client, nullptr));
}

START_TEST(a_full_pool_has_its_own_error)
{
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.max_conns = 1;
    options.wait_timeout_ms = SHORT_MS;
    AUTO_MOCK struct mock *mock = MOCK(MOCK_HOLD);
    AUTO_CLIENT struct mailseek *client = mock_client(mock, &options);
    GThread *holder = g_thread_new("holder", call_once, client);
    while (mock_request_count(mock) == 0)
        g_usleep(1000);
    assert_gives(call(client, &err), MAILSEEK_NO_FREE_CONNECTION, "no free connection");
    mock_release(mock);
    ck_assert_int_eq(GPOINTER_TO_INT(g_thread_join(holder)), MAILSEEK_OK);
    assert_done(call(client, &err));
    ck_assert_uint_eq(mock_connections(mock), 1);
}
END_TEST

/* Returns how many calls got the reply to their own request. */
static void *call_often(void *client)
{
    static int counter;
    int right = 0;
    for (int i = 0; i < CALLS_PER_THREAD; i++) {
        struct mailseek_mailbox mailbox = {"INBOX", nullptr,
                                           (uint32_t)g_atomic_int_add(&counter, 1)};
        uint32_t echo;
        right +=
            mailseek_checkpoint(client, USER, &mailbox, &echo, nullptr, nullptr) == MAILSEEK_OK &&
            echo == mailbox.uidvalidity;
    }
    return GINT_TO_POINTER(right);
}

START_TEST(threads_share_a_few_connections)
{
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.max_conns = 3;
    options.wait_timeout_ms = _i == 0 ? 0 : 60000;
    AUTO_MOCK struct mock *mock = MOCK(MOCK_ECHO);
    AUTO_CLIENT struct mailseek *client = mock_client(mock, &options);
    GThread *threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = g_thread_new("caller", call_often, client);
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(GPOINTER_TO_INT(g_thread_join(threads[i])), CALLS_PER_THREAD);
    ck_assert_uint_le(mock_connections(mock), options.max_conns);
}
END_TEST

static int find_socket_to(const char *path)
{
    for (int fd = 0; fd < FD_SETSIZE; fd++) {
        struct sockaddr_un peer = {};
        socklen_t len = sizeof peer;
        if (getpeername(fd, (struct sockaddr *)&peer, &len) == 0 &&
            strcmp(peer.sun_path, path) == 0)
            return fd;
    }
    return -1;
}

START_TEST(the_socket_closes_on_exec_and_with_the_client)
{
    AUTO_MOCK struct mock *mock = MOCK("OK\n");
    struct mailseek *client = mock_client(mock, nullptr);
    assert_done(call(client, &err));
    int fd = find_socket_to(test_path("mock"));
    ck_assert_int_eq(fcntl(fd, F_GETFD), FD_CLOEXEC);
    mailseek_close(&client);
    ck_assert_int_eq(fcntl(fd, F_GETFD), -1);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, addresses_are_checked_without_connecting);
    tcase_add_test(tests, options_are_checked);
    tcase_add_loop_test(tests, one_connection_serves_calls_and_refusals, 0, 2);
    tcase_add_test(tests, a_daemon_that_is_down_is_reached_once_it_is_up);
    tcase_add_test(tests, a_bad_handshake_sends_no_request);
    tcase_add_test(tests, a_full_backlog_is_waited_for_until_the_deadline);
    tcase_add_test(tests, a_stale_idle_connection_is_replaced);
    tcase_add_test(tests, only_a_reused_connection_with_no_reply_is_retried);
    tcase_add_test(tests, a_peer_that_stops_reading_raises_no_signal);
    tcase_add_loop_test(tests, a_late_reply_never_answers_the_next_call, 0, 2);
    tcase_add_test(tests, long_verbs_have_their_own_deadline);
    tcase_add_loop_test(tests, garbage_costs_the_connection, 0, G_N_ELEMENTS(garbage));
    tcase_add_test(tests, a_full_pool_has_its_own_error);
    tcase_add_loop_test(tests, threads_share_a_few_connections, 0, 2);
    tcase_add_test(tests, the_socket_closes_on_exec_and_with_the_client);
}
