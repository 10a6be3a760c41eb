/* Pushed mail is never lost or skipped, with a source and without. */
#include "push/pusher.h"

START_TEST(any_order_repeats_and_expunges)
{
    pusher_start(_i, PUSHED_ONLY, nullptr);
    push(FRUIT, 3, QUINCE);
    ck_assert_str_eq(matches(FRUIT), "3");
    ck_assert_uint_eq(checkpoint(FRUIT), 0);
    assert_done(mailseek_expunge(client, USER, FRUIT, 2, &err));
    push(FRUIT, 2, QUINCE);
    push(FRUIT, 1, QUINCE);
    push(FRUIT, 3, QUINCE);
    push(FRUIT, 4, "");

    test_daemon_kill(&server);
    test_daemon_run(&server);
    ck_assert_str_eq(matches(FRUIT), "1,3");
    ck_assert_uint_eq(checkpoint(FRUIT), 4);
    assert_done(mailseek_check(client, USER, &err));
    pusher_stop();
}
END_TEST

START_TEST(the_checkpoint_passes_only_what_is_accounted_for)
{
    pusher_start(_i, PUSHED_ONLY, nullptr);
    ck_assert_str_eq(declare("11\t20\t15"), "checkpoint=0\twanted=15");
    ck_assert_str_eq(declare("1\t10\t4,8"), "checkpoint=3\twanted=4,8,15");
    ck_assert_uint_eq(checkpoint(FRUIT), 3);
    push(FRUIT, 8, QUINCE);
    push(FRUIT, 4, QUINCE);
    ck_assert_str_eq(declare("1\t0\t"), "checkpoint=14\twanted=15");
    ck_assert_str_eq(declare("15\t15\t"), "checkpoint=20\twanted=");
    push(FRUIT, 2, QUINCE);
    ck_assert_str_eq(matches(FRUIT), "2,4,8");

    assert_done(mailseek_expunge(client, USER, FRUIT, 8, &err));
    ck_assert_str_eq(declare("3\t20\t8"), "checkpoint=20\twanted=");
    ck_assert_str_eq(matches(FRUIT), "2,4");
    ck_assert_str_eq(declare("3\t20\t8\trescan=1"), "checkpoint=7\twanted=8");
    push(FRUIT, 8, QUINCE);
    ck_assert_str_eq(matches(FRUIT), "2,8");

    ck_assert_str_eq(declare("5\t6\t7"), "NO\tthe DECLARE set reaches outside its range");
    ck_assert_str_eq(declare("0\t6\t"), "NO\tmalformed DECLARE range");
    assert_done(mailseek_check(client, USER, &err));
    pusher_stop();
}
END_TEST

START_TEST(a_huge_set_goes_in_several_ranges)
{
    enum {
        COUNT = 200000
    };
    g_autofree struct mailseek_range *ranges = g_new(struct mailseek_range, COUNT);
    for (uint32_t i = 0; i < COUNT; i++)
        ranges[i].first = ranges[i].last = 1000000 + 2 * i;
    pusher_start(0, PUSHED_ONLY, nullptr);
    AUTO_RESULT struct mailseek_result *result = nullptr;
    struct mailseek_uids present = {ranges, COUNT};
    assert_gives(mailseek_declare(client, USER, FRUIT, (struct mailseek_range){1, 5}, &present,
                                  MAILSEEK_DECLARE_PRESENT, &result, &err),
                 MAILSEEK_INVALID, "inside the range");
    assert_done(mailseek_declare(client, USER, FRUIT, (struct mailseek_range){1, 2000000}, &present,
                                 MAILSEEK_DECLARE_PRESENT, &result, &err));
    const struct mailseek_folder *folder = mailseek_result_folder(result, 0);
    ck_assert_uint_eq(folder->checkpoint, 999999);
    ck_assert_uint_eq(folder->wanted.count, COUNT);
    ck_assert(memcmp(folder->wanted.ranges, ranges, COUNT * sizeof *ranges) == 0);
    pusher_stop();
}
END_TEST

