/* The queue's promises in a running daemon, shown by the order in which it opens messages. */
#include <signal.h>
#include <stdio.h>
#include <sys/inotify.h>

#include "base/scope.h"
#include "e2e/daemon_control.h"

static struct test_daemon server;

/* Records, as a string of letters, which folder each opened message was in. */
static struct {
    int fd;
    char letters[16]; /* by watch descriptor */
} reads;

static void start(const char *extra_config)
{
    server = test_daemon_start(extra_config);
    reads.fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
}

/* Returns the first message's file. */
static const char *add_folder(const char *user, const char *letter, uint32_t count)
{
    const char *first = test_deliver_many(user, letter, count);
    g_autofree char *dir = g_path_get_dirname(first);
    int watch = inotify_add_watch(reads.fd, dir, IN_OPEN);
    ck_assert(watch > 0 && watch < (int)sizeof reads.letters);
    reads.letters[watch] = letter[0];
    return first;
}

static const char *read_order(void)
{
    g_autoptr(GString) order = g_string_new(nullptr);
    alignas(struct inotify_event) char buffer[4096];
    for (ssize_t len; (len = read(reads.fd, buffer, sizeof buffer)) > 0;) {
        for (const char *next = buffer; next < buffer + len;) {
            const struct inotify_event *event = (const struct inotify_event *)next;
            if ((event->mask & IN_ISDIR) == 0)
                g_string_append_c(order, reads.letters[event->wd]);
            next += sizeof *event + event->len;
        }
    }
    return g_intern_string(order->str);
}

static void request(const char *verb, const char *user, const char *folder, uint32_t uid)
{
    const char *max_recent = strcmp(verb, "INDEX") == 0 ? "\t0" : "";
    ck_assert_str_eq(
        test_daemon_ask(&server, "%s\t%s\t%s\t\t0\t%u%s", verb, user, folder, uid, max_recent),
        "OK");
}

/* Starts a pass over the folder and returns its worker, which is held on the file. */
static pid_t hold_pass(const char *user, const char *folder, uint32_t uid, const char *path)
{
    MS_AUTO_FD int trap = test_trap_set(&server, path);
    MS_AUTO_FD int fd = test_daemon_connect(&server);
    test_send(fd, "INDEX\t%s\t%s\t\t0\t%u\t0\n", user, folder, uid);
    return test_trap_wait(&server, trap, "index");
}

/* Keeps the only index worker busy with a user of its own, while the test fills the queue. */
static pid_t hold_worker(void)
{
    return hold_pass("held", "INBOX", 1, test_deliver_many("held", "INBOX", 1));
}

static void release(pid_t worker)
{
    ck_assert_int_eq(kill(worker, SIGCONT), 0);
}

START_TEST(requests_merge_and_prepend_goes_first)
{
    start(nullptr);
    add_folder(TEST_USER, "a", 4);
    add_folder(TEST_USER, "b", 1);
    add_folder(TEST_USER, "c", 1);
    pid_t worker = hold_worker();
    request("INDEX", TEST_USER, "a", 1);
    request("INDEX", TEST_USER, "b", 1);
    request("INDEX", TEST_USER, "c", 1);
    request("INDEX", TEST_USER, "a", 4);
    request("INDEX", TEST_USER, "a", 2);
    request("PREPEND", TEST_USER, "c", 1);
    release(worker);
    test_daemon_wait_indexed(&server, TEST_USER, "a", 4);
    test_daemon_wait_indexed(&server, TEST_USER, "b", 1);
    ck_assert_str_eq(read_order(), "caaaab");
    test_daemon_stop(&server);
}
END_TEST

START_TEST(a_wrong_guid_cancels_no_other_request)
{
    start(nullptr);
    test_deliver_many(TEST_USER, "a", 1);
    pid_t worker = hold_worker();
    const char *guids[] = {test_folder_guid("shared"), _i == 0 ? "" : test_folder_guid("a")};
    for (size_t i = 0; i < G_N_ELEMENTS(guids); i++)
        ck_assert_str_eq(test_daemon_ask(&server, "PREPEND\t" TEST_USER "\ta\t%s\t0\t1", guids[i]),
                         "OK");
    release(worker);
    test_daemon_wait_indexed(&server, TEST_USER, "a", 1);
    test_daemon_stop(&server);
}
END_TEST

START_TEST(a_request_during_a_pass_is_not_lost)
{
    start(nullptr);
    pid_t worker = hold_pass(TEST_USER, "a", 1, test_deliver_many(TEST_USER, "a", 1));
    test_deliver(TEST_USER, "a", 2, "Subject: late\n\n");
    request("INDEX", TEST_USER, "a", 2);
    release(worker);
    test_daemon_wait_indexed(&server, TEST_USER, "a", 2);
    test_daemon_stop(&server);
}
END_TEST

