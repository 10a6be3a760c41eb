/* What a service manager meets: leaving root, and the notices of readiness. */
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/scope.h"
#include "e2e/cli_fixture.h"
#include "e2e/daemon_control.h"

/* Numbers that no account has. */
#define UID "54321"
#define GID "54322"
#define RUN_AS "  fts_run_as: " UID ":" GID "\n"

static void hand_over(const char *path)
{
    char *argv[] = {"/bin/chown", "-R", UID, (char *)path, nullptr};
    ck_assert_int_eq(run_program(argv).status, 0);
}

/* The account can pass through the scratch directory and read the config, and no more. */
static struct test_daemon configure(const char *extra_config)
{
    struct test_daemon daemon = test_daemon_configure(extra_config);
    ck_assert_int_eq(chmod(test_path(".."), 0711), 0);
    ck_assert_int_eq(chmod(test_path("."), 0711), 0);
    ck_assert_int_eq(chmod(daemon.config_path, 0644), 0);
    return daemon;
}

static void assert_unprivileged(pid_t pid)
{
    const char *status = test_process_status(pid);
    assert_has(status, "\nUid:\t" UID "\t" UID "\t" UID "\t" UID "\n");
    assert_has(status, "\nGid:\t" GID "\t" GID "\t" GID "\t" GID "\n");
    assert_has(status, "\nGroups:\t \n");
    assert_has(status, "\nCapPrm:\t0000000000000000\n");
    assert_has(status, "\nNoNewPrivs:\t1\n");
}

static void assert_start_fails(const struct test_daemon *daemon, const char *says)
{
    char *argv[] = {TEST_DAEMON_PROGRAM, "-c", (char *)daemon->config_path, nullptr};
    struct run result = run_program(argv);
    ck_assert_int_eq(result.status, 1);
    assert_has(result.err, says);
}

START_TEST(no_process_keeps_anything_of_root)
{
    ck_assert_int_eq(setgroups(1, (gid_t[]){}), 0);
    struct test_daemon daemon = configure(RUN_AS);
    test_deliver_many(TEST_USER, "INBOX", 3);
    hand_over(test_path("mail"));
    test_daemon_run(&daemon);
    test_daemon_index(&daemon, TEST_USER, "INBOX", 3);
    ck_assert_str_eq(test_daemon_matches(&daemon, TEST_USER, "INBOX"), "1:3");
    assert_unprivileged(daemon.pid);
    pid_t worker = test_daemon_worker(&daemon, "index", 0);
    assert_unprivileged(worker);

    configure("  fts_run_as: root\n");
    ck_assert_int_eq(kill(daemon.pid, SIGHUP), 0);
    assert_unprivileged(test_daemon_worker(&daemon, "index", worker));
    ck_assert(test_daemon_has_logged(&daemon, "key=fts_run_as"));
    ck_assert(!test_daemon_has_logged(&daemon, "running as root"));

    worker = test_daemon_worker(&daemon, "search", 0);
    test_daemon_kill(&daemon);
    wait_until(test_process_is_dead(worker));
}
END_TEST

START_TEST(a_name_brings_its_own_group)
{
    struct test_daemon daemon = configure("  fts_run_as: nobody\n");
    test_daemon_run(&daemon);
    const struct passwd *nobody = getpwnam("nobody");
    assert_has(test_process_status(daemon.pid),
               test_keep(g_strdup_printf("\nGroups:\t%u \n", nobody->pw_gid)));
    struct stat info;
    ck_assert_int_eq(stat(test_path("state"), &info), 0);
    ck_assert(info.st_uid == nobody->pw_uid && (info.st_mode & 0777) == 0700);
    test_daemon_kill(&daemon);
}
END_TEST

START_TEST(what_the_account_cannot_use_stops_the_start)
{
    struct test_daemon daemon = configure(RUN_AS);
    ck_assert_int_eq(chmod(daemon.config_path, 0600), 0);
    assert_start_fails(&daemon, "Permission denied");

    daemon = configure(RUN_AS);
    ck_assert_int_eq(chown(test_path("state"), 0, 0), 0);
    assert_start_fails(&daemon, "fts_state_dir");
}
END_TEST

START_TEST(staying_root_is_logged)
{
    struct test_daemon daemon = test_daemon_start(nullptr);
    ck_assert(test_daemon_has_logged(&daemon, "running as root"));
    test_daemon_stop(&daemon);
}
END_TEST

START_TEST(only_root_can_become_another)
{
    struct test_daemon daemon = configure(RUN_AS);
    assert_start_fails(&daemon, "start the daemon as root or as that user");
}
END_TEST

static const char *const bad_accounts[][2] = {
    {"no-such-user", "there is no user \"no-such-user\""},
    {"nobody:no-such-group", "there is no group \"no-such-group\""},
    {UID, "write " UID ":GROUP"},
    {"4294967295:1", "there is no user"},
    {"-1:1", "there is no user"},
};

START_TEST(a_bad_account_is_named)
{
    g_autofree char *line = g_strdup_printf("  fts_run_as: '%s'\n", bad_accounts[_i][0]);
    struct test_daemon daemon = configure(line);
    assert_start_fails(&daemon, bad_accounts[_i][1]);
}
END_TEST

static void assert_notice(int fd, const char *expected)
{
    char notice[64] = "";
    ck_assert_int_gt(recv(fd, notice, sizeof notice - 1, 0), 0);
    ck_assert_str_eq(notice, expected);
}

START_TEST(the_service_manager_hears_of_start_and_stop)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, test_path("notify"), sizeof address.sun_path);
    MS_AUTO_FD int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    g_setenv("NOTIFY_SOCKET", address.sun_path, TRUE);

    struct test_daemon daemon = test_daemon_start(nullptr);
    assert_notice(fd, "READY=1");
    test_daemon_stop(&daemon);
    assert_notice(fd, "STOPPING=1");
}
END_TEST

void test_register(TCase *tests)
{
    if (geteuid() == 0) {
        tcase_add_test(tests, no_process_keeps_anything_of_root);
        tcase_add_test(tests, a_name_brings_its_own_group);
        tcase_add_test(tests, what_the_account_cannot_use_stops_the_start);
        tcase_add_test(tests, staying_root_is_logged);
    } else {
        tcase_add_test(tests, only_root_can_become_another);
    }
    tcase_add_loop_test(tests, a_bad_account_is_named, 0, G_N_ELEMENTS(bad_accounts));
    tcase_add_test(tests, the_service_manager_hears_of_start_and_stop);
}
