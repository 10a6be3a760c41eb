/* Passes, checkpoints, expunges and rescans, on every engine. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "service/fixture.h"
#include "service/indexing/ingest.h"

static void deliver_range(const char *folder, uint32_t first, uint32_t last)
{
    for (uint32_t uid = first; uid <= last; uid++)
        deliver(folder, uid, "Note", test_keep(g_strdup_printf("parcel number%ux", uid)));
}

static void replace_in_uidlist(const char *from, const char *to)
{
    const char *path = test_keep(g_build_filename(test_maildir(USER), "dovecot-uidlist", nullptr));
    g_autofree char *content = nullptr;
    ck_assert(g_file_get_contents(path, &content, nullptr, nullptr));
    g_autoptr(GString) text = g_string_new(content);
    ck_assert_uint_eq(g_string_replace(text, from, to, 1), 1);
    test_write(path, text->str, -1);
}

static void rename_folder(const char *from, const char *to)
{
    const char *root = test_maildir(USER);
    ck_assert_int_eq(rename(test_keep(g_strconcat(root, "/.", from, nullptr)),
                            test_keep(g_strconcat(root, "/.", to, nullptr))),
                     0);
}

START_TEST(lookup_covers_indexed_mail_and_search_all)
{
    fixture_start(_i);
    deliver_range("INBOX", 1, 5);
    ck_assert_uint_eq(checkpoint(FOLDER("INBOX")), 0);
    ck_assert_str_eq(lookup(FOLDER("INBOX"), "parcel"), "");
    ck_assert_str_eq(search("INBOX", "parcel"), "1:5");

    ck_assert_uint_eq(index_up_to("INBOX", 3), 3);
    ck_assert_uint_eq(checkpoint(FOLDER("INBOX")), 3);
    ck_assert_str_eq(lookup(FOLDER("INBOX"), "parcel"), "1:3");
    ck_assert_str_eq(lookup(FOLDER("INBOX"), "-number2x"), "1,3");
    ck_assert_str_eq(search("INBOX", "-number4x"), "1:3,5");
    config->scan_time_ms = 0;
    ck_assert_str_eq(search("INBOX", "number2x"), "2 ?4:5");
}
END_TEST

START_TEST(each_slice_raises_the_checkpoint)
{
    fixture_configure(_i);
    config->commit_limit = 4;
    fixture_open();
    deliver_range("INBOX", 1, 10);
    for (uint32_t done = 4; done <= 8; done += 4) {
        struct ms_slice_result result;
        assert_ok(ms_service_index_slice(service, USER, FOLDER("INBOX"),
                                         &(struct ms_slice){.max_uid = 99}, &result, &err));
        ck_assert_uint_eq(result.remaining, 10 - done);
        ck_assert_uint_eq(checkpoint(FOLDER("INBOX")), done);
    }
    ck_assert_uint_eq(index_up_to("INBOX", 99), 2);
    ck_assert_uint_eq(checkpoint(FOLDER("INBOX")), 10);
    ck_assert_uint_eq(index_folder("INBOX"), 0);
}
END_TEST

static bool dawdle(void *, uint32_t uid)
{
    if (uid == 1)
        g_usleep(MS_INGEST_TIME);
    return true;
}

START_TEST(a_slow_pass_commits_as_time_goes_by)
{
    fixture_start(_i);
    deliver_range("INBOX", 1, 3);
    struct ms_slice slice = {.max_uid = 3, .on_message = dawdle};
    struct ms_slice_result result;
    assert_ok(ms_service_index_slice(service, USER, FOLDER("INBOX"), &slice, &result, &err));
    ck_assert_uint_eq(checkpoint(FOLDER("INBOX")), 1);
    ck_assert_uint_eq(result.remaining, 2);
}
END_TEST

START_TEST(a_lower_uid_that_turns_up_late_is_found_and_indexed)
{
    fixture_start(_i);
    deliver_range("INBOX", 1, 1);
    const char *late = deliver("INBOX", 2, "Note", "late parcel");
    deliver_range("INBOX", 3, 3);
    ck_assert_int_eq(rename(late, test_path("held")), 0);
    index_folder("INBOX");
    ck_assert_uint_eq(checkpoint(FOLDER("INBOX")), 3);

    ck_assert_int_eq(rename(test_path("held"), late), 0);
    ck_assert_str_eq(lookup(FOLDER("INBOX"), "parcel"), "1:3");
    follow_up();
    config->scan_time_ms = 0;
    ck_assert_str_eq(lookup(FOLDER("INBOX"), "parcel"), "1:3");
}
END_TEST

START_TEST(an_expunge_holds_until_a_rescan)
{
    fixture_start(_i);
    deliver_range("INBOX", 1, 4);
    expunge("INBOX", 4);
    ck_assert_uint_eq(index_folder("INBOX"), 3);
    expunge("INBOX", 2);
    expunge("INBOX", 900);
    expunge("Missing", 1);
    fixture_open();
    tidy(true);
    ck_assert_uint_eq(index_folder("INBOX"), 0);
    ck_assert_uint_eq(checkpoint(FOLDER("INBOX")), 4);
    ck_assert_str_eq(search("INBOX", "parcel"), "1,3");
    ck_assert_str_eq(search("INBOX", "-absent"), "1,3");

    assert_ok(ms_service_rescan(service, USER, FOLDER("INBOX"), &err));
    ck_assert_uint_eq(index_folder("INBOX"), 2);
    config->scan_time_ms = 0;
    ck_assert_str_eq(search("INBOX", "parcel"), "1:4");
}
END_TEST

static bool expunge_while_read(void *, uint32_t uid)
{
    if (uid != 2)
        return true;
    /* From another process, as in the daemon. */
    pid_t child = fork();
    if (child == 0) {
        service = nullptr;
        fixture_open();
        expunge("INBOX", 1);
        _exit(0);
    }
    ck_assert_int_eq(waitpid(child, nullptr, 0), child);
    return false;
}

