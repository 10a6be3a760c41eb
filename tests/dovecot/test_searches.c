/* IMAP's searches through the plugin. */
#include <jansson.h>

#include "base/file.h"
#include "base/uids.h"
#include "dovecot/plugin_fixture.h"

#define CASES_DIR TEST_SOURCE_DIR "/tests/cases"

static const char *const engines[] = {"lmdb", "flatcurve"};

static const char *keys_of(const json_t *search)
{
    const char *header = json_string_value(json_object_get(search, "header"));
    g_autoptr(GString) value = g_string_new(json_string_value(json_object_get(search, "value")));
    g_string_replace(value, "\\", "\\\\", 0);
    g_string_replace(value, "\"", "\\\"", 0);
    return test_keep(g_strdup_printf("%s%s %s \"%s\"",
                                     json_is_true(json_object_get(search, "not")) ? "NOT " : "",
                                     json_string_value(json_object_get(search, "field")),
                                     header != nullptr ? header : "", value->str));
}

static void check_case(struct test_imap *imap, const char *name)
{
    test_imap(imap, "CREATE %s", name);
    for (unsigned uid = 1;; uid++) {
        g_autofree char *path = g_strdup_printf(CASES_DIR "/%s/%u.eml", name, uid);
        g_autofree char *message = nullptr;
        if (!g_file_get_contents(path, &message, nullptr, nullptr))
            break;
        test_imap_append(imap, name, message);
    }
    test_imap(imap, "SELECT %s", name);

    g_autofree char *path = g_strdup_printf(CASES_DIR "/%s/case.json", name);
    json_auto_t *description = json_load_file(path, 0, nullptr);
    const json_t *searches = json_object_get(description, "searches");
    ck_assert_uint_gt(json_array_size(searches), 0);
    for (size_t i = 0; i < json_array_size(searches); i++) {
        const json_t *search = json_array_get(searches, i);
        const json_t *expect = json_object_get(search, "expect");
        MS_AUTO_UIDS struct ms_uids uids = {};
        for (size_t k = 0; k < json_array_size(expect); k++)
            ms_uids_add(&uids, (uint32_t)json_integer_value(json_array_get(expect, k)));
        g_autoptr(GString) expected = g_string_new(nullptr);
        ms_uids_format(&uids, expected);
        const char *found = test_imap_search(imap, keys_of(search));
        ck_assert_msg(strcmp(found, expected->str) == 0, "%s: %s gave %s, not %s", name,
                      keys_of(search), found, expected->str);
    }
}

START_TEST(every_case_is_answered_right)
{
    start((struct setup){.storage = "mdbox"});
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    g_autoptr(GPtrArray) names = nullptr;
    assert_ok(ms_list_dir(CASES_DIR, &names, &err));
    ck_assert_uint_gt(names->len, 0);
    for (guint i = 0; i < names->len; i++)
        check_case(imap, names->pdata[i]);
    finish();
}
END_TEST

/* Plain words with no other forms, on which our rules and Dovecot's agree. */
static const char *random_word(GRand *random)
{
    static const char *const words[] = {"amber", "birch", "cobalt", "dusk", "elm", "fjord"};
    return words[g_rand_int_range(random, 0, G_N_ELEMENTS(words))];
}

static void add_random_key(GRand *random, GString *keys, int depth)
{
    static const char *const text_keys[] = {"BODY", "TEXT", "SUBJECT", "FROM", "HEADER X-Tag"};
    static const char *const other_keys[] = {"FLAGGED", "UID 3:20", "5:9,30:*",
                                             "HEADER X-Tag \"\""};
    if (g_rand_int_range(random, 0, 4) == 0)
        g_string_append(keys, "NOT ");
    int kind = g_rand_int_range(random, depth > 0 ? 0 : 4, 10);
    if (kind < 4) {
        g_string_append(keys, kind < 2 ? "(OR " : "(");
        add_random_key(random, keys, depth - 1);
        g_string_append_c(keys, ' ');
        add_random_key(random, keys, depth - 1);
        g_string_append_c(keys, ')');
    } else if (kind == 4) {
        g_string_append(keys, other_keys[g_rand_int_range(random, 0, G_N_ELEMENTS(other_keys))]);
    } else if (kind == 5) {
        const char *first = random_word(random);
        g_string_append_printf(keys, "BODY \"%s %s\"", first, random_word(random));
    } else {
        const char *key = text_keys[g_rand_int_range(random, 0, G_N_ELEMENTS(text_keys))];
        g_string_append_printf(keys, "%s %s", key, random_word(random));
    }
}

