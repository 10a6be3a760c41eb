/* Request lines: what is accepted, where it goes, and the text of each refusal. */
#include "support/test.h"

#include "base/scope.h"
#include "handler/request.h"
#include "handler/search_options.h"
#include "proto/line.h"
#include "support/caps.h"

#define GUID "00112233445566778899aabbccddeeff"
#define AUTO_REQUEST MS_AUTO(ms_request_clear)

static struct ms_request parse(const char *line)
{
    struct ms_request request;
    assert_ok(ms_request_parse(line, strlen(line), &request, &err));
    return request;
}

static void assert_refused(const char *line, size_t len, const char *text)
{
    struct ms_request request;
    struct ms_error err;
    ck_assert_msg(ms_request_parse(line, len, &request, &err) != MS_OK, "accepted: %s", line);
    ck_assert_str_eq(err.text, text);
}

START_TEST(each_verb_has_its_route)
{
    static const struct {
        const char *line;
        enum ms_verb verb;
        enum ms_route route;
    } cases[] = {
        {"VERSION\t1", MS_VERB_VERSION, MS_ROUTE_SUPERVISOR},
        {"INDEX\tu\tINBOX\t\t0\t5\t0", MS_VERB_INDEX, MS_ROUTE_SUPERVISOR},
        {"PREPEND\tu\tINBOX\t\t0\t5", MS_VERB_PREPEND, MS_ROUTE_SUPERVISOR},
        {"STATUS\tu\tINBOX\t\t0", MS_VERB_STATUS, MS_ROUTE_SEARCH},
        {"STATUS\tu\tINBOX\t\t0\textra", MS_VERB_STATUS, MS_ROUTE_SEARCH},
        {"LOOKUP\tu\tINBOX\t\t0\te30=", MS_VERB_LOOKUP, MS_ROUTE_SEARCH},
        {"EXPUNGE\tu\tINBOX\t\t0\t5", MS_VERB_EXPUNGE, MS_ROUTE_CATALOG},
        {"RESCAN\tu\tINBOX\t\t0\textra", MS_VERB_RESCAN, MS_ROUTE_INDEX},
        {"OPTIMIZE\tu", MS_VERB_OPTIMIZE, MS_ROUTE_INDEX},
        {"SEARCH\tu\t\t\t0\tword", MS_VERB_SEARCH, MS_ROUTE_SEARCH},
        {"FOLDERS\tu", MS_VERB_FOLDERS, MS_ROUTE_SEARCH},
        {"FOLDERS\tu\tINBOX\t\t0", MS_VERB_FOLDERS, MS_ROUTE_SEARCH},
        {"CHECK\tu", MS_VERB_CHECK, MS_ROUTE_INDEX},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        AUTO_REQUEST struct ms_request request = parse(cases[i].line);
        ck_assert(request.verb == cases[i].verb && request.route == cases[i].route);
        ck_assert(g_str_has_prefix(cases[i].line, ms_verb_name(request.verb)));
        ck_assert_pstr_eq(request.user, request.verb == MS_VERB_VERSION ? nullptr : "u");
    }
}
END_TEST

START_TEST(yarilos_verbs_take_backslash_and_cr_as_data)
{
    AUTO_REQUEST struct ms_request request =
        parse("INDEX\ta\\tb\tEntwürfe\\n\r\t00112233445566778899AABBCCDDEEFF\t4294967295\t42\t-1");
    ck_assert_str_eq(request.user, "a\\tb");
    ck_assert_str_eq(request.mailbox.name, "Entwürfe\\n\r");
    ck_assert_str_eq(request.mailbox.guid, GUID);
    ck_assert(request.mailbox.uidvalidity == UINT32_MAX);
    ck_assert(request.uid == 42 && request.max_recent == -1);
    ck_assert_ptr_eq(ms_request_folder(&request), &request.mailbox);
}
END_TEST

START_TEST(our_verbs_are_unescaped)
{
    AUTO_REQUEST struct ms_request request = parse("SEARCH\ta\\\\b\t\t\t0\tx\\ty\\n\tstrict=1");
    ck_assert_str_eq(request.user, "a\\b");
    ck_assert_str_eq(request.query, "x\ty\n");
    ck_assert_str_eq(request.options[0], "strict=1");
    ck_assert_ptr_null(request.options[1]);
    ck_assert_ptr_null(ms_request_folder(&request));
}
END_TEST

