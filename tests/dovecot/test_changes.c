/* The index follows what happens to mail and folders, in each storage format. */
#include <sys/stat.h>

#include "dovecot/plugin_fixture.h"

static const struct setup setups[] = {
    {.storage = "maildir"},
    {.storage = "mdbox"},
    {.storage = "sdbox", .engine = "flatcurve", .uid_per_user = true},
    {.storage = "mbox"}, /* last, as its folders cannot have children */
};

START_TEST(delivered_and_appended_mail_is_found)
{
    start(setups[_i]);
    deliver(MAIL_WITH_STEM);
    deliver(MAIL_WITHOUT);
    test_dovecot_deliver(&dovecot, TEST_OTHER_USER, MAIL_WITHOUT);
    test_dovecot_deliver(&dovecot, TEST_OTHER_USER, MAIL_WITH_STEM);
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1");
    test_imap_append(imap, "INBOX", MAIL_WITH_STEM);
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1,3");

    AUTO_IMAP struct test_imap *other = test_imap_open(&dovecot, TEST_OTHER_USER);
    test_imap(other, "SELECT INBOX");
    ck_assert_str_eq(test_imap_search(other, STEM_KEY), "2");
    ck_assert_str_eq(daemon_finds(TEST_USER, "delivery"), "INBOX=1,3");
    finish();
}
END_TEST

START_TEST(flags_and_keywords_are_labels)
{
    start(setups[_i]);
    for (int i = 0; i < 3; i++)
        deliver(test_keep(g_strdup_printf("X-Number: %d\r\n" MAIL_WITH_STEM, i)));
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    test_imap(imap, "UID STORE 1 +FLAGS (\\Flagged)");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1:3");
    test_imap(imap, "UID STORE 2:3 +FLAGS.SILENT (\\Flagged $Junk)");
    ck_assert_str_eq(daemon_finds(TEST_USER, "label:flagged"), "INBOX=1:3");
    test_imap(imap, "UID STORE 3 -FLAGS ($Junk)");
    ck_assert_str_eq(daemon_finds(TEST_USER, "label:spam"), "INBOX=2");

    test_imap(imap, "CREATE Archive");
    test_imap(imap, "UID MOVE 2 Archive");
    test_imap(imap, "SELECT Archive");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1");
    ck_assert_str_eq(daemon_finds(TEST_USER, "label:junk"), "Archive=1 INBOX=");
    finish();
}
END_TEST

START_TEST(copies_moves_and_expunges_are_followed)
{
    start(setups[_i]);
    for (int i = 0; i < 4; i++)
        deliver(MAIL_WITH_STEM);
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1:4");
    test_imap(imap, "CREATE Archive");
    test_imap(imap, "UID COPY 1 Archive");
    test_imap(imap, "UID MOVE 2 Archive");
    test_imap(imap, "UID STORE 4 +FLAGS \\Deleted");
    test_imap(imap, "EXPUNGE");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1,3");
    test_imap(imap, "SELECT Archive");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1:2");
    ck_assert_str_eq(daemon_finds(TEST_USER, "delivery"), "Archive=1:2 INBOX=1,3");
    finish();
}
END_TEST

static void assert_finds(struct test_imap *imap, const char *folder, const char *uids)
{
    test_imap(imap, "SELECT %s", folder);
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), uids);
}

START_TEST(a_maildir_copied_with_its_uidlist_has_its_own_answers)
{
    start((struct setup){});
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    test_imap(imap, "CREATE Work");
    test_imap_append(imap, "Work", MAIL_WITH_STEM);
    bool was_indexed = _i == 1;
    if (was_indexed)
        assert_finds(imap, "Work", "1");
    g_autofree char *mail = g_strconcat(test_dovecot_home(TEST_USER), "/mail", nullptr);
    const char *copy[] = {"cp", "-a", ".Work", ".Copy", nullptr};
    ck_assert(g_spawn_sync(mail, (char **)copy, nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr,
                           nullptr, nullptr, nullptr, nullptr));
    test_imap_append(imap, "Work", MAIL_WITH_STEM);
    test_imap_append(imap, "Copy", MAIL_WITHOUT);
    test_imap_append(imap, "Copy", MAIL_WITH_STEM);
    assert_finds(imap, "Copy", "1,3");
    assert_finds(imap, "Work", "1:2");
    test_doveadm(&dovecot, "fts rescan -u " TEST_USER);
    ck_assert_str_eq(daemon_finds(TEST_USER, "delivery"), "Copy=1,3 INBOX= Work=1:2");

    test_imap(imap, "SELECT INBOX");
    test_imap(imap, "RENAME Copy Spare");
    assert_finds(imap, "Spare", "1,3");
    test_imap(imap, "DELETE Work");
    assert_finds(imap, "Spare", "1,3");
    ck_assert_str_eq(daemon_finds(TEST_USER, "delivery"), "INBOX= Spare=1,3");
    finish();
}
END_TEST

START_TEST(a_daemon_that_also_reads_the_maildir_serves_the_plugin)
{
    g_autofree char *config =
        g_strdup_printf("  fts_mail_location: maildir:%s/mail\n", test_dovecot_home("%u"));
    start((struct setup){.daemon_config = config});
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    test_imap(imap, "CREATE Work");
    test_imap_append(imap, "Work", MAIL_WITH_STEM);
    deliver(MAIL_WITHOUT);
    deliver(MAIL_WITH_STEM);
    assert_finds(imap, "Work", "1");
    assert_finds(imap, "INBOX", "2");
    g_autofree char *log = test_daemon_log(&mailseekd);
    ck_assert_msg(strstr(log, "failed") == nullptr, "%.2000s", log);
    finish();
}
END_TEST

