/* The daemon as a client sees it: verbs, errors, and connections that are used in odd ways. */
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/scope.h"
#include "e2e/daemon_control.h"
#include "proto/line.h"

#define INBOX TEST_USER "\tINBOX\t\t0"
#define VERSION_OK "VERSION\t1\tOK"

#define assert_starts(text, start) ck_assert_msg(g_str_has_prefix(text, start), "got: %.300s", text)
#define assert_holds(text, part) ck_assert_msg(strstr(text, part) != nullptr, "got: %.300s", text)

static struct test_daemon server;

static void set_up(void)
{
    server = test_daemon_start(nullptr);
    test_deliver_many(TEST_USER, "INBOX", 3);
}

static void tear_down(void)
{
    test_daemon_stop(&server);
}

/* The JSON of the reply. */
static const char *lookup(const char *mailbox)
{
    static const char json[] = "{\"Terms\":[{\"Field\":0,\"Words\":[{\"Variants\":[\"quince\"]}]}],"
                               "\"AndTerms\":true}";
    g_autofree char *query = g_base64_encode((const guchar *)json, strlen(json));
    const char *reply = test_daemon_ask(&server, "LOOKUP\t%s\t%s", mailbox, query);
    assert_starts(reply, "OK\t");
    gsize len;
    g_autofree guchar *bytes = g_base64_decode(reply + strlen("OK\t"), &len);
    g_autofree char *result = g_strndup((char *)bytes, len);
    return g_intern_string(result);
}

START_TEST(every_verb_is_served)
{
    g_autofree char *known =
        g_strdup_printf(TEST_USER "\tINBOX\t%s\t%d", test_folder_guid("INBOX"), TEST_UIDVALIDITY);
    ck_assert_str_eq(test_daemon_ask(&server, "STATUS\t%s", known), "OK\t0\t0");
    assert_starts(lookup(known), "{\"Definite\":null,\"Maybe\":null");

    test_daemon_index(&server, TEST_USER, "INBOX", 2);
    ck_assert_str_eq(test_daemon_ask(&server, "PREPEND\t%s\t3", known), "OK");
    test_daemon_wait_indexed(&server, TEST_USER, "INBOX", 3);
    assert_starts(lookup(known), "{\"Definite\":[1,2,3],\"Maybe\":null");
    assert_holds(test_daemon_ask(&server, "FOLDERS\t" TEST_USER), "\tindexed=3\t");

    ck_assert_str_eq(test_daemon_ask(&server, "EXPUNGE\t" INBOX "\t2"), "OK");
    ck_assert_str_eq(test_daemon_ask(&server, "EXPUNGE\t" INBOX "\t0"), "OK");
    ck_assert_str_eq(test_daemon_matches(&server, TEST_USER, "INBOX"), "1,3");
    ck_assert_str_eq(test_daemon_ask(&server, "OPTIMIZE\t" TEST_USER), "OK");
    assert_starts(test_daemon_ask(&server, "CHECK\t" TEST_USER), "OK");
    assert_starts(lookup(known), "{\"Definite\":[1,3],");

    /* The file is still there, so a rescan has it indexed again. */
    ck_assert_str_eq(test_daemon_ask(&server, "RESCAN\t%s", known), "OK");
    wait_until(g_str_has_prefix(lookup(known), "{\"Definite\":[1,2,3],"));
}
END_TEST

START_TEST(a_search_has_an_outdated_index_rebuilt)
{
    test_daemon_index(&server, TEST_USER, "INBOX", 3);
    test_daemon_stop(&server);
    server = test_daemon_start("  languages: [en, de]\n");
    assert_starts(lookup(INBOX), "{\"Definite\":[1,2,3],");
    test_daemon_wait_indexed(&server, TEST_USER, "INBOX", 3);
}
END_TEST

