/* Snippets: which place is shown, how it is cut and what is highlighted. */
#include "query/snippet.h"
#include "sample.h"
#include "support/test.h"

/* The caller owns the result, which has brackets around the highlights. */
static GString *snippet_of(const char *query, const char *message)
{
    AUTO_SAMPLE struct sample sample = sample_of(query, message);
    GString *text = g_string_new(nullptr);
    g_autoptr(GArray) highlights = g_array_new(FALSE, FALSE, sizeof(struct ms_highlight));
    ms_snippet_make(sample.query, &sample.shown, sample.stemmer, text, highlights);
    for (guint i = highlights->len; i-- > 0;) {
        struct ms_highlight highlight = g_array_index(highlights, struct ms_highlight, i);
        g_string_insert_c(text, highlight.start + highlight.len, ']');
        g_string_insert_c(text, highlight.start, '[');
    }
    ck_assert(g_utf8_validate_len(text->str, text->len, nullptr));
    return text;
}

static const char *const examples[][3] = {
    {"ware", "\n Free\r\n\tSoftWARE, warez\n", "Free Soft[WARE], [ware]z"},
    {"\"free soft\" oftw", "Free\n\nsoftware", "[Free softw]are"},
    {"helene", "Hélène, He\u0301le\u0300ne!", "[Hélène], [He\u0301le\u0300ne]!"},
    {"fuss", "Der Fußweg", "Der [Fuß]weg"},
    {"sweg", "Der Fußweg", "Der Fu[ßweg]"},
    {"会議", "明日の会議室はｶﾞ", "明日の[会議]室はｶﾞ"},
    {"delivery", "Two Deliveries failed", "Two [Deliveries] failed"},
    {"=delivery OR two", "Two Deliveries", "[Two] Deliveries"},
    {"coméis", "Ayer comíamos", "Ayer [comíamos]"},
    {"one -two", "one two", "[one] two"},
    {"one", "a\u00a0\u200c\u00a0\u200c\x1b one", "a [one]"},
    {"one two", "only one|one and two", "[one] and [two]"},
    {"cat", "location|a cat", "a [cat]"},
    {"ops", "To: ops@example.org|for ops", "for [ops]"},
    {"ops", "Subject: ops|From: ops|Cc: Ops <a@example.org>|body", "Cc: [Ops] <a@example.org>"},
    {"to:to", "To: Tool|to do", "To: [To]ol"},
    {"subject:roof", "Subject: roof|\n|The roof|More", "The roof"},
    {"roof", "Subject: roof", ""},
};

START_TEST(shows_examples)
{
    g_autoptr(GString) snippet = snippet_of(examples[_i][0], examples[_i][1]);
    ck_assert_str_eq(snippet->str, examples[_i][2]);
}
END_TEST

static GString *surround(const char *middle, const char *filler, int before, int after)
{
    GString *text = g_string_new(nullptr);
    for (int i = 0; i <= before + after; i++)
        g_string_append(text, i == before ? middle : filler);
    return text;
}

static const struct {
    const char *filler;
    const char *start;
    const char *end;
} fillers[] = {
    {"Größe\u0301 \r\n ", "…Größe\u0301 ", " Größe\u0301…"},
    {"path/", "…/path/", "/…"},
    {"が", "…が", "が…"},
};

START_TEST(finds_a_match_at_any_depth_and_cuts_between_words)
{
    for (int before = 50; before < 50000; before += 1 + before / 3) {
        g_autoptr(GString) body = surround("Needles, ", fillers[_i].filler, before, 300);
        g_autoptr(GString) snippet = snippet_of("needling", body->str);
        ck_assert_msg(strstr(snippet->str, "[Needles],") != nullptr, "%s", snippet->str);
        ck_assert_msg(g_str_has_prefix(snippet->str, fillers[_i].start), "%s", snippet->str);
        ck_assert_msg(g_str_has_suffix(snippet->str, fillers[_i].end) ||
                          g_str_has_suffix(snippet->str, "path…"),
                      "%s", snippet->str);
        ck_assert_int_gt(g_utf8_strlen(snippet->str, -1), 120);
        ck_assert_int_lt(g_utf8_strlen(snippet->str, -1), 170);
    }
}
END_TEST

START_TEST(prefers_the_line_with_the_most_values)
{
    g_autoptr(GString) body = surround("one two", "filler ", 100, 0);
    g_autoptr(GString) snippet = snippet_of("two one", g_string_prepend(body, "one ")->str);
    ck_assert(g_str_has_prefix(snippet->str, "…filler "));
    ck_assert(g_str_has_suffix(snippet->str, " [one] [two]"));
}
END_TEST

START_TEST(a_match_longer_than_the_line_is_highlighted_to_its_end)
{
    g_autofree char *word = g_strnfill(500, '7');
    g_autofree char *expected = g_strdup_printf("[%.160s]…", word);
    g_autoptr(GString) snippet = snippet_of(word, word);
    ck_assert_str_eq(snippet->str, expected);
}
END_TEST

START_TEST(piles_of_marks_do_not_grow_a_snippet)
{
    g_autoptr(GString) body = surround("Pile", "\u0301", 0, 100000);
    g_autoptr(GString) snippet = snippet_of("pile", body->str);
    ck_assert_str_eq(snippet->str, "[Pile]");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, shows_examples, 0, G_N_ELEMENTS(examples));
    tcase_add_loop_test(tests, finds_a_match_at_any_depth_and_cuts_between_words, 0,
                        G_N_ELEMENTS(fillers));
    tcase_add_test(tests, prefers_the_line_with_the_most_values);
    tcase_add_test(tests, a_match_longer_than_the_line_is_highlighted_to_its_end);
    tcase_add_test(tests, piles_of_marks_do_not_grow_a_snippet);
}
