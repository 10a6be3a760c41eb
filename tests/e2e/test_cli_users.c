/* What an operator does with many users, the queue, and mailseekd --check-config -u. */
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "e2e/cli_fixture.h"
#include "e2e/daemon_control.h"

static const char *user(int number)
{
    return test_keep(g_strdup_printf("user%d@example.org", number));
}

/* User N has N messages. Runs name no user unless they say so. */
static void start_site(int users, const char *config)
{
    for (int i = 1; i <= users; i++)
        test_deliver_many(user(i), "INBOX", (uint32_t)i);
    use_daemon(config);
    target[2] = nullptr;
}

static const char *with_list(const char *verb, const char *text, gssize len)
{
    test_write(test_path("list"), text, len);
    return test_keep(g_strdup_printf("%s --users-from '%s'", verb, test_path("list")));
}

START_TEST(keeps_the_indexes_of_all_users)
{
    test_deliver_many(user(2), "Archive", 1);
    start_site(6, "  fts_index_workers: 2\n");
    const char *out = output_of("index --all-users --folder Archive");
    assert_has(out, "user1@example.org: Has no such folder.\n");
    assert_has(out, "Done for 1 of 6 users");
    assert_refused("index --all-users --folder Travel", 1, "no user has that folder");
    out = output_of("index --all-users");
    assert_has(out, "user5@example.org: Indexed 5 messages in");
    assert_has(out, "Done for 6 of 6 users");
    for (int i = 1; i <= 6; i++)
        ck_assert_int_eq(test_daemon_checkpoint(&server, user(i), "INBOX"), i);
    assert_has(output_of("rescan --rebuild --all-users"),
               "user2@example.org: Indexed 3 messages again");
    assert_has(output_of("optimize --all-users"), "user6@example.org: Optimized");
    assert_has(output_of("check --all-users"), "user6@example.org: Checked");
    finish();
}
END_TEST

START_TEST(one_failing_user_stops_no_other)
{
    obey_permissions();
    start_site(5, nullptr);
    ck_assert_int_eq(chmod(test_maildir(user(1)), 0), 0);
    struct run result = run("index --all-users");
    ck_assert_int_eq(chmod(test_maildir(user(1)), 0700), 0);
    ck_assert_int_eq(result.status, 1);
    assert_has(result.out, "Done for 4 of 5 users");
    assert_has(result.err, "mailseek: user1@example.org: ");
    assert_has(result.err, "Permission denied\nmailseek: 1 user failed\n");
    finish();
}
END_TEST

START_TEST(reads_a_list_of_users_as_people_save_it)
{
    start_site(3, nullptr);
    const char *list = "\xef\xbb\xbfuser1@example.org\r\n\r\n# user2@example.org\r\n"
                       "  user3@example.org\t# moved\r\nuser1@example.org";
    assert_has(output_of(with_list("index", list, -1)), "Done for 2 of 2 users");
    ck_assert_int_eq(test_daemon_checkpoint(&server, user(2), "INBOX"), 0);
    ck_assert_int_eq(test_daemon_checkpoint(&server, user(3), "INBOX"), 3);

    gsize len;
    g_autofree char *wide = g_convert(list, -1, "UTF-16LE", "UTF-8", nullptr, &len, nullptr);
    assert_has(output_of(with_list("check", wide, (gssize)len)), "Done for 2 of 2 users");
    assert_refused(with_list("index", "# nobody\n", -1), 2, "names no user");
    assert_refused(with_list("index", "a\0b", 3), 2, "is not text");
    assert_refused(with_list("index", "../x\nuser2@example.org\n", -1), 1, "../x: invalid user");
    ck_assert_int_eq(test_daemon_checkpoint(&server, user(2), "INBOX"), 2);

    char *piped[] = {"/bin/sh",
                     "-c",
                     "echo user1@example.org | \"$0\" -c \"$1\" check --users-from -",
                     (TEST_BINARY_DIR "/bin/mailseek"),
                     (char *)server.config_path,
                     nullptr};
    assert_has(run_program(piped).out, "Done for 1 of 1 user");
    finish();
}
END_TEST

