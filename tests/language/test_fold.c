/* Folding: the rules by example, and the fast paths against ICU run over whole texts. */
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/uscript.h>
#include <unicode/ustring.h>

#include "base/block.h"
#include "base/scope.h"
#include "language/characters.h"
#include "language/cluster.h"
#include "language/document.h"
#include "language/fold.h"
#include "language/words.h"
#include "random_text.h"
#include "support/test.h"

enum {
    ROUNDS = 3000,
    UNITS = 1 << 15,
};

static GString *fold(const char *text, size_t len)
{
    /* An exact copy, so that a sanitizer sees any read past the end. */
    g_autofree char *copy = g_memdup2(text, len);
    GString *out = g_string_new(nullptr);
    ms_fold(copy, len, out, nullptr);
    return out;
}

/* Check logs every assertion that passes, which is too slow for these loops. */
static void expect_same(const char *got, const char *expected)
{
    if (strcmp(got, expected) != 0)
        ck_abort_msg("got \"%.900s\", not \"%.900s\"", got, expected);
}

static const struct {
    const char *text;
    const char *folded;
    const char *accented;
} examples[] = {
    {"", "", ""},
    {" \t\r\n", "", ""},
    {"  Two\r\n\tWORDS\x7f\x01 ", "two words", ""},
    {"a\u00a0\u3000b\u2028c", "a b c", ""},
    {"Hélène et He\u0301le\u0300ne.", "helene et helene.", "hélène hélène "},
    {"l'été 2é5 naïve", "l'ete 2e5 naive", "été naïve "},
    {"Fußweg STRAẞE", "fussweg strasse", ""},
    {"İzmir KAPALI kapalı", "izmir kapali kapali", "kapalı "},
    {"Øre Łódź Æon Œuf Đà", "ore lodz aeon oeuf da", "øre łódź æon œuf đà "},
    {"Việt", "viet", "việt "},
    {"ΟΔΌΣ οδός", "οδοσ οδοσ", "οδόσ οδόσ "},
    {"Ёлка йод и\u0306 ї", "елка йод й ї", "ёлка "},
    {"が か\u3099 ｶﾞ ＡＢ１", "が が ガ ab1", ""},
    {"\u1112\u1161\u11ab 한", "한 한", ""},
    {"हिन्दी ใบเสร็จ ที่", "हिन्दी ใบเสร็จ ที่", ""},
    {"soft\u00adhy\u200bphen ﬁn \ufeff x", "softhyphen fin x", ""},
    {"we’re", "we’re", ""},
    {"漢café字", "漢cafe字", "café "},
};

START_TEST(folds_by_the_rules)
{
    g_autoptr(GString) out = g_string_new("kept ");
    g_autoptr(GString) accented = g_string_new(nullptr);
    ms_fold(examples[_i].text, strlen(examples[_i].text), out, accented);
    ck_assert(g_str_has_prefix(out->str, "kept "));
    ck_assert_str_eq(out->str + strlen("kept "), examples[_i].folded);
    ck_assert_str_eq(accented->str, examples[_i].accented);
}
END_TEST

static void normalize(const UNormalizer2 *form, UChar *text)
{
    static UChar result[UNITS];
    UErrorCode status = U_ZERO_ERROR;
    unorm2_normalize(form, text, -1, result, UNITS, &status);
    g_assert_true(U_SUCCESS(status));
    u_strcpy(text, result);
}

static bool is_dropped(UChar32 base, UChar32 mark)
{
    UErrorCode status = U_ZERO_ERROR;
    UScriptCode script = uscript_getScript(base, &status);
    return script == USCRIPT_LATIN || script == USCRIPT_GREEK || (base == u'е' && mark == 0x308);
}

static void apply_rules(const UChar *text, UChar *out)
{
    static const UChar special[] = u"æœøđħıłŧƀƶǥɨʉ";
    static const UChar plain[] = u"aoodhiltbzgiu";
    UChar32 base = 0;
    int32_t len = 0;
    for (int32_t at = 0; text[at] != 0;) {
        UChar32 code;
        U16_NEXT_UNSAFE(text, at, code);
        if (u_getCombiningClass(code) == 0)
            base = code;
        else if (is_dropped(base, code))
            continue;
        const UChar *found = u_strchr32(special, code);
        if (u_isUWhiteSpace(code) || u_charType(code) == U_CONTROL_CHAR) {
            if (len > 0 && out[len - 1] != ' ')
                out[len++] = ' ';
        } else {
            U16_APPEND_UNSAFE(out, len, found != nullptr ? plain[found - special] : code);
        }
        if (code == u'æ' || code == u'œ')
            out[len++] = 'e';
    }
    out[len > 0 && out[len - 1] == ' ' ? len - 1 : len] = 0;
}

