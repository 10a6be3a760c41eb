/* What mailseek says of single messages: status --skipped, show and why; and rebuilding. */
#include <stdio.h>

#include "base/scope.h"
#include "e2e/cli_fixture.h"

#define SLOPPY "Content-Type: multipart/mixed; boundary=b\n\n--b\n\ndue\n"

/* Both ways to run, each with both engines. */
enum {
    SETUP_COUNT = TEST_ENGINE_COUNT * MODE_COUNT
};

static void start_without_source(const char *engine)
{
    server = test_daemon_configure(test_engine_line(engine));
    g_autofree char *text = nullptr;
    ck_assert(g_file_get_contents(server.config_path, &text, nullptr, nullptr));
    g_autoptr(GString) config = g_string_new(text);
    ck_assert_uint_eq(g_string_replace(config, "fts_mail_location", "#", 1), 1);
    test_write(server.config_path, config->str, -1);
    test_daemon_run(&server);
    memcpy(target, (const char *[]){"-c", server.config_path, "-u", USER}, 4 * sizeof *target);
}

static void set_up(int setup)
{
    const char *engine = test_engines[setup / MODE_COUNT];
    if (setup % MODE_COUNT == EMBEDDED) {
        use(EMBEDDED);
        target[4] = test_keep(g_strconcat("--engine=", engine, nullptr));
        return;
    }
    use_daemon(test_engine_line(engine));
}

START_TEST(lists_flawed_messages_until_they_are_put_right)
{
    deliver("INBOX", 1, "Fine", "Nothing is wrong.");
    const char *empty = test_deliver(USER, "INBOX", 2, "");
    const char *sloppy = test_deliver(USER, "INBOX", 3, SLOPPY);
    test_deliver(USER, "INBOX", 4, SLOPPY);
    test_deliver(USER, "Archive", 1, SLOPPY);
    set_up(_i);
    assert_has(output_of("index"), "1 skipped: see status --skipped.");
    assert_has(output_of("status"), "1 skipped, 3 degraded, 0 waiting");
    const char *list = output_of("status --skipped");
    assert_has(list, "INBOX, UID 2: skipped: ");
    assert_has(list, empty);
    assert_has(list, "INBOX, UID 4: degraded: ");
    assert_has(output_of("status --skipped --format json --folder Archive"),
               "{\"folder\":\"Archive\",\"uid\":1,\"state\":\"degraded\",\"cause\":\"");
    assert_has(output_of("why 2 mended"), "State:   skipped");
    assert_has(output_of("rescan"), "1 skipped");

    test_write(empty, "Subject: mended\n\n", -1);
    ck_assert_int_eq(unlink(sloppy), 0);
    ck_assert_ptr_null(strstr(output_of("status --skipped"), "UID 3"));
    ck_assert_str_eq(hits("mended"), "");
    output_of("rescan");
    ck_assert_str_eq(hits("mended"), "INBOX:2");
    assert_has(output_of("status"), "0 skipped, 2 degraded");
    output_of("rescan --rebuild");
    assert_has(output_of("status"), "0 skipped, 2 degraded");
    output_of("check");
    finish();
}
END_TEST

START_TEST(a_long_list_comes_in_pages)
{
    const uint32_t count = 2001;
    for (uint32_t uid = 1; uid <= count; uid++)
        test_deliver(USER, "INBOX", uid, SLOPPY);
    set_up(MODE_COUNT + EMBEDDED);
    output_of("index");
    g_auto(GStrv) lines = g_strsplit(output_of("status --skipped --format json"), "\n", 0);
    ck_assert_uint_eq(g_strv_length(lines), count + 1);
    assert_has(lines[count - 1], "\"uid\":2001,");
}
END_TEST

