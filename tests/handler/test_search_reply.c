/* A result on the wire, byte for byte, and as the client library reads it. */
#include "support/test.h"

#include "client/result.h"
#include "handler/reply.h"
#include "handler/search_reply.h"

#define GUID "00112233445566778899aabbccddeeff"
#define INBOX_RECORD "\tfolder=INBOX\tguid=" GUID "\tuidvalidity=7\tcheckpoint=40"

static struct ms_uid_range definite[] = {{3, 4}, {UINT32_MAX, UINT32_MAX}};
static struct ms_uid_range maybe[] = {{9, 9}};
static const struct ms_uid_score scores[] = {{3, 8}, {4, 4}, {9, 0.001F}, {UINT32_MAX, 8}};

static struct ms_folder_result inbox;
static struct ms_search_result result;

static GArray *array_of(const void *elements, size_t size, size_t count)
{
    return g_array_append_vals(g_array_new(FALSE, FALSE, size), elements, count);
}
#define ARRAY_OF(elements) array_of(elements, sizeof(elements)[0], G_N_ELEMENTS(elements))

static void result_create(void)
{
    inbox = (struct ms_folder_result){
        .name = "INBOX",
        .id = {.guid = GUID, .uidvalidity = 7},
        .checkpoint = 40,
        .definite = {.ranges = definite, .count = G_N_ELEMENTS(definite)},
        .maybe = {.ranges = maybe, .count = G_N_ELEMENTS(maybe)},
        .scores = ARRAY_OF(scores),
    };
    result = (struct ms_search_result){g_ptr_array_new(), g_ptr_array_new(), .total = 3,
                                       .unsettled = 1, .best_score = 8};
    g_ptr_array_add(result.folders, &inbox);
}

static void result_free(void)
{
    g_array_unref(inbox.scores);
    g_ptr_array_unref(result.folders);
    g_ptr_array_unref(result.hits);
}

static void assert_lookup_json(const char *expected)
{
    g_autoptr(GString) reply = g_string_new(nullptr);
    ms_lookup_reply(&result, reply);
    g_autofree char *base64 = g_base64_encode((const guchar *)expected, strlen(expected));
    ck_assert(reply->str[0] == '\t');
    ck_assert_str_eq(reply->str + 1, base64);
}

START_TEST(lookup_has_yarilos_form)
{
    assert_lookup_json("{\"Definite\":[3,4,4294967295],\"Maybe\":[9],\"Scores\":["
                       "{\"UID\":3,\"Value\":100},{\"UID\":4,\"Value\":50},"
                       "{\"UID\":9,\"Value\":1},{\"UID\":4294967295,\"Value\":100}]}");
    inbox.definite.count = inbox.maybe.count = 0;
    g_array_set_size(inbox.scores, 0);
    assert_lookup_json("{\"Definite\":null,\"Maybe\":null,\"Scores\":null}");
}
END_TEST

START_TEST(sets_are_ranges)
{
    g_autoptr(GString) reply = g_string_new(nullptr);
    ms_search_reply(&result, MS_REPLY_SCORES, reply);
    ck_assert_str_eq(reply->str, "\tunsettled=1" INBOX_RECORD "\tdefinite=3:4,4294967295\tmaybe=9"
                                 "\tscores=3:100,4:50,9:1,4294967295:100");
}
END_TEST

START_TEST(text_from_mail_stays_in_its_field)
{
    struct ms_folder_result other = {.name = "a\tb"};
    g_ptr_array_add(result.folders, &other);
    const struct ms_hit_place places[] = {{&other, 2}, {&inbox, 3}};
    const struct ms_highlight highlights[] = {{2, 3}};
    g_autoptr(GArray) place_array = ARRAY_OF(places);
    g_autoptr(GArray) highlight_array = ARRAY_OF(highlights);
    struct ms_hit hit = {place_array,     4,      -1, 812, "\\", "\thit=1\n", "\r\\fee",
                         highlight_array, nullptr};
    g_ptr_array_add(result.hits, &hit);

    GString *reply = g_string_new("OK");
    ms_search_reply(&result, MS_REPLY_HITS, reply);
    ck_assert_str_eq(reply->str,
                     "OK\ttotal=3\tunsettled=1" INBOX_RECORD
                     "\tfolder=a\\tb\tguid=\tuidvalidity=0\tcheckpoint=0"
                     "\thit=50\tplaces=1:2,0:3\tdate=-1\tsize=812\tfrom=\\\\\tsubject=\\thit=1\\n"
                     "\tsnippet=\\r\\\\fee\thighlights=2:5");

    MS_AUTO(mailseek_result_free) struct mailseek_result *parsed = nullptr;
    ck_assert_int_eq(ms_result_parse(g_string_free(reply, FALSE), &parsed, nullptr), MAILSEEK_OK);
    ck_assert_uint_eq(mailseek_result_summary(parsed)->hit_count, 1);
    const struct mailseek_hit *got = mailseek_result_hit(parsed, 0);
    ck_assert_str_eq(got->subject, hit.subject);
    ck_assert_str_eq(got->snippet + got->highlights[0].start, "fee");
    ck_assert_str_eq(got->places[0].folder->mailbox.name, other.name);
}
END_TEST

START_TEST(relevancy_rises_from_1_to_100)
{
    uint32_t previous = ms_relevancy(0, 1000);
    ck_assert_uint_eq(previous, 1);
    for (int score = 1; score <= 1000; score++) {
        uint32_t relevancy = ms_relevancy((float)score, 1000);
        ck_assert(relevancy == previous || relevancy == previous + 1);
        previous = relevancy;
    }
    ck_assert_uint_eq(previous, 100);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, result_create, result_free);
    tcase_add_test(tests, lookup_has_yarilos_form);
    tcase_add_test(tests, sets_are_ranges);
    tcase_add_test(tests, text_from_mail_stays_in_its_field);
    tcase_add_test(tests, relevancy_rises_from_1_to_100);
}
