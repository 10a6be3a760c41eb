/* Catching up, and each outcome of an IMAP search. */
#include "client/mock.h"

#include "client/transport.h"

#define SEARCH_REQUEST "SEARCH\t" USER "\tINBOX\t\t0\tx"
#define LAGS_AT_5 "OK\tfolder=INBOX\tcheckpoint=5\n"

enum {
    HIGHEST_UID = 10,
    SHORT_MS = 20,
};

struct attempt {
    enum mailseek_outcome outcome;
    struct mailseek_error err;
    struct mailseek_result *result;
};

static void attempt_clear(struct attempt *attempt)
{
    mailseek_result_free(&attempt->result);
}
#define AUTO_ATTEMPT MS_AUTO(attempt_clear)

static struct attempt search_with(struct mailseek *client)
{
    struct mailseek_search search = MAILSEEK_SEARCH_INIT;
    search.query = "x";
    struct attempt attempt = {};
    attempt.outcome = mailseek_imap_search(client, USER, INBOX, HIGHEST_UID, &search,
                                           &attempt.result, &attempt.err);
    return attempt;
}

static struct attempt search_mock(const struct mock *mock, const struct mailseek_options *options)
{
    AUTO_CLIENT struct mailseek *client = mock_client(mock, options);
    return search_with(client);
}

static const struct mailseek_folder *folder_of(const struct attempt *attempt)
{
    ck_assert_ptr_nonnull(attempt->result);
    return mailseek_result_folder(attempt->result, 0);
}

START_TEST(a_current_index_costs_one_round_trip)
{
    AUTO_MOCK struct mock *mock = MOCK("OK\tfolder=INBOX\tcheckpoint=10\tdefinite=3\tmaybe=4\n");
    AUTO_ATTEMPT struct attempt attempt = search_mock(mock, nullptr);
    ck_assert_int_eq(attempt.outcome, MAILSEEK_OUTCOME_ANSWERED);
    ck_assert_str_eq(uids_text(&folder_of(&attempt)->definite), "3");
    ck_assert_str_eq(uids_text(&folder_of(&attempt)->maybe), "4");
    ck_assert_uint_eq(mock_request_count(mock), 1);
    ck_assert_str_eq(mock_request(mock, 0), SEARCH_REQUEST "\tmin_checkpoint=10");
}
END_TEST

START_TEST(a_lagging_index_is_caught_up_first)
{
    AUTO_MOCK struct mock *mock = MOCK(LAGS_AT_5, "OK\n", "OK\t7\t1\n", "OK\t11\t1\n",
                                       "OK\tfolder=INBOX\tcheckpoint=11\tdefinite=9\n");
    AUTO_ATTEMPT struct attempt attempt = search_mock(mock, nullptr);
    ck_assert_int_eq(attempt.outcome, MAILSEEK_OUTCOME_ANSWERED);
    ck_assert_str_eq(uids_text(&folder_of(&attempt)->definite), "9");
    ck_assert_str_eq(uids_text(&folder_of(&attempt)->maybe), "");
    ck_assert_str_eq(mock_request(mock, 1), "PREPEND\t" USER "\tINBOX\t\t0\t10");
    ck_assert_str_eq(mock_request(mock, 3),
                     "STATUS\t" USER "\tINBOX\t\t0\twait_uid=8\twait_ms=500");
    ck_assert_str_eq(mock_request(mock, 4), SEARCH_REQUEST);
}
END_TEST

/* A daemon whose checkpoint starts at 5 and rises by *step with each STATUS. */
static char *lagging_daemon(void *step, const char *request, size_t len [[maybe_unused]])
{
    static unsigned checkpoint = 5;
    if (g_str_has_prefix(request, "STATUS"))
        return g_strdup_printf("OK\t%u\t1", checkpoint += *(unsigned *)step);
    if (g_str_has_prefix(request, "SEARCH"))
        return g_strdup_printf("OK\tfolder=INBOX\tcheckpoint=%u\tdefinite=2,8", checkpoint);
    return g_strdup("OK");
}

static struct mailseek *lagging_client(unsigned *step, const struct mailseek_options *options)
{
    struct mailseek *client;
    assert_done(ms_client_open_transport(lagging_daemon, step, options, &client, &err));
    return client;
}