START_TEST(shows_the_text_field_by_field)
{
    test_deliver(USER, "INBOX", 7,
                 "Subject: =?utf-8?q?Gr=C3=BC=C3=9Fe?=\nContent-Type: multipart/mixed; boundary=b\n"
                 "\n--b\nContent-Type: text/html\n\n<p>The <b>DUE</b> date</p>\n--b--\n");
    set_up(_i);
    assert_has(output_of("show 7"), "State:   pending");
    output_of("index");
    const char *shown = output_of("show --uid 7 --folder INBOX");
    assert_has(shown, "State:   indexed\n\nHeaders\n    Subject: Grüße\n");
    assert_has(shown, "\nPart headers and names\n    Content-Type: text/html\n");
    assert_has(shown, "    The DUE date\n");
    assert_has(output_of("show 7 --folded"), "    subject: grusse\n");
    assert_has(output_of("show 7 --folded --format json"),
               "{\"field\":\"body\",\"text\":\"the due date\"}");
    assert_refused("show 8", 1, "no message with UID 8");
    assert_refused("show 7 --folder INBOKS", 1, "did you mean \"INBOX\"?");
    finish();
}
END_TEST

START_TEST(bounds_its_replies)
{
    g_autoptr(GString) body = g_string_new(nullptr);
    while (body->len < 5 << 20)
        g_string_append(body, "één twee drie vier vijf zes zeven acht negen tien\n");
    deliver("INBOX", 1, "Long", body->str);
    use(EMBEDDED);
    const char *shown = output_of("show 1");
    assert_has(shown + strlen(shown) - 100, "of text is searched, but not shown here.");

    g_autoptr(GString) words = g_string_new("why 1");
    for (int i = 0; i < 70; i++)
        g_string_append_printf(words, " subject:w%d", i);
    assert_has(output_of(words->str), "and 6 more values");
}
END_TEST

START_TEST(says_why_each_value_matches_or_not)
{
    deliver_three();
    set_up(_i);
    assert_has(output_of("why 2 date"),
               "Index:   does not hold the message\nResult:  a search finds");
    output_of("index");
    const char *why = output_of("why 2 -- migrated DATE -absent");
    assert_has(why, "text:\"migrated\"\n"
                    "    found by the stem \"migrat\" of the word \"migrating\", in body\n"
                    "    | a date is due. we are migrating.\n");
    assert_has(why, "text:\"date\"\n    found literally, in header date\n");
    assert_has(why, "NOT text:\"absent\"\n    not found\n");
    assert_has(why, "Scan:    the query matches\nIndex:   agrees\nResult:  a search finds it\n");
    assert_has(output_of("why 2 migrated --strict"), "a search does not find it");
    assert_has(output_of("why 2 body:draft"), "not found; it is in header subject");
    assert_has(output_of("why 3 --folder Archive --format json subject:port"),
               "\"found\":\"literally\",\"in\":\"header subject\"");
    if (server.pid != 0) {
        ck_assert_str_eq(test_daemon_ask(&server, "EXPUNGE\t" USER "\tINBOX\t\t0\t2"), "OK");
        assert_has(output_of("why 2 due"), "does not find it, as it is expunged");
    }
    finish();
}
END_TEST

START_TEST(explains_accented_stems_and_word_starts)
{
    deliver("INBOX", 1, "Software", "Une visite réalisée hier.");
    use_daemon("  languages: fr\n  fts_flatcurve_substring_search: false\n");
    assert_has(output_of("why 1 réaliser"), "found by the stem \"realis\"");
    assert_has(output_of("why 1 ware"), "it is inside a word in header subject");
    finish();
}
END_TEST