START_TEST(a_rebuild_asks_for_the_mail_again)
{
    pusher_start(_i, PUSHED_ONLY, nullptr);
    push(FRUIT, 1, QUINCE);
    push(FRUIT, 2, QUINCE);
    test_daemon_stop(&server);
    pusher_reconfigure("fts_engine:", "languages: [de]\n  fts_engine:");
    test_daemon_run(&server);
    ck_assert_uint_eq(checkpoint(FRUIT), 0);
    ck_assert_str_eq(declare("1\t0\t"), "checkpoint=0\twanted=1:2");
    push(FRUIT, 1, QUINCE);
    ck_assert_str_eq(declare("1\t0\t"), "checkpoint=1\twanted=2");
    ck_assert_str_eq(matches(FRUIT), "1");
    pusher_stop();
}
END_TEST

START_TEST(a_batch_takes_pieces_and_expunges)
{
    enum {
        COUNT = 10000
    }; /* more than a window */
    pusher_start(_i, PUSHED_ONLY, nullptr);
    MS_AUTO(mailseek_batch_free) struct mailseek_batch *batch = nullptr;
    assert_done(mailseek_batch_new(client, &batch, &err));
    g_autofree char *spaces = g_strnfill(300000, ' ');
    for (uint32_t uid = COUNT; uid > 0; uid--) {
        struct iovec parts[] = {{"\n", 1}, {spaces, uid % 5000 ? 0 : 300000}, {"quince", 6}};
        assert_done(mailseek_batch_push(batch, USER, FRUIT, uid, 0, parts, 3, &err));
    }
    assert_done(mailseek_batch_expunge(batch, USER, FRUIT, 9, &err));
    assert_done(mailseek_batch_finish(batch, &err));
    ck_assert_str_eq(matches(FRUIT), "1:8,10:10000");

    struct iovec whole = {QUINCE, strlen(QUINCE)};
    assert_done(mailseek_batch_push(batch, "../user2", FRUIT, 1, 0, &whole, 1, &err));
    assert_done(mailseek_batch_push(batch, USER, FRUIT, COUNT + 1, 0, &whole, 1, &err));
    assert_gives(mailseek_batch_finish(batch, &err), MAILSEEK_REFUSED, "1 of the batch");
    assert_done(mailseek_batch_begin(batch, USER, FRUIT, COUNT + 2, 0, 400000, &err));
    assert_done(mailseek_batch_write(batch, spaces, 300000, &err));
    assert_gives(mailseek_batch_finish(batch, &err), MAILSEEK_INVALID, "shorter");
    ck_assert_uint_eq(checkpoint(FRUIT), COUNT + 1);

    assert_done(
        mailseek_batch_begin(batch, USER, FRUIT, COUNT + 2, 0, MAILSEEK_MESSAGE_MAX + 1, &err));
    for (size_t left = MAILSEEK_MESSAGE_MAX + 1; left > 0; left -= MIN(left, 300000))
        assert_done(mailseek_batch_write(batch, spaces, MIN(left, 300000), &err));
    assert_done(mailseek_batch_finish(batch, &err));
    ck_assert_uint_eq(checkpoint(FRUIT), COUNT + 2);
    ck_assert(test_daemon_has_logged(&server, "too large to be pushed"));
    mailseek_batch_free(&batch);
    pusher_stop();
}
END_TEST

START_TEST(a_deadly_message_costs_only_itself)
{
    MS_AUTO_FD int trap = pusher_start_with_trap(_i, PUSHED_ONLY);
    MS_AUTO_FD int fd = test_daemon_connect(&server);
    g_autoptr(GString) pushes = g_string_new(nullptr);
    for (unsigned uid = 1; uid <= 3; uid++) {
        const char *message = uid == 2 ? WITH_ATTACHMENT : QUINCE;
        g_string_append_printf(pushes, "PUSH\t" USER "\tFruit\t" GUID_A "\t7\t%u\t%zu\n%s", uid,
                               strlen(message), message);
    }
    test_send(fd, "%s", pushes->str);
    test_process_kill(trapped_worker(trap));
    test_process_kill(trapped_worker(trap));
    for (int i = 0; i < 3; i++)
        ck_assert_str_eq(test_receive(fd), "OK");
    ck_assert_str_eq(matches(FRUIT), "1,3");
    ck_assert_uint_eq(checkpoint(FRUIT), 3);
    ck_assert(test_daemon_has_logged(&server, "it stopped a worker twice"));
    pusher_stop();
}
END_TEST