START_TEST(a_stall_means_scan_or_retry)
{
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.search_timeout_ms = 0;
    options.stall_timeout_ms = SHORT_MS;
    unsigned step = 0;
    AUTO_CLIENT struct mailseek *scanner = lagging_client(&step, &options);
    AUTO_ATTEMPT struct attempt scan = search_with(scanner);
    ck_assert_int_eq(scan.outcome, MAILSEEK_OUTCOME_SCAN);
    ck_assert_int_eq(scan.err.status, MAILSEEK_LAGGING);
    ck_assert_str_eq(scan.err.text, "the index has stalled at UID 5 of 10");
    ck_assert_str_eq(uids_text(&folder_of(&scan)->maybe), "6:7,9:10");

    options.search_read_fallback = false;
    AUTO_CLIENT struct mailseek *retrier = lagging_client(&step, &options);
    AUTO_ATTEMPT struct attempt retry = search_with(retrier);
    ck_assert_int_eq(retry.outcome, MAILSEEK_OUTCOME_RETRY);
    ck_assert_int_eq(retry.err.status, MAILSEEK_LAGGING);
    ck_assert_ptr_null(retry.result);
}
END_TEST

START_TEST(progress_is_no_stall_but_ends_with_the_timeout)
{
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.search_timeout_ms = 10 * SHORT_MS;
    options.stall_timeout_ms = 5 * SHORT_MS;
    unsigned step = 1;
    AUTO_CLIENT struct mailseek *client = lagging_client(&step, &options);
    assert_done(mailseek_catch_up(client, USER, INBOX, 6, &err));
    assert_gives(mailseek_catch_up(client, USER, INBOX, UINT32_MAX, &err), MAILSEEK_LAGGING,
                 "still only");
}
END_TEST

START_TEST(a_failure_at_any_step_is_no_lag)
{
    const char *script[] = {LAGS_AT_5, "OK\n", "OK\t10\t1\n", nullptr, nullptr};
    script[_i] = "NO\tdisk on fire\n";
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    for (int fallback = 0; fallback < 2; fallback++) {
        options.search_read_fallback = fallback;
        AUTO_MOCK struct mock *mock = mock_start(AF_UNIX, script);
        AUTO_ATTEMPT struct attempt attempt = search_mock(mock, &options);
        ck_assert_int_eq(attempt.outcome,
                         fallback ? MAILSEEK_OUTCOME_SCAN : MAILSEEK_OUTCOME_FAILED);
        ck_assert_int_eq(attempt.err.status, MAILSEEK_REFUSED);
        ck_assert_ptr_null(attempt.result);
        ck_assert_uint_eq(mock_request_count(mock), _i + 1);
    }
}
END_TEST

START_TEST(a_daemon_that_hangs_while_catching_up_is_given_up)
{
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.call_timeout_ms = 0;
    options.search_timeout_ms = SHORT_MS;
    AUTO_MOCK struct mock *mock = MOCK(LAGS_AT_5, "OK\n", MOCK_SILENCE);
    AUTO_ATTEMPT struct attempt attempt = search_mock(mock, &options);
    ck_assert_int_eq(attempt.outcome, MAILSEEK_OUTCOME_SCAN);
    ck_assert_int_eq(attempt.err.status, MAILSEEK_TIMEOUT);
}
END_TEST

static const struct {
    const char *sets;
    const char *maybe;
} unindexed[] = {
    {"checkpoint=0", "1:10"},
    {"checkpoint=5\tdefinite=4:6,10\tmaybe=2", "2,7:9"},
    {"checkpoint=5\tdefinite=1:4294967295", ""},
    {"checkpoint=5\tmaybe=3:12,20", "3:12,20"},
    {"checkpoint=5\tdefinite=7,9\tmaybe=8", "6,8,10"},
};

START_TEST(without_catching_up_unindexed_mail_is_a_maybe)
{
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.search_add_missing = false;
    g_autofree char *reply = g_strdup_printf("OK\tfolder=INBOX\t%s\n", unindexed[_i].sets);
    AUTO_MOCK struct mock *mock = MOCK(reply);
    AUTO_ATTEMPT struct attempt attempt = search_mock(mock, &options);
    ck_assert_int_eq(attempt.outcome, MAILSEEK_OUTCOME_ANSWERED);
    ck_assert_str_eq(uids_text(&folder_of(&attempt)->maybe), unindexed[_i].maybe);
    ck_assert_uint_eq(mock_request_count(mock), 1);
    ck_assert_str_eq(mock_request(mock, 0), SEARCH_REQUEST);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_current_index_costs_one_round_trip);
    tcase_add_test(tests, a_lagging_index_is_caught_up_first);
    tcase_add_test(tests, a_stall_means_scan_or_retry);
    tcase_add_test(tests, progress_is_no_stall_but_ends_with_the_timeout);
    tcase_add_loop_test(tests, a_failure_at_any_step_is_no_lag, 0, 4);
    tcase_add_test(tests, a_daemon_that_hangs_while_catching_up_is_given_up);
    tcase_add_loop_test(tests, without_catching_up_unindexed_mail_is_a_maybe, 0,
                        G_N_ELEMENTS(unindexed));
}