START_TEST(a_rebuild_reads_the_mail_again)
{
    const char *first = deliver("INBOX", 1, "Apple", "One.");
    deliver("INBOX", 2, "Twin", "Two.");
    deliver("Archive", 2, "Twin", "Two.");
    const char *other = deliver("Archive", 3, "Apple", "Three.");
    set_up(_i);
    output_of("index");
    test_write(first, "Subject: Lemon\n\n", -1);
    test_write(other, "Subject: Lemon\n\nThree.", -1);
    const char *why = output_of("why 1 lemon");
    assert_has(why, "the mail has changed since it was indexed");
    assert_has(why, "Index:   DISAGREES, and says no");

    assert_has(output_of("rescan --rebuild --folder INBOX"), "Indexed 2 messages again");
    ck_assert_str_eq(hits("lemon"), "INBOX:1");
    ck_assert_str_eq(hits("apple"), "Archive:3");
    output_of("index");
    ck_assert_str_eq(output_of("search --count twin"), "1\n");
    assert_has(output_of("optimize --folder INBOX"), "Optimized");
    output_of("check");

    assert_has(output_of("rescan --rebuild"), "Indexed 4 messages again");
    ck_assert_str_eq(hits("apple"), "");
    ck_assert_str_eq(output_of("search --count lemon OR twin"), "3\n");
    finish();
}
END_TEST

START_TEST(a_rebuild_drops_nothing_while_the_mail_is_away)
{
    deliver_three();
    use(THROUGH_DAEMON);
    output_of("index");
    ck_assert_int_eq(rename(test_maildir(USER), test_path("away")), 0);
    assert_refused("rescan --rebuild", 1, "No such file");
    ck_assert_int_eq(rename(test_path("away"), test_maildir(USER)), 0);
    assert_has(output_of("status"), "3 messages indexed, 0 pending.");
    finish();
}
END_TEST

START_TEST(says_so_when_pushed_mail_is_not_at_hand)
{
    start_without_source(test_engines[_i]);
    MS_AUTO_FD int fd = test_daemon_connect(&server);
    const char *message = "Subject: Apple\n\nOne.\n";
    test_send(fd, "PUSH\t" USER "\tINBOX\t\t1\t1\t%zu\n%s", strlen(message), message);
    ck_assert(g_str_has_prefix(test_receive(fd), "OK"));
    assert_refused("show 1", 1, "the mail is not at hand");
    const char *why = output_of("why 1 apple OR lemon");
    assert_has(why,
               "text:\"apple\"\n    the index says yes\ntext:\"lemon\"\n    the index says no\n");
    assert_has(why, "Scan:    the mail is not at hand");
    assert_has(why, "a search finds it");
    assert_refused("rescan --rebuild", 1, "the mail is not at hand");
    ck_assert_str_eq(hits("apple"), "INBOX:1");
    const char *found =
        test_daemon_ask(&server, "SEARCH\t" USER "\t\t\t0\tapple\treply=hits\tsnippets=1");
    assert_has(found, "\tpushed_only=1");
    ck_assert_ptr_null(strstr(found, "snippet="));
    finish();
}
END_TEST

START_TEST(deletes_a_users_index)
{
    deliver_three();
    use(_i);
    output_of("index");
    assert_has(output_of("user delete"), "No index is left.");
    assert_has(output_of("status"), "0 messages indexed, 3 pending. The whole index takes 0");
    finish();
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, lists_flawed_messages_until_they_are_put_right, 0, SETUP_COUNT);
    tcase_add_test(tests, a_long_list_comes_in_pages);
    tcase_add_loop_test(tests, shows_the_text_field_by_field, 0, MODE_COUNT);
    tcase_add_test(tests, bounds_its_replies);
    tcase_add_loop_test(tests, says_why_each_value_matches_or_not, 0, SETUP_COUNT);
    tcase_add_test(tests, explains_accented_stems_and_word_starts);
    tcase_add_loop_test(tests, a_rebuild_reads_the_mail_again, 0, SETUP_COUNT);
    tcase_add_test(tests, a_rebuild_drops_nothing_while_the_mail_is_away);
    tcase_add_loop_test(tests, says_so_when_pushed_mail_is_not_at_hand, 0, TEST_ENGINE_COUNT);
    tcase_add_loop_test(tests, deletes_a_users_index, 0, MODE_COUNT);
}