static void append_random_mail(struct test_imap *imap, GRand *random, int count)
{
    for (int i = 0; i < count; i++) {
        const char *words[6];
        for (size_t k = 0; k < G_N_ELEMENTS(words); k++)
            words[k] = random_word(random);
        g_autofree char *message = g_strdup_printf(
            "From: %s@example.org\r\nSubject: %s\r\n%s: %s\r\n\r\n%s %s %s\r\n", words[0], words[1],
            g_rand_boolean(random) ? "X-Tag" : "X-Other", words[2], words[3], words[4], words[5]);
        test_imap_append(imap, "INBOX", message);
    }
}

/* Dovecot has several ways through a search, and the plugin has two. */
static const char *const commands[] = {
    "UID SEARCH RETURN (ALL)",
    "SEARCH",
    "UID SEARCH RETURN (MIN MAX COUNT SAVE)",
    "SEARCH RETURN (PARTIAL 2:5)",
    "UID SORT (REVERSE SIZE SUBJECT) UTF-8",
    "UID THREAD REFERENCES UTF-8",
};

/* The reply's line of results, without the command's tag. */
static const char *results_of(struct test_imap *imap, const char *command)
{
    const char *reply = test_imap(imap, "%s", command);
    g_autoptr(GRegex) pattern =
        g_regex_new("\\* (?:ESEARCH \\(.*?\\)|SEARCH|SORT|THREAD)([^\r]*)", 0, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    ck_assert_msg(g_regex_match(pattern, reply, 0, &match), "%s", reply);
    return test_keep(g_match_info_fetch(match, 1));
}

START_TEST(random_searches_equal_the_scan)
{
    start((struct setup){.engine = engines[_i]});
    g_autoptr(GRand) random = g_rand_new_with_seed(_i + 1);
    struct test_imap *imap = open_folder("INBOX");
    append_random_mail(imap, random, 40);
    test_imap(imap, "UID STORE 2,7:12,33 +FLAGS \\Flagged");
    test_imap(imap, "UID STORE 1,10,20:22,40 +FLAGS \\Deleted");
    test_imap(imap, "EXPUNGE");
    const char *asked[600];
    const char *found[G_N_ELEMENTS(asked)];
    for (size_t i = 0; i < G_N_ELEMENTS(asked); i++) {
        GString *text = g_string_new(commands[i % G_N_ELEMENTS(commands)]);
        g_string_append_c(text, ' ');
        add_random_key(random, text, 3);
        asked[i] = test_keep(g_string_free(text, FALSE));
        found[i] = results_of(imap, asked[i]);
    }
    test_imap_close(&imap);
    ck_assert_uint_eq(test_daemon_checkpoint(&mailseekd, TEST_USER, "INBOX"), 40);
    finish();

    dovecot = test_dovecot_start((struct test_dovecot_options){});
    imap = open_folder("INBOX");
    for (size_t i = 0; i < G_N_ELEMENTS(asked); i++) {
        const char *scanned = results_of(imap, asked[i]);
        ck_assert_msg(strcmp(found[i], scanned) == 0, "%s gave %s, not %s", asked[i], found[i],
                      scanned);
    }
    test_imap_close(&imap);
    test_dovecot_stop(&dovecot);
}
END_TEST

START_TEST(hits_that_the_session_does_not_see_yet_are_left_for_its_updates)
{
    start((struct setup){.storage = "mdbox"});
    deliver(MAIL_WITHOUT);
    deliver(MAIL_WITH_STEM);
    deliver(MAIL_WITHOUT);
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    deliver(MAIL_WITH_STEM);
    deliver(MAIL_WITHOUT);
    test_doveadm(&dovecot, "index -u " TEST_USER " INBOX");
    const char *reply = test_imap(imap, "UID SEARCH RETURN (ALL UPDATE) " STEM_KEY);
    ck_assert_msg(strstr(reply, "UID ALL 2\r") != nullptr, "%s", reply);
    ck_assert_msg(strstr(reply, "UID ADDTO (0 4)\r") != nullptr, "%s", reply);
    finish();
}
END_TEST

START_TEST(an_updated_search_follows_flags)
{
    start((struct setup){.storage = "mdbox"});
    for (int uid = 1; uid <= 5; uid++)
        deliver(uid % 2 == 0 ? MAIL_WITH_STEM : MAIL_WITHOUT);
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    test_imap(imap, "UID SEARCH RETURN (UPDATE) FLAGGED " STEM_KEY);
    const char *reply = test_imap(imap, "UID STORE 1:5 +FLAGS \\Flagged");
    ck_assert_msg(strstr(reply, "UID ADDTO (0 2,4)\r") != nullptr, "%s", reply);
    reply = test_imap(imap, "UID STORE 3:5 -FLAGS \\Flagged");
    ck_assert_msg(strstr(reply, "UID REMOVEFROM (0 4)\r") != nullptr, "%s", reply);
    finish();
}
END_TEST

START_TEST(hits_keep_their_numbers_until_the_session_hears_of_an_expunge)
{
    start((struct setup){.storage = _i == 0 ? "maildir" : "mdbox"});
    for (int uid = 1; uid <= 6; uid++)
        deliver(uid % 2 == 0 ? MAIL_WITH_STEM : MAIL_WITHOUT);
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    ck_assert_str_eq(results_of(imap, "SEARCH " STEM_KEY), " 2 4 6");
    test_doveadm(&dovecot, "expunge -u " TEST_USER " mailbox INBOX uid 1,4");
    ck_assert_str_eq(results_of(imap, "SEARCH " STEM_KEY), " 2 6");
    ck_assert_str_eq(results_of(imap, "SEARCH NOT " STEM_KEY), " 3 5");
    ck_assert_str_eq(results_of(imap, "SEARCH UNFLAGGED " STEM_KEY), " 2 6");
    test_imap(imap, "NOOP");
    ck_assert_str_eq(results_of(imap, "SEARCH " STEM_KEY), " 1 4");
    finish();
}
END_TEST

START_TEST(doveadm_reads_and_changes_the_hits)
{
    start((struct setup){});
    for (int uid = 1; uid <= 5; uid++)
        deliver(uid % 2 == 0 ? MAIL_WITH_STEM : MAIL_WITHOUT);
    ck_assert_str_eq(test_doveadm(&dovecot, "-f flow fetch -u " TEST_USER
                                            " 'uid hdr.subject' mailbox INBOX " STEM_KEY),
                     "uid=2 hdr.subject=Parcels\nuid=4 hdr.subject=Parcels\n");
    test_doveadm(&dovecot, "expunge -u " TEST_USER " mailbox INBOX " STEM_KEY);
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    ck_assert_str_eq(test_imap_search(imap, "ALL"), "1,3,5");
    finish();
}
END_TEST

START_TEST(a_long_backlog_is_scanned_for_headers_and_indexed_for_the_body)
{
    start((struct setup){});
    deliver(MAIL_WITH_STEM);
    deliver(MAIL_WITHOUT);
    test_doveadm(&dovecot, "index -u " TEST_USER " INBOX");
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    /* More than a search pushes by itself. */
    for (int uid = 3; uid <= 40; uid++)
        test_imap_append(imap, "INBOX", uid == 20 ? MAIL_WITHOUT : MAIL_WITH_STEM);
    ck_assert_str_eq(test_imap_search(imap, "SUBJECT lunch"), "2,20");
    ck_assert_str_eq(test_imap_search(imap, "NOT SUBJECT lunch"), "1,3:19,21:40");
    ck_assert_uint_eq(test_daemon_checkpoint(&mailseekd, TEST_USER, "INBOX"), 2);
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "1,3:19,21:40");
    finish();
}
END_TEST