START_TEST(long_passes_take_turns)
{
    start("  fts_commit_limit: 1\n");
    add_folder(TEST_USER, "a", 4);
    add_folder(TEST_OTHER_USER, "b", 4);
    pid_t worker = hold_worker();
    request("INDEX", TEST_USER, "a", 4);
    request("INDEX", TEST_OTHER_USER, "b", 4);
    release(worker);
    test_daemon_wait_indexed(&server, TEST_USER, "a", 4);
    test_daemon_wait_indexed(&server, TEST_OTHER_USER, "b", 4);
    ck_assert_str_eq(read_order(), "abababab");
    test_daemon_stop(&server);
}
END_TEST

START_TEST(a_running_slice_holds_up_neither_expunge_nor_prepend)
{
    const char *searcher = _i == 0 ? TEST_USER : TEST_OTHER_USER;
    start(nullptr);
    test_deliver_many(TEST_USER, "INBOX", 2);
    test_daemon_index(&server, TEST_USER, "INBOX", 2);
    add_folder(searcher, "b", 1);
    pid_t worker = hold_pass(TEST_USER, "a", 6, add_folder(TEST_USER, "a", 6));

    request("EXPUNGE", TEST_USER, "INBOX", 1);
    ck_assert_str_eq(test_daemon_matches(&server, TEST_USER, "INBOX"), "2");
    request("PREPEND", searcher, "b", 1);
    g_usleep(110 * G_TIME_SPAN_MILLISECOND); /* a slice that is younger never yields */
    release(worker);
    test_daemon_wait_indexed(&server, TEST_USER, "a", 6);
    const char *order = read_order();
    ck_assert_msg(g_regex_match_simple("^aa?ba+$", order, 0, 0), "order: %s", order);
    test_daemon_stop(&server);
}
END_TEST

START_TEST(each_worker_serves_another_user)
{
    start("  fts_index_workers: 2\n");
    add_folder(TEST_USER, "a", 1);
    add_folder(TEST_USER, "b", 1);
    add_folder(TEST_OTHER_USER, "c", 1);
    pid_t first = test_daemon_worker(&server, "index", 0);
    pid_t second = test_daemon_worker(&server, "index", first);
    test_process_hold(first);
    test_process_hold(second);
    request("INDEX", TEST_USER, "a", 1);
    request("INDEX", TEST_USER, "b", 1);
    request("INDEX", TEST_OTHER_USER, "c", 1);

    /* One worker alone gets to the end of the work of exactly one user. */
    release(first);
    wait_until(test_daemon_checkpoint(&server, TEST_USER, "b") == 1 ||
               test_daemon_checkpoint(&server, TEST_OTHER_USER, "c") == 1);
    const char *order = read_order();
    ck_assert_msg(strcmp(order, "ab") == 0 || strcmp(order, "c") == 0, "order: %s", order);
    release(second);
    test_daemon_wait_indexed(&server, TEST_USER, "b", 1);
    test_daemon_wait_indexed(&server, TEST_OTHER_USER, "c", 1);
    test_daemon_stop(&server);
}
END_TEST

START_TEST(a_passing_fault_is_retried_and_a_lasting_one_is_logged)
{
    start(nullptr);
    test_deliver_many(TEST_USER, "INBOX", 1);
    ck_assert_int_eq(rename(test_maildir(TEST_USER), test_path("unmounted")), 0);
    request("INDEX", TEST_USER, "INBOX", 1);
    wait_until(test_daemon_has_logged(&server, "index work deferred"));
    ck_assert_int_eq(rename(test_path("unmounted"), test_maildir(TEST_USER)), 0);
    test_daemon_wait_indexed(&server, TEST_USER, "INBOX", 1);

    request("INDEX", TEST_USER, "Missing", 1);
    wait_until(
        test_daemon_has_logged(&server, "index work ended user=" TEST_USER " folder=Missing"));
    test_daemon_stop(&server);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, requests_merge_and_prepend_goes_first);
    tcase_add_loop_test(tests, a_wrong_guid_cancels_no_other_request, 0, 2);
    tcase_add_test(tests, a_request_during_a_pass_is_not_lost);
    tcase_add_test(tests, long_passes_take_turns);
    tcase_add_loop_test(tests, a_running_slice_holds_up_neither_expunge_nor_prepend, 0, 2);
    tcase_add_test(tests, each_worker_serves_another_user);
    tcase_add_test(tests, a_passing_fault_is_retried_and_a_lasting_one_is_logged);
}
