/* Numbers, escapes and base64. */
#include "support/test.h"

#include "proto/base64.h"
#include "proto/line.h"

enum {
    ROUNDS = 2000,
    SAMPLE_MAX = 40,
};

static size_t random_bytes(GRand *random, char out[SAMPLE_MAX])
{
    static const char bytes[] = "\t\n\r\0\\tnr0a\x01\xff";
    size_t len = (size_t)g_rand_int_range(random, 0, SAMPLE_MAX);
    for (size_t i = 0; i < len; i++)
        out[i] = g_rand_boolean(random) ? bytes[g_rand_int_range(random, 0, sizeof bytes - 1)]
                                        : (char)g_rand_int(random);
    return len;
}

START_TEST(numbers_are_plain_digits_in_range)
{
    uint32_t number;
    ck_assert(ms_number_parse_u32("4294967295", &number) && number == UINT32_MAX);
    ck_assert(ms_number_parse_u32("007", &number) && number == 7);
    static const char *const bad[] = {"",    "4294967296",          "-1", "+1", " 1", "1 ", "1\r",
                                      "0x1", "18446744073709551617"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        ck_assert_msg(!ms_number_parse_u32(bad[i], &number), "accepted %s", bad[i]);

    char text[MS_NUMBER_TEXT_MAX + 1];
    *ms_number_format(text, UINT64_MAX) = '\0';
    ck_assert_str_eq(text, "18446744073709551615");
}
END_TEST

START_TEST(signed_numbers_reach_both_ends)
{
    int64_t number;
    ck_assert(ms_number_parse_signed("-9223372036854775808", &number) && number == INT64_MIN);
    ck_assert(ms_number_parse_signed("+9223372036854775807", &number) && number == INT64_MAX);
    ck_assert(!ms_number_parse_signed("9223372036854775808", &number));
    ck_assert(!ms_number_parse_signed("-", &number));
    ck_assert(!ms_number_parse_signed("--1", &number));
}
END_TEST

START_TEST(escaped_bytes_fit_a_field_and_come_back)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        char bytes[SAMPLE_MAX];
        char field[2 * SAMPLE_MAX + 1];
        size_t len = random_bytes(random, bytes);
        size_t field_len = ms_escape(bytes, len, field);
        field[field_len] = '\0';
        ck_assert_uint_eq(strcspn(field, "\t\n\r"), field_len);
        ck_assert(ms_unescape(field, &field_len));
        ck_assert(field_len == len && memcmp(field, bytes, len) == 0);
    }
}
END_TEST

START_TEST(escapes_are_the_documented_ones)
{
    char field[16] = {};
    size_t len = ms_escape("\t\n\r\0\\", 5, field);
    ck_assert_str_eq(field, "\\t\\n\\r\\0\\\\");
    ck_assert(!ms_unescape((char[]){"a\\x"}, &len));
    ck_assert(!ms_unescape((char[]){"a\\"}, &len));
}
END_TEST

START_TEST(base64_agrees_with_glib)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < ROUNDS; round++) {
        char bytes[SAMPLE_MAX];
        char text[2 * SAMPLE_MAX] = {};
        size_t len = random_bytes(random, bytes);
        g_autofree char *expected = g_base64_encode((const guchar *)bytes, len);
        ms_base64_encode(bytes, len, text);
        ck_assert_str_eq(text, expected);
        size_t decoded_len;
        ck_assert(ms_base64_decode(text, &decoded_len));
        ck_assert(decoded_len == len && memcmp(text, bytes, len) == 0);
    }
}
END_TEST

START_TEST(damaged_base64_is_located)
{
    static const struct {
        const char *text;
        size_t offset;
    } cases[] = {{"!!!", 0},  {"QUJD QUJD", 4}, {"QUJDQQ", 4}, {"Q===", 1},
                 {"QQ=Q", 3}, {"QQ==QQ==", 4},  {"QQ===", 4},  {"QU_-", 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup(cases[i].text);
        size_t offset;
        ck_assert(!ms_base64_decode(text, &offset));
        ck_assert_uint_eq(offset, cases[i].offset);
    }
    size_t len;
    ck_assert(ms_base64_decode((char[]){"QQ==\r"}, &len) && len == 1);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, numbers_are_plain_digits_in_range);
    tcase_add_test(tests, signed_numbers_reach_both_ends);
    tcase_add_test(tests, escaped_bytes_fit_a_field_and_come_back);
    tcase_add_test(tests, escapes_are_the_documented_ones);
    tcase_add_test(tests, base64_agrees_with_glib);
    tcase_add_test(tests, damaged_base64_is_located);
}