START_TEST(a_connection_outlives_every_error)
{
    static const char *const cases[][2] = {
        {"VERSION\t2", "NO\tunsupported protocol version"},
        {"", "NO\tunknown command"},
        {"version\t1", "NO\tunknown command"},
        {"INDEX\t" INBOX "\t1\t0\textra", "NO\tmalformed INDEX"},
        {"EXPUNGE\t" INBOX "\tx", "NO\tmalformed EXPUNGE"},
        {"LOOKUP\t" INBOX "\t!", "NO\t"},
        {"SEARCH\t" INBOX "\t(", "NO\t"},
        {"STATUS\t../user\tINBOX\t\t0", "NO\t"},
        {"EXPUNGE\t../user\tINBOX\t\t0\t1", "NO\t"},
        {"OPTIMIZE\t../user", "NO\t"},
        {"INDEX\tnobody\tINBOX\t\t0\t1\t0", "OK"},
        {"VERSION\t1", VERSION_OK},
    };
    MS_AUTO_FD int fd = test_daemon_connect(&server);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        test_send(fd, "%s\n", cases[i][0]);
        const char *reply = test_receive(fd);
        assert_starts(reply, cases[i][1]);
    }
}
END_TEST

START_TEST(an_overlong_line_is_refused_before_it_ends)
{
    MS_AUTO_FD int fd = test_daemon_connect(&server);
    static const char start[] = "STATUS\t" INBOX "\t";
    g_autofree char *filler = g_strnfill(MS_REQUEST_LINE_MAX - strlen(start), 'x');
    test_send(fd, "%s%s\n", start, filler);
    ck_assert_str_eq(test_receive(fd), "OK\t0\t0");

    test_send(fd, "%s%sx", start, filler);
    const char *reply = test_receive(fd);
    assert_starts(reply, "NO\trequest is longer");
    test_send(fd, "%s%s\n%s%sx\nVERSION\t1\n", filler, filler, start, filler);
    ck_assert_str_eq(test_receive(fd), reply);
    ck_assert_str_eq(test_receive(fd), VERSION_OK);
}
END_TEST

START_TEST(pipelined_requests_are_served_in_order_after_a_half_close)
{
    test_daemon_index(&server, TEST_USER, "INBOX", 3);
    MS_AUTO_FD int fd = test_daemon_connect(&server);
    test_send(fd, "OPTIMIZE\t" TEST_USER "\nVERSION\t1\n");
    for (int i = 0; i < 2000; i++)
        test_send(fd, "EXPUNGE\t%s\tINBOX\t\t0\t%d\n", i == 5 ? "../user" : TEST_USER, i % 2 + 1);
    test_send(fd, "SEARCH\t" INBOX "\tquince\nbad\nEXPUNGE\t" INBOX "\t3");
    ck_assert_int_eq(shutdown(fd, SHUT_WR), 0);

    ck_assert_str_eq(test_receive(fd), "OK");
    ck_assert_str_eq(test_receive(fd), VERSION_OK);
    for (int i = 0; i < 2000; i++)
        ck_assert_int_eq(strcmp(test_receive(fd), "OK") == 0, i != 5);
    const char *reply = test_receive(fd);
    assert_holds(reply, "\tdefinite=3");
    ck_assert(g_str_has_prefix(test_receive(fd), "NO\tunknown command"));
    ck_assert_str_eq(test_receive(fd), "NO\trequest does not end with LF");
    ck_assert_ptr_null(test_receive(fd));
    ck_assert_str_eq(test_daemon_matches(&server, TEST_USER, "INBOX"), "3");
}
END_TEST

START_TEST(what_a_client_sent_before_it_left_is_carried_out)
{
    test_process_hold(server.pid);
    int fd = test_daemon_connect(&server);
    test_send(fd, "STATUS\t" INBOX "\nEXPUNGE\t" INBOX "\t1\nINDEX\t" INBOX "\t3\t0\n");
    close(fd);
    ck_assert_int_eq(kill(server.pid, SIGCONT), 0);
    test_daemon_wait_indexed(&server, TEST_USER, "INBOX", 3);
    ck_assert_str_eq(test_daemon_matches(&server, TEST_USER, "INBOX"), "2:3");
}
END_TEST

