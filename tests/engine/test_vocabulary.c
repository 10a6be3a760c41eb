/* The vocabulary against a plain list of its words. */
#include "engine/term_table.h"
#include "engine/vocabulary_format.h"
#include "support/test.h"

static struct ms_stemmer *new_stemmer(void)
{
    struct ms_stemmer *stemmer;
    assert_ok(ms_stemmer_new((const char *[]){"en", "fr", nullptr}, &stemmer, &err));
    return stemmer;
}

/* Builds from words in any order, with repeats. The view borrows the bytes returned. */
static GString *build(const char *const *words, struct ms_vocabulary *vocabulary_r)
{
    MS_AUTO(ms_term_table_free) struct ms_term_table *table = ms_term_table_new();
    for (; *words != nullptr; words++)
        ms_term_table_intern(table, *words, strlen(*words));
    g_autofree uint32_t *sorted = ms_term_table_sort(table);

    MS_AUTO(ms_stemmer_free) struct ms_stemmer *stemmer = new_stemmer();
    GString *bytes = g_string_new(nullptr);
    struct ms_vocabulary_builder *builder = ms_vocabulary_builder_new(stemmer, bytes);
    for (uint32_t i = 0; i < ms_term_table_count(table); i++) {
        struct ms_word word = ms_term_table_get(table, sorted[i]);
        ms_vocabulary_builder_add(builder, word.text, word.len);
    }
    ms_vocabulary_builder_finish(builder);
    ms_vocabulary_builder_free(&builder);
    assert_ok(ms_vocabulary_open(ms_bytes_of(bytes), vocabulary_r, &err));
    return bytes;
}

static void describe(void *text, const struct ms_word *word, enum ms_fit fit)
{
    g_string_append_printf(text, "%u=%s/%c ", word->ordinal, word->text, "wspi"[fit]);
}

static void assert_finds(const struct ms_vocabulary *vocabulary, struct ms_pattern pattern,
                         const char *expected)
{
    g_autoptr(GString) found = g_string_new(nullptr);
    assert_ok(ms_vocabulary_find(vocabulary, &pattern, describe, found, &err));
    ck_assert_msg(strcmp(found->str, expected) == 0, "%.*s gave %.200s", (int)pattern.len,
                  pattern.text, found->str);
}

START_TEST(finds_by_each_kind_of_piece)
{
    struct ms_vocabulary v;
    [[maybe_unused]] g_autoptr(GString) bytes =
        build((const char *[]){"ware", "software", "wares", "wareware", "\001wareé", nullptr}, &v);
    assert_finds(&v, (struct ms_pattern){"ware", 4, true, true}, "2=ware/w ");
    assert_finds(&v, (struct ms_pattern){"ware", 4, true, false},
                 "2=ware/w 3=wares/p 4=wareware/p ");
    assert_finds(&v, (struct ms_pattern){"ware", 4, false, true},
                 "1=software/i 2=ware/w 4=wareware/i ");
    assert_finds(&v, (struct ms_pattern){"ware", 4, false, false},
                 "1=software/i 2=ware/w 3=wares/p 4=wareware/p ");
    assert_finds(&v, (struct ms_pattern){"zz", 2, true, false}, "");

    [[maybe_unused]] g_autoptr(GString) empty = build((const char *[]){nullptr}, &v);
    assert_finds(&v, (struct ms_pattern){"ware", 4, true, false}, "");
    assert_finds(&v, (struct ms_pattern){"ware", 4, false, false}, "");
}
END_TEST

static GStrv random_words(GRand *random, int count)
{
    GStrv words = g_new0(char *, (size_t)count + 1);
    for (int i = 0; i < count; i++) {
        int len = i % 1000 == 999 ? 5000 : g_rand_int_range(random, 1, 10);
        words[i] = g_strnfill((gsize)len, ' ');
        for (int k = 0; k < len; k++)
            words[i][k] = "abeginrst"[g_rand_int_range(random, 0, 9)];
    }
    return words;
}

static GArray *list_words(const struct ms_vocabulary *vocabulary)
{
    GArray *words = g_array_new(FALSE, FALSE, sizeof(struct ms_word));
    struct ms_vocabulary_cursor cursor = {.vocabulary = vocabulary};
    struct ms_error error;
    while (ms_vocabulary_next(&cursor, &error) == MS_OK && cursor.word.text != nullptr)
        g_array_append_val(words, cursor.word);
    ck_assert_uint_eq(words->len, vocabulary->word_count);
    return words;
}