START_TEST(folders_are_renamed_and_deleted)
{
    start(setups[_i]);
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    const char *names[] = {"Work", "Work/Tax", "Workshop"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        test_imap(imap, "CREATE %s", names[i]);
        test_imap_append(imap, names[i], MAIL_WITH_STEM);
    }
    test_doveadm(&dovecot, "index -u " TEST_USER " Work*");
    test_imap(imap, "RENAME Work Job");
    ck_assert_str_eq(daemon_finds(TEST_USER, "delivery"), "Job/Tax=1 Job=1 Workshop=1");
    test_imap(imap, "SELECT Job/Tax");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1");

    test_imap(imap, "DELETE Workshop");
    ck_assert_str_eq(daemon_finds(TEST_USER, "delivery"), "Job/Tax=1 Job=1");
    test_imap(imap, "CREATE Workshop");
    test_imap_append(imap, "Workshop", MAIL_WITHOUT);
    test_imap(imap, "SELECT Workshop");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "");
    finish();
}
END_TEST

START_TEST(autoindex_needs_no_search)
{
    start((struct setup){.settings = "fts_autoindex = yes\n"});
    deliver(MAIL_WITH_STEM);
    wait_until(strcmp(daemon_finds(TEST_USER, "delivery"), "INBOX=1") == 0);
    finish();
}
END_TEST

/* One certificate is its own authority, and serves both ends. */
static void make_credentials(const char *secret, const char *certificate, const char *key)
{
    test_dovecot_write(secret, "a secret of enough bytes\n");
    g_autofree char *command =
        g_strdup_printf("openssl req -x509 -nodes -newkey ed25519 -subj /CN=mailseek "
                        "-addext subjectAltName=DNS:mailseek -out '%s' -keyout '%s'",
                        certificate, key);
    g_autofree char *output = nullptr;
    int status;
    ck_assert(g_spawn_command_line_sync(command, nullptr, &output, &status, nullptr));
    ck_assert_msg(status == 0, "%s", output);
    const char *files[] = {secret, certificate, key};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        ck_assert(chown(files[i], -1, test_dovecot_access_group()) == 0 &&
                  chmod(files[i], 0640) == 0);
}

START_TEST(tcp_takes_a_secret_and_certificates)
{
    const char *secret = test_path("dovecot/secret");
    const char *certificate = test_path("dovecot/certificate.pem");
    const char *key = test_path("dovecot/key.pem");
    make_credentials(secret, certificate, key);
    const char *keys[][2] = {{"secret_file", secret},
                             {"tls_cert", certificate},
                             {"tls_key", key},
                             {"tls_ca", certificate},
                             {"tls_server_name", "mailseek"}};
    g_autoptr(GString) daemon_config = g_string_new(nullptr);
    g_autoptr(GString) settings = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_string_append_printf(daemon_config, "  fts_%s: %s\n", keys[i][0], keys[i][1]);
        g_string_append_printf(settings, "fts_mailseek_%s = %s\n", keys[i][0], keys[i][1]);
    }
    start((struct setup){
        .by_tcp = true, .daemon_config = daemon_config->str, .settings = settings->str});
    deliver(MAIL_WITH_STEM);
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1");
    finish();
}
END_TEST

START_TEST(large_compressed_mail_is_pushed_as_plain_text)
{
    start((struct setup){
        .plugins = by_version("zlib", "mail_compress"),
        .settings = by_version("zlib_save = gz\n", "mail_compress_write_method = gz\n"),
    });
    g_autoptr(GString) message = g_string_new(MAIL_WITHOUT);
    for (int i = 0; i < 20000; i++)
        g_string_append_printf(message, "This is line %d of many.\r\n", i);
    g_string_append(message, "Last come the deliveries.\r\n");
    deliver(message->str);
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1");
    finish();
}
END_TEST

START_TEST(users_with_mail_crypt_are_indexed_only_on_request)
{
    struct setup setup = {
        .plugins = "mail_crypt",
        .settings = by_version("mail_crypt_save_version = 0\n", "crypt_write_algorithm =\n")};
    start(setup);
    deliver(MAIL_WITH_STEM);
    deliver(MAIL_WITH_WORD);
    struct test_imap *imap = open_folder("INBOX");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "2");
    test_imap_close(&imap);
    test_doveadm(&dovecot, "index -u " TEST_USER " INBOX");
    ck_assert_str_eq(daemon_finds(TEST_USER, "delivery"), "");
    wait_until(strstr(test_dovecot_log(&dovecot), "set fts_mailseek_index_encrypted") != nullptr);

    setup.settings =
        test_keep(g_strconcat(setup.settings, "fts_mailseek_index_encrypted = yes\n", nullptr));
    restart_dovecot(setup);
    imap = open_folder("INBOX");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1:2");
    test_imap_close(&imap);
    finish_despite_errors();
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_daemon_that_also_reads_the_maildir_serves_the_plugin);
    tcase_add_loop_test(tests, a_maildir_copied_with_its_uidlist_has_its_own_answers, 0, 2);
    tcase_add_loop_test(tests, delivered_and_appended_mail_is_found, 0, G_N_ELEMENTS(setups));
    tcase_add_loop_test(tests, flags_and_keywords_are_labels, 0, G_N_ELEMENTS(setups));
    tcase_add_loop_test(tests, copies_moves_and_expunges_are_followed, 0, G_N_ELEMENTS(setups));
    tcase_add_loop_test(tests, folders_are_renamed_and_deleted, 0, G_N_ELEMENTS(setups) - 1);
    tcase_add_test(tests, autoindex_needs_no_search);
    tcase_add_test(tests, tcp_takes_a_secret_and_certificates);
    tcase_add_test(tests, large_compressed_mail_is_pushed_as_plain_text);
    tcase_add_test(tests, users_with_mail_crypt_are_indexed_only_on_request);
}
