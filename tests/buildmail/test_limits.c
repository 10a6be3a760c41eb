/* Huge and garbled mail degrades and never fails. */
#include "shown.h"

#include "base/scope.h"
#include "support/caps.h"

static void repeat(GString *out, const char *text, size_t times)
{
    for (size_t i = 0; i < times; i++)
        g_string_append(out, text);
}

/* Builds the message, and checks its damage and how its body text ends. */
static void check_outcome(const GString *raw, const char *cause, const char *ending)
{
    MS_AUTO(ms_builder_free) struct ms_builder *builder = ms_builder_new();
    const struct ms_mail *mail = ms_builder_build(builder, raw->str, raw->len);
    ck_assert_pstr_eq(mail->cause, cause);
    g_autofree char *text = show_fields(mail, SHOW_BODIES);
    ck_assert_msg(g_str_has_suffix(text, ending), "no \"%s\" at the end", ending);
}

/* In these loop tests, _i is 0 at the limit and 1 just past it. */
START_TEST(deep_nesting_ends_as_text)
{
    g_autoptr(GString) raw = g_string_new(nullptr);
    repeat(raw, "Content-Type: message/rfc822\n\n", MS_MAIL_MAX_DEPTH + _i);
    g_string_append(raw, "Content-Type: text/html\n\n<b>core</b>");
    check_outcome(raw, _i ? "parts nested too deeply" : nullptr, _i ? "core</b>" : "core");
}
END_TEST

START_TEST(many_dashes_deep_inside_end_as_text)
{
    const size_t depth = 20;
    g_autoptr(GString) raw = g_string_new(nullptr);
    for (size_t i = 0; i < depth; i++)
        g_string_append_printf(raw, "Content-Type: multipart/mixed; boundary=%zu\n\n--%zu\n", i, i);
    g_string_append(raw, "Content-Type: message/rfc822\n\nContent-Type: text/html\n\n");
    repeat(raw, "-\n", MS_MAIL_MAX_DASH_LINES / depth - (_i ? 0 : 2 * depth));
    g_string_append(raw, "<b>core</b>");
    for (size_t i = depth; i-- > 0;)
        g_string_append_printf(raw, "\n--%zu--", i);
    check_outcome(raw, _i ? "parts nested too deeply" : nullptr, _i ? "core</b>" : "core");
}
END_TEST

START_TEST(deep_encoding_ends_as_text)
{
    g_autoptr(GString) raw = g_string_new(nullptr);
    repeat(raw, "Content-Type: message/rfc822\nContent-Transfer-Encoding: quoted-printable\n\n",
           MS_MAIL_MAX_ENCODED_DEPTH + _i);
    g_string_append(raw, "Content-Type: text/html\n\n<b>core</b>");
    check_outcome(raw, _i ? "encoded messages nested too deeply" : nullptr,
                  _i ? "core</b>" : "core");
}
END_TEST

START_TEST(surplus_parts_end_as_text)
{
    g_autoptr(GString) raw = g_string_new("Content-Type: multipart/mixed; boundary=b\n\n");
    repeat(raw, "--b\n\nx\n", MS_MAIL_MAX_PARTS - 1 + _i);
    g_string_append(raw, "--b\n\nlast\n--b--");
    check_outcome(raw, _i ? "too many parts" : nullptr, _i ? "|last --b--" : "|last");
}
END_TEST

START_TEST(surplus_headers_still_describe_the_body)
{
    g_autoptr(GString) raw = g_string_new(nullptr);
    repeat(raw, "A: b\n", MS_MAIL_MAX_HEADERS - 1 + _i);
    g_string_append(raw, "Content-Type: text/html\n\n<b>core</b>");
    check_outcome(raw, _i ? "too many headers" : nullptr, "core");
}
END_TEST

START_TEST(text_is_cut_at_its_limit)
{
    size_t len = MS_MAIL_MAX_TEXT + 100;
    g_autofree char *raw = g_strnfill(len, '.');
    raw[0] = '\n';
    MS_AUTO(ms_builder_free) struct ms_builder *builder = ms_builder_new();
    const struct ms_mail *mail = ms_builder_build(builder, raw, len);
    ck_assert_pstr_eq(mail->cause, "too much text");
    ck_assert_uint_eq(ms_fields_at(&mail->fields, 0)->end, MS_MAIL_MAX_TEXT);
}
END_TEST