START_TEST(agrees_with_a_plain_list)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    /* A large vocabulary has a finer filter. */
    int count = _i == 0 ? 6000 : 500000;
    g_auto(GStrv) words = random_words(random, count);
    struct ms_vocabulary vocabulary;
    [[maybe_unused]] g_autoptr(GString) bytes = build((const char *const *)words, &vocabulary);
    g_autoptr(GArray) list = list_words(&vocabulary);
    ck_assert_uint_eq(ms_filter_shift(vocabulary.block_count), _i == 0 ? 2 : 0);
    for (int i = 0; i < (_i == 0 ? 400 : 24); i++) {
        const char *text = words[g_rand_int_range(random, 0, count)];
        struct ms_pattern pattern = {text, strlen(text), i & 1, i & 2};
        g_autoptr(GString) expected = g_string_new(nullptr);
        for (guint k = 0; k < list->len; k++) {
            const struct ms_word *word = &g_array_index(list, struct ms_word, k);
            enum ms_fit fit;
            if (ms_pattern_matches(&pattern, word->text, word->len, &fit))
                describe(expected, word, fit);
        }
        ck_assert_uint_gt(expected->len, 0);
        assert_finds(&vocabulary, pattern, expected->str);
    }
}
END_TEST

START_TEST(finds_by_stem_in_one_language)
{
    struct ms_vocabulary v;
    [[maybe_unused]] g_autoptr(GString) bytes = build(
        (const char *[]){"run", "runs", "running", "runner", "\001mangèrent", "mang", nullptr}, &v);
    MS_AUTO(ms_stemmer_free) struct ms_stemmer *stemmer = new_stemmer();
    g_autoptr(GString) found = g_string_new(nullptr);
    assert_ok(ms_vocabulary_find_stem(&v, stemmer, &(struct ms_stem){0, "run", 3}, describe, found,
                                      &err));
    ck_assert_str_eq(found->str, "2=run/s 4=running/s 5=runs/s ");
    g_string_truncate(found, 0);
    assert_ok(ms_vocabulary_find_stem(&v, stemmer, &(struct ms_stem){1, "mang", 4}, describe, found,
                                      &err));
    ck_assert_str_eq(found->str, "1=mang/s 0=\001mangèrent/s ");
}
END_TEST

static enum ms_status append_word(void *text, const struct ms_word *word,
                                  const struct ms_vocabulary_cursor *, struct ms_error *)
{
    g_string_append_printf(text, "%s ", word->text);
    return MS_OK;
}

START_TEST(merges_in_order_without_repeats)
{
    struct ms_vocabulary v[3];
    [[maybe_unused]] g_autoptr(GString) first =
        build((const char *[]){"b", "é", "ab", nullptr}, &v[0]);
    [[maybe_unused]] g_autoptr(GString) second = build((const char *[]){nullptr}, &v[1]);
    [[maybe_unused]] g_autoptr(GString) third =
        build((const char *[]){"a", "b", "c", nullptr}, &v[2]);
    g_autoptr(GString) merged = g_string_new(nullptr);
    assert_ok(ms_vocabulary_merge(v, 3, append_word, merged, &err));
    ck_assert_str_eq(merged->str, "a ab b c é ");
}
END_TEST

static enum ms_status search_all_ways(struct ms_bytes bytes, struct ms_stemmer *stemmer,
                                      GString *found, struct ms_error *err)
{
    struct ms_vocabulary v;
    MS_TRY(ms_vocabulary_open(bytes, &v, err));
    MS_TRY(ms_vocabulary_find(&v, &(struct ms_pattern){"rest", 4, 0, 0}, describe, found, err));
    MS_TRY(ms_vocabulary_find(&v, &(struct ms_pattern){"st", 2, 1, 0}, describe, found, err));
    return ms_vocabulary_find_stem(&v, stemmer, &(struct ms_stem){0, "bat", 3}, describe, found,
                                   err);
}

START_TEST(damage_is_an_error_or_changes_nothing)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_auto(GStrv) words = random_words(random, 2000);
    struct ms_vocabulary v;
    g_autoptr(GString) bytes = build((const char *const *)words, &v);
    MS_AUTO(ms_stemmer_free) struct ms_stemmer *stemmer = new_stemmer();
    g_autoptr(GString) expected = g_string_new(nullptr);
    assert_ok(search_all_ways(ms_bytes_of(bytes), stemmer, expected, &err));

    struct ms_error error;
    for (size_t at = 0; at < bytes->len; at += at + 200 < bytes->len ? 13 : 1) {
        g_autoptr(GString) found = g_string_new(nullptr);
        bytes->str[at] ^= 0x10;
        enum ms_status status = search_all_ways(ms_bytes_of(bytes), stemmer, found, &error);
        ck_assert(status == MS_CORRUPT || g_string_equal(found, expected));
        ck_assert(ms_vocabulary_open(ms_bytes_of(bytes), &v, &error) == MS_CORRUPT ||
                  ms_vocabulary_check(&v, &error) == MS_CORRUPT);
        bytes->str[at] ^= 0x10;
        struct ms_bytes cut = {(const uint8_t *)bytes->str, at};
        ck_assert_int_eq(ms_vocabulary_open(cut, &v, &error), MS_CORRUPT);
    }
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, finds_by_each_kind_of_piece);
    tcase_add_loop_test(tests, agrees_with_a_plain_list, 0, 2);
    tcase_add_test(tests, finds_by_stem_in_one_language);
    tcase_add_test(tests, merges_in_order_without_repeats);
    tcase_add_test(tests, damage_is_an_error_or_changes_nothing);
}