START_TEST(an_expunge_overtakes_a_pass_that_can_be_cut_short)
{
    fixture_start(_i);
    deliver_range("INBOX", 1, 3);
    struct ms_slice slice = {.max_uid = 3, .on_message = expunge_while_read};
    struct ms_slice_result result;
    assert_ok(ms_service_index_slice(service, USER, FOLDER("INBOX"), &slice, &result, &err));
    ck_assert_uint_eq(result.remaining, 1);
    ck_assert_str_eq(lookup(FOLDER("INBOX"), "parcel"), "2");
    assert_ok(ms_service_check(service, USER, &err));
}
END_TEST

START_TEST(optimize_leaves_no_word_of_expunged_mail)
{
    fixture_start(_i);
    deliver_range("INBOX", 1, 3);
    deliver("INBOX", 4, "zqsubjectzq", "parcel qzbodywordqz");
    const char *unannounced = deliver("Sent", 1, "zqsubjectzq", "sent qzbodywordqz");
    index_folder("Sent");
    ck_assert_int_eq(unlink(unannounced), 0);
    index_folder("INBOX");
    deliver_range("INBOX", 5, 6);
    index_folder("INBOX");
    expunge("INBOX", 4);
    tidy(true);

    ck_assert_str_eq(search("INBOX", "parcel"), "1:3,5:6");
    g_autoptr(GPtrArray) files = index_files();
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *content = nullptr;
        size_t len;
        ck_assert(g_file_get_contents(files->pdata[i], &content, &len, nullptr));
        ck_assert_msg(memmem(content, len, "subjectzq", 9) == nullptr &&
                          memmem(content, len, "bodywordqz", 10) == nullptr,
                      "%s holds an expunged word", (char *)files->pdata[i]);
        struct stat info;
        ck_assert_int_eq(stat(files->pdata[i], &info), 0);
        ck_assert_uint_eq(info.st_mode & 077, 0);
    }
}
END_TEST

START_TEST(a_new_uidvalidity_rebuilds_the_folder)
{
    fixture_start(_i);
    const char *file = deliver("INBOX", 1, "Note", "old");
    deliver_range("Archive", 1, 2);
    index_folder("INBOX");
    index_folder("Archive");
    replace_in_uidlist("V1700000000", "V1700000001");
    test_write(file, "Subject: Note\n\nnew\n", -1);

    ck_assert_uint_eq(checkpoint(FOLDER("INBOX")), 0);
    ck_assert_str_eq(search("INBOX", "body:old"), "");
    ck_assert_uint_eq(index_folder("INBOX"), 1);
    ck_assert_uint_eq(index_folder("Archive"), 0);
    ck_assert_str_eq(lookup(FOLDER("INBOX"), "body:new"), "1");
    struct ms_mailbox_ref before = {"INBOX", test_folder_guid("INBOX"), TEST_UIDVALIDITY};
    ck_assert_uint_eq(checkpoint(&before), 0);
    ck_assert_str_eq(lookup(&before, "body:new"), "");
}
END_TEST

START_TEST(a_guid_never_gets_another_folders_answer)
{
    fixture_start(_i);
    deliver_range("INBOX", 1, 1);
    deliver_range("Archive", 1, 2);
    index_folder("INBOX");
    index_folder("Archive");
    struct ms_mailbox_ref mixed = {"INBOX", test_folder_guid("Archive"), TEST_UIDVALIDITY};
    ck_assert_uint_eq(checkpoint(&mixed), 0);
    ck_assert_str_eq(lookup(&mixed, "parcel"), "");
    struct ms_mailbox_ref prefixed = {"Own/Archive", test_folder_guid("Archive"), 0};
    ck_assert_str_eq(lookup(&prefixed, "parcel"), "1:2");
}
END_TEST

