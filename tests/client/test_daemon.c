/* The library and the example programs against a real daemon. */
#include "client/mock.h"

#include <stdlib.h>

#include "e2e/daemon_fixture.h"

#define EXAMPLES TEST_BINARY_DIR "/examples/"

static void deliver(const char *folder, uint32_t uid, const char *subject, const char *body)
{
    g_autofree char *message = g_strdup_printf("From: Billing <billing@example.org>\nSubject: "
                                               "%s\nDate: %u Jan 2026 00:00:00 +0000\n\n%s\n",
                                               subject, uid, body);
    test_deliver(USER, folder, uid, message);
}

static void deliver_samples(void)
{
    deliver("INBOX", 1, "Invoice", "Your invoice is attached.");
    deliver("INBOX", 2, "Lunch", "Say \"soup\" OR (salad) in C:\\menu");
    deliver("INBOX", 3, "Reminder", "Two invoices are open.");
    deliver("Archive", 7, "Old", "Paid with the last invoice.");
}

static struct mailseek *client_of(const struct test_daemon *daemon)
{
    /* A busy machine is no stall. */
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.stall_timeout_ms = 0;
    struct mailseek *client;
    assert_done(mailseek_open(daemon->address, &options, &client, &err));
    return client;
}

static const char *imap_search(struct mailseek *client, uint32_t highest_uid, const char *query)
{
    struct mailseek_mailbox inbox = {"INBOX", test_folder_guid("INBOX"), TEST_UIDVALIDITY};
    struct mailseek_search search = MAILSEEK_SEARCH_INIT;
    search.query = query;
    search.reply = MAILSEEK_REPLY_SCORES;
    struct mailseek_error err = {};
    AUTO_RESULT struct mailseek_result *result = nullptr;
    enum mailseek_outcome outcome =
        mailseek_imap_search(client, USER, &inbox, highest_uid, &search, &result, &err);
    ck_assert_msg(outcome == MAILSEEK_OUTCOME_ANSWERED, "%s", err.text);
    const struct mailseek_folder *folder = mailseek_result_folder(result, 0);
    ck_assert(folder->checkpoint >= highest_uid && folder->maybe.count == 0);
    ck_assert_uint_eq(folder->score_count, mailseek_uids_size(&folder->definite));
    return uids_text(&folder->definite);
}

START_TEST(a_session_outlives_a_restart)
{
    deliver_samples();
    struct test_daemon daemon = test_daemon_start(nullptr);
    AUTO_CLIENT struct mailseek *client = client_of(&daemon);
    ck_assert_str_eq(imap_search(client, 3, "invoice"), "1,3");
    assert_done(mailseek_expunge(client, USER, INBOX, 1, &err));

    test_daemon_stop(&daemon);
    test_daemon_run(&daemon);
    deliver("INBOX", 4, "Final notice", "The invoice is overdue.");
    ck_assert_str_eq(imap_search(client, 4, "invoice"), "3:4");

    char *json;
    assert_done(mailseek_lookup(client, USER, INBOX, "{\"Terms\":[{\"Phrase\":\"is overdue\"}]}",
                                &json, &err));
    ck_assert_str_eq(json,
                     "{\"Definite\":[4],\"Maybe\":null,\"Scores\":[{\"UID\":4,\"Value\":100}]}");
    free(json);
    test_daemon_stop(&daemon);
}
END_TEST

START_TEST(an_operator_sees_folders_and_hits)
{
    deliver_samples();
    struct test_daemon daemon = test_daemon_start(nullptr);
    AUTO_CLIENT struct mailseek *client = client_of(&daemon);
    assert_done(mailseek_ping(client, &err));
    assert_done(mailseek_catch_up(client, USER, INBOX, 3, &err));
    AUTO_RESULT struct mailseek_result *status = nullptr;
    assert_done(mailseek_folders(client, USER, INBOX, &status, &err));
    const struct mailseek_folder *inbox = mailseek_result_folder(status, 0);
    ck_assert(inbox->last_uid == 3 && inbox->indexed == 3 && inbox->pending == 0);
    ck_assert_str_eq(inbox->mailbox.guid, test_folder_guid("INBOX"));
    ck_assert_uint_gt(mailseek_result_summary(status)->index_bytes, 0);

    assert_done(mailseek_rescan(client, USER, nullptr, &err));
    test_daemon_wait_indexed(&daemon, USER, "Archive", 7);
    assert_done(mailseek_optimize(client, USER, &err));
    assert_done(mailseek_check(client, USER, &err));

    struct mailseek_search search = MAILSEEK_SEARCH_INIT;
    search.query = "invoice (";
    AUTO_RESULT struct mailseek_result *page = nullptr;
    assert_gives(mailseek_search(client, USER, nullptr, &search, &page, &err), MAILSEEK_REFUSED,
                 "column 10: ");
    search.query = "body:invoice";
    search.reply = MAILSEEK_REPLY_HITS;
    search.sort = MAILSEEK_SORT_DATE;
    search.snippets = true;
    search.limit = 1;
    assert_done(mailseek_search(client, USER, nullptr, &search, &page, &err));
    ck_assert_uint_eq(mailseek_result_summary(page)->total, 3);
    ck_assert_uint_eq(mailseek_result_summary(page)->hit_count, 1);
    const struct mailseek_hit *hit = mailseek_result_hit(page, 0);
    ck_assert_str_eq(hit->places[0].folder->mailbox.name, "Archive");
    ck_assert_str_eq(hit->subject, "Old");
    ck_assert_uint_eq(hit->highlight_count, 1);
    ck_assert_str_eq(hit->snippet + hit->highlights[0].start, "invoice.");
    test_daemon_stop(&daemon);
}
END_TEST

static void assert_prints(const char *const *command, const char *expected, bool succeeds)
{
    g_autofree char *out = nullptr;
    g_autofree char *log = nullptr;
    int status;
    ck_assert(g_spawn_sync(nullptr, (char **)command, nullptr, 0, nullptr, nullptr, &out, &log,
                           &status, nullptr));
    ck_assert_msg((status == 0) == succeeds, "status %d: %s", status, log);
    ck_assert_str_eq(out, expected);
}

START_TEST(the_examples_deliver_and_search)
{
    deliver_samples();
    struct test_daemon daemon = test_daemon_start(nullptr);
    const char *lmtp[] = {"/bin/sh",
                          "-c",
                          "printf 'Subject: Pushed\\n\\nquince\\n' | \"$0\" \"$@\"",
                          (EXAMPLES "lmtp_deliver"),
                          daemon.address,
                          USER,
                          "INBOX",
                          "4",
                          nullptr};
    const char *imap[] = {(EXAMPLES "imap_search"),          daemon.address, USER, "INBOX", "3",
                          "\"soup\" OR (salad) in C:\\menu", nullptr};
    assert_prints(lmtp, "250 2.0.0 Saved\n", true);
    ck_assert_ptr_nonnull(
        strstr(test_daemon_ask(&daemon, "SEARCH\t" USER "\tINBOX\t\t0\tquince"), "definite=4\t"));
    assert_prints(imap, "* SEARCH 2\n", true);

    test_daemon_stop(&daemon);
    assert_prints(lmtp, "250 2.0.0 Saved\n", true);
    assert_prints(imap, "left to scan: the whole folder\n", false);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_session_outlives_a_restart);
    tcase_add_test(tests, an_operator_sees_folders_and_hits);
    tcase_add_test(tests, the_examples_deliver_and_search);
}
