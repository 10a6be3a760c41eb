/* A daemon that is down or hangs, an index that is lost or stale, and mail that cannot be read. */
#include <signal.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/host_port.h"
#include "dovecot/plugin_fixture.h"
#include "proto/placement.h"
#include "support/attachments.h"
#include "support/yarilo.h"

static void expunge(struct test_imap *imap, const char *uids)
{
    test_imap(imap, "UID STORE %s +FLAGS \\Deleted", uids);
    test_imap(imap, "EXPUNGE");
}

START_TEST(a_killed_daemon_costs_only_speed_and_catches_up)
{
    start((struct setup){.storage = _i == 0 ? "maildir" : "mdbox",
                         .settings = "fts_autoindex = yes\n"});
    deliver(MAIL_WITH_STEM);
    deliver(MAIL_WITH_WORD);
    deliver(MAIL_WITH_WORD);
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1:3");

    test_daemon_kill(&mailseekd);
    deliver(MAIL_WITH_STEM);
    deliver(MAIL_WITH_WORD);
    expunge(imap, "3");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "2,5");
    ck_assert_str_eq(test_imap_search(imap, "NOT " STEM_KEY), "1,4");

    test_daemon_run(&mailseekd);
    deliver(MAIL_WITHOUT);
    test_daemon_wait_indexed(&mailseekd, TEST_USER, "INBOX", 6);
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1:2,4:5");
    /* The expunge that the daemon missed has been made up for. */
    ck_assert_str_eq(daemon_finds(TEST_USER, "delivery"), "INBOX=1:2,4:5");
    finish_despite_errors();
}
END_TEST

static guint count_in_log(const char *text)
{
    g_auto(GStrv) pieces = g_strsplit(test_dovecot_log(&dovecot), text, -1);
    return g_strv_length(pieces) - 1;
}

START_TEST(a_hung_daemon_costs_a_session_one_timeout)
{
    start((struct setup){.settings = "fts_mailseek_timeout = 1s\n"});
    deliver(MAIL_WITH_STEM);
    deliver(MAIL_WITH_WORD);
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    wait_until(strcmp(test_imap_search(imap, STEM_KEY), "1:2") == 0);
    guint failures = count_in_log("cannot search");

    test_process_hold(mailseekd.pid);
    deliver(MAIL_WITH_WORD);
    test_imap(imap, "NOOP");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "2:3");
    ck_assert_str_eq(test_imap_search(imap, "SUBJECT parcels"), "1");
    ck_assert_int_eq(kill(mailseekd.pid, SIGCONT), 0);
    wait_until(strcmp(test_imap_search(imap, STEM_KEY), "1:3") == 0);
    ck_assert_uint_eq(count_in_log("cannot search"), failures + 1);
    finish_despite_errors();
}
END_TEST

START_TEST(a_hung_replica_costs_the_users_of_others_nothing)
{
    start((struct setup){.by_tcp = true, .daemon_config = "  fts_allow_networks: 127.0.0.1\n"});
    g_autofree char *hung = g_strdup_printf("127.0.0.1:%u", test_reserve_port());
    MS_AUTO_FD int listener = -1;
    assert_ok(ms_host_port_listen(hung, &listener, &err));
    g_autoptr(GString) settings = g_string_new("fts_mailseek_timeout = 1s\nfts_mailseek_addr = ");
    const uint32_t replicas = 10; /* enough to part the two users */
    for (uint32_t place = 0; place < replicas; place++)
        g_string_append_printf(
            settings, "%s%s", place == ms_user_replica(TEST_USER, replicas) ? hung : daemon_address,
            place + 1 < replicas ? "," : "\n");
    deliver(MAIL_WITH_STEM);
    test_dovecot_deliver(&dovecot, TEST_OTHER_USER, MAIL_WITH_STEM);
    restart_dovecot((struct setup){.settings = settings->str});
    /* One process serves both, in this order. */
    test_dovecot_write(test_path("both"), TEST_USER "\n" TEST_OTHER_USER "\n");
    test_doveadm_fails(&dovecot,
                       test_keep(g_strdup_printf("index -F '%s' INBOX", test_path("both"))));
    ck_assert_str_eq(daemon_finds(TEST_OTHER_USER, "delivery"), "INBOX=1");
    finish_despite_errors();
}
END_TEST

