/* Starting and stopping the daemon, and the death of each of its processes. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/scope.h"
#include "e2e/daemon_control.h"

#define INBOX TEST_USER "\tINBOX\t\t0"

/* Runs mailseekd to its end. Success speaks on standard output, and failure on standard error. */
static void assert_run(const char *first, const char *second, const char *third, int exit_status,
                       const char *says)
{
    const char *argv[] = {TEST_DAEMON_PROGRAM, first, second, third, nullptr};
    g_autofree char *out = nullptr;
    g_autofree char *errors = nullptr;
    int status;
    ck_assert(g_spawn_sync(nullptr, (char **)argv, nullptr, 0, nullptr, nullptr, &out, &errors,
                           &status, nullptr));
    ck_assert_msg(WIFEXITED(status) && WEXITSTATUS(status) == exit_status &&
                      strstr(exit_status == 0 ? out : errors, says) != nullptr,
                  "wait status %#x: %.1000s%.1000s", status, out, errors);
}

static unsigned mode_of(const char *path)
{
    struct stat info;
    ck_assert_int_eq(stat(path, &info), 0);
    return info.st_mode & 0777;
}

START_TEST(options_are_served_or_explained)
{
    struct test_daemon daemon = test_daemon_configure(nullptr);
    assert_run("--version", nullptr, nullptr, 0, "mailseekd " MS_VERSION "\n");
    assert_run("--help", nullptr, nullptr, 0, "--check-config");
    assert_run(nullptr, nullptr, nullptr, 2, "-c FILE");
    assert_run("--bogus", nullptr, nullptr, 2, "--bogus");
    assert_run("-c", daemon.config_path, "stray", 2, "stray");
    assert_run("-c", test_path("missing.yaml"), nullptr, 1, "missing.yaml");
    assert_run("-c", daemon.config_path, "--check-config", 0, "OK");
    ck_assert(!g_file_test(test_path("state"), G_FILE_TEST_EXISTS));

    test_daemon_configure("  fts_index_workers: many\n");
    assert_run("-c", daemon.config_path, "--check-config", 1, "fts_index_workers");
}
END_TEST

START_TEST(a_file_that_is_in_the_way_is_named_and_kept)
{
    struct test_daemon daemon = test_daemon_configure(nullptr);
    test_write(daemon.socket_path, "", 0);
    test_write(test_path("state"), "", 0);
    assert_run("-c", daemon.config_path, nullptr, 1, "fts_state_dir");
    ck_assert_int_eq(unlink(test_path("state")), 0);
    assert_run("-c", daemon.config_path, nullptr, 1, "is not a socket");
    ck_assert(g_file_test(daemon.socket_path, G_FILE_TEST_IS_REGULAR));
}
END_TEST

START_TEST(a_group_or_a_mode_opens_the_socket)
{
    umask(077);
    gid_t group = geteuid() == 0 ? 64100 : getegid();
    struct test_daemon daemon =
        test_daemon_start(test_keep(g_strdup_printf("  fts_listen_group: %u\n", group)));
    struct stat info;
    ck_assert_int_eq(stat(daemon.socket_path, &info), 0);
    ck_assert_uint_eq(info.st_gid, group);
    ck_assert_uint_eq(mode_of(daemon.socket_path), 0660);
    ck_assert_uint_eq(mode_of(test_path("run")), 0711);
    test_daemon_stop(&daemon);

    daemon = test_daemon_start("  fts_listen_mode: 0666\n");
    ck_assert_uint_eq(mode_of(daemon.socket_path), 0666);
    test_daemon_stop(&daemon);

    test_daemon_configure("  fts_listen_mode: 0680\n");
    assert_run("-c", daemon.config_path, nullptr, 1, "expected an octal mode");
    test_daemon_configure("  fts_listen_group: no-such-group\n");
    assert_run("-c", daemon.config_path, nullptr, 1, "there is no group");
}
END_TEST