START_TEST(a_client_that_never_reads_is_held_back_alone)
{
    enum {
        FAR_TOO_MUCH = 16 << 20,
        QUIET_MS = 200
    };
    static const char line[] = "VERSION\t1\n";
    g_autoptr(GString) lines = g_string_new(nullptr);
    while (lines->len < 4000)
        g_string_append(lines, line);

    MS_AUTO_FD int fd = test_daemon_connect(&server);
    size_t sent = 0;
    for (; poll(&(struct pollfd){fd, POLLOUT, 0}, 1, QUIET_MS) > 0; sent += lines->len) {
        test_send(fd, "%s", lines->str);
        ck_assert_uint_lt(sent, FAR_TOO_MUCH);
    }
    test_daemon_index(&server, TEST_USER, "INBOX", 3);

    ck_assert_int_eq(shutdown(fd, SHUT_WR), 0);
    size_t received = 0;
    for (ssize_t len; (len = read(fd, lines->str, lines->len)) > 0;)
        received += (size_t)len;
    ck_assert_uint_eq(received, sent / strlen(line) * strlen(VERSION_OK "\n"));
}
END_TEST

START_TEST(a_large_reply_arrives_whole)
{
    enum {
        COUNT = 1500
    };
    g_autofree char *subject = g_strnfill(200, '.');
    for (uint32_t uid = 1; uid <= COUNT; uid++) {
        g_autofree char *message = g_strdup_printf("Subject: %u%s\n\nquince\n", uid, subject);
        test_deliver(TEST_USER, "Large", uid, message);
    }
    test_daemon_index(&server, TEST_USER, "Large", COUNT);
    const char *reply =
        test_daemon_ask(&server, "SEARCH\t" TEST_USER "\tLarge\t\t0\tquince\treply=hits\tlimit=0");
    ck_assert_uint_gt(strlen(reply), 256 << 10);
    g_auto(GStrv) hits = g_strsplit(reply, "\tsubject=", -1);
    ck_assert_uint_eq(g_strv_length(hits), COUNT + 1);
}
END_TEST

START_TEST(running_out_of_descriptors_only_delays_new_clients)
{
    enum {
        LIMIT = 40,
        IDLE_MS = 300
    };
    pid_t worker = test_daemon_worker(&server, "catalog", 0);
    ck_assert_int_eq(prlimit(server.pid, RLIMIT_NOFILE, &(struct rlimit){LIMIT, LIMIT}, nullptr),
                     0);
    int fds[LIMIT];
    for (int i = 0; i < LIMIT; i++)
        fds[i] = test_daemon_connect(&server);
    wait_until(test_daemon_has_logged(&server, "cannot accept connections"));

    unsigned long ticks = test_process_ticks(server.pid);
    g_usleep(IDLE_MS * G_TIME_SPAN_MILLISECOND);
    ck_assert_uint_le(test_process_ticks(server.pid) - ticks, 3);

    test_process_kill(worker);
    test_send(fds[0], "EXPUNGE\t" INBOX "\t1\n");
    ck_assert_str_eq(test_receive(fds[0]), "OK");
    for (int i = 0; i < LIMIT; i++) {
        test_send(fds[i], "VERSION\t1\n");
        ck_assert_str_eq(test_receive(fds[i]), VERSION_OK);
        close(fds[i]);
    }
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, every_verb_is_served);
    tcase_add_test(tests, a_search_has_an_outdated_index_rebuilt);
    tcase_add_test(tests, a_connection_outlives_every_error);
    tcase_add_test(tests, an_overlong_line_is_refused_before_it_ends);
    tcase_add_test(tests, pipelined_requests_are_served_in_order_after_a_half_close);
    tcase_add_test(tests, what_a_client_sent_before_it_left_is_carried_out);
    tcase_add_test(tests, a_client_that_never_reads_is_held_back_alone);
    tcase_add_test(tests, a_large_reply_arrives_whole);
    tcase_add_test(tests, running_out_of_descriptors_only_delays_new_clients);
}