START_TEST(a_lost_index_is_refilled_past_gaps)
{
    start((struct setup){.engine = _i == 0 ? "lmdb" : "flatcurve"});
    for (int i = 0; i < 6; i++)
        deliver(MAIL_WITH_STEM);
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    expunge(imap, "1,3:4,6");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "2,5");
    lose_indexes();
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "2,5");
    ck_assert_uint_eq(test_daemon_checkpoint(&mailseekd, TEST_USER, "INBOX"), 6);
    finish();
}
END_TEST

START_TEST(rescan_repairs_the_difference_and_optimize_keeps_it)
{
    start((struct setup){.engine = _i == 0 ? "lmdb" : "flatcurve"});
    for (int i = 0; i < 3; i++)
        deliver(MAIL_WITH_STEM);
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    test_imap(imap, "CREATE Old");
    test_imap_append(imap, "Old", MAIL_WITH_STEM);
    test_doveadm(&dovecot, "index -u " TEST_USER " *");

    test_daemon_stop(&mailseekd);
    expunge(imap, "2");
    test_imap(imap, "DELETE Old");
    deliver(MAIL_WITH_STEM);
    ck_assert_ptr_nonnull(
        strstr(test_doveadm_fails(&dovecot, "fts rescan -u " TEST_USER), "fts-mailseek: cannot"));
    test_doveadm_fails(&dovecot, "fts optimize -u " TEST_USER);
    test_doveadm_fails(&dovecot, "index -u " TEST_USER " INBOX");
    test_daemon_run(&mailseekd);
    ck_assert_str_eq(test_daemon_ask(&mailseekd, "EXPUNGE\t" TEST_USER "\tINBOX\t\t0\t1"), "OK");
    ck_assert_str_eq(daemon_finds(TEST_USER, "delivery"), "INBOX=2:3 Old=1");

    test_doveadm(&dovecot, "fts rescan -u " TEST_USER);
    ck_assert_str_eq(daemon_finds(TEST_USER, "delivery"), "INBOX=1,3:4");
    test_doveadm(&dovecot, "fts optimize -u " TEST_USER);
    test_imap(imap, "NOOP");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1,3:4");
    finish_despite_errors();
}
END_TEST

/* New mail is what makes the plugin ask which messages are wanted. */
static const char *deliver_and_search(struct test_imap *imap, const char *keys)
{
    test_imap_append(imap, "INBOX", MAIL_WITHOUT);
    return test_imap_search(imap, keys);
}

START_TEST(mail_below_the_checkpoint_is_pushed_again_when_it_is_wanted)
{
    struct test_decoder *decoder = test_decoder_start(TEST_SCRIPT_UNIX);
    decoder->is_down = true;
    g_autofree char *config = g_strdup_printf("  fts_decoder_driver: script\n"
                                              "  fts_decoder_script_socket_path: %s\n"
                                              "  fts_decoder_pause_ms: 10\n",
                                              decoder->address);
    start((struct setup){.daemon_config = config});
    deliver(test_mail_with("hello", "application/pdf", "a.pdf", "Reconciled ledger"));
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    ck_assert_str_eq(test_imap_search(imap, "BODY ledger"), "");
    ck_assert_uint_eq(test_daemon_checkpoint(&mailseekd, TEST_USER, "INBOX"), 1);
    decoder->is_down = false;
    wait_until(strcmp(deliver_and_search(imap, "BODY ledger"), "1") == 0);
    finish();
}
END_TEST

/* The path of the only message that has been delivered. */
static const char *delivered_file(void)
{
    g_autofree char *dir = g_strconcat(test_dovecot_home(TEST_USER), "/mail/new", nullptr);
    g_autoptr(GPtrArray) names = nullptr;
    assert_ok(ms_list_dir(dir, &names, &err));
    ck_assert_uint_eq(names->len, 1);
    return test_keep(g_build_filename(dir, names->pdata[0], nullptr));
}