static void expect_plain_folding(const char *text)
{
    static UChar units[UNITS];
    static UChar ruled[UNITS];
    UErrorCode status = U_ZERO_ERROR;
    u_strFromUTF8(units, UNITS, nullptr, text, -1, &status);
    normalize(unorm2_getNFKCCasefoldInstance(&status), units);
    normalize(unorm2_getNFDInstance(&status), units);
    apply_rules(units, ruled);
    normalize(unorm2_getNFCInstance(&status), ruled);
    g_autofree char *expected = g_utf16_to_utf8(ruled, -1, nullptr, nullptr, nullptr);

    g_autoptr(GString) once = fold(text, strlen(text));
    g_autoptr(GString) twice = fold(once->str, once->len);
    expect_same(once->str, expected);
    expect_same(twice->str, expected);
}

START_TEST(every_character_folds_as_in_icu_and_only_once)
{
    for (UChar32 code = 1; code < MS_CODE_POINTS; code++) {
        if ((U_GET_GC_MASK(code) & (U_GC_CN_MASK | U_GC_CS_MASK | U_GC_CO_MASK)) != 0)
            continue;
        char text[8] = {};
        g_unichar_to_utf8((gunichar)code, text);
        expect_plain_folding(text);
    }
}
END_TEST

START_TEST(random_text_folds_as_in_icu_and_only_once)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) text = random_text(random);
        expect_plain_folding(text->str);
    }
}
END_TEST

static const char *cut_between_clusters(GRand *random, const GString *text)
{
    const char *at = text->str + random_cut(random, text);
    return *at == '\0' ? at : ms_fold_cluster_end(at, text->str + text->len);
}

START_TEST(pieces_fold_to_pieces)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) text = random_text(random);
        const char *one = cut_between_clusters(random, text);
        const char *other = cut_between_clusters(random, text);
        const char *cuts[] = {text->str, MIN(one, other), MAX(one, other), text->str + text->len};
        g_autoptr(GString) whole = fold(text->str, text->len);
        g_autoptr(GString) piece = fold(cuts[1], (size_t)(cuts[2] - cuts[1]));
        ck_assert_ptr_nonnull(strstr(whole->str, piece->str));

        g_autoptr(GString) joined = g_string_new(nullptr);
        for (int i = 0; i < 3; i++)
            ms_fold_piece(cuts[i], (size_t)(cuts[i + 1] - cuts[i]), joined);
        expect_same(g_strchomp(joined->str), whole->str);
    }
}
END_TEST

static bool has_word(const GString *text, const GString *wanted)
{
    struct ms_words words;
    ms_words_init(&words, text->str, text->len);
    for (const struct ms_token *word; (word = ms_words_next(&words)) != nullptr;) {
        if (word->len == wanted->len && memcmp(word->text, wanted->str, word->len) == 0)
            return true;
    }
    return false;
}

START_TEST(accented_words_fold_to_words_of_the_text)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int seen = 0;
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) text = random_text(random);
        g_autoptr(GString) folded = g_string_new(nullptr);
        g_autoptr(GString) accented = g_string_new(nullptr);
        ms_fold(text->str, text->len, folded, accented);
        g_auto(GStrv) words = g_strsplit(accented->str, " ", -1);
        for (char **word = words; *word != nullptr && **word != '\0'; word++, seen++) {
            g_autoptr(GString) plain = fold(*word, strlen(*word));
            ck_assert_str_ne(plain->str, *word);
            ck_assert_msg(has_word(folded, plain), "%s in %s", *word, folded->str);
        }
    }
    ck_assert_int_gt(seen, ROUNDS / 10);
}
END_TEST

static GString *repeat(const char *head, const char *body, int count, const char *tail)
{
    GString *text = g_string_new(head);
    for (int i = 0; i < count; i++)
        g_string_append(text, body);
    return g_string_append(text, tail);
}

