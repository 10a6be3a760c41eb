/* What a folder is without a source; renaming and deleting folders, and deleting users. */
#include "push/pusher.h"

#include <signal.h>

START_TEST(identity_goes_by_guid_and_then_by_name)
{
    pusher_start(_i, PUSHED_ONLY, nullptr);
    push(BOX("Fruit", nullptr, 0), 1, QUINCE);
    push(FRUIT, 2, QUINCE);
    ck_assert_str_eq(matches(BOX("Fruit", nullptr, 0)), "1:2");
    ck_assert_str_eq(matches(BOX("Fruit", GUID_B, 7)), "");
    ck_assert_str_eq(matches(BOX("Fruit", GUID_A, 8)), "");

    push(BOX("Pomes", GUID_A, 7), 3, QUINCE);
    ck_assert_str_eq(folders(), "Pomes=3 ");
    ck_assert_str_eq(matches(BOX("Fruit", nullptr, 0)), "");

    push(BOX("Pomes", GUID_B, 7), 9, QUINCE);
    assert_done(mailseek_expunge(client, USER, BOX("Pomes", GUID_A, 7), 1, &err));
    ck_assert_str_eq(folders(), "Pomes=1 ");
    ck_assert_str_eq(matches(BOX("Pomes", nullptr, 0)), "9");
    ck_assert_str_eq(matches(FRUIT), "2:3");
    assert_done(mailseek_optimize(client, USER, &err));
    ck_assert_str_eq(matches(FRUIT), "");

    push(BOX("Pomes", GUID_B, 8), 1, QUINCE);
    assert_done(mailseek_expunge(client, USER, BOX("Pomes", GUID_B, 7), 1, &err));
    ck_assert_str_eq(matches(BOX("Pomes", nullptr, 0)), "1");
    assert_done(mailseek_check(client, USER, &err));
    pusher_stop();
}
END_TEST

START_TEST(folders_are_renamed_and_deleted_while_indexing_stands_still)
{
    pusher_start(_i, PUSHED_ONLY, "  fts_index_workers: 1\n");
    assert_done(mailseek_delete_folder(client, USER, FRUIT, &err));
    ck_assert(!g_file_test(index_dir(), G_FILE_TEST_EXISTS));
    push(FRUIT, 1, QUINCE);
    push(BOX("Trash", GUID_B, 7), 5, QUINCE);
    pid_t worker = test_daemon_worker(&server, "index", 0);
    test_process_hold(worker);
    for (int repeat = 0; repeat < 2; repeat++) {
        assert_done(mailseek_rename_folder(client, USER, BOX("Fruit", nullptr, 0), "A\tB", &err));
        assert_done(mailseek_delete_folder(client, USER, BOX("A\tB", GUID_B, 8), &err));
        assert_done(mailseek_delete_folder(client, USER, BOX("Trash", nullptr, 0), &err));
        ck_assert_str_eq(folders(), "A\tB=1 ");
    }
    ck_assert_str_eq(matches(BOX("A\tB", nullptr, 0)), "1");
    ck_assert_int_eq(kill(worker, SIGCONT), 0);
    pusher_stop();
}
END_TEST

static const char *const deletions[] = {"DELETEFOLDER\t" USER "\tFruit\t\t0", "DELETEUSER\t" USER};

START_TEST(an_earlier_push_does_not_undo_a_deletion)
{
    pusher_start(_i / 2, PUSHED_ONLY, "  fts_index_workers: 1\n");
    pid_t worker = test_daemon_worker(&server, "index", 0);
    test_process_hold(worker);
    int fds[3];
    for (int i = 0; i < 3; i++) {
        fds[i] = test_daemon_connect(&server);
        if (i < 2)
            test_send(fds[i], "PUSH\t" USER "\tFruit\t" GUID_A "\t7\t%d\t7\n\nquince", i + 1);
        else
            test_send(fds[i], "%s\n", deletions[_i % 2]);
        /* A trip through a worker, after which the daemon has read what was sent. */
        ck_assert_str_eq(folders(), "");
    }
    ck_assert_int_eq(kill(worker, SIGCONT), 0);
    for (int i = 0; i < 3; i++) {
        ck_assert_str_eq(test_receive(fds[i]), "OK");
        close(fds[i]);
    }
    ck_assert_str_eq(folders(), "");
    pusher_stop();
}
END_TEST

