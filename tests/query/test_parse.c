/* The query language and the trees that it gives. */
#include "base/scope.h"
#include "query/parse.h"
#include "support/caps.h"
#include "support/test.h"

#define AUTO_QUERY MS_AUTO(ms_query_free)

static void describe(const struct ms_query *query, GString *out)
{
    static const char *const names[] = {
        [MS_QUERY_AND] = "and", [MS_QUERY_OR] = "or", [MS_QUERY_NOT] = "not"};
    if (query->kind == MS_QUERY_VALUE) {
        const struct ms_value *value = &query->value;
        const char *field = value->field == MS_SEARCH_BODY ? "BODY" : "";
        g_string_append_printf(out, "%s[%s]", value->header != nullptr ? value->header : field,
                               value->text);
        return;
    }
    g_string_append_printf(out, "(%s", names[query->kind]);
    for (guint i = 0; i < query->children->len; i++)
        describe(query->children->pdata[i], g_string_append_c(out, ' '));
    g_string_append_c(out, ')');
}

static const char *const trees[][2] = {
    {" Café ", "[cafe]"},
    {"\"Two  Words\" \"a\\\"b\\\\c\\d\"", "(and [two words] [a\"b\\c\\d])"},
    {"a b AND c OR d e", "(or (and [a] [b] [c]) (and [d] [e]))"},
    {"a (b OR c)", "(and [a] (or [b] [c]))"},
    {"a(b OR c)", "(and [a] (or [b] [c]))"},
    {"(a)OR(b)", "(or [a] [b])"},
    {"NOT a -b -\"c d\" NOT(e)", "(and (not [a]) (not [b]) (not [c d]) (not [e]))"},
    {"-(a OR b) -from:c", "(and (not (or [a] [b])) (not from[c]))"},
    {"a or not ORDER \"OR\"", "(and [a] [or] [not] [order] [or])"},
    {"Body:a TEXT:b subject:c to:d cc:e bcc:f", "(and BODY[a] [b] subject[c] to[d] cc[e] bcc[f])"},
    {"subject:(a OR -b from:c) d", "(and (or subject[a] (and (not subject[b]) from[c])) [d])"},
    {"HEADER.List-Id:x header.x-spam:\"\"", "(and list-id[x] x-spam[])"},
    {"subject:re:x subject:-y subject:OR", "(and subject[re:x] subject[-y] subject[or])"},
    {"http://x 10:30 re: header.h", "(and [http://x] [10:30] [re:] [header.h])"},
    {"e-mail c++ - --force 5\" *.bak", "(and [e-mail] [c++] [-] [--force] [5\"] [*.bak])"},
    {"(main() OR f(g(x)) -)", "(or [main()] (and [f(g(x))] [-]))"},
    {"発票\u3000会議\r\n", "(and [発票] [会議])"},
    {"caf\xe9", "[caf\ufffd]"},
};

START_TEST(parses_to_trees)
{
    AUTO_QUERY struct ms_query *query = nullptr;
    assert_ok(ms_query_parse(trees[_i][0], &query, &err));
    g_autoptr(GString) tree = g_string_new(nullptr);
    describe(query, tree);
    ck_assert_str_eq(tree->str, trees[_i][1]);
}
END_TEST

static const char *const errors[][2] = {
    {"", "column 1: a value is missing"},
    {"été \"open", "column 5: this quote is never closed"},
    {"\"a\\\"", "column 1: this quote is never closed"},
    {"a (b c", "column 3: this ( is never closed"},
    {"a b)", "column 4: this ) closes nothing"},
    {"()", "column 2: a value is missing"},
    {"a OR", "column 5: a value is missing"},
    {"a AND", "column 6: a value is missing"},
    {"NOT", "column 4: a value is missing"},
    {"OR a", "column 1: this operator needs a value"},
    {"a OR AND b", "column 6: this operator needs a value"},
    {"from: x", "column 6: a value must follow the colon"},
    {"header.x:", "column 10: a value must follow the colon"},
    {"header.:x", "column 8: the header's name is missing"},
};

START_TEST(errors_name_the_column)
{
    struct ms_query *query = nullptr;
    assert_fails(ms_query_parse(errors[_i][0], &query, &err), MS_INVALID, errors[_i][1]);
    ck_assert_ptr_null(query);
}
END_TEST

