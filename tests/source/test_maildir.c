/* UIDs and messages of one Maildir folder. */
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <zstd.h>

#include "base/file.h"
#include "base/log.h"
#include "source/unpack.h"
#include "store.h"

#define GUID "0123456789abcdef0123456789abcdef"

START_TEST(uidlist_gives_uids_and_identity)
{
    static const char *const lists[] = {
        "3 V77 N1 G" GUID " Xnew\n1 :gone\n2 :b\n4 W9 S8 :a\nnoise\n7 :b\n9 :c",
        "\xef\xbb\xbf"
        "3 V77 N1 G" GUID "\r\n7 :b:2,\r\n4 :a\r\n\r\n",
        "1 77 8\n4 a:2,S\n7 b\n",
    };
    store_write("dovecot-uidlist", lists[_i]);
    store_write("cur/a:2,RS", "A");
    store_write("new/b", "B");
    store_write("new/c", "C");
    AUTO_SOURCE *source = store_open("maildir", "");
    assert_uids(source, "INBOX", "4,7");

    struct ms_folder *folder = store_find(source, "INBOX");
    const struct ms_mailbox_id *id = ms_folder_id(folder);
    ck_assert_uint_eq(id->uidvalidity, 77);
    ck_assert_uint_eq(strlen(id->guid), MS_GUID_LEN);
    ck_assert_int_eq(id->guid_is_ours, _i == 2);
    ck_assert_int_eq(strcmp(id->guid, GUID) != 0, _i == 2);
    const struct ms_listing *listing;
    assert_ok(ms_folder_list(folder, &listing, &err));
    ck_assert_uint_eq(listing->last_uid, 7);
    assert_message(folder, 4, "A");
    assert_message(folder, 7, "B");
    ck_assert(!g_file_test(test_path("state"), G_FILE_TEST_EXISTS));
}
END_TEST

START_TEST(a_damaged_uidlist_is_a_failure)
{
    store_write("cur/a", "");
    store_write("dovecot-uidlist", _i == 0 ? "" : "2 5 1\n");
    AUTO_SOURCE *source = store_open("maildir", "");
    struct ms_folder *folder;
    assert_fails(ms_source_find_folder(source, "INBOX", &folder, &err), MS_FAILED, "version 1 or");
}
END_TEST

START_TEST(uidlists_may_be_in_a_control_directory)
{
    store_write("cur/a", "");
    store_write(".Sent/cur/a", "");
    g_autofree char *option = g_strconcat(":CONTROL=", test_path("control"), nullptr);
    AUTO_SOURCE *source = store_open("maildir", option);
    struct ms_folder *folder;
    assert_fails(ms_source_find_folder(source, "INBOX", &folder, &err), MS_FAILED, "control");

    test_write(test_path("control/.INBOX/dovecot-uidlist"), "3 V1 N1\n5 :a\n", -1);
    test_write(test_path("control/.Sent/dovecot-uidlist"), "3 V2 N1\n6 :a\n", -1);
    assert_uids(source, "INBOX", "5");
    assert_uids(source, "Sent", "6");
}
END_TEST

START_TEST(our_uids_are_stable_and_never_reused)
{
    store_write("cur/10.host:2,S", "ten");
    store_write("new/9.host", "nine");
    store_write("cur/100.host;2,", "hundred");
    AUTO_SOURCE *source = store_open("maildir", "");
    struct ms_folder *folder = store_find(source, "INBOX");
    struct ms_mailbox_id id = *ms_folder_id(folder);
    ck_assert(id.guid_is_ours);
    assert_message(folder, 1, "nine");
    assert_message(folder, 3, "hundred");

    store_rename("new/9.host", "cur/9.host:2,S");
    store_rename("cur/100.host;2,", "cur/100.host;2,S");
    assert_message(folder, 1, "nine");
    assert_uids(source, "INBOX", "1:3");
    store_rename("cur/100.host;2,S", "tmp/100.host");
    assert_unreadable(folder, 3, MS_NOT_FOUND, "has left");
    assert_uids(source, "INBOX", "1:2");
    store_rename("tmp/100.host", "cur/100.host");

    AUTO_SOURCE *other = store_open("maildir", "");
    assert_uids(other, "INBOX", "1:2,4");
    assert_uids(source, "INBOX", "1:2,4");
    ck_assert_str_eq(ms_folder_id(store_find(other, "INBOX"))->guid, id.guid);

    store_write("dovecot-uidlist", "3 V77 N1 G" GUID "\n1 :10.host\n");
    assert_message(store_find(source, "INBOX"), 1, "ten");
    ck_assert_str_eq(ms_folder_id(folder)->guid, GUID);
}
END_TEST

