/* The yarilo driver, on stores written from the facts of the format. */
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "source/store.h"
#include "support/yarilo.h"

static struct ms_source *open_with(const char *options)
{
    return store_open("yarilo",
                      test_keep(g_strconcat(":INDEX=", test_path("index"), options, nullptr)));
}

static struct test_yarilo create(const char *dir, uint8_t number)
{
    return test_yarilo_create(store_path(dir), test_path("index/%s", dir), number);
}

static struct test_yarilo inbox_with(uint32_t count)
{
    struct test_yarilo inbox = create("", 1);
    for (uint32_t uid = 1; uid <= count; uid++)
        test_yarilo_deliver(&inbox, uid, test_keep(g_strdup_printf("message %u", uid)));
    return inbox;
}

static GBytes *contents_of(const char *path)
{
    char *data;
    size_t len;
    ck_assert(g_file_get_contents(path, &data, &len, nullptr));
    return g_bytes_new_take(data, len);
}

static enum ms_status list_inbox(struct ms_source *source, const struct ms_listing **listing_r,
                                 struct ms_error *err)
{
    struct ms_folder *folder;
    MS_TRY(ms_source_find_folder(source, "INBOX", &folder, err));
    return ms_folder_list(folder, listing_r, err);
}

START_TEST(the_index_gives_identity_and_uids)
{
    struct test_yarilo inbox = inbox_with(4);
    store_write("yarilo-uidlist", "3 V5 N9 G00112233445566778899aabbccddeeff\n8 :1.M1.host:2,\n");
    test_yarilo_save(&inbox, 9, "not in the index yet");
    test_yarilo_log_expunge(&inbox, 2);
    test_yarilo_log(&inbox, 0x8000, "unknown type", 12);
    test_yarilo_log_next_uid(&inbox, 7);
    store_rename("cur/1.M3.host:2,", "cur/1.M3.host:2,S");
    ck_assert_int_eq(unlink(store_path("cur/1.M4.host:2,")), 0);

    AUTO_SOURCE *source = open_with("");
    assert_uids(source, "inbox", "1,3");
    struct ms_folder *folder = store_find(source, "INBOX");
    ck_assert_str_eq(ms_folder_id(folder)->guid, inbox.guid);
    ck_assert(!ms_folder_id(folder)->guid_is_ours);
    ck_assert_uint_eq(ms_folder_id(folder)->uidvalidity, inbox.uidvalidity);
    assert_message(folder, 3, "message 3");
    assert_unreadable(folder, 2, MS_NOT_FOUND, "no message");
    const struct ms_listing *listing;
    assert_ok(list_inbox(source, &listing, &err));
    ck_assert_uint_eq(listing->last_uid, 6);
}
END_TEST

START_TEST(a_lower_uid_comes_late_and_its_name_later)
{
    struct test_yarilo inbox = inbox_with(1);
    test_yarilo_deliver(&inbox, 3, "three");
    AUTO_SOURCE *source = open_with("");
    uint64_t stamp = store_settled_stamp(source, "INBOX");
    assert_uids(source, "INBOX", "1,3");

    test_yarilo_save(&inbox, 2, "two");
    test_yarilo_log_add(&inbox, 2);
    assert_uids(source, "INBOX", "1:3");
    assert_unreadable(store_find(source, "INBOX"), 2, MS_FAILED, "names no file");
    uint64_t unnamed = store_settled_stamp(source, "INBOX");
    test_yarilo_name(&inbox, 2);
    assert_message(store_find(source, "INBOX"), 2, "two");
    ck_assert(stamp != unnamed && unnamed != store_settled_stamp(source, "INBOX"));
}
END_TEST

START_TEST(the_last_whole_line_names_a_file)
{
    struct test_yarilo inbox = inbox_with(3);
    test_write(test_yarilo_file(&inbox, ".names"),
               "2\tlost\t1\n\n1\t1.M2.host\n99\t1.M1.host\nx\ty\n3\t../../secret\n"
               "2\t1.M1.host:2,S\t5\r\n4294967297\t1.M3.host\n1\t1.M3.host",
               -1);
    AUTO_SOURCE *source = open_with("");
    assert_uids(source, "INBOX", "1:2");
    assert_message(store_find(source, "INBOX"), 1, "message 2");
    assert_message(store_find(source, "INBOX"), 2, "message 1");
}
END_TEST

START_TEST(compaction_changes_nothing_at_any_step)
{
    struct test_yarilo inbox = inbox_with(3);
    test_yarilo_log_expunge(&inbox, 1);
    AUTO_SOURCE *source = open_with("");
    test_yarilo_write_index(&inbox, 2, 3);
    assert_uids(source, "INBOX", "2:3");
    test_yarilo_reset_log(&inbox);
    assert_uids(source, "INBOX", "2:3");
    test_yarilo_log(&inbox, 0x1000ed90, (uint8_t[40]){[0] = 9, [20] = 3}, 40);
    assert_uids(source, "INBOX", "2");
}
END_TEST

