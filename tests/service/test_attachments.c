/* What searches answer while attachments are missing, and how they are completed. */
#include "service/fixture.h"
#include "service/indexing/push.h"
#include "support/attachments.h"

static struct test_decoder *mock;

static void configure_with_mock(int engine)
{
    mock = test_decoder_start(TEST_SCRIPT_UNIX);
    fixture_configure(engine);
    assert_ok(ms_config_override(config, "fts_decoder_script_addr", mock->address, &err));
    assert_ok(ms_config_override(config, "fts_decoder_driver", "script", &err));
    config->decoder.pause_ms = 0;
}

/* Indexes 1 with "ledger" in its attachment and 2 with none, while the decoder is down. */
static void start_incomplete(int engine)
{
    configure_with_mock(engine);
    fixture_open();
    mock->is_down = true;
    test_deliver(USER, "INBOX", 1,
                 test_mail_with("hello", "application/pdf", "a.pdf", "the ledger"));
    deliver("INBOX", 2, "Plain", "goodbye");
    ck_assert_uint_eq(index_folder("INBOX"), 2);
    ck_assert_uint_eq(checkpoint(FOLDER("INBOX")), 2);
    ck_assert(ms_service_take_followup(service).complete);
}

static void assert_completes(uint32_t completed, uint32_t remaining)
{
    struct ms_completion result;
    assert_ok(ms_service_complete(service, USER, nullptr, &result, &err));
    ck_assert_uint_eq(result.completed, completed);
    ck_assert_uint_eq(result.remaining, remaining);
}

/* With a new service that cannot scan, so that only the index answers. */
static void assert_indexed(const char *folder, const char *query, const char *expected)
{
    config->scan_time_ms = 0;
    fixture_open();
    ck_assert_str_eq(search(folder, query), expected);
}

START_TEST(a_missing_part_leaves_a_maybe_unless_the_answer_is_certain)
{
    start_incomplete(_i);
    for (int scans = 1; scans >= 0; scans--) {
        config->scan_time_ms *= scans;
        ck_assert_str_eq(search("INBOX", "ledger"), " ?1");
        ck_assert_str_eq(search("INBOX", "-ledger"), "2 ?1");
        ck_assert_str_eq(search("INBOX", "hello"), "1");
        ck_assert_str_eq(search("INBOX", "-hello"), "2");
        ck_assert_str_eq(search("INBOX", "hello OR ledger"), "1");
        ck_assert_str_eq(search("INBOX", "hello -ledger"), " ?1");
        ck_assert_str_eq(search("INBOX", "subject:plain ledger"), "");
        ck_assert_str_eq(search("INBOX", "-subject:plain"), "1");
    }
}
END_TEST

START_TEST(the_scan_and_snippets_use_the_decoder)
{
    start_incomplete(_i);
    mock->is_down = false;
    ck_assert_str_eq(search("INBOX", "-ledger"), "2");
    assert_completes(1, 0);
    fixture_open();
    MS_AUTO(ms_search_result_free)
    struct ms_search_result *result =
        search_with((struct ms_search){.reply = MS_REPLY_HITS, .snippets = true}, "ledger");
    ck_assert_uint_eq(result->hits->len, 1);
    ck_assert_str_eq(((struct ms_hit *)result->hits->pdata[0])->snippet, "the ledger");
}
END_TEST

START_TEST(copies_are_completed_when_the_decoder_is_back)
{
    start_incomplete(_i);
    test_deliver(USER, "Copies", 7,
                 test_mail_with("hello", "application/pdf", "a.pdf", "the ledger"));
    index_folder("Copies");
    assert_completes(0, 2);
    mock->is_down = false;
    ck_assert_uint_eq(index_folder("INBOX"), 0);
    assert_completes(2, 0);
    ck_assert_uint_eq(mock->parts, 1);
    assert_indexed("INBOX", "ledger", "1");
    assert_indexed("Copies", "ledger", "7");
    assert_indexed("INBOX", "absent", "");
    tidy(true);
    assert_ok(ms_service_check(service, USER, &err));
}
END_TEST

START_TEST(a_service_that_may_wait_completes_in_its_passes)
{
    start_incomplete(_i);
    mock->is_down = false;
    ms_service_wait_for_decoder(service);
    ck_assert_uint_eq(index_folder("INBOX"), 1);
    assert_indexed("INBOX", "ledger", "1");
}
END_TEST

START_TEST(a_refused_part_ends_its_retries)
{
    start_incomplete(_i);
    expunge("INBOX", 1);
    test_deliver(USER, "INBOX", 3, test_mail_with("hello", "a/b", "", "reply:ERROR\tno\n"));
    index_folder("INBOX");
    mock->is_down = false;
    assert_completes(0, 1);
    assert_completes(0, 1);
    assert_completes(1, 0);
    assert_indexed("INBOX", "-absent hello", "3");
}
END_TEST

static void push_ledger(const struct ms_mailbox_ref *inbox)
{
    const char *mail = test_mail_with("hello", "application/pdf", "a.pdf", "the ledger");
    struct ms_pushed pushed = {1, .message = {.data = mail, .len = strlen(mail)}};
    size_t done;
    assert_ok(
        ms_service_push(service, USER, inbox, &(struct ms_push){&pushed, .count = 1}, &done, &err));
}

START_TEST(pushed_mail_is_completed_by_a_decoder_that_is_always_late)
{
    configure_with_mock(_i);
    g_clear_pointer(&config->mail_location, g_free);
    fixture_open();
    struct ms_mailbox_ref inbox = {"INBOX", test_folder_guid("INBOX"), TEST_UIDVALIDITY};
    mock->delay_ms = 300;
    push_ledger(&inbox);
    ck_assert_str_eq(lookup(&inbox, "ledger"), " ?1");
    while (strcmp(lookup(&inbox, "ledger"), "1") != 0)
        push_ledger(&inbox);
    ck_assert_str_eq(lookup(&inbox, "absent"), "");
    ms_service_close(&service);
}
END_TEST

START_TEST(hits_show_excluded_headers)
{
    fixture_start(_i);
    deliver("INBOX", 1, "Budget", "hello");
    index_folder("INBOX");
    assert_ok(ms_config_override(config, "fts_header_excludes", "*", &err));
    fixture_open();
    ck_assert_uint_eq(index_folder("INBOX"), 1);
    ck_assert_str_eq(search("INBOX", "budget OR from:office"), "");
    MS_AUTO(ms_search_result_free)
    struct ms_search_result *result =
        search_with((struct ms_search){.reply = MS_REPLY_HITS}, "hello");
    const struct ms_hit *hit = result->hits->pdata[0];
    ck_assert_str_eq(hit->subject, "Budget");
    ck_assert_str_eq(hit->from, "Office <office@example.org>");
}
END_TEST

void test_register(TCase *tests)
{
    add_engine_test(tests, a_missing_part_leaves_a_maybe_unless_the_answer_is_certain);
    add_engine_test(tests, the_scan_and_snippets_use_the_decoder);
    add_engine_test(tests, copies_are_completed_when_the_decoder_is_back);
    add_engine_test(tests, a_service_that_may_wait_completes_in_its_passes);
    add_engine_test(tests, a_refused_part_ends_its_retries);
    add_engine_test(tests, pushed_mail_is_completed_by_a_decoder_that_is_always_late);
    add_engine_test(tests, hits_show_excluded_headers);
}