static const char *map_path(void)
{
    g_autoptr(GPtrArray) names = nullptr;
    assert_ok(ms_list_dir(test_path("state"), &names, &err));
    guint index = !g_str_has_suffix(names->pdata[0], ".uids");
    return test_path("state/%s", (char *)names->pdata[index]);
}

static uint32_t fresh_uidvalidity(void)
{
    AUTO_SOURCE *source = store_open("maildir", "");
    assert_uids(source, "INBOX", "1");
    return ms_folder_id(store_find(source, "INBOX"))->uidvalidity;
}

START_TEST(a_damaged_map_gets_a_new_identity)
{
    ms_log_set_level(MS_LOG_OFF);
    store_write("cur/private-name", "");
    uint32_t first = fresh_uidvalidity();
    g_autofree char *map = nullptr;
    gsize len;
    ck_assert(g_file_get_contents(map_path(), &map, &len, nullptr));
    ck_assert_ptr_null(memmem(map, len, "private", 7));

    /* What a crash leaves behind the last record is no damage. */
    test_write(map_path(), map, (gssize)len + 1);
    ck_assert_uint_eq(fresh_uidvalidity(), first);
    for (gsize at = 0; at < len; at += 11) {
        test_write(map_path(), map, (gssize)at);
        ck_assert_uint_ne(fresh_uidvalidity(), first);
        map[len - 1 - at] ^= 1;
        test_write(map_path(), map, (gssize)len);
        map[len - 1 - at] ^= 1;
        ck_assert_uint_ne(fresh_uidvalidity(), first);
    }
}
END_TEST

START_TEST(processes_agree_on_uids)
{
    enum {
        WRITERS = 3,
        EACH = 8
    };
    store_write("new/first", "first");
    pid_t children[WRITERS];
    for (int writer = 0; writer < WRITERS; writer++) {
        children[writer] = check_fork();
        if (children[writer] != 0)
            continue;
        struct ms_source *source = store_open("maildir", "");
        for (int i = 0; i < EACH; i++) {
            g_autofree char *name = g_strdup_printf("new/%d.%d", i, writer);
            store_write(name, "");
            struct ms_folder *folder = store_find(source, "INBOX");
            const struct ms_listing *listing;
            assert_ok(ms_folder_list(folder, &listing, &err));
            g_autofree char *path = ms_folder_describe(folder, listing->last_uid);
            test_write(test_path("seen/%d.%d", writer, i), path, -1);
            g_autofree char *uid = g_strdup_printf("%u", listing->last_uid);
            test_write(test_path("uid/%d.%d", writer, i), uid, -1);
        }
        _exit(0);
    }
    for (int writer = 0; writer < WRITERS; writer++)
        assert_child_succeeds(children[writer]);

    AUTO_SOURCE *source = store_open("maildir", "");
    assert_uids(source, "INBOX", "1:25");
    for (int i = 0; i < WRITERS * EACH; i++) {
        g_autofree char *seen = nullptr;
        g_autofree char *uid = nullptr;
        ck_assert(g_file_get_contents(test_path("seen/%d.%d", i / EACH, i % EACH), &seen, 0, 0));
        ck_assert(g_file_get_contents(test_path("uid/%d.%d", i / EACH, i % EACH), &uid, 0, 0));
        g_autofree char *path =
            ms_folder_describe(store_find(source, "INBOX"), g_ascii_strtoull(uid, nullptr, 10));
        ck_assert_str_eq(path, seen);
    }
}
END_TEST

START_TEST(the_stamp_follows_every_change)
{
    store_write("cur/0", "");
    AUTO_SOURCE *source = store_open("maildir", "");
    AUTO_SOURCE *other = store_open("maildir", "");
    uint64_t stamp = store_settled_stamp(source, "INBOX");
    assert_uids(source, "INBOX", "1");
    ck_assert_uint_eq(store_settled_stamp(other, "INBOX"), stamp);
    assert_ok(ms_remove_tree(test_path("state"), &err));
    ck_assert_uint_ne(store_settled_stamp(source, "INBOX"), stamp);

    /* Many of these fall within one tick of the file system's clock. */
    store_write("dovecot-uidlist", "3 V1 N1\n1 :0\n");
    for (int uid = 2; uid < 50; uid++) {
        g_autofree char *record = g_strdup_printf("%d :%d\n", uid, uid);
        g_autofree char *expected = g_strdup_printf("1:%d", uid);
        store_append("dovecot-uidlist", record, strlen(record));
        store_find(source, "INBOX");
        test_write(test_path("mail/cur/%d", uid), "", 0);
        assert_uids(source, "INBOX", expected);
    }
}
END_TEST

enum {
    BUSY_FILES = 1500
};

static G_NORETURN void change_flags_forever(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (unsigned round = 0;; round++) {
        for (int i = 0; i < BUSY_FILES; i++) {
            g_autofree char *from = g_strdup_printf("%d.a-long-host-name:2,%u", i, round);
            g_autofree char *to = g_strdup_printf("%d.a-long-host-name:2,%u", i, round + 1);
            if (rename(from, to) < 0)
                _exit(1);
        }
    }
}