static bool status_has(const char *part)
{
    return strstr(output_of("status --format json"), part) != nullptr;
}

START_TEST(its_work_is_bulk_work_and_shows_in_the_queue)
{
    start_site(3, nullptr);
    ck_assert_str_eq(output_of("status"), "The queue is empty.\n");
    pid_t worker = test_daemon_worker(&server, "index", 0);
    test_process_hold(worker);
    g_auto(GStrv) argv = command(with_list("index", "user1@example.org\nuser2@example.org", -1));
    pid_t pid;
    ck_assert(g_spawn_async(nullptr, argv, nullptr,
                            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, nullptr,
                            nullptr, &pid, nullptr));
    wait_until(status_has("\"bulk\":2"));
    ck_assert_str_eq(test_daemon_ask(&server, "INDEX\t%s\tINBOX\t\t0\t3\t0", user(3)), "OK");
    assert_has(output_of("status"), "3 jobs for 3 users: 1 running, 2 ready, 0 deferred.\n"
                                    "By class: 1 delivery, 2 bulk.\n");
    const char *own = output_of("status -u user3@example.org");
    assert_has(own, "Folder  Indexed  Lag  Size  Checkpoint  Last UID\n"
                    "INBOX         0    3     -           0         3\n");
    assert_has(own, "This user has 1 job.\n\nJob    Folder  Class     State\n"
                    "index  INBOX   delivery  ready\n");
    assert_has(output_of("status -u user3@example.org --format json"),
               "\"jobs\":[{\"job\":\"index\",\"user\":\"user3@example.org\",\"folder\":\"INBOX\"");

    kill(worker, SIGCONT);
    int status = -1;
    waitpid(pid, &status, 0);
    ck_assert_int_eq(status, 0);
    ck_assert_str_eq(test_daemon_ask(&server, "BULK\tFOLDERS\t%s", user(1)),
                     "NO\tFOLDERS cannot be bulk work");
    finish();
}
END_TEST

static struct run check_config(const char *name)
{
    return run_program((char *[]){TEST_DAEMON_PROGRAM, "-c", (char *)server.config_path,
                                  "--check-config", "-u", (char *)name, nullptr});
}

START_TEST(check_config_tests_a_users_paths_and_creates_nothing)
{
    obey_permissions();
    const char *file = test_deliver_many(USER, "INBOX", 1);
    server = test_daemon_configure(nullptr);
    struct run result = check_config(USER);
    ck_assert_msg(result.status == 0, "%s%s", result.out, result.err);
    assert_has(result.out, test_maildir(USER));
    assert_has(result.out, "can be read, with 1 folder\nIndex: ");
    assert_has(check_config(USER).out, "is not there, and can be created");
    ck_assert_int_ne(access(test_path("state"), F_OK), 0);

    ck_assert_int_eq(chmod(file, 0), 0);
    ck_assert_int_eq(mkdir(test_path("state"), 0500), 0);
    result = check_config(USER);
    ck_assert_int_eq(result.status, 1);
    assert_has(result.out, file);
    assert_has(result.out, "with mode 0000)\n");
    assert_has(result.out, "FAULT  cannot write to ");
    assert_has(result.err, "2 faults found");
    assert_has(check_config("user9@example.org").out, "No such file");
    assert_has(check_config("../x").err, "invalid user name");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, keeps_the_indexes_of_all_users);
    tcase_add_test(tests, one_failing_user_stops_no_other);
    tcase_add_test(tests, reads_a_list_of_users_as_people_save_it);
    tcase_add_test(tests, its_work_is_bulk_work_and_shows_in_the_queue);
    tcase_add_test(tests, check_config_tests_a_users_paths_and_creates_nothing);
}
