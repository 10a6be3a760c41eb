/* Queries and mail that are within the limits but as costly as can be. Each test runs under a cap
 * on processor time and memory, which work that grows too fast would pass many times over. */
#include <zlib.h>

#include "service/fixture.h"
#include "source/source.h"
#include "support/caps.h"

enum {
    MEGABYTE = 1 << 20,
};

static const char *repeated(const char *before, const char *piece, size_t count, const char *after)
{
    GString *text = g_string_new(before);
    for (size_t i = 0; i < count; i++)
        g_string_append(text, piece);
    return test_keep(g_string_free(g_string_append(text, after), FALSE));
}

START_TEST(values_past_the_budget_give_maybes_that_the_scan_settles)
{
    fixture_start(_i);
    deliver("INBOX", 1, "one", "apple pear");
    deliver("INBOX", 2, "two", "apple");
    deliver("INBOX", 3, "six", "pear");
    index_folder("INBOX");
    config->index_time_ms = config->scan_time_ms = 0;
    ck_assert_str_eq(search("INBOX", repeated("", "apple ", MS_BUDGET_FREE_STEPS - 1, "pear")),
                     "1");
    const char *with = repeated("", "apple ", MS_BUDGET_FREE_STEPS, "pear");
    const char *without = repeated("", "apple ", MS_BUDGET_FREE_STEPS, "-pear");
    const char *either = repeated("", "apple OR ", MS_BUDGET_FREE_STEPS, "smaller:1M");
    ck_assert_str_eq(search("INBOX", with), " ?1:2");
    ck_assert_str_eq(search("INBOX", without), " ?1:2");
    ck_assert_str_eq(search("INBOX", either), "1:2 ?3");

    config->scan_time_ms = 60000;
    ck_assert_str_eq(search("INBOX", with), "1");
    ck_assert_str_eq(search("INBOX", without), "2");
    ck_assert_str_eq(search("INBOX", either), "1:3");
}
END_TEST

START_TEST(a_query_at_each_limit_is_answered)
{
    fixture_start(_i);
    deliver("INBOX", 1, "letters", repeated("", "e t ", 1000, ""));
    deliver("INBOX", 2, "words", "these two");
    index_folder("INBOX");
    ck_assert_str_eq(search("INBOX", repeated("", "e ", MS_QUERY_MAX_VALUES, "")), "1:2");
    ck_assert_str_eq(search("INBOX", repeated("", "\"e t e\" ", MS_QUERY_MAX_VALUES, "")), "1");
    ck_assert_str_eq(search("INBOX", repeated("", "NOT ", MS_QUERY_MAX_DEPTH, "these")), "2");
    ck_assert_str_eq(search("INBOX", repeated("", "e.", MS_QUERY_MAX_BYTES / 2, "")), "");
}
END_TEST

/* Every token of the phrase stands all over the message: 3 * 10^10 steps, if nothing ends them. */
START_TEST(a_long_phrase_is_cut_short_in_mail_that_repeats_it)
{
    fixture_start(_i);
    deliver("INBOX", 1, "long", repeated("", "a.", MEGABYTE / 2, ""));
    deliver("INBOX", 2, "short", repeated("", "a.", 100, ""));
    index_folder("INBOX");
    config->index_time_ms = 0;
    ck_assert_str_eq(search("INBOX", repeated("", "a.", 15000, "")), "1");
}
END_TEST

START_TEST(a_scan_that_cannot_end_in_time_is_not_begun)
{
    fixture_start(_i);
    deliver("INBOX", 1, "large", repeated("", "padding ", 8 * MEGABYTE / 8, ""));
    config->scan_time_ms = 10000;
    ck_assert_str_eq(search("INBOX", repeated("", "zq OR ", MS_QUERY_MAX_VALUES - 1, "pad")),
                     " ?1");
    ck_assert_str_eq(search("INBOX", "zq OR pad"), "1");
}
END_TEST

START_TEST(a_million_distinct_words_are_searchable)
{
    fixture_start(_i);
    g_autoptr(GString) body = g_string_new(nullptr);
    for (unsigned i = 0; i < 1000 * 1000; i++) {
        char word[] = "w00000 ";
        for (unsigned k = 0; k < 5; k++)
            word[5 - k] = "0123456789abcdef"[i >> 4 * k & 15];
        g_string_append(body, word);
    }
    deliver("INBOX", 1, "words", body->str);
    deliver("INBOX", 2, "plain", "apple");
    index_folder("INBOX");
    ck_assert_str_eq(search("INBOX", "wf423f"), "1");
    ck_assert_str_eq(search("INBOX", "apple OR wf4240"), "2");
}
END_TEST

/* Writes the header and then this much white space, as gzip members of a megabyte each. */
static void write_bomb(const char *path, const char *header, size_t megabytes)
{
    gzFile file = gzopen(test_path("member"), "w9");
    gzputs(file, repeated(header, " ", MEGABYTE - strlen(header), ""));
    ck_assert_int_eq(gzclose(file), Z_OK);
    g_autofree char *member = nullptr;
    size_t len;
    ck_assert(g_file_get_contents(test_path("member"), &member, &len, nullptr));
    g_autoptr(GString) bomb = g_string_new(nullptr);
    for (size_t i = 0; i < megabytes; i++)
        g_string_append_len(bomb, member, (gssize)len);
    test_write(path, bomb->str, (gssize)bomb->len);
}

START_TEST(mail_unpacks_up_to_its_limit_and_a_bomb_costs_only_itself)
{
    fixture_start(0);
    size_t limit = MS_MESSAGE_MAX_BYTES / MEGABYTE;
    write_bomb(deliver("INBOX", 1, "", ""), "Subject: apple\n\n", limit);
    write_bomb(deliver("INBOX", 2, "", ""), "Subject: apple\n\n", 40 * limit);
    deliver("INBOX", 3, "apple", "plain");
    index_folder("INBOX");
    ck_assert_uint_eq(checkpoint(FOLDER("INBOX")), 3);
    ck_assert_str_eq(search("INBOX", "subject:apple"), "1,3");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, test_cap_resources, nullptr);
    add_engine_test(tests, values_past_the_budget_give_maybes_that_the_scan_settles);
    add_engine_test(tests, a_query_at_each_limit_is_answered);
    add_engine_test(tests, a_long_phrase_is_cut_short_in_mail_that_repeats_it);
    add_engine_test(tests, a_scan_that_cannot_end_in_time_is_not_begun);
    add_engine_test(tests, a_million_distinct_words_are_searchable);
    tcase_add_test(tests, mail_unpacks_up_to_its_limit_and_a_bomb_costs_only_itself);
}