START_TEST(values_stay_text_and_what_cannot_be_asked_is_scanned)
{
    start((struct setup){});
    deliver("Odd(Name): yes\r\n\r\nsay \"a\" OR \\b)\r\n");
    deliver(MAIL_WITH_STEM);
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    ck_assert_str_eq(test_imap_search(imap, "BODY \"\\\"a\\\" OR \\\\b)\""), "1");
    ck_assert_str_eq(test_imap_search(imap, "HEADER \"Odd(Name)\" yes"), "1");
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "2");
    finish_despite_errors();
}
END_TEST

START_TEST(when_strict_only_fuzzy_searches_use_stems)
{
    start((struct setup){.settings = "fts_mailseek_strict = yes\n",
                         .extra_config =
                             by_version("", "imap_capability {\n \"SEARCH=FUZZY\" = yes\n}\n")});
    deliver(MAIL_WITH_STEM);
    deliver(MAIL_WITH_WORD);
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    ck_assert_ptr_nonnull(strstr(test_imap(imap, "CAPABILITY"), "SEARCH=FUZZY"));
    ck_assert_str_eq(test_imap_search(imap, STEM_KEY), "2");
    ck_assert_str_eq(test_imap_search(imap, "FUZZY " STEM_KEY), "1:2");
    finish();
}
END_TEST