/* Each of these makes a naive parser quadratic, which at this size would not finish. */
START_TEST(repeated_openings_are_read_through)
{
    static const struct {
        const char *before;
        const char *repeated;
        const char *after;
    } cases[] = {
        {"Content-Type: text/html\n\n", "<b></i>", "end"},
        {"Content-Type: text/html\n\n", "<a b=\"", "\">end"},
        {"Content-Type: text/html\n\nend", "<!--", ""},
        {"Content-Type: text/html\n\nend", "<style></", ""},
        {"Content-Type: text/html\n\n", "&aaaaaaa", " end"},
        {"Subject: ", "=?a?q?x ", "\n\nend"},
        {"Subject: ", "=?a?q?x?= =? ", "\n\nend"},
        {"Content-Type: text/plain", "; name*1=(", "\n\nend"},
        {"Content-Transfer-Encoding: base64\n\n", "QQ=", "ZW5k"},
        {"Content-Type: text/plain; format=flowed\n\n", "> a \n", "end"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) raw = g_string_new(cases[i].before);
        repeat(raw, cases[i].repeated, 100000);
        g_string_append(raw, cases[i].after);
        check_outcome(raw, nullptr, "end");
    }
}
END_TEST

START_TEST(many_charsets_and_long_conversions_work)
{
    g_autoptr(GString) raw = g_string_new("Content-Type: text/plain; charset=koi8-r\nSubject:");
    for (int i = 0; i < 2000; i++)
        g_string_append_printf(raw, " =?cp%d?q?=C4=00?=", i);
    g_string_append(raw, "\n\n");
    repeat(raw, "\xc4\xc1", 10000);
    g_autoptr(GString) expected = g_string_new(nullptr);
    repeat(expected, "да", 10000);
    check_outcome(raw, nullptr, expected->str);
}
END_TEST

static void append_garble(GString *raw, GRand *rand)
{
    static const char *const pieces[] = {
        "\n",
        "\n\n",
        "\r\n",
        " ",
        "\n ",
        "--b\n",
        "--b--\n",
        "Subject: ",
        "From ",
        "To: \\",
        "\nContent-Type: multipart/mixed; boundary=b\n",
        "\nContent-Type: message/rfc822\n",
        "\nContent-Type: text/html",
        "\nContent-Type: text/plain; format=flowed; delsp=yes",
        "; charset=",
        "utf-16",
        "utf-7",
        "shift_jis",
        "iso-2022-jp",
        "; name*0*=",
        "; name=",
        "'",
        "\nContent-Transfer-Encoding: base64\n",
        "\nContent-Transfer-Encoding: quoted-printable\n",
        "\nContent-Transfer-Encoding: uuencode\n\nbegin \n",
        "\nDate: 4 Mar ",
        "=?utf-8?b?",
        "=?gbk?q?",
        "?=",
        "=",
        "%",
        "\"",
        "(",
        "<",
        ">",
        "<!--",
        "<style",
        "<meta charset=",
        "&",
        "&#",
        "C3",
        "\xc3\xa9",
        "\xff\xfe",
        "\x1b$B",
        "+2AA-",
        "\xed\xa0\x80",
    };
    for (int count = g_rand_int_range(rand, 0, 40); count > 0; count--) {
        if (g_rand_int_range(rand, 0, 6) == 0)
            g_string_append_c(raw, (char)g_rand_int(rand));
        else
            g_string_append(raw, pieces[g_rand_int_range(rand, 0, G_N_ELEMENTS(pieces))]);
    }
}

START_TEST(garbled_mail_gives_sound_fields_and_the_same_headers_both_ways)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(2045);
    MS_AUTO(ms_builder_free) struct ms_builder *builder = ms_builder_new();
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) garble = g_string_new("A: b");
        g_string_truncate(garble, round % 4 == 0 ? 0 : garble->len);
        append_garble(garble, rand);
        g_autofree char *raw = g_memdup2(garble->str, garble->len);
        g_autofree char *whole =
            show_fields(ms_builder_build(builder, raw, garble->len), SHOW_HEADERS);
        g_autofree char *alone =
            show_fields(ms_builder_build_headers(builder, raw, garble->len), ~0U);
        ck_assert_str_eq(whole, alone);
    }
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, test_cap_resources, nullptr);
    tcase_add_loop_test(tests, deep_nesting_ends_as_text, 0, 2);
    tcase_add_loop_test(tests, many_dashes_deep_inside_end_as_text, 0, 2);
    tcase_add_loop_test(tests, deep_encoding_ends_as_text, 0, 2);
    tcase_add_loop_test(tests, surplus_parts_end_as_text, 0, 2);
    tcase_add_loop_test(tests, surplus_headers_still_describe_the_body, 0, 2);
    tcase_add_test(tests, text_is_cut_at_its_limit);
    tcase_add_test(tests, repeated_openings_are_read_through);
    tcase_add_test(tests, many_charsets_and_long_conversions_work);
    tcase_add_test(tests, garbled_mail_gives_sound_fields_and_the_same_headers_both_ways);
}