START_TEST(the_socket_is_private_and_a_live_one_is_never_taken)
{
    umask(0);
    struct test_daemon daemon = test_daemon_start(nullptr);
    ck_assert_uint_eq(mode_of(daemon.socket_path), 0600);
    ck_assert_uint_eq(mode_of(test_path("run")), 0700);
    assert_run("-c", daemon.config_path, nullptr, 1, "already listening");
    ck_assert_str_eq(test_daemon_ask(&daemon, "VERSION\t1"), "VERSION\t1\tOK");
    test_daemon_stop(&daemon);
    ck_assert(!g_file_test(daemon.socket_path, G_FILE_TEST_EXISTS));
}
END_TEST

START_TEST(a_signal_lets_the_commit_finish)
{
    struct test_daemon daemon = test_daemon_start(nullptr);
    int trap = test_trap_set(&daemon, test_deliver_many(TEST_USER, "INBOX", 20));
    MS_AUTO_FD int fd = test_daemon_connect(&daemon);
    test_send(fd, "INDEX\t" INBOX "\t20\t0\nOPTIMIZE\t" TEST_USER "\n");
    pid_t worker = test_trap_wait(&daemon, trap, "index");
    close(trap);
    ck_assert_str_eq(test_receive(fd), "OK");

    /* To the whole group, as a terminal or a service manager sends it. */
    ck_assert_int_eq(kill(-daemon.pid, _i == 0 ? SIGTERM : SIGINT), 0);
    ck_assert_str_eq(test_receive(fd), "NO\tthe daemon is shutting down");
    ck_assert_int_eq(kill(worker, SIGCONT), 0);
    ck_assert_ptr_null(test_receive(fd));
    wait_until(test_process_is_dead(daemon.pid));
    test_daemon_stop(&daemon);
    ck_assert(!test_daemon_has_logged(&daemon, "worker died"));

    /* Or the pass would go on before we have looked. */
    assert_ok(ms_remove_tree(test_path("state/queue"), &err));
    test_daemon_run(&daemon);
    uint32_t checkpoint = test_daemon_checkpoint(&daemon, TEST_USER, "INBOX");
    ck_assert_msg(checkpoint >= 1 && checkpoint < 20, "checkpoint %u", checkpoint);
    test_daemon_stop(&daemon);
}
END_TEST

START_TEST(no_worker_outlives_the_supervisor_and_a_restart_goes_on)
{
    struct test_daemon daemon = test_daemon_start(nullptr);
    test_deliver_many(TEST_USER, "INBOX", 3);
    test_daemon_index(&daemon, TEST_USER, "INBOX", 3);
    ck_assert_str_eq(test_daemon_ask(&daemon, "EXPUNGE\t" INBOX "\t2"), "OK");
    int trap = test_trap_set(&daemon, test_deliver(TEST_USER, "INBOX", 4, "Subject: quince\n\n"));
    MS_AUTO_FD int fd = test_daemon_connect(&daemon);
    test_send(fd, "INDEX\t" INBOX "\t4\t0\n");
    test_trap_wait(&daemon, trap, "index");
    close(trap);

    g_autoptr(GArray) workers = test_daemon_workers(&daemon);
    ck_assert_uint_eq(workers->len, 5);
    /* Or the kernel would end the stopped worker for being in an orphaned process group. */
    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    test_daemon_kill(&daemon);
    for (const pid_t *pid = (pid_t *)workers->data; *pid != 0; pid++)
        wait_until(test_process_is_dead(*pid));

    ck_assert(g_file_test(daemon.socket_path, G_FILE_TEST_EXISTS));
    test_daemon_run(&daemon);
    ck_assert_uint_eq(test_daemon_checkpoint(&daemon, TEST_USER, "INBOX"), 3);
    test_daemon_index(&daemon, TEST_USER, "INBOX", 4);
    ck_assert_str_eq(test_daemon_matches(&daemon, TEST_USER, "INBOX"), "1,3:4");
    test_daemon_stop(&daemon);
}
END_TEST

