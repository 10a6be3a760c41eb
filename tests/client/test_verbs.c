/* What each call sends, and what it makes of the reply. */
#include "client/mock.h"

#include <stdlib.h>

#include "client/result.h"
#include "proto/line.h"

#define GUID "00112233445566778899aabbccddeeff"

static const struct mailseek_mailbox drafts = {"Entwürfe.a\\b", GUID, 7};

static const char hits_reply[] =
    "OK\ttotal=9\tunsettled=2\tlater=x\tfolder=INBOX\tguid=" GUID "\tuidvalidity=7\tcheckpoint=40"
    "\tdefinite=1:3,9\tmaybe=5\tscores=1:100,9:4\tfolder=a\\tb\tlater=\thit=100\tplaces=0:3,1:8"
    "\tdate=-5\tsize=812\tfrom=Billing\tsubject=a=b\\n\tlater=1\tsnippet=an invoice"
    "\thighlights=0:2,3:10\thit=1\tplaces=1:2\n";

START_TEST(requests_are_as_documented)
{
    AUTO_MOCK struct mock *mock = MOCK("OK\n");
    AUTO_CLIENT struct mailseek *client = mock_client(mock, nullptr);
    assert_done(mailseek_index(client, USER, INBOX, 42, 100, &err));
    assert_done(mailseek_prepend(client, USER, &drafts, UINT32_MAX, &err));
    assert_done(mailseek_expunge(client, USER, INBOX, 17, &err));
    assert_done(mailseek_rescan(client, USER, INBOX, &err));
    assert_done(mailseek_rescan(client, USER, nullptr, &err));
    assert_done(mailseek_optimize(client, USER, &err));
    assert_done(mailseek_check(client, "a\\b", &err));
    static const char *const expected[] = {
        "INDEX\t" USER "\tINBOX\t\t0\t42\t100",
        "PREPEND\t" USER "\tEntwürfe.a\\b\t" GUID "\t7\t4294967295",
        "EXPUNGE\t" USER "\tINBOX\t\t0\t17",
        "RESCAN\t" USER "\tINBOX\t\t0",
        "RESCAN\t" USER "\t\t\t0",
        ("OPTIMIZE\t" USER),
        "CHECK\ta\\\\b",
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(expected); i++)
        ck_assert_str_eq(mock_request(mock, i), expected[i]);
}
END_TEST