START_TEST(a_slice_under_way_does_not_undo_a_deletion)
{
    const char *file = test_deliver_many(USER, "INBOX", 3);
    pusher_start(_i, WITH_MAILDIR, "  fts_index_workers: 1\n");
    int trap = test_trap_set(&server, file);
    assert_done(mailseek_index(client, USER, INBOX, 3, 0, &err));
    pid_t worker = test_trap_wait(&server, trap, "index");
    close(trap);
    assert_done(mailseek_delete_folder(client, USER, INBOX, &err));
    ck_assert_int_eq(kill(worker, SIGCONT), 0);
    wait_until(test_daemon_has_logged(&server, "deleted while it was being indexed"));
    assert_done(mailseek_check(client, USER, &err));
    ck_assert_uint_eq(checkpoint(INBOX), 0);
    pusher_stop();
}
END_TEST

START_TEST(a_deleted_user_takes_its_queued_passes_along)
{
    const char *file = test_deliver_many(USER, "INBOX", 3);
    test_deliver_many(TEST_OTHER_USER, "INBOX", 1);
    pusher_start(_i, WITH_MAILDIR, "  fts_index_workers: 1\n  fts_commit_limit: 1\n");
    int trap = test_trap_set(&server, file);
    assert_done(mailseek_index(client, USER, INBOX, 3, 0, &err));
    pid_t worker = test_trap_wait(&server, trap, "index");
    close(trap);
    MS_AUTO_FD int fd = test_daemon_connect(&server);
    test_send(fd, "DELETEUSER\t" USER "\n");
    ck_assert_uint_eq(checkpoint(INBOX), 0);
    ck_assert_int_eq(kill(worker, SIGCONT), 0);
    ck_assert_str_eq(test_receive(fd), "OK");
    test_daemon_index(&server, TEST_OTHER_USER, "INBOX", 1);
    pusher_stop();
    ck_assert(!g_file_test(index_dir(), G_FILE_TEST_EXISTS));
    ck_assert(g_file_test(file, G_FILE_TEST_EXISTS));
}
END_TEST

START_TEST(open_workers_notice_that_a_user_starts_anew)
{
    pusher_start(_i, PUSHED_ONLY, nullptr);
    const char *foreign = test_path("index/" USER "/dovecot.index");
    test_write(foreign, "not ours", -1);
    for (uint32_t round = 1; round <= 4; round++) {
        /* The same numbers in the same files mean other mail in each round. */
        push(FRUIT, 1, round % 2 ? QUINCE : "\nmedlar\n");
        ck_assert_str_eq(matches(FRUIT), round % 2 ? "1" : "");
        assert_done(mailseek_delete_user(client, USER, &err));
        ck_assert(!g_file_test(index_dir(), G_FILE_TEST_EXISTS));
    }
    assert_done(mailseek_delete_user(client, USER, &err));
    ck_assert_str_eq(folders(), "");
    ck_assert(g_file_test(foreign, G_FILE_TEST_EXISTS));
    ck_assert(!test_daemon_has_logged(&server, "damaged"));
    pusher_stop();
}
END_TEST

void test_register(TCase *tests)
{
    int engines = engine_count();
    tcase_add_loop_test(tests, identity_goes_by_guid_and_then_by_name, 0, engines);
    tcase_add_loop_test(tests, folders_are_renamed_and_deleted_while_indexing_stands_still, 0,
                        engines);
    tcase_add_loop_test(tests, an_earlier_push_does_not_undo_a_deletion, 0, 2 * engines);
    tcase_add_loop_test(tests, a_slice_under_way_does_not_undo_a_deletion, 0, engines);
    tcase_add_loop_test(tests, a_deleted_user_takes_its_queued_passes_along, 0, engines);
    tcase_add_loop_test(tests, open_workers_notice_that_a_user_starts_anew, 0, engines);
}