START_TEST(a_request_survives_the_death_of_its_worker)
{
    static const char *const cases[][2] = {
        {"search", "STATUS\t" INBOX},
        {"catalog", "EXPUNGE\t" INBOX "\t1"},
        {"index", "OPTIMIZE\t" TEST_USER},
    };
    struct test_daemon daemon = test_daemon_start("  fts_search_workers: 1\n");
    test_deliver_many(TEST_USER, "INBOX", 3);
    test_daemon_index(&daemon, TEST_USER, "INBOX", 3);
    pid_t worker = test_daemon_worker(&daemon, cases[_i][0], 0);
    test_process_hold(worker);
    MS_AUTO_FD int fd = test_daemon_connect(&daemon);
    test_send(fd, "%s\n", cases[_i][1]);
    test_daemon_ask(&daemon, "VERSION\t1"); /* by now the request has been passed on */
    test_process_kill(worker);

    ck_assert(g_str_has_prefix(test_receive(fd), "OK"));
    ck_assert(test_daemon_has_logged(&daemon, "worker died"));
    test_daemon_stop(&daemon);
}
END_TEST

START_TEST(a_search_that_kills_two_workers_gets_a_no)
{
    struct test_daemon daemon = test_daemon_start("  fts_search_workers: 1\n");
    /* Mail that is not indexed is scanned. */
    MS_AUTO_FD int trap = test_trap_set(&daemon, test_deliver_many(TEST_USER, "INBOX", 1));
    MS_AUTO_FD int fd = test_daemon_connect(&daemon);
    test_send(fd, "SEARCH\t" INBOX "\tquince\n");
    for (int death = 0; death < 2; death++)
        test_process_kill(test_trap_wait(&daemon, trap, "search"));
    ck_assert(g_str_has_prefix(test_receive(fd), "NO\tthe worker died"));
    ck_assert_uint_eq(test_daemon_checkpoint(&daemon, TEST_USER, "INBOX"), 0);
    test_daemon_stop(&daemon);
}
END_TEST

START_TEST(a_message_is_skipped_once_it_has_killed_two_workers)
{
    int deaths = _i;
    struct test_daemon daemon = test_daemon_start(nullptr);
    test_deliver_many(TEST_USER, "INBOX", 2);
    int trap = test_trap_set(&daemon, test_deliver(TEST_USER, "INBOX", 3, "Subject: quince\n\n"));
    test_deliver(TEST_USER, "INBOX", 4, "Subject: more quince\n\n");
    MS_AUTO_FD int fd = test_daemon_connect(&daemon);
    test_send(fd, "INDEX\t" INBOX "\t4\t0\n");
    for (int death = 1; death <= deaths; death++) {
        pid_t worker = test_trap_wait(&daemon, trap, "index");
        if (death == deaths)
            close(trap);
        test_process_kill(worker);
    }
    test_daemon_wait_indexed(&daemon, TEST_USER, "INBOX", 4);
    ck_assert_str_eq(test_daemon_matches(&daemon, TEST_USER, "INBOX"),
                     deaths == 1 ? "1:4" : "1:2,4");
    ck_assert(test_daemon_has_logged(&daemon, "folder=INBOX uid=3"));
    test_daemon_stop(&daemon);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, options_are_served_or_explained);
    tcase_add_test(tests, a_file_that_is_in_the_way_is_named_and_kept);
    tcase_add_test(tests, a_group_or_a_mode_opens_the_socket);
    tcase_add_test(tests, the_socket_is_private_and_a_live_one_is_never_taken);
    tcase_add_loop_test(tests, a_signal_lets_the_commit_finish, 0, 2);
    tcase_add_test(tests, no_worker_outlives_the_supervisor_and_a_restart_goes_on);
    tcase_add_loop_test(tests, a_request_survives_the_death_of_its_worker, 0, 3);
    tcase_add_test(tests, a_search_that_kills_two_workers_gets_a_no);
    tcase_add_loop_test(tests, a_message_is_skipped_once_it_has_killed_two_workers, 1, 3);
}