START_TEST(a_pass_neither_repeats_nor_drops_pushed_mail)
{
    const struct mailseek_mailbox *inbox =
        BOX("INBOX", test_folder_guid("INBOX"), TEST_UIDVALIDITY);
    pusher_start(_i, WITH_MAILDIR, nullptr);
    /* There is no store yet, and its copy will differ, so that reading it would show. */
    push(inbox, 1, QUINCE);
    push(inbox, 2, QUINCE);
    test_deliver(USER, "INBOX", 1, "\nmedlar\n");
    test_deliver(USER, "INBOX", 3, QUINCE);
    assert_done(mailseek_catch_up(client, USER, inbox, 3, &err));
    ck_assert_str_eq(matches(inbox), "1:3");

    push(BOX("INBOX", GUID_B, 9), 4, QUINCE);
    ck_assert_str_eq(matches(inbox), "1:3");
    push(INBOX, 5, QUINCE);
    ck_assert_str_eq(matches(inbox), "1:3,5");
    pusher_stop();
}
END_TEST

static void assert_cli_fails(const char *verb, const char *query, const char *part)
{
    const char *argv[] = {(TEST_BINARY_DIR "/bin/mailseek"),
                          "-c",
                          server.config_path,
                          verb,
                          "-u",
                          USER,
                          query,
                          nullptr};
    g_autofree char *complaint = nullptr;
    int status;
    ck_assert(g_spawn_sync(nullptr, (char **)argv, nullptr, G_SPAWN_STDOUT_TO_DEV_NULL, nullptr,
                           nullptr, nullptr, &complaint, &status, nullptr));
    ck_assert_msg(status != 0 && strstr(complaint, part) != nullptr, "%s", complaint);
}

START_TEST(without_a_source_nothing_waits_for_a_pass)
{
    pusher_start(_i, PUSHED_ONLY, nullptr);
    assert_done(mailseek_index(client, USER, FRUIT, 5, 0, &err));
    assert_gives(mailseek_catch_up(client, USER, FRUIT, 5, &err), MAILSEEK_LAGGING,
                 "must be pushed");
    assert_gives(mailseek_rescan(client, USER, nullptr, &err), MAILSEEK_REFUSED,
                 "fts_mail_location");
    ck_assert_str_eq(folders(), "");
    ck_assert(!g_file_test(index_dir(), G_FILE_TEST_EXISTS));

    assert_done(mailseek_push(client, USER, FRUIT, 1, 1767225600, QUINCE, strlen(QUINCE), &err));
    struct mailseek_search search = MAILSEEK_SEARCH_INIT;
    search.query = "quince";
    search.reply = MAILSEEK_REPLY_HITS;
    search.snippets = true;
    AUTO_RESULT struct mailseek_result *result = nullptr;
    assert_done(mailseek_search(client, USER, nullptr, &search, &result, &err));
    const struct mailseek_hit *hit = mailseek_result_hit(result, 0);
    ck_assert(mailseek_result_summary(result)->pushed_only && hit->snippet == nullptr);
    ck_assert_str_eq(hit->subject, "Fruit");
    ck_assert_int_eq(hit->date, 1767225600);

    declare("1\t2\t1:2");
    assert_cli_fails("index", nullptr, "has to push");
    assert_cli_fails("search", "quince", "not at hand to be scanned");
    pusher_stop();
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, any_order_repeats_and_expunges, 0, engine_count());
    tcase_add_loop_test(tests, the_checkpoint_passes_only_what_is_accounted_for, 0, engine_count());
    tcase_add_test(tests, a_huge_set_goes_in_several_ranges);
    tcase_add_loop_test(tests, a_rebuild_asks_for_the_mail_again, 0, engine_count());
    tcase_add_loop_test(tests, a_batch_takes_pieces_and_expunges, 0, engine_count());
    tcase_add_loop_test(tests, a_deadly_message_costs_only_itself, 0, engine_count());
    tcase_add_loop_test(tests, a_pass_neither_repeats_nor_drops_pushed_mail, 0, engine_count());
    tcase_add_loop_test(tests, without_a_source_nothing_waits_for_a_pass, 0, engine_count());
}
