/* Locations, folder names, and staying inside the store. */
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "source/walk.h"
#include "store.h"

static void assert_detects(const char *path, const char *driver, const char *options)
{
    g_autofree char *location = nullptr;
    assert_ok(ms_source_detect(path, &location, &err));
    g_autofree char *expected = g_strconcat(driver, ":", path, options, nullptr);
    ck_assert_str_eq(location, expected);
}

START_TEST(locations_are_checked)
{
    assert_ok(ms_source_check_location("maildir:/m:LAYOUT=fs:UTF-8:INDEX=/i:ITERINDEX", &err));
    static const char *const bad[][2] = {
        {"/var/mail", "driver:path"},
        {"sdbox:/m", "maildir, mbox"},
        {"maildir:/m:LAYOUT=index", "LAYOUT=index"},
        {"maildir:/m:DIRNAME=x", "DIRNAME"},
        {"maildir:/m:CONTROLL=/c", "CONTROLL"},
        {"mbox:/m:INBOX=/m2/inbox", "only inside /m"},
        {"mbox:/m:LAYOUT=maildir++", "for mbox"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_fails(ms_source_check_location(bad[i][0], &err), MS_INVALID, bad[i][1]);
    ck_assert_str_eq(ms_source_driver_name(1), "mbox");
    ck_assert_str_eq(ms_source_driver_name(2), "yarilo");
    ck_assert_str_eq(ms_source_driver_name(3), "imap");
    ck_assert_ptr_null(ms_source_driver_name(4));
}
END_TEST

START_TEST(paths_are_detected)
{
    store_write("plus/cur/1", "");
    store_write("plus/.Sent/cur/1", "");
    store_write("nested/account/INBOX/new/1", "");
    store_write("boxes/list", "\nFrom a@example.org\n");
    store_write("other/note.txt", "From: a@example.org\n");
    assert_detects(store_path("plus"), "maildir", "");
    assert_detects(store_path("nested"), "maildir", ":LAYOUT=fs");
    assert_detects(store_path("boxes"), "mbox", "");
    assert_detects(store_path("boxes/list"), "mbox", "");

    g_autofree char *location = nullptr;
    assert_fails(ms_source_detect(store_path("other"), &location, &err), MS_FAILED, "no Maildir");
    assert_fails(ms_source_detect(store_path("other/note.txt"), &location, &err), MS_INVALID,
                 "not an mbox");
    assert_fails(ms_source_detect(store_path("none"), &location, &err), MS_FAILED, "No such");

    store_write("whole/cur/1", "From a@example.org Tue Apr  1 08:15:00 2025\nSubject: a\n\n");
    store_write("whole/new/2", "Subject: b\n\n");
    assert_fails(ms_source_detect(store_path("whole/cur"), &location, &err), MS_INVALID, "above");
    assert_fails(ms_source_detect(store_path("whole/new/"), &location, &err), MS_INVALID, "above");

    store_write("at 10:30/cur/1", "");
    assert_ok(ms_source_detect(store_path("at 10:30"), &location, &err));
    AUTO_SOURCE *source = nullptr;
    assert_ok(ms_source_open(location, test_path("state"), &source, &err));
    assert_uids(source, "INBOX", "1");
}
END_TEST

START_TEST(maildir_plus_names)
{
    static const char *const files[] = {
        "cur/1",           ".A.B/cur/1",  ".&ANw-.b/new/1",          ".R&D/cur/1",
        ".Q&A-list/cur/1", ".X&-Y/cur/1", ".Cafe\u0301/cur/1",       ".INBOX.Sub/cur/1",
        ".Empty/x",        "plain/cur/1", "..DOVECOT-TRASHED/cur/1",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        store_write(files[i], "");
    AUTO_SOURCE *source = store_open("maildir", "");
    assert_folders(source, "INBOX|A.B|Cafe\u0301|INBOX.Sub|Q&A-list|R&D|X&Y|Ü.b");
    static const char *const spellings[][2] = {
        {"inbox", "INBOX"},         {"A/B", "A.B"}, {"Café", "Cafe\u0301"}, {"U\u0308/b", "Ü.b"},
        {"Inbox/Sub", "INBOX.Sub"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        ck_assert_str_eq(ms_folder_name(store_find(source, spellings[i][0])), spellings[i][1]);
    assert_no_folder(source, "a.b");

    AUTO_SOURCE *utf8 = store_open("maildir", ":UTF-8");
    store_find(utf8, "&ANw-.b");
    assert_no_folder(utf8, "Ü.b");
}
END_TEST

START_TEST(nested_names)
{
    store_write("Inbox/cur/1", "");
    store_write("Inbox/.Lists/cur/1", "");
    store_write("Work/2024/new/1", "");
    store_write("Work/.2024/cur/1", "");
    store_write("new/cur/1", "");
    AUTO_SOURCE *source = store_open("maildir", ":LAYOUT=fs");
    assert_folders(source, "INBOX|Inbox/Lists|Work/2024|Work/2024 (2)|new");
    assert_uids(source, "INBOX/Lists", "1");
    assert_no_folder(source, "Work");

    store_rename("new", "Old");
    store_write("cur/1", "at the root");
    assert_folders(source, "INBOX|INBOX (2)|Inbox/Lists|Old|Work/2024|Work/2024 (2)");
    assert_message(store_find(source, "INBOX (2)"), 1, "at the root");
}
END_TEST

START_TEST(inbox_may_be_elsewhere)
{
    store_write(".In/cur/1", "here");
    AUTO_SOURCE *source = store_open("maildir", "");
    assert_folders(source, "In");
    g_autofree char *option = g_strconcat(":INBOX=", store_path(".In"), nullptr);
    AUTO_SOURCE *moved = store_open("maildir", option);
    assert_folders(moved, "INBOX");
    assert_message(store_find(moved, "INBOX"), 1, "here");
}
END_TEST

START_TEST(folders_come_and_go)
{
    store_write("cur/1", "");
    store_write(".Late/maildirfolder", "");
    AUTO_SOURCE *source = store_open("maildir", "");
    store_settled_stamp(source, "INBOX");
    assert_folders(source, "INBOX");
    store_write(".Late/cur/1", "");
    assert_folders(source, "INBOX|Late");
    assert_uids(source, "Late", "1");
    store_rename(".Late", ".Later");
    assert_no_folder(source, "Late");
    assert_uids(source, "Later", "1");
}
END_TEST

START_TEST(a_missing_store_is_a_failure)
{
    const char *driver = _i == 0 ? "maildir" : "mbox";
    AUTO_SOURCE *source = store_open(driver, "");
    struct ms_folder *folder;
    GPtrArray *names;
    assert_fails(ms_source_list_folders(source, &names, &err), MS_FAILED, "No such file");

    store_write(_i == 0 ? "cur/1" : "INBOX", "From a@example.org\nSubject: one\n");
    assert_uids(source, "INBOX", "1");
    ck_assert_int_eq(rename(store_path(""), test_path("unmounted")), 0);
    ck_assert_int_eq(mkdir(store_path(""), 0700), 0);
    assert_fails(ms_source_find_folder(source, "INBOX", &folder, &err), MS_FAILED, "mounted");
    assert_fails(ms_source_list_folders(source, &names, &err), MS_FAILED, "mounted");

    ck_assert_int_eq(rename(test_path("unmounted"), store_path("")), 0);
    assert_uids(source, "INBOX", "1");
}
END_TEST

START_TEST(names_stay_inside)
{
    store_write("cur/1", "");
    test_write(test_path("other/cur/1"), "secret", -1);
    AUTO_SOURCE *source = store_open("maildir", _i == 0 ? "" : ":LAYOUT=fs");
    const char *names[] = {"", ".", "..", "/", "../other", "./other", "\xff", test_path("other")};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_no_folder(source, names[i]);
}
END_TEST

START_TEST(links_stay_inside)
{
    test_write(test_path("real/cur/1"), "mine", -1);
    test_write(test_path("real2/cur/1"), "secret", -1);
    test_write(test_path("real2/dovecot-uidlist"), "3 V1 N2\n1 :1\n", -1);
    store_link("", "real");
    store_link("cur/2", "../../real2/cur/1");
    store_link("cur/3", store_path("cur/1"));
    store_link("cur/4", "4");
    store_link("cur/5", "../fifo");
    ck_assert_int_eq(mkfifo(store_path("fifo"), 0600), 0);
    ck_assert_int_eq(mkfifo(store_path("cur/6"), 0600), 0);
    store_link(".Other", "../real2");
    store_link(".Cur/cur", test_path("real2/cur"));
    store_write(".List/cur/1", "");
    store_link(".List/dovecot-uidlist", test_path("real2/dovecot-uidlist"));
    store_write(".Sent/cur/1", "");
    store_link(".Alias", ".Sent");
    store_link(".Sent/loop", "..");

    AUTO_SOURCE *source = store_open("maildir", _i == 0 ? "" : ":LAYOUT=fs");
    assert_folders(source, "INBOX|Cur|List|Sent");
    ck_assert_str_eq(ms_folder_name(store_find(source, "Alias")), "Sent");
    assert_no_folder(source, "Other");
    struct ms_folder *folder;
    const struct ms_listing *listing;
    assert_fails(ms_source_find_folder(source, "List", &folder, &err), MS_FAILED, "leaves");
    assert_fails(ms_folder_list(store_find(source, "Cur"), &listing, &err), MS_FAILED, "leaves");

    folder = store_find(source, "INBOX");
    assert_unreadable(folder, 2, MS_INVALID, "leaves the mail store");
    assert_message(folder, 3, "mine");
    assert_unreadable(folder, 4, MS_INVALID, "broken");
    assert_unreadable(folder, 5, MS_INVALID, "not a regular file");
    assert_unreadable(folder, 6, MS_NOT_FOUND, "no message");
}
END_TEST

static guint count_descriptors(void)
{
    g_autoptr(GPtrArray) open = nullptr;
    assert_ok(ms_list_dir("/proc/self/fd", &open, &err));
    return open->len;
}

START_TEST(many_folders_hold_few_descriptors)
{
    guint before = count_descriptors();
    AUTO_SOURCE *source = store_open("maildir", "");
    for (int i = 0; i < 50; i++) {
        g_autofree char *name = g_strdup_printf("%d", i);
        test_write(test_path("mail/.%d/cur/m", i), name, -1);
        test_write(test_path("mail/.%d/dovecot-uidlist", i), "3 V1 N1\n1 :m\n", -1);
        assert_message(store_find(source, name), 1, name);
    }
    assert_message(store_find(source, "0"), 1, "0");
    ck_assert_uint_le(count_descriptors(), before + 3);
}
END_TEST

START_TEST(folders_nest_up_to_their_limit)
{
    g_autoptr(GString) path = g_string_new(nullptr);
    for (int i = 0; i < MS_FOLDER_MAX_DEPTH + _i; i++)
        g_string_append(path, "a/");
    store_write(g_string_append(path, "cur/1")->str, "");
    AUTO_SOURCE *source = store_open("maildir", ":LAYOUT=fs");
    g_autoptr(GPtrArray) names = nullptr;
    if (_i == 0)
        assert_ok(ms_source_list_folders(source, &names, &err));
    else
        assert_fails(ms_source_list_folders(source, &names, &err), MS_LIMIT, "64 levels deep");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, locations_are_checked);
    tcase_add_test(tests, paths_are_detected);
    tcase_add_test(tests, maildir_plus_names);
    tcase_add_test(tests, nested_names);
    tcase_add_loop_test(tests, folders_nest_up_to_their_limit, 0, 2);
    tcase_add_test(tests, inbox_may_be_elsewhere);
    tcase_add_test(tests, folders_come_and_go);
    tcase_add_loop_test(tests, a_missing_store_is_a_failure, 0, 2);
    tcase_add_loop_test(tests, names_stay_inside, 0, 2);
    tcase_add_loop_test(tests, links_stay_inside, 0, 2);
    tcase_add_test(tests, many_folders_hold_few_descriptors);
}
