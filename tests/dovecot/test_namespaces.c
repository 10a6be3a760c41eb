/* Virtual, shared and public folders. */
#include "dovecot/plugin_fixture.h"

static void start_with_all_mail(const char *storage)
{
    const char *location =
        by_version("location = virtual:~/virtual", "mail_driver = virtual\n mail_path = ~/virtual");
    start((struct setup){
        .storage = storage,
        .plugins = "virtual",
        .extra_config = test_keep(g_strdup_printf(
            "namespace virtual {\n prefix = Virtual/\n separator = /\n %s\n}\n", location)),
    });
    test_dovecot_write(test_keep(g_strconcat(test_dovecot_home(TEST_USER),
                                             "/virtual/All/dovecot-virtual", nullptr)),
                       "*\n  all\n");
}

/* Each message joins the virtual folder before the next comes, so its UID there is known. */
static struct test_imap *fill_all_mail(void)
{
    struct test_imap *imap = test_imap_open(&dovecot, TEST_USER);
    test_imap(imap, "CREATE Archive");
    const char *mail[][2] = {
        {"INBOX", MAIL_WITH_STEM},
        {"Archive", MAIL_WITHOUT},
        {"Archive", "Subject: Deliveries\r\n\r\nDeliveries, deliveries.\r\n"},
        {"INBOX", MAIL_WITHOUT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mail); i++) {
        test_imap_append(imap, mail[i][0], mail[i][1]);
        test_imap(imap, "SELECT Virtual/All");
    }
    return imap;
}

START_TEST(a_virtual_folder_searches_all_mail)
{
    start_with_all_mail(_i == 0 ? "maildir" : "mdbox");
    AUTO_IMAP struct test_imap *imap = fill_all_mail();
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1,3");
    ck_assert_str_eq(test_imap_search(imap, "NOT " STEM_KEY), "2,4");
    ck_assert_str_eq(test_imap_search(imap, "OR UID 4 (SUBJECT parcels " STEM_KEY ")"), "1,4");
    const char *sorted = test_imap(imap, "UID SORT (RELEVANCY) UTF-8 TEXT deliveries");
    ck_assert_msg(strstr(sorted, "* SORT 3 1\r") != nullptr, "%s", sorted);

    deliver(MAIL_WITH_STEM);
    test_imap(imap, "SELECT Virtual/All");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1,3,5");
    test_imap(imap, "UID STORE 3 +FLAGS \\Deleted");
    test_imap(imap, "EXPUNGE");
    ck_assert_str_eq(daemon_finds(TEST_USER, "delivery"), "Archive= INBOX=1,3");
    test_doveadm(&dovecot, "fts rescan -u " TEST_USER);
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1,5");
    finish();
}
END_TEST

START_TEST(a_virtual_folder_refills_a_lost_index)
{
    start_with_all_mail(nullptr);
    AUTO_IMAP struct test_imap *imap = fill_all_mail();
    ck_assert_str_eq(test_imap_search(imap, "BODY soup"), "2,4");
    lose_indexes();
    ck_assert_str_eq(test_imap_search(imap, "BODY soup"), "2,4");
    wait_until(strcmp(daemon_finds(TEST_USER, "soup"), "Archive=1 INBOX=2") == 0);
    finish();
}
END_TEST

START_TEST(a_virtual_folder_may_be_defined_by_text)
{
    start_with_all_mail(nullptr);
    test_dovecot_write(test_keep(g_strconcat(test_dovecot_home(TEST_USER),
                                             "/virtual/Due/dovecot-virtual", nullptr)),
                       "*\n  " STEM_KEY "\n");
    AUTO_IMAP struct test_imap *imap = fill_all_mail();
    test_imap(imap, "SELECT Virtual/Due");
    ck_assert_str_eq(test_imap_search(imap, "ALL"), "1:2");
    deliver(MAIL_WITHOUT);
    deliver(MAIL_WITH_STEM);
    test_imap(imap, "SELECT Virtual/Due");
    ck_assert_str_eq(test_imap_search(imap, "ALL"), "1:3");
    ck_assert_str_eq(test_imap_search(imap, "BODY soup"), "");
    finish();
}
END_TEST

START_TEST(a_shared_folder_is_in_its_owners_index)
{
    g_autofree char *namespace =
        g_strconcat("namespace shared {\n type = shared\n separator = /\n",
                    by_version(" prefix = Shared/%%u/\n location = maildir:%%h/mail\n",
                               " prefix = Shared/$user/\n mail_path = %{owner_home}/mail\n"),
                    "}\n", nullptr);
    start((struct setup){.plugins = "acl",
                         .settings = by_version("acl = vfile\n", "acl_driver = vfile\n"),
                         .extra_config = namespace});
    AUTO_IMAP struct test_imap *owner = test_imap_open(&dovecot, TEST_OTHER_USER);
    test_imap(owner, "CREATE Team");
    test_imap_append(owner, "Team", MAIL_WITHOUT);
    test_imap_append(owner, "Team", MAIL_WITH_STEM);
    test_imap_append(owner, "INBOX", MAIL_WITH_STEM);
    test_doveadm(&dovecot, "acl set -u " TEST_OTHER_USER " Team user=" TEST_USER " lookup read");
    test_doveadm(&dovecot, "index -u " TEST_OTHER_USER " INBOX");

    AUTO_IMAP struct test_imap *reader = open_folder("Shared/" TEST_OTHER_USER "/Team");
    ck_assert_str_eq(test_imap_search(reader, STEM_KEY), "2");
    ck_assert_str_eq(daemon_finds(TEST_USER, "delivery"), "");
    ck_assert_str_eq(daemon_finds(TEST_OTHER_USER, "delivery"), "INBOX=1 Team=2");
    finish();
}
END_TEST

START_TEST(a_public_folder_has_one_index_for_all_readers)
{
    const char *path = test_path("dovecot/home/public");
    start((struct setup){
        .extra_config = test_keep(g_strconcat(
            "namespace public {\n type = public\n separator = /\n prefix = Public/\n",
            by_version(" location = maildir:", " mail_path = "), path, "\n}\n", nullptr)),
    });
    AUTO_IMAP struct test_imap *writer = test_imap_open(&dovecot, TEST_OTHER_USER);
    test_imap(writer, "CREATE Public/News");
    test_imap_append(writer, "Public/News", MAIL_WITH_STEM);
    test_doveadm(&dovecot, "index -u " TEST_OTHER_USER " Public/News");
    /* This command only looks, and indexes nothing. */
    const char *found =
        test_doveadm(&dovecot, "fts lookup -u " TEST_USER " mailbox Public/News body delivery");
    ck_assert_str_eq(found, "Public/News: 1\n");
    ck_assert_str_eq(daemon_finds(TEST_OTHER_USER, "delivery"), "");
    finish();
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_virtual_folder_searches_all_mail, 0, 2);
    tcase_add_test(tests, a_virtual_folder_refills_a_lost_index);
    tcase_add_test(tests, a_virtual_folder_may_be_defined_by_text);
    tcase_add_test(tests, a_shared_folder_is_in_its_owners_index);
    tcase_add_test(tests, a_public_folder_has_one_index_for_all_readers);
}