START_TEST(files_being_renamed_are_never_missed)
{
    for (int i = 0; i < BUSY_FILES; i++)
        test_write(test_path("mail/cur/%d.a-long-host-name:2,0", i), "text", -1);
    ck_assert_int_eq(chdir(store_path("cur")), 0);
    pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0)
        change_flags_forever();

    MS_AUTO(ms_watcher_free) struct ms_watcher *watcher = _i == 1 ? ms_watcher_new() : nullptr;
    AUTO_SOURCE *source = store_open("maildir", "");
    ms_source_use_watcher(source, watcher);
    for (uint32_t uid = 1; uid <= 100; uid++) {
        assert_uids(source, "INBOX", "1:1500");
        assert_message(store_find(source, "INBOX"), uid, "text");
    }
    kill(child, SIGKILL);
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFSIGNALED(status));
}
END_TEST

START_TEST(packed_messages)
{
    g_autofree char *text = g_strnfill(200000, 'x');
    char packed[1024];
    size_t len = ZSTD_compress(packed, sizeof packed, text, strlen(text), 1);
    store_append_gzip("cur/1", text);
    store_append_gzip("cur/2", "two ");
    store_append_gzip("cur/2", "members");
    store_append("cur/3", packed, len);
    store_append("cur/4", packed, len - 1);
    store_append_gzip("cur/5", text);
    ck_assert_int_eq(truncate(store_path("cur/5"), 100), 0);
    store_write("cur/6", "BZh91AY&SY");
    store_write("cur/7", "CRYPTED\x03\x07");
    store_write("cur/8", "");
    ck_assert_int_eq(truncate(store_path("cur/8"), MS_MESSAGE_MAX_BYTES + 1), 0);

    AUTO_SOURCE *source = store_open("maildir", "");
    struct ms_folder *folder = store_find(source, "INBOX");
    assert_message(folder, 1, text);
    assert_message(folder, 2, "two members");
    assert_message(folder, 3, text);
    assert_unreadable(folder, 4, MS_INVALID, "cur/4: damaged zstd");
    assert_unreadable(folder, 5, MS_INVALID, "damaged gzip");
    assert_unreadable(folder, 6, MS_INVALID, "bzip2");
    assert_unreadable(folder, 7, MS_INVALID, "mail-crypt");
    assert_unreadable(folder, 8, MS_LIMIT, "larger than");

    const char *bombs[] = {store_path("cur/1"), store_path("cur/3")};
    for (size_t i = 0; i < G_N_ELEMENTS(bombs); i++) {
        g_autofree char *stored = nullptr;
        ck_assert(g_file_get_contents(bombs[i], &stored, &len, nullptr));
        g_autoptr(GString) data = g_string_new_len(stored, (gssize)len);
        assert_fails(ms_unpack(data, strlen(text) - 1, &err), MS_LIMIT, "more than");
        assert_ok(ms_unpack(data, strlen(text), &err));
    }
}
END_TEST

static void write_many(const char *text)
{
    for (int i = 1; i <= 600; i++)
        store_write(test_keep(g_strdup_printf("cur/%d", i)), text);
}

START_TEST(a_file_with_new_content_gets_a_new_uid)
{
    write_many("old");
    AUTO_SOURCE *source = store_open("maildir", "");
    AUTO_SOURCE *other = store_open("maildir", "");
    assert_uids(source, "INBOX", "1:600");
    write_many("newer");
    store_write("new/601", "last");
    assert_uids(source, "INBOX", "601:1201");

    store_settled_stamp(other, "INBOX");
    assert_uids(other, "INBOX", "601:1201");
    store_append("cur/2", "!", 1);
    ms_folder_doubt(store_find(source, "INBOX"));
    assert_uids(source, "INBOX", "601,603:1202");
    assert_uids(other, "INBOX", "601,603:1202");
    assert_message(store_find(other, "INBOX"), 1202, "newer!");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, uidlist_gives_uids_and_identity, 0, 3);
    tcase_add_loop_test(tests, a_damaged_uidlist_is_a_failure, 0, 2);
    tcase_add_test(tests, uidlists_may_be_in_a_control_directory);
    tcase_add_test(tests, our_uids_are_stable_and_never_reused);
    tcase_add_test(tests, a_damaged_map_gets_a_new_identity);
    tcase_add_test(tests, processes_agree_on_uids);
    tcase_add_test(tests, the_stamp_follows_every_change);
    tcase_add_loop_test(tests, files_being_renamed_are_never_missed, 0, 2);
    tcase_add_test(tests, packed_messages);
    tcase_add_test(tests, a_file_with_new_content_gets_a_new_uid);
}
