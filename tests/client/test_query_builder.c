/* The query builder, held to the daemon's own parser. */
#include "client/mock.h"

#include "query/parse.h"

#define AUTO_BUILDER MS_AUTO(mailseek_query_free)

static const char *finish(struct mailseek_query *builder)
{
    const char *text;
    assert_done(mailseek_query_finish(builder, &text, &err));
    return text;
}

START_TEST(groups_and_negation_are_written_out)
{
    AUTO_BUILDER struct mailseek_query *builder = mailseek_query_new();
    mailseek_query_body(builder, "a \"b\" \\", 7);
    mailseek_query_not(builder);
    mailseek_query_begin(builder, MAILSEEK_ANY_OF);
    mailseek_query_header(builder, "List-Id", nullptr, 0);
    mailseek_query_begin(builder, MAILSEEK_ALL_OF);
    mailseek_query_not(builder);
    mailseek_query_not(builder);
    mailseek_query_text(builder, "OR", 2);
    mailseek_query_not(builder);
    mailseek_query_text(builder, "é", 2);
    mailseek_query_end(builder);
    mailseek_query_text(builder, "z", 1);
    mailseek_query_end(builder);
    ck_assert_str_eq(finish(builder), "body:\"a \\\"b\\\" \\\\\" NOT (header.List-Id:\"\" OR "
                                      "(text:\"OR\" NOT text:\"é\") OR text:\"z\")");
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    assert_ok(ms_query_parse(finish(builder), &query, &err));
    ck_assert(query->kind == MS_QUERY_AND && query->children->len == 2);
}
END_TEST

static GString *random_value(GRand *random)
{
    static const char *const pieces[] = {"\"",
                                         "\\",
                                         " OR ",
                                         ")",
                                         "(",
                                         "-",
                                         "body:",
                                         "\t",
                                         "\n",
                                         "é",
                                         "東",
                                         "😀",
                                         "\xc0\xa2",
                                         "\xed\xa0\x80",
                                         "\xf4\x90\x80\x80"};
    GString *value = g_string_new(nullptr);
    for (int left = g_rand_int_range(random, 0, 8); left > 0; left--) {
        if (g_rand_boolean(random))
            g_string_append(value, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        else
            g_string_append_c(value, (char)g_rand_int(random));
    }
    return value;
}

START_TEST(any_bytes_stay_one_value)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) value = random_value(random);
        AUTO_BUILDER struct mailseek_query *builder = mailseek_query_new();
        mailseek_query_body(builder, value->str, value->len);
        ck_assert(g_utf8_validate(finish(builder), -1, nullptr));

        MS_AUTO(ms_query_free) struct ms_query *parsed = nullptr;
        MS_AUTO(ms_query_free) struct ms_query *direct = nullptr;
        assert_ok(ms_query_parse(finish(builder), &parsed, &err));
        direct = ms_query_new_value(MS_SEARCH_BODY, nullptr, value->str, value->len);
        ck_assert(parsed->kind == MS_QUERY_VALUE && parsed->value.field == MS_SEARCH_BODY);
        ck_assert_str_eq(parsed->value.text, direct->value.text);
    }
}
END_TEST

START_TEST(a_header_name_is_refused_or_stays_a_name)
{
    int accepted = 0;
    for (int byte = 1; byte < 256; byte++) {
        char name[] = {'x', (char)byte, 'y', '\0'};
        AUTO_BUILDER struct mailseek_query *builder = mailseek_query_new();
        mailseek_query_header(builder, name, "v", 1);
        const char *text;
        if (mailseek_query_finish(builder, &text, nullptr) == MAILSEEK_INVALID)
            continue;
        accepted++;
        MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
        assert_ok(ms_query_parse(text, &query, &err));
        ck_assert(query->kind == MS_QUERY_VALUE && query->value.field == MS_SEARCH_HEADER);
        ck_assert_int_eq(g_ascii_strcasecmp(query->value.header, name), 0);
    }
    ck_assert_int_eq(accepted, '~' - ' ' - 4);
}
END_TEST

/* Each step is a term, a header with no name, a NOT or a parenthesis. */
static void assert_mistake(const char *steps, const char *part)
{
    AUTO_BUILDER struct mailseek_query *builder = mailseek_query_new();
    for (; *steps != '\0'; steps++) {
        if (*steps == 't')
            mailseek_query_text(builder, "a", 1);
        else if (*steps == 'h')
            mailseek_query_header(builder, "", "a", 1);
        else if (*steps == '-')
            mailseek_query_not(builder);
        else if (*steps == '(')
            mailseek_query_begin(builder, MAILSEEK_ANY_OF);
        else
            mailseek_query_end(builder);
    }
    const char *text;
    assert_gives(mailseek_query_finish(builder, &text, &err), MAILSEEK_INVALID, part);
    ck_assert_ptr_null(text);
}

START_TEST(the_first_mistake_sticks)
{
    assert_mistake("", "empty");
    assert_mistake("t()t", "empty");
    assert_mistake("t-", "nothing to negate");
    assert_mistake("(t-)t", "nothing to negate");
    assert_mistake("(t", "never ends");
    assert_mistake("t)(t", "never began");
    assert_mistake("ht)", "header's name");
    g_autofree char *deep = g_strnfill(MS_QUERY_MAX_DEPTH + 1, '(');
    assert_mistake(deep, "too deeply");
    assert_mistake(deep + 1, "never ends");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, groups_and_negation_are_written_out);
    tcase_add_test(tests, any_bytes_stay_one_value);
    tcase_add_test(tests, a_header_name_is_refused_or_stays_a_name);
    tcase_add_test(tests, the_first_mistake_sticks);
}