START_TEST(no_message_is_missed_while_yarilo_compacts)
{
    enum {
        COUNT = 200
    };
    struct test_yarilo inbox = inbox_with(1);
    pid_t writer = fork();
    if (writer == 0) {
        for (uint32_t uid = 2; uid <= COUNT; uid++) {
            test_yarilo_deliver(&inbox, uid, "text");
            test_yarilo_write_index(&inbox, 1, uid);
            test_yarilo_reset_log(&inbox);
        }
        _exit(0);
    }
    AUTO_SOURCE *source = open_with("");
    for (uint32_t seen = 0; seen < COUNT;) {
        const struct ms_listing *listing;
        assert_ok(list_inbox(source, &listing, &err));
        ck_assert_uint_ge(ms_uids_run_end(&listing->uids, 0), seen);
        seen = ms_uids_last(&listing->uids);
    }
    assert_child_succeeds(writer);
}
END_TEST

START_TEST(a_torn_group_counts_for_nothing)
{
    struct test_yarilo inbox = inbox_with(1);
    const char *log = test_yarilo_file(&inbox, ".log");
    struct stat before;
    struct stat after;
    ck_assert_int_eq(stat(log, &before), 0);
    test_yarilo_deliver(&inbox, 2, "two");
    ck_assert_int_eq(stat(log, &after), 0);
    AUTO_SOURCE *source = open_with("");
    for (off_t len = after.st_size - 1; len >= 0; len--) {
        ck_assert_int_eq(truncate(log, len), 0);
        assert_uids(source, "INBOX", len >= before.st_size ? "1" : "");
    }
}
END_TEST

START_TEST(the_log_of_another_index_is_passed_over)
{
    struct test_yarilo inbox = inbox_with(2);
    test_yarilo_write_index(&inbox, 1, 1);
    g_autoptr(GBytes) log = contents_of(test_yarilo_file(&inbox, ".log"));
    size_t len;
    char *data = (char *)g_bytes_get_data(log, &len);
    data[4]++;
    test_write(test_yarilo_file(&inbox, ".log"), data, (gssize)len);
    AUTO_SOURCE *source = open_with("");
    assert_uids(source, "INBOX", "1");
}
END_TEST

START_TEST(a_cut_index_is_an_error)
{
    struct test_yarilo inbox = inbox_with(2);
    test_yarilo_write_index(&inbox, 1, 2);
    const char *index = test_yarilo_file(&inbox, "");
    struct stat info;
    ck_assert_int_eq(stat(index, &info), 0);
    AUTO_SOURCE *source = open_with("");
    const struct ms_listing *listing;
    for (off_t len = info.st_size - 1; len >= 0; len--) {
        ck_assert_int_eq(truncate(index, len), 0);
        assert_fails(list_inbox(source, &listing, &err), MS_FAILED, "yarilo.index: ");
    }
    ck_assert_int_eq(truncate(index, (off_t)1 << 30), 0);
    assert_fails(list_inbox(source, &listing, &err), MS_FAILED, "is larger than");
    ck_assert_int_eq(unlink(index), 0);
    ck_assert_int_eq(mkfifo(index, 0600), 0);
    assert_fails(list_inbox(source, &listing, &err), MS_FAILED, "not a regular file");
}
END_TEST

static const char *const suffixes[] = {"", ".log", ".names"};

START_TEST(any_damaged_byte_gives_a_listing_or_an_error)
{
    struct test_yarilo inbox = inbox_with(2);
    test_yarilo_write_index(&inbox, 1, 1);
    test_yarilo_log_expunge(&inbox, 1);
    const char *path = test_yarilo_file(&inbox, suffixes[_i]);
    g_autoptr(GBytes) file = contents_of(path);
    size_t len;
    char *data = (char *)g_bytes_get_data(file, &len);
    AUTO_SOURCE *source = open_with("");
    for (size_t at = 0; at < 2 * len; at++) {
        char good = data[at / 2];
        data[at / 2] = at % 2 == 0 ? '\0' : '\xff';
        ck_assert(g_file_set_contents_full(path, data, (gssize)len, 0, 0600, nullptr));
        data[at / 2] = good;
        const struct ms_listing *listing;
        struct ms_error err;
        enum ms_status status = list_inbox(source, &listing, &err);
        ck_assert(status == MS_FAILED ||
                  (status == MS_OK && ms_uids_last(&listing->uids) <= listing->last_uid));
    }
}
END_TEST