START_TEST(an_unreadable_message_holds_up_no_other_and_is_tried_again)
{
    start((struct setup){});
    deliver(MAIL_WITH_STEM);
    const char *file = delivered_file();
    deliver(MAIL_WITH_STEM);
    ck_assert_int_eq(chmod(file, 0), 0);
    const char *output = test_doveadm(&dovecot, "index -u " TEST_USER " INBOX");
    ck_assert_msg(strstr(output, "UID 1 will be tried again") != nullptr, "%s", output);
    ck_assert_str_eq(daemon_finds(TEST_USER, "delivery"), "INBOX=2");
    ck_assert_uint_eq(test_daemon_checkpoint(&mailseekd, TEST_USER, "INBOX"), 2);

    AUTO_IMAP struct test_imap *imap = test_imap_open(&dovecot, TEST_USER);
    test_imap(imap, "EXAMINE INBOX"); /* which leaves the file where it is */
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "2");

    ck_assert_int_eq(chmod(file, 0600), 0);
    test_imap(imap, "SELECT INBOX");
    ck_assert_str_eq(test_imap_search(imap, "BODY deliveries"), "1:2");
    ck_assert_str_eq(test_imap_search(imap, "NOT BODY deliveries"), "");
    ck_assert_str_eq(deliver_and_search(imap, STEM_KEY), "1:2");
    ck_assert_str_eq(daemon_finds(TEST_USER, "delivery"), "INBOX=1:2");
    finish_despite_errors();
}
END_TEST

/* Dovecot opens such a file, and then fails to read it. */
START_TEST(a_message_with_a_wrong_size_in_its_name_holds_up_no_other)
{
    start((struct setup){});
    deliver(MAIL_WITH_STEM);
    test_dovecot_write(
        test_keep(g_strconcat(test_dovecot_home(TEST_USER), "/mail/cur/1.host,S=9:2,", nullptr)),
        MAIL_WITH_STEM);
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    deliver(MAIL_WITH_STEM);
    test_imap(imap, "NOOP");
    test_imap_search(imap, "UID 3 " STEM_KEY);
    ck_assert_uint_eq(test_daemon_checkpoint(&mailseekd, TEST_USER, "INBOX"), 3);
    ck_assert_str_eq(deliver_and_search(imap, STEM_KEY), "1:3");
    finish_despite_errors();
}
END_TEST

START_TEST(a_damaged_message_does_not_hold_the_checkpoint)
{
    start((struct setup){.plugins = by_version("zlib", "mail_compress"),
                         .settings =
                             by_version("zlib_save = gz\n", "mail_compress_write_method = gz\n")});
    deliver(MAIL_WITH_STEM);
    ck_assert_int_eq(truncate(delivered_file(), 30), 0);
    deliver(MAIL_WITH_STEM);
    const char *output = test_doveadm(&dovecot, "index -u " TEST_USER " INBOX");
    ck_assert_msg(strstr(output, "UID 1 is damaged") != nullptr, "%s", output);
    ck_assert_uint_eq(test_daemon_checkpoint(&mailseekd, TEST_USER, "INBOX"), 2);
    ck_assert_str_eq(daemon_finds(TEST_USER, "delivery"), "INBOX=2");
    finish();
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_killed_daemon_costs_only_speed_and_catches_up, 0, 2);
    tcase_add_test(tests, a_hung_daemon_costs_a_session_one_timeout);
    tcase_add_test(tests, a_hung_replica_costs_the_users_of_others_nothing);
    tcase_add_loop_test(tests, a_lost_index_is_refilled_past_gaps, 0, 2);
    tcase_add_loop_test(tests, rescan_repairs_the_difference_and_optimize_keeps_it, 0, 2);
    tcase_add_test(tests, mail_below_the_checkpoint_is_pushed_again_when_it_is_wanted);
    tcase_add_test(tests, an_unreadable_message_holds_up_no_other_and_is_tried_again);
    tcase_add_test(tests, a_message_with_a_wrong_size_in_its_name_holds_up_no_other);
    tcase_add_test(tests, a_damaged_message_does_not_hold_the_checkpoint);
}
