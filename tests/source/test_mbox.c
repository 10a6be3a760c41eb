/* Splitting mbox files, and keeping UIDs while they change. */
#include <stdio.h>

#include "store.h"

#define FROM "From billing@example.org Mon Jan  1 10:00:00 2024\n"
#define FRAMED(text) FROM text "\n"
#define ONE "Subject: one\n\nfirst\n"
#define TWO "Subject: two\n\nsecond\n"
#define THREE "Subject: three\n\nthird\n"

/* Enough messages to make a file in which only the appended part is scanned. */
enum {
    FILLER_COUNT = 40,
    FILLER_BYTES = 40000,
};

static char *filler(int number)
{
    g_autofree char *line = g_strnfill(FILLER_BYTES, (char)('a' + number % 26));
    return g_strdup_printf("Subject: filler %02d\n\n%s\n", number, line);
}

static GString *large_mbox(void)
{
    GString *text = g_string_new(nullptr);
    for (int i = 1; i <= FILLER_COUNT; i++) {
        g_autofree char *message = filler(i);
        g_string_append_printf(text, FRAMED("%s"), message);
    }
    return text;
}

START_TEST(separators_of_many_writers)
{
    static const struct {
        const char *line;
        int64_t date;
    } separators[] = {
        {"From 1786@xxx Mon Jan 01 11:00:00 +0100 2024", 1704103200},
        {"From list at example.org  Mon Jan  1 10:00:00 2024", 1704103200},
        {"From - Mon Jan 01 10:00:00 2024", 1704103200},
        {"From MAILER-DAEMON Mon Jan  1 10:00:00 GMT 2024", 1704103200},
        {"From a@example.org Mon Jan  1 12:00:00 2024 +0200", 1704103200},
        {"From a@example.org Mon, 1 Jan 2024 10:00:00 +0000", 1704103200},
        {"From a@example.org 2024-01-01 10:00", 0},
        {"From a@example.org", 0},
        {"From ", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(separators); i++) {
        g_autofree char *text = g_strconcat(separators[i].line, "\n" ONE "\n", nullptr);
        store_append("", text, strlen(text));
    }
    AUTO_SOURCE *source = store_open("mbox", "");
    assert_folders(source, "INBOX");
    assert_uids(source, "INBOX", "1:9");
    for (uint32_t i = 0; i < G_N_ELEMENTS(separators); i++) {
        struct ms_folder *folder = store_find(source, "inbox");
        assert_message(folder, i + 1, ONE);
        struct ms_stored_message message;
        assert_ok(ms_folder_read(folder, i + 1, &message, &err));
        if (separators[i].date != 0)
            ck_assert_int_eq(message.received, separators[i].date);
    }
}
END_TEST

START_TEST(framing_is_removed_and_text_is_kept)
{
#define PROSE "\nFrom here on\nNote: this\n\nFrom 10:00 to 11:00\nRoom: 4\n\n" FROM "was quoted\n"
    store_write("", "\xef\xbb\xbf\r\n \n" FROM "A: b\n\n>From me\n>>From you\n> From\n" PROSE FROM
                    "A: c\r\n\r\ntext\r\n\r\n" FROM "A: d\n\nFrom me");
    AUTO_SOURCE *source = store_open("mbox", "");
    assert_uids(source, "INBOX", "1:3");
    struct ms_folder *folder = store_find(source, "INBOX");
    assert_message(folder, 1, "A: b\n\nFrom me\n>From you\n> From\n" PROSE);
    assert_message(folder, 2, "A: c\r\n\r\ntext\r\n");
    assert_message(folder, 3, "A: d\n\nFrom me");
}
END_TEST

START_TEST(other_files_are_refused)
{
    AUTO_SOURCE *source = store_open("mbox", "");
    const struct ms_listing *listing;
    store_write("", ONE);
    assert_fails(ms_folder_list(store_find(source, "INBOX"), &listing, &err), MS_INVALID,
                 "mail: not an mbox");
    store_write("", "From the beginning,\nthis was prose.\n");
    assert_fails(ms_folder_list(store_find(source, "INBOX"), &listing, &err), MS_INVALID,
                 "not an mbox");
    store_write("", "From a@example.org Mon Jan  1 10:00:00 2024\rSubject: one\r\rfirst\r");
    assert_fails(ms_folder_list(store_find(source, "INBOX"), &listing, &err), MS_INVALID,
                 "CR alone");
    store_write("", "BZh91AY&SY");
    assert_fails(ms_folder_list(store_find(source, "INBOX"), &listing, &err), MS_INVALID, "bzip2");
    store_write("", "");
    assert_uids(source, "INBOX", "");
    store_append_gzip("", FRAMED(ONE));
    ck_assert_int_eq(truncate(store_path(""), 40), 0);
    assert_fails(ms_folder_list(store_find(source, "INBOX"), &listing, &err), MS_INVALID, "early");
}
END_TEST

START_TEST(a_directory_of_files)
{
    store_write("Inbox", FRAMED(ONE));
    store_write("Inbox.msf", "an index");
    store_write("Inbox.lock", "");
    store_write("Trash", "");
    store_write("Work.sbd/Tax.MBOX", FRAMED(TWO));
    store_append_gzip("list/2024-May.txt.gz", FRAMED(THREE));
    test_write(test_path("outside"), FRAMED(ONE), -1);
    store_link("Outside.mbox", "../outside");
    AUTO_SOURCE *source = store_open("mbox", "");
    assert_folders(source, "INBOX|Trash|Work/Tax|list/2024-May.txt");
    assert_message(store_find(source, "Work/Tax"), 1, TWO);
    assert_message(store_find(source, "list/2024-May.txt"), 1, THREE);
    assert_no_folder(source, "Outside");
    store_rename("Trash", "Bin");
    assert_no_folder(source, "Trash");
}
END_TEST

START_TEST(gzip_is_read_in_any_order)
{
    g_autoptr(GString) text = large_mbox();
    store_append_gzip("", text->str);
    AUTO_SOURCE *source = store_open("mbox", "");
    assert_uids(source, "INBOX", "1:40");
    store_append_gzip("", FRAMED(ONE));
    struct ms_folder *folder = store_find(source, "INBOX");
    assert_message(folder, FILLER_COUNT + 1, ONE);
    for (int i = 0; i < FILLER_COUNT; i++) {
        int uid = i * 17 % FILLER_COUNT + 1;
        g_autofree char *expected = filler(uid);
        assert_message(folder, (uint32_t)uid, expected);
    }
}
END_TEST

START_TEST(a_delivery_byte_by_byte)
{
    g_autoptr(GString) text = _i == 0 ? g_string_new(nullptr) : large_mbox();
    uint32_t known = _i == 0 ? 1 : FILLER_COUNT + 1;
    store_write("", g_string_append(text, FRAMED(ONE))->str);
    AUTO_SOURCE *source = store_open("mbox", "");
    assert_message(store_find(source, "INBOX"), known, ONE);

    const struct ms_listing *listing = nullptr;
    struct ms_folder *folder = nullptr;
    for (const char *next = FRAMED(TWO); *next != '\0'; next++) {
        store_append("", next, 1);
        folder = store_find(source, "INBOX");
        assert_ok(ms_folder_list(folder, &listing, &err));
        assert_message(folder, known, ONE);
    }
    ck_assert_uint_eq(ms_uids_size(&listing->uids), known + 1);
    ck_assert_uint_gt(listing->last_uid, known + 1);
    assert_message(folder, listing->last_uid, TWO);
}
END_TEST

START_TEST(a_rewrite_keeps_uids)
{
    store_write("", FRAMED(ONE) FRAMED(TWO) FRAMED(THREE) FRAMED(ONE));
    AUTO_SOURCE *source = store_open("mbox", "");
    assert_uids(source, "INBOX", "1:4");
    struct ms_folder *folder = store_find(source, "INBOX");
    uint32_t uidvalidity = ms_folder_id(folder)->uidvalidity;

    /* The reads come with a listing from before the rewrite. */
    store_write("", FRAMED("Status: RO\nX-Keywords: a\n b\n" THREE) FRAMED(ONE) FRAMED("A: b\n")
                        FRAMED(ONE));
    assert_message(folder, 1, ONE);
    assert_unreadable(folder, 2, MS_NOT_FOUND, "has left");
    assert_message(folder, 3, "Status: RO\nX-Keywords: a\n b\n" THREE);
    assert_uids(source, "INBOX", "1,3:5");

    test_write(test_path("replacement"), FRAMED(TWO) FRAMED(THREE), -1);
    ck_assert_int_eq(rename(test_path("replacement"), store_path("")), 0);
    assert_uids(source, "INBOX", "3,6");
    ck_assert_uint_eq(ms_folder_id(folder)->uidvalidity, uidvalidity);
    store_write("", "");
    assert_unreadable(folder, 3, MS_NOT_FOUND, "has left");
}
END_TEST

START_TEST(a_read_or_a_rescan_uncovers_an_edit_that_looked_like_an_append)
{
    g_autoptr(GString) text = large_mbox();
    store_write("", text->str);
    AUTO_SOURCE *source = store_open("mbox", "");
    assert_uids(source, "INBOX", "1:40");
    g_string_replace(text, "filler 03", "edited 03", 1);
    store_write("", g_string_append(text, FRAMED(ONE))->str);
    uint64_t stamp = store_settled_stamp(source, "INBOX");
    /* Only the end of the file is scanned, so the edit does not show yet. */
    assert_uids(source, "INBOX", "1:41");

    if (_i == 0) {
        assert_unreadable(store_find(source, "INBOX"), 3, MS_NOT_FOUND, "has left");
    } else {
        ms_folder_doubt(store_find(source, "INBOX"));
        assert_uids(source, "INBOX", "1:2,4:42");
    }
    ck_assert_uint_ne(store_settled_stamp(source, "INBOX"), stamp);
    assert_uids(source, "INBOX", "1:2,4:42");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, separators_of_many_writers);
    tcase_add_test(tests, framing_is_removed_and_text_is_kept);
    tcase_add_test(tests, other_files_are_refused);
    tcase_add_test(tests, a_directory_of_files);
    tcase_add_test(tests, gzip_is_read_in_any_order);
    tcase_add_loop_test(tests, a_delivery_byte_by_byte, 0, 2);
    tcase_add_test(tests, a_rewrite_keeps_uids);
    tcase_add_loop_test(tests, a_read_or_a_rescan_uncovers_an_edit_that_looked_like_an_append, 0,
                        2);
}
