/* Stems: choosing languages, which words have them, and their form. */
#include <libstemmer.h>

#include "base/scope.h"
#include "language/fold.h"
#include "language/stemmer.h"
#include "language/words.h"
#include "random_text.h"
#include "support/test.h"

static const char *stem(struct ms_stemmer *stemmer, uint32_t language, const char *word)
{
    struct ms_stem result = ms_stemmer_stem(stemmer, language, word, strlen(word));
    ck_assert_uint_eq(result.language, language);
    ck_assert_uint_eq(result.len, strlen(result.text));
    return result.text;
}

START_TEST(languages_go_by_code_or_name_in_any_case)
{
    MS_AUTO(ms_stemmer_free) struct ms_stemmer *stemmer = nullptr;
    assert_ok(
        ms_stemmer_new((const char *[]){"EN", "German", "rus", "es", nullptr}, &stemmer, &err));
    ck_assert_uint_eq(ms_stemmer_count(stemmer), 4);
    for (int again = 0; again < 2; again++) {
        ck_assert_str_eq(stem(stemmer, 0, "deliveries"), "deliveri");
        ck_assert_str_eq(stem(stemmer, 0, "katzen"), "katzen");
        ck_assert_str_eq(stem(stemmer, 1, "katzen"), "katz");
        ck_assert_str_eq(stem(stemmer, 2, "договорами"), "договор");
        ck_assert_str_eq(stem(stemmer, 3, "niños"), "nin");
    }
}
END_TEST

START_TEST(an_unknown_language_lists_all_known_ones)
{
    struct ms_stemmer *stemmer = nullptr;
    const char *languages[] = {"en", "a-very-long-name-that-is-no-language-at-all", nullptr};
    assert_fails(ms_stemmer_new(languages, &stemmer, &err), MS_INVALID, "\"a-very-long");
    for (const char **name = sb_stemmer_list(); *name != nullptr; name++)
        assert_fails(ms_stemmer_new(languages, &stemmer, &err), MS_INVALID, *name);
    ck_assert_ptr_null(stemmer);
}
END_TEST

START_TEST(only_words_of_letters_are_accepted)
{
    const char *words[] = {"a", "été", "договор", "हिन्दी"};
    const char *others[] = {"", "db2", "two words", "we're", "c++", "発票"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        ck_assert(ms_stemmer_accepts(words[i], strlen(words[i])));
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        ck_assert(!ms_stemmer_accepts(others[i], strlen(others[i])));
    g_autofree char *longest = g_strnfill(MS_STEMMER_MAX_WORD_BYTES + 1, 'a');
    ck_assert(ms_stemmer_accepts(longest, MS_STEMMER_MAX_WORD_BYTES));
    ck_assert(!ms_stemmer_accepts(longest, MS_STEMMER_MAX_WORD_BYTES + 1));
}
END_TEST

static void expect_folded_stems(struct ms_stemmer *stemmer, const struct ms_token *word)
{
    g_autoptr(GString) folded = g_string_new(nullptr);
    for (uint32_t language = 0; language < ms_stemmer_count(stemmer); language++) {
        struct ms_stem found = ms_stemmer_stem(stemmer, language, word->text, word->len);
        ms_fold(found.text, found.len, g_string_truncate(folded, 0), nullptr);
        if (found.len == 0 || strcmp(folded->str, found.text) != 0)
            ck_abort_msg("%s stems %.*s to \"%s\"", sb_stemmer_list()[language], (int)word->len,
                         word->text, found.text);
    }
}

START_TEST(every_language_gives_folded_stems_for_any_word)
{
    MS_AUTO(ms_stemmer_free) struct ms_stemmer *stemmer = nullptr;
    assert_ok(ms_stemmer_new(sb_stemmer_list(), &stemmer, &err));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) folded = g_string_new(nullptr);
    g_autoptr(GString) accented = g_string_new(" ");
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) text = random_text(random);
        ms_fold(text->str, text->len, g_string_append_c(folded, ' '), accented);
    }
    g_string_append(folded, accented->str);

    struct ms_words words;
    ms_words_init(&words, folded->str, folded->len);
    int seen = 0;
    for (const struct ms_token *word; (word = ms_words_next(&words)) != nullptr; seen++)
        expect_folded_stems(stemmer, word);
    ck_assert_int_gt(seen, 500);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, languages_go_by_code_or_name_in_any_case);
    tcase_add_test(tests, an_unknown_language_lists_all_known_ones);
    tcase_add_test(tests, only_words_of_letters_are_accepted);
    tcase_add_test(tests, every_language_gives_folded_stems_for_any_word);
}