START_TEST(only_marks_are_lost_from_long_clusters)
{
    g_autoptr(GString) marks = repeat("я", "\u0301\u0323", 200000, "!");
    g_autoptr(GString) folded = fold(marks->str, marks->len);
    ck_assert_int_eq(g_utf8_strlen(folded->str, -1), 2 + MS_CLUSTER_MAX_MARKS);
    expect_plain_folding(folded->str);

    g_autoptr(GString) accents = repeat("e", "\u0301\u0323", 500, "!");
    g_autoptr(GString) vowels = repeat("아", "ㅠ", 500, "!");
    g_autoptr(GString) invisible = repeat("か", "\u200c", 500, "\u3099");
    expect_plain_folding(accents->str);
    expect_plain_folding(vowels->str);
    expect_plain_folding(invisible->str);
}
END_TEST

START_TEST(ligatures_cannot_grow_a_text_without_bound)
{
    g_autoptr(GString) text = repeat("", "\ufdfa", 1000, "");
    g_autoptr(GString) out = g_string_set_size(g_string_new(nullptr), MS_FOLD_MAX_BYTES - 100);
    ms_fold(text->str, text->len, out, nullptr);
    ck_assert_uint_ge(out->len, MS_FOLD_MAX_BYTES);
    ck_assert_uint_lt(out->len, MS_FOLD_MAX_BYTES + 100);
}
END_TEST

START_TEST(damaged_text_is_read_within_its_bounds)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < ROUNDS; round++) {
        char bytes[24];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)g_rand_int(random);
        g_autoptr(GString) folded = fold(bytes, sizeof bytes);
        ck_assert(g_utf8_validate_len(folded->str, folded->len, nullptr));
    }
}
END_TEST

START_TEST(portable_block_bits_agree)
{
    for (uint32_t bits = 0; bits < 1U << MS_BLOCK_BYTES; bits++) {
        ms_block block = {};
        for (int i = 0; i < MS_BLOCK_BYTES; i++)
            block[i] = (int8_t)((bits >> i & 1) != 0 ? -1 - i : 127 - i);
        if (ms_block_bits(block) != bits || ms_block_bits_portable(block) != bits)
            ck_abort_msg("wrong bits for %x", bits);
    }
}
END_TEST

START_TEST(documents_fold_field_by_field)
{
    MS_AUTO(ms_fields_clear) struct ms_fields shown;
    ms_fields_init(&shown);
    const char *const headers[][2] = {{"Subject", " Café  NOIR"}, {"X-Blank", "\u00a0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        ms_fields_begin(&shown, MS_FIELD_HEADER, headers[i][0], strlen(headers[i][0]));
        g_string_append(shown.text, headers[i][1]);
        ms_fields_end(&shown);
    }
    ms_fields_begin(&shown, MS_FIELD_BODY, nullptr, 0);
    g_string_append(shown.text, "\nThé\n");
    ms_fields_end(&shown);

    MS_AUTO(ms_document_clear) struct ms_document document;
    ms_document_init(&document);
    ms_document_fold(&document, &shown);
    ms_document_fold(&document, &shown);
    ck_assert_str_eq(document.fields.text->str, "subject: cafe noirx-blank:the");
    ck_assert_uint_eq(document.fields.list->len, 3);
    ck_assert_uint_eq(ms_fields_at(&document.fields, 0)->value, strlen("subject: "));
    ck_assert_uint_eq(ms_fields_at(&document.fields, 1)->value,
                      ms_fields_at(&document.fields, 1)->end);
    ck_assert_str_eq(document.accented_other->str, "café ");
    ck_assert_str_eq(document.accented_body->str, "thé ");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, folds_by_the_rules, 0, G_N_ELEMENTS(examples));
    tcase_add_test(tests, every_character_folds_as_in_icu_and_only_once);
    tcase_add_test(tests, random_text_folds_as_in_icu_and_only_once);
    tcase_add_test(tests, pieces_fold_to_pieces);
    tcase_add_test(tests, accented_words_fold_to_words_of_the_text);
    tcase_add_test(tests, only_marks_are_lost_from_long_clusters);
    tcase_add_test(tests, ligatures_cannot_grow_a_text_without_bound);
    tcase_add_test(tests, damaged_text_is_read_within_its_bounds);
    tcase_add_test(tests, portable_block_bits_agree);
    tcase_add_test(tests, documents_fold_field_by_field);
}