START_TEST(refusals_have_fixed_texts)
{
    static const char *const cases[][2] = {
        {"VERSION\t2", "unsupported protocol version"},
        {"VERSION", "unsupported protocol version"},
        {"VERSION\t1\r", "unsupported protocol version"},
        {"", "unknown command \"\""},
        {"PING", "unknown command \"PING\""},
        {"PING\r", "unknown command \"PING\\r\""},
        {"status\tu\tINBOX\t\t0", "unknown command \"status\""},
        {"SEARCH u secret", "unknown command \"SEARCH ...\""},
        {"STATUS\tu\tINBOX", "malformed STATUS"},
        {"RESCAN\tu", "malformed RESCAN"},
        {"STATUS\tu\tINBOX\t\tx", "ftsproto: bad uidvalidity \"x\""},
        {"STATUS\tu\tINBOX\t\t4294967296", "ftsproto: bad uidvalidity \"4294967296\""},
        {"STATUS\tu\tINBOX\t\t0\r", "ftsproto: bad uidvalidity \"0\\r\""},
        {"STATUS\tu\tINBOX\t../x\t0", "ftsproto: bad guid \"../x\""},
        {"STATUS\tu\tINBOX\t" GUID "0\t0", "ftsproto: bad guid \"" GUID "0\""},
        {"INDEX\tu\tINBOX\t\t0\t5", "malformed INDEX"},
        {"INDEX\tu\tINBOX\t\t0\t5\t0\tbW9yZQ==", "malformed INDEX"},
        {"INDEX\tu\tINBOX\t\t0\t-5\t0", "malformed INDEX numbers"},
        {"INDEX\tu\tINBOX\t\t0\t5\t", "malformed INDEX numbers"},
        {"PREPEND\tu\tINBOX\t\t0", "malformed PREPEND"},
        {"PREPEND\tu\tINBOX\t\t0\tx", "malformed PREPEND uid"},
        {"EXPUNGE\tu\tINBOX\t\t0", "malformed EXPUNGE"},
        {"EXPUNGE\tu\tINBOX\t\t0\tx", "malformed EXPUNGE uid"},
        {"LOOKUP\tu\tINBOX\t\t0", "malformed LOOKUP"},
        {"OPTIMIZE", "malformed OPTIMIZE"},
        {"OPTIMIZE\tu\tINBOX\t\t0", "malformed OPTIMIZE"},
        {"SEARCH\tu\tINBOX\t\t0", "malformed SEARCH"},
        {"FOLDERS\tu\tINBOX", "malformed FOLDERS"},
        {"CHECK\ta\\b", "bad escape in field 2; write a backslash as \\\\"},
        {"CHECK\ta\\0b", "field 2 holds a NUL"},
        {"CHECK\ta\xff", "request holds invalid UTF-8 at byte 7"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], strlen(cases[i][0]), cases[i][1]);
    assert_refused("OPTIMIZE\tu\0x", 12, "request holds a NUL at byte 10");
}
END_TEST

START_TEST(a_line_may_be_as_long_as_the_limit)
{
    g_autofree char *line = g_strnfill(MS_REQUEST_LINE_MAX + 1, '\t');
    static const char start[] = "STATUS\tu\tINBOX\t\t0\t";
    memcpy(line, start, sizeof start - 1);
    assert_refused(line, MS_REQUEST_LINE_MAX + 1, "request is longer than 1048576 bytes");
    line[MS_REQUEST_LINE_MAX] = '\0';
    AUTO_REQUEST struct ms_request request = parse(line);
    ck_assert_uint_lt(g_strv_length(request.fields), 100);
}
END_TEST

START_TEST(search_options_have_defaults_and_are_checked)
{
    struct ms_search_options options;
    assert_ok(ms_search_options_parse((char *[]){nullptr}, &options, &err));
    ck_assert(options.search.reply == MS_REPLY_UIDS && options.search.sort == MS_SORT_RELEVANCE);
    ck_assert(!options.search.strict && !options.search.snippets && options.search.limit == 0);

    char *all[] = {"reply=hits", "sort=date", "strict=1",         "snippets=1",
                   "offset=20",  "limit=10",  "min_checkpoint=7", nullptr};
    assert_ok(ms_search_options_parse(all, &options, &err));
    ck_assert(options.search.reply == MS_REPLY_HITS && options.search.sort == MS_SORT_DATE);
    ck_assert(options.search.strict && options.search.snippets && !options.search.indexed_only);
    ck_assert(options.search.offset == 20 && options.search.limit == 10);
    ck_assert_uint_eq(options.min_checkpoint, 7);

    static char *const bad[][2] = {
        {"reply=all", "reply takes uids or scores or hits"},
        {"limit=-1", "limit takes a number"},
        {"strict", "number 1 is unknown"},
        {"lim=1", "number 1 is unknown"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_fails(ms_search_options_parse((char *[]){bad[i][0], nullptr}, &options, &err),
                     MS_INVALID, bad[i][1]);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, test_cap_resources, nullptr);
    tcase_add_test(tests, each_verb_has_its_route);
    tcase_add_test(tests, yarilos_verbs_take_backslash_and_cr_as_data);
    tcase_add_test(tests, our_verbs_are_unescaped);
    tcase_add_test(tests, refusals_have_fixed_texts);
    tcase_add_test(tests, a_line_may_be_as_long_as_the_limit);
    tcase_add_test(tests, search_options_have_defaults_and_are_checked);
}
