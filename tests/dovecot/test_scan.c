/* What the plugin's tests assume of Dovecot's own scan: that it works, and knows no stems. They
 * search by stem to tell the index's answer from the scan's. */
#include "base/scope.h"
#include "dovecot/imap_client.h"

START_TEST(the_scan_finds_substrings_and_no_stems)
{
    struct test_dovecot dovecot = test_dovecot_start((struct test_dovecot_options){});
    test_dovecot_deliver(&dovecot, TEST_USER, "Subject: One\n\nThree deliveries\n.\n");
    MS_AUTO(test_imap_close) struct test_imap *imap = test_imap_open(&dovecot, TEST_USER);
    test_imap_append(imap, "INBOX", "Subject: Two\r\n\r\nOne delivery\r\n");
    test_imap(imap, "SELECT INBOX");
    ck_assert_str_eq(test_imap_search(imap, "BODY liver"), "1:2");
    ck_assert_str_eq(test_imap_search(imap, "BODY delivery"), "2");
    ck_assert_str_eq(test_doveadm(&dovecot, "mailbox status -t -u " TEST_USER " messages INBOX"),
                     "messages=2\n");
    test_dovecot_stop(&dovecot);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, the_scan_finds_substrings_and_no_stems);
}