START_TEST(a_renamed_folder_keeps_its_index)
{
    fixture_start(_i);
    deliver("One", 1, "Note", "first");
    deliver("Two", 1, "Note", "second");
    index_folder("One");
    index_folder("Two");
    rename_folder("One", "Spare");
    rename_folder("Two", "One");
    rename_folder("Spare", "Two");
    ck_assert_str_eq(lookup(FOLDER("One"), "second"), "1");
    ck_assert_uint_eq(index_folder("One") + index_folder("Two"), 0);
    ck_assert_str_eq(lookup(FOLDER("Two"), "first"), "1");
    ck_assert_str_eq(lookup(FOLDER("Two"), "second"), "");
}
END_TEST

START_TEST(folders_that_share_a_guid_stay_apart)
{
    fixture_start(_i);
    deliver("INBOX", 1, "Note", "first");
    deliver("Copy", 1, "Note", "second");
    replace_in_uidlist(test_folder_guid("INBOX"), test_folder_guid("Copy"));
    ck_assert_uint_eq(index_folder("INBOX") + index_folder("Copy"), 2);
    tidy(true);
    ck_assert_str_eq(lookup(FOLDER("INBOX"), "first"), "1");
    ck_assert_str_eq(lookup(FOLDER("INBOX"), "second"), "");
    ck_assert_str_eq(lookup(FOLDER("Copy"), "second"), "1");
}
END_TEST

START_TEST(one_bad_message_costs_only_itself)
{
    fixture_start(_i);
    deliver_range("INBOX", 1, 2);
    test_deliver(USER, "INBOX", 3, "\x1f\x8b\x08 not really gzip");
    test_deliver(USER, "INBOX", 4, "");
    deliver_range("INBOX", 5, 5);
    MS_AUTO_UIDS struct ms_uids skip = {};
    ms_uids_add(&skip, 2);
    struct ms_slice_result result;
    assert_ok(ms_service_index_slice(service, USER, FOLDER("INBOX"),
                                     &(struct ms_slice){.max_uid = 5, .skip = &skip}, &result,
                                     &err));
    ck_assert(!result.retry);
    ck_assert_uint_eq(checkpoint(FOLDER("INBOX")), 5);
    ck_assert_str_eq(search("INBOX", "\"parcel number\""), "1,5");
}
END_TEST

START_TEST(a_missing_mail_root_is_an_error)
{
    fixture_start(_i);
    deliver_range("INBOX", 1, 2);
    index_folder("INBOX");
    ck_assert_int_eq(rename(test_maildir(USER), test_path("unmounted")), 0);
    ck_assert_int_eq(mkdir(test_maildir(USER), 0700), 0);
    assert_fails(ms_service_rescan(service, USER, nullptr, &err), MS_FAILED, "Maildir");
    assert_fails(ms_service_rescan(service, USER, FOLDER("INBOX"), &err), MS_FAILED, "Maildir");

    ck_assert_int_eq(rename(test_path("unmounted"), test_maildir(USER)), 0);
    ck_assert_str_eq(lookup(FOLDER("INBOX"), "parcel"), "1:2");
    ck_assert_uint_eq(index_folder("INBOX"), 0);
}
END_TEST

START_TEST(a_second_writer_is_told_to_wait_but_an_expunge_is_not)
{
    fixture_start(_i);
    deliver_range("INBOX", 1, 2);
    index_folder("INBOX");
    MS_AUTO_FD int lock =
        open(test_keep(g_build_filename(index_dir(), "write.lock", nullptr)), O_RDWR);
    ck_assert_int_eq(flock(lock, LOCK_EX), 0);
    assert_fails(ms_service_rescan(service, USER, nullptr, &err), MS_BUSY, "another process");
    expunge("INBOX", 1);
    ck_assert_str_eq(search("INBOX", "parcel"), "2");
}
END_TEST

void test_register(TCase *tests)
{
    add_engine_test(tests, lookup_covers_indexed_mail_and_search_all);
    add_engine_test(tests, each_slice_raises_the_checkpoint);
    add_engine_test(tests, a_slow_pass_commits_as_time_goes_by);
    add_engine_test(tests, a_lower_uid_that_turns_up_late_is_found_and_indexed);
    add_engine_test(tests, an_expunge_holds_until_a_rescan);
    add_engine_test(tests, an_expunge_overtakes_a_pass_that_can_be_cut_short);
    add_engine_test(tests, optimize_leaves_no_word_of_expunged_mail);
    add_engine_test(tests, a_new_uidvalidity_rebuilds_the_folder);
    add_engine_test(tests, a_guid_never_gets_another_folders_answer);
    add_engine_test(tests, a_renamed_folder_keeps_its_index);
    add_engine_test(tests, folders_that_share_a_guid_stay_apart);
    add_engine_test(tests, one_bad_message_costs_only_itself);
    add_engine_test(tests, a_missing_mail_root_is_an_error);
    add_engine_test(tests, a_second_writer_is_told_to_wait_but_an_expunge_is_not);
}