static const struct {
    const char *before;
    const char *after;
    int most;
    const char *error;
} limits[] = {
    {"x", "", MS_QUERY_MAX_BYTES - 1, "column 1: the query is longer"},
    {"\ufdfa", "", MS_QUERY_MAX_BYTES / 33, "column 1: the query's values are longer"},
    {"x ", "", MS_QUERY_MAX_VALUES - 1, "column 2049: the query has more than 1024 values"},
    {"(", ")", MS_QUERY_MAX_DEPTH, "column 65: the query nests deeper"},
    {"NOT ", "", MS_QUERY_MAX_DEPTH, "column 257: the query nests deeper"},
    {"x OR y (", ")", MS_QUERY_MAX_DEPTH, "column 520: the query nests deeper"},
};

static GString *repeat_around(const char *before, const char *after, int count)
{
    GString *text = g_string_new(nullptr);
    for (int i = 0; i <= 2 * count; i++)
        g_string_append(text, i < count ? before : (i == count ? "a" : after));
    return text;
}

START_TEST(limits_are_exact)
{
    g_autoptr(GString) most = repeat_around(limits[_i].before, limits[_i].after, limits[_i].most);
    g_autoptr(GString) more =
        repeat_around(limits[_i].before, limits[_i].after, limits[_i].most + 1);
    AUTO_QUERY struct ms_query *query = nullptr;
    assert_fails(ms_query_parse(more->str, &query, &err), MS_LIMIT, limits[_i].error);
    assert_ok(ms_query_parse(most->str, &query, &err));
}
END_TEST

START_TEST(built_trees_can_be_checked)
{
    AUTO_QUERY struct ms_query *wide = ms_query_new_group(MS_QUERY_OR);
    for (int i = 0; i <= MS_QUERY_MAX_VALUES; i++)
        ms_query_append(wide, ms_query_new_value(MS_SEARCH_BODY, nullptr, "a", 1));
    assert_fails(ms_query_check_limits(wide, &err), MS_LIMIT, "values");

    AUTO_QUERY struct ms_query *deep = ms_query_new_value(MS_SEARCH_BODY, nullptr, nullptr, 0);
    for (int i = 0; i <= MS_QUERY_MAX_DEPTH; i++) {
        assert_ok(ms_query_check_limits(deep, &err));
        struct ms_query *outer = ms_query_new_group(MS_QUERY_NOT);
        ms_query_append(outer, deep);
        deep = outer;
    }
    assert_fails(ms_query_check_limits(deep, &err), MS_LIMIT, "nests");
}
END_TEST

START_TEST(trees_say_what_they_need)
{
    AUTO_QUERY struct ms_query *headers = nullptr;
    AUTO_QUERY struct ms_query *mixed = nullptr;
    assert_ok(ms_query_parse("from:a -to:b", &headers, &err));
    assert_ok(ms_query_parse("from:a -(b -Été)", &mixed, &err));
    ck_assert(ms_query_needs_only_headers(headers));
    ck_assert(!ms_query_needs_only_headers(mixed));

    g_autoptr(GPtrArray) values = ms_query_positive_values(mixed);
    ck_assert_uint_eq(values->len, 2);
    ck_assert_str_eq(((const struct ms_value *)values->pdata[0])->text, "a");
    ck_assert_str_eq(((const struct ms_value *)values->pdata[1])->accented, "été");
}
END_TEST

START_TEST(any_text_gives_a_tree_or_a_column)
{
    static const char *const pieces[] = {"a",    "é",    "\xff",  " ",      " ", "(",
                                         ")",    "\"",   "\\",    "-",      ":", "OR ",
                                         "AND ", "NOT ", "from:", "header."};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) text = g_string_new(nullptr);
        for (int count = round % 12; count > 0; count--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        AUTO_QUERY struct ms_query *query = nullptr;
        struct ms_error err = {};
        if (ms_query_parse(text->str, &query, &err) == MS_OK)
            ck_assert_ptr_nonnull(query);
        else
            ck_assert(query == nullptr && g_str_has_prefix(err.text, "column "));
    }
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, test_cap_resources, nullptr);
    tcase_add_loop_test(tests, parses_to_trees, 0, G_N_ELEMENTS(trees));
    tcase_add_loop_test(tests, errors_name_the_column, 0, G_N_ELEMENTS(errors));
    tcase_add_loop_test(tests, limits_are_exact, 0, G_N_ELEMENTS(limits));
    tcase_add_test(tests, built_trees_can_be_checked);
    tcase_add_test(tests, trees_say_what_they_need);
    tcase_add_test(tests, any_text_gives_a_tree_or_a_column);
}
