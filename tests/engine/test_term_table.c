/* Each distinct term has one number, on either side of the length that fits a key. */
#include "engine/term_table.h"
#include "support/test.h"

enum {
    TOKENS = 20000,
    LONGEST = 24,
};

/* Terms that differ only in length or in their last bytes, end to end with no terminator. */
static char *make_tokens(struct ms_token *tokens)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new(nullptr);
    for (size_t i = 0; i < TOKENS; i++) {
        tokens[i].len = (uint32_t)g_rand_int_range(random, 1, LONGEST + 1);
        for (uint32_t left = tokens[i].len; left > 0; left--)
            g_string_append_c(text, "ab\xc3z"[left <= 4 ? g_rand_int_range(random, 0, 4) : 0]);
    }
    char *exact = g_memdup2(text->str, text->len);
    for (size_t i = 0, at = 0; i < TOKENS; at += tokens[i++].len)
        tokens[i].text = exact + at;
    return exact;
}

START_TEST(terms_are_numbered_once_and_sorted)
{
    g_autofree struct ms_token *tokens = g_new(struct ms_token, TOKENS);
    [[maybe_unused]] g_autofree char *text = make_tokens(tokens);
    g_autofree uint32_t *numbers = g_new(uint32_t, TOKENS);
    MS_AUTO(ms_term_table_free) struct ms_term_table *table = ms_term_table_new();
    const struct ms_token *last = &tokens[TOKENS - 1];
    ms_term_table_intern_tokens(table, tokens, TOKENS, last->text + last->len, numbers);

    bool agrees = true;
    for (size_t i = 0; i < TOKENS; i++) {
        struct ms_word term = ms_term_table_get(table, numbers[i]);
        agrees &= ms_word_compare(term.text, term.len, tokens[i].text, tokens[i].len) == 0 &&
                  ms_term_table_intern(table, tokens[i].text, tokens[i].len) == numbers[i];
    }
    ck_assert(agrees);

    g_autofree uint32_t *sorted = ms_term_table_sort(table);
    for (uint32_t i = 1; i < ms_term_table_count(table); i++) {
        struct ms_word before = ms_term_table_get(table, sorted[i - 1]);
        struct ms_word term = ms_term_table_get(table, sorted[i]);
        agrees &= ms_word_compare(before.text, before.len, term.text, term.len) < 0;
    }
    ck_assert(agrees);
    ck_assert_uint_gt(ms_term_table_count(table), 4000);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, terms_are_numbered_once_and_sorted);
}