START_TEST(relevancy_ranks_the_best_match_first)
{
    start((struct setup){});
    deliver("Subject: Notes\r\n\r\nAmong many other things in this long text is one lantern.\r\n");
    deliver(MAIL_WITHOUT);
    deliver("Subject: Lantern\r\n\r\nLantern, lantern.\r\n");
    AUTO_IMAP struct test_imap *imap = open_folder("INBOX");
    const char *keys[] = {"FUZZY TEXT lantern", "OR TEXT lantern TEXT candle",
                          "OR FLAGGED TEXT lantern"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *sorted = test_imap(imap, "UID SORT (RELEVANCY) UTF-8 %s", keys[i]);
        ck_assert_msg(strstr(sorted, "* SORT 3 1\r") != nullptr, "%s", sorted);
        const char *scored = test_imap(imap, "UID SEARCH RETURN (RELEVANCY ALL) %s", keys[i]);
        ck_assert_msg(strstr(scored, " 100)") != nullptr && strstr(scored, "(100") == nullptr, "%s",
                      scored);
    }
    finish();
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, every_case_is_answered_right);
    tcase_add_loop_test(tests, random_searches_equal_the_scan, 0, G_N_ELEMENTS(engines));
    tcase_add_test(tests, hits_that_the_session_does_not_see_yet_are_left_for_its_updates);
    tcase_add_test(tests, an_updated_search_follows_flags);
    tcase_add_loop_test(tests, hits_keep_their_numbers_until_the_session_hears_of_an_expunge, 0, 2);
    tcase_add_test(tests, doveadm_reads_and_changes_the_hits);
    tcase_add_test(tests, a_long_backlog_is_scanned_for_headers_and_indexed_for_the_body);
    tcase_add_test(tests, values_stay_text_and_what_cannot_be_asked_is_scanned);
    tcase_add_test(tests, when_strict_only_fuzzy_searches_use_stems);
    tcase_add_test(tests, relevancy_ranks_the_best_match_first);
}
