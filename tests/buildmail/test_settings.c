/* The operator's settings, and the decoder's callback. */
#include "base/scope.h"
#include "shown.h"

#define LIST(...) ((char *[]){__VA_ARGS__, nullptr})
#define PARTS(a, b, c) \
    "Content-Type: multipart/mixed; boundary=b\n\n--b\n" a "\n--b\n" b "\n--b\n" c "\n--b--\n"
#define PDF "Content-Type: application/pdf\n\n"

static unsigned decoded_parts;

/* The text of a part is its type, its name and itself. */
static struct ms_attachment_text describe(void *context, const struct ms_attachment *part)
{
    decoded_parts++;
    const char *text = test_keep(g_strdup_printf("%s [%s] %.*s", part->type, part->name,
                                                 (int)part->data.len, part->data.data));
    return (struct ms_attachment_text){
        GPOINTER_TO_INT(context), {(const uint8_t *)text, strlen(text)}, "the cause"};
}

static const char *build(struct ms_builder_settings settings, const char *raw, unsigned shown)
{
    MS_AUTO(ms_builder_free) struct ms_builder *builder = ms_builder_new();
    ms_builder_configure(builder, &settings, describe, GINT_TO_POINTER(MS_READING_DONE));
    /* Twice, since nothing may carry over from one message to the next. */
    ms_builder_build(builder, raw, strlen(raw));
    decoded_parts = 0;
    return test_keep(show_fields(ms_builder_build(builder, raw, strlen(raw)), shown));
}

START_TEST(includes_win_over_excludes)
{
    const char *raw = "X-Spam: a\nX-Spam-Score: b\nx-mailer: c\nReceived: d\nReceived-SPF: e\n\n";
    struct ms_builder_settings settings = {LIST("X-MAIL*"),
                                           .header_excludes = LIST("x-*", "RECEIVED")};
    ck_assert_str_eq(build(settings, raw, SHOW_HEADERS), "x-mailer: c|Received-SPF: e");
    settings = (struct ms_builder_settings){LIST("x-spam"), .header_excludes = LIST("*")};
    ck_assert_str_eq(build(settings, raw, SHOW_HEADERS), "X-Spam: a");
    settings.header_excludes = nullptr;
    ck_assert_str_eq(build(settings, "To: a\n\n", SHOW_HEADERS), "To: a");
}
END_TEST

START_TEST(excluded_headers_still_give_structure)
{
    struct ms_builder_settings settings = {.header_excludes = LIST("*")};
    const char *raw = PARTS("\none", "Content-Type: text/html\n\n<b>two</b>", "\nthree");
    ck_assert_str_eq(build(settings, raw, ~0U), "one|two|three");
}
END_TEST

START_TEST(the_cap_counts_decoded_body_text)
{
    const char *raw = PARTS("Content-Type: text/html\n\n<p>1234</p>", "\nab\u00e9cd", PDF "data");
    ck_assert_str_eq(build((struct ms_builder_settings){.max_body_size = 7}, raw, SHOW_BODIES),
                     "1234|ab");
    ck_assert_uint_eq(decoded_parts, 0);
    ck_assert_str_eq(build((struct ms_builder_settings){.max_body_size = 13}, raw, SHOW_BODIES),
                     "1234|ab\u00e9cd|app");
    ck_assert_str_eq(
        build((struct ms_builder_settings){.max_body_size = 1}, raw, SHOW_OTHER_HEADERS),
        "Content-Type: text/html|Content-Type: application/pdf");
}
END_TEST

START_TEST(repeated_parts_are_dropped_on_request)
{
    const char *raw = PARTS("\nsame", "Content-Type: text/html\n\n<p>same</p>", "\nother");
    ck_assert_str_eq(build((struct ms_builder_settings){}, raw, SHOW_BODIES), "same|same|other");
    struct ms_builder_settings settings = {.dedup_parts = true, .max_body_size = 9};
    ck_assert_str_eq(build(settings, raw, SHOW_BODIES), "same|other");
}
END_TEST

START_TEST(the_decoder_gets_bare_types_names_and_bytes)
{
    const char *raw = PARTS("Content-Type: Image/PNG; name=\"=?utf-8?q?=C3=A9.png?=\"\n"
                            "Content-Transfer-Encoding: base64\n\nb25l",
                            "Content-Disposition: inline; filename=b.pdf\n" PDF "two", PDF);
    ck_assert_str_eq(build((struct ms_builder_settings){}, raw, SHOW_BODIES),
                     "image/png [\u00e9.png] one|application/pdf [b.pdf] two");
}
END_TEST

START_TEST(only_a_delayed_part_makes_mail_incomplete)
{
    MS_AUTO(ms_builder_free) struct ms_builder *builder = ms_builder_new();
    ms_builder_configure(builder, &(struct ms_builder_settings){}, describe, GINT_TO_POINTER(_i));
    const struct ms_mail *mail = ms_builder_build(builder, PDF "data", strlen(PDF "data"));
    ck_assert_int_eq(mail->incomplete, _i == MS_READING_DELAYED);
    ck_assert_int_eq(mail->damage, _i == MS_READING_DONE ? MS_DAMAGE_NONE : MS_DAMAGE_ATTACHMENT);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, includes_win_over_excludes);
    tcase_add_test(tests, excluded_headers_still_give_structure);
    tcase_add_test(tests, the_cap_counts_decoded_body_text);
    tcase_add_test(tests, repeated_parts_are_dropped_on_request);
    tcase_add_test(tests, the_decoder_gets_bare_types_names_and_bytes);
    tcase_add_loop_test(tests, only_a_delayed_part_makes_mail_incomplete, 0,
                        MS_READING_DELAYED + 1);
}