START_TEST(what_would_break_a_line_is_never_sent)
{
    AUTO_MOCK struct mock *mock = MOCK("OK\n");
    AUTO_CLIENT struct mailseek *client = mock_client(mock, nullptr);
    struct mailseek_mailbox bad[] = {{"a\tb", "", 0}, {"a\nb", "", 0}, {"a", "\t", 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_gives(mailseek_expunge(client, USER, &bad[i], 1, &err), MAILSEEK_INVALID, "TAB");
    assert_gives(mailseek_optimize(client, "a\nb", &err), MAILSEEK_INVALID, "line break");
    assert_gives(mailseek_optimize(client, nullptr, &err), MAILSEEK_INVALID, "user");
    assert_gives(mailseek_index(client, USER, nullptr, 1, 0, &err), MAILSEEK_INVALID, "folder");
    assert_gives(mailseek_rescan(client, USER, &(struct mailseek_mailbox){.name = ""}, &err),
                 MAILSEEK_INVALID, "folder");
    struct mailseek_result *result;
    assert_gives(mailseek_search(client, USER, nullptr, nullptr, &result, &err), MAILSEEK_INVALID,
                 "query");

    g_autofree char *user = g_strnfill(MS_REQUEST_LINE_MAX - strlen("CHECK\t") + 1, 'u');
    assert_gives(mailseek_check(client, user, &err), MAILSEEK_INVALID, "longer");
    ck_assert_uint_eq(mock_connections(mock), 0);
    assert_done(mailseek_check(client, user + 1, &err));
    ck_assert_uint_eq(strlen(mock_request(mock, 0)), MS_REQUEST_LINE_MAX);
}
END_TEST

START_TEST(status_gives_two_numbers)
{
    AUTO_MOCK struct mock *mock = MOCK("OK\t42\t7\tlater\n", "OK\n", "OK\t42\n", "OK\t-1\t0\n");
    AUTO_CLIENT struct mailseek *client = mock_client(mock, nullptr);
    uint32_t checkpoint;
    uint32_t checksum;
    assert_done(mailseek_checkpoint(client, USER, INBOX, &checkpoint, &checksum, &err));
    ck_assert(checkpoint == 42 && checksum == 7);
    ck_assert_str_eq(mock_request(mock, 0), "STATUS\t" USER "\tINBOX\t\t0");
    for (int i = 0; i < 3; i++) {
        assert_gives(mailseek_checkpoint(client, USER, INBOX, &checkpoint, &checksum, &err),
                     MAILSEEK_BAD_REPLY, "STATUS");
        ck_assert(checkpoint == 0 && checksum == 0);
    }
}
END_TEST

START_TEST(lookup_carries_json_in_base64)
{
    AUTO_MOCK struct mock *mock = MOCK("OK\teyJhIjoxfQ==\n", "OK\n", "OK\t!\n", "OK\tAA==\n");
    AUTO_CLIENT struct mailseek *client = mock_client(mock, nullptr);
    char *json;
    assert_done(mailseek_lookup(client, USER, INBOX, "{\n}", &json, &err));
    ck_assert_str_eq(mock_request(mock, 0), "LOOKUP\t" USER "\tINBOX\t\t0\tewp9");
    ck_assert_str_eq(json, "{\"a\":1}");
    free(json);
    for (int i = 0; i < 3; i++)
        assert_gives(mailseek_lookup(client, USER, INBOX, "{}", &json, &err), MAILSEEK_BAD_REPLY,
                     "LOOKUP");
}
END_TEST

START_TEST(search_sends_escaped_text_and_options)
{
    AUTO_MOCK struct mock *mock = MOCK("OK\tfolder=x\n");
    AUTO_CLIENT struct mailseek *client = mock_client(mock, nullptr);
    struct mailseek_search search = MAILSEEK_SEARCH_INIT;
    search.query = "a\tb\r\n";
    AUTO_RESULT struct mailseek_result *plain = nullptr;
    assert_done(mailseek_search(client, USER, &drafts, &search, &plain, &err));
    ck_assert_str_eq(mock_request(mock, 0),
                     "SEARCH\t" USER "\tEntwürfe.a\\\\b\t" GUID "\t7\ta\\tb\\r\\n");

    search = (struct mailseek_search){
        sizeof search, "x", MAILSEEK_REPLY_HITS, true, true, false, MAILSEEK_SORT_DATE, 20, 10};
    AUTO_RESULT struct mailseek_result *paged = nullptr;
    assert_done(mailseek_search(client, USER, nullptr, &search, &paged, &err));
    ck_assert_str_eq(mock_request(mock, 1),
                     "SEARCH\t" USER "\t\t\t0\tx\tstrict=1\treply=hits\tsort=date\toffset=20"
                     "\tlimit=10\tsnippets=1");
}
END_TEST

START_TEST(a_result_holds_records_and_ignores_later_keys)
{
    AUTO_MOCK struct mock *mock = MOCK(hits_reply);
    AUTO_CLIENT struct mailseek *client = mock_client(mock, nullptr);
    AUTO_RESULT struct mailseek_result *result = nullptr;
    assert_gives(mailseek_folders(client, USER, INBOX, &result, &err), MAILSEEK_BAD_REPLY, "one");
    assert_done(mailseek_folders(client, USER, nullptr, &result, &err));
    const struct mailseek_summary *summary = mailseek_result_summary(result);
    ck_assert(summary->total == 9 && summary->unsettled == 2);
    ck_assert(summary->folder_count == 2 && summary->hit_count == 2);

    const struct mailseek_folder *inbox = mailseek_result_folder(result, 0);
    ck_assert_str_eq(inbox->mailbox.guid, GUID);
    ck_assert(inbox->mailbox.uidvalidity == 7 && inbox->checkpoint == 40);
    ck_assert_str_eq(uids_text(&inbox->definite), "1:3,9");
    ck_assert_uint_eq(mailseek_uids_size(&inbox->definite), 4);
    for (uint32_t uid = 0; uid < 12; uid++)
        ck_assert(mailseek_uids_contain(&inbox->definite, uid) ==
                  ((uid > 0 && uid < 4) || uid == 9));
    ck_assert(inbox->score_count == 2 && inbox->scores[1].uid == 9);

    const struct mailseek_hit *hit = mailseek_result_hit(result, 0);
    ck_assert(hit->relevancy == 100 && hit->date == -5 && hit->size == 812);
    ck_assert(hit->place_count == 2 && hit->places[1].uid == 8);
    ck_assert_str_eq(hit->places[1].folder->mailbox.name, "a\tb");
    ck_assert_str_eq(hit->subject, "a=b\n");
    ck_assert(hit->highlight_count == 2 && hit->highlights[1].end == 10);
    hit = mailseek_result_hit(result, 1);
    ck_assert(hit->snippet == nullptr && *hit->from == '\0');
    ck_assert_ptr_null(mailseek_result_hit(result, 2));
    ck_assert_ptr_null(mailseek_result_folder(result, 2));
}
END_TEST

START_TEST(a_result_that_breaks_a_promise_is_refused)
{
    static const char *const tails[] = {
        "bare",
        "checkpoint=4294967296",
        "definite=3,2",
        "definite=0",
        "maybe=1,",
        "scores=1:0",
        "scores=1:101",
        "scores=2:5,1:5",
        "scores=1",
        "folder=a\\",
        "hit=50",
        "hit=0\tplaces=0:1",
        "hit=50\tplaces=1:1",
        "hit=50\tplaces=0:0",
        "hit=50\tplaces=0:1\thighlights=0:1",
        "hit=50\tplaces=0:1\tsnippet=ab\thighlights=1:3",
        "hit=50\tplaces=0:1\tsnippet=ab\\0cd\thighlights=3:4",
        "hit=50\tplaces=0:1\tsnippet=abcd\thighlights=2:1",
        "hit=50\tplaces=0:1\tsnippet=abcd\thighlights=0:3,2:4",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tails); i++) {
        struct mailseek_result *result;
        char *line = g_strconcat("OK\tfolder=INBOX\t", tails[i], nullptr);
        ck_assert_msg(ms_result_parse(line, &result, nullptr) == MAILSEEK_BAD_REPLY, "%s",
                      tails[i]);
        ck_assert_ptr_null(result);
    }
}
END_TEST

static bool is_usable(const struct mailseek_hit *hit)
{
    bool usable = hit->place_count > 0 && hit->from != nullptr && hit->subject != nullptr;
    for (size_t i = 0; i < hit->place_count; i++)
        usable = usable && hit->places[i].folder->mailbox.name != nullptr;
    for (size_t i = 0; i < hit->highlight_count; i++)
        usable = usable && hit->highlights[i].end <= strlen(hit->snippet);
    return usable;
}

START_TEST(a_damaged_reply_is_refused_or_usable)
{
    static const char noise[] = "\t\t=:,\\0189x";
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int accepted = 0;
    for (int round = 0; round < 20000; round++) {
        char *line = g_strndup(hits_reply, sizeof hits_reply - 2);
        for (int i = 0; i <= round % 3; i++)
            line[g_rand_int_range(random, 2, sizeof hits_reply - 2)] =
                noise[g_rand_int_range(random, 0, sizeof noise)];
        AUTO_RESULT struct mailseek_result *result = nullptr;
        if (ms_result_parse(line, &result, nullptr) != MAILSEEK_OK)
            continue;
        accepted++;
        for (size_t i = 0; i < mailseek_result_summary(result)->hit_count; i++)
            ck_assert(is_usable(mailseek_result_hit(result, i)));
    }
    ck_assert_int_gt(accepted, 1000);
}
END_TEST

START_TEST(a_finished_batch_forgets_flags_that_no_push_took)
{
    AUTO_MOCK struct mock *mock = MOCK("OK\n");
    AUTO_CLIENT struct mailseek *client = mock_client(mock, nullptr);
    MS_AUTO(mailseek_batch_free) struct mailseek_batch *batch = nullptr;
    assert_done(mailseek_batch_new(client, &batch, &err));
    mailseek_batch_next_flags(batch, "$Junk");
    assert_done(mailseek_batch_finish(batch, &err));
    assert_done(mailseek_batch_push(batch, USER, INBOX, 1, 0, nullptr, 0, &err));
    assert_done(mailseek_batch_finish(batch, &err));
    ck_assert_str_eq(mock_request(mock, 0), "PUSH\t" USER "\tINBOX\t\t0\t1\t0");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_finished_batch_forgets_flags_that_no_push_took);
    tcase_add_test(tests, requests_are_as_documented);
    tcase_add_test(tests, what_would_break_a_line_is_never_sent);
    tcase_add_test(tests, status_gives_two_numbers);
    tcase_add_test(tests, lookup_carries_json_in_base64);
    tcase_add_test(tests, search_sends_escaped_text_and_options);
    tcase_add_test(tests, a_result_holds_records_and_ignores_later_keys);
    tcase_add_test(tests, a_result_that_breaks_a_promise_is_refused);
    tcase_add_test(tests, a_damaged_reply_is_refused_or_usable);
}