START_TEST(a_folder_that_was_never_opened_is_empty)
{
    inbox_with(0);
    store_write(".Later/new/1.M1.host", "one");
    AUTO_SOURCE *source = open_with("");
    assert_folders(source, "INBOX|Later");
    assert_uids(source, "Later", "");
    ck_assert(ms_folder_id(store_find(source, "Later"))->guid_is_ours);

    struct test_yarilo later = create(".Later", 2);
    test_yarilo_log_add(&later, 1);
    test_yarilo_name(&later, 1);
    assert_uids(source, "Later", "1");
    ck_assert_str_eq(ms_folder_id(store_find(source, "Later"))->guid, later.guid);
}
END_TEST

START_TEST(a_missing_root_is_an_error)
{
    inbox_with(1);
    AUTO_SOURCE *source = open_with("");
    const struct ms_listing *listing;
    assert_ok(ms_remove_tree(store_path("cur"), &err));
    assert_fails(list_inbox(source, &listing, &err), MS_FAILED, "is it mounted?");
    inbox_with(1);
    assert_ok(ms_remove_tree(test_path("index"), &err));
    assert_fails(list_inbox(source, &listing, &err), MS_FAILED, "index");
}
END_TEST

START_TEST(inbox_may_lie_apart)
{
    struct test_yarilo inbox = test_yarilo_create(test_path("spool"), test_path("index"), 1);
    test_yarilo_deliver(&inbox, 1, "one");
    create(".Sent", 2);
    AUTO_SOURCE *source = open_with(test_keep(g_strconcat(":INBOX=", test_path("spool"), nullptr)));
    assert_folders(source, "INBOX|Sent");
    assert_message(store_find(source, "INBOX"), 1, "one");
}
END_TEST

static const struct {
    const char *options;
    const char *dir;
    const char *index_dir;
    const char *name;
    const char *typed;   /* finds it too */
    const char *another; /* does not */
} spellings[] = {
    {":UTF-8", ".A.Bücher", ".A.Bücher", "A.Bücher", "A.Bu\u0308cher", "A/Bücher"},
    {":UTF-8:NO-NFC", ".Bücher", ".Bücher", "Bücher", "Bücher", "Bu\u0308cher"},
    {":UTF-8", ".R&-D", ".R&-D", "R&-D", "R&-D", "R&D"},
    {"", ".A.B&APw-cher", ".A.Bücher", "A.Bücher", "A.Bücher", "A.B&APw-cher"},
    {":SEPARATOR=/", ".A.v1.2", ".A.v1.2", "A/v1/2", "A/v1.2", "A"},
    {":SEPARATOR=/:ESCAPE=^", ".A.v1^2e2^5e", ".A.v1^2e2^5e", "A/v1.2^", "A/v1.2^", "A/v1/2^"},
    {":ESCAPE=%", ".%7e&APw-%2fb%00%", ".%7eü%2fb%00%", "~ü/b%00%", "~ü/b%00%", "~ü.b%00%"},
    {":PREFIX=INBOX.", ".Sent", ".Sent", "Sent", "inbox.Sent", "Shared.Sent"},
};

START_TEST(names_follow_the_settings)
{
    inbox_with(0);
    struct test_yarilo folder = test_yarilo_create(
        store_path(spellings[_i].dir), test_path("index/%s", spellings[_i].index_dir), 2);
    AUTO_SOURCE *source = open_with(spellings[_i].options);
    assert_folders(source, test_keep(g_strconcat("INBOX|", spellings[_i].name, nullptr)));
    ck_assert_str_eq(ms_folder_id(store_find(source, spellings[_i].typed))->guid, folder.guid);
    assert_no_folder(source, spellings[_i].another);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, the_index_gives_identity_and_uids);
    tcase_add_test(tests, a_lower_uid_comes_late_and_its_name_later);
    tcase_add_test(tests, the_last_whole_line_names_a_file);
    tcase_add_test(tests, compaction_changes_nothing_at_any_step);
    tcase_add_test(tests, no_message_is_missed_while_yarilo_compacts);
    tcase_add_test(tests, a_torn_group_counts_for_nothing);
    tcase_add_test(tests, the_log_of_another_index_is_passed_over);
    tcase_add_test(tests, a_cut_index_is_an_error);
    tcase_add_loop_test(tests, any_damaged_byte_gives_a_listing_or_an_error, 0,
                        G_N_ELEMENTS(suffixes));
    tcase_add_test(tests, a_folder_that_was_never_opened_is_empty);
    tcase_add_test(tests, a_missing_root_is_an_error);
    tcase_add_test(tests, inbox_may_lie_apart);
    tcase_add_loop_test(tests, names_follow_the_settings, 0, G_N_ELEMENTS(spellings));
}
