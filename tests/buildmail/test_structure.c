/* Headers, bodies and parts are told apart, also in damaged mail. */
#include "shown.h"

#include "base/scope.h"

START_TEST(headers_end_where_the_body_starts)
{
    static const struct example examples[] = {
        EXAMPLE("Subject: a\n\nbody\n", "Subject: a|body"),
        EXAMPLE("Subject: a", "Subject: a"),
        EXAMPLE("Subject : a\nX-Empty:\n\nbody", "Subject: a|X-Empty:|body"),
        EXAMPLE("From list@example.org Mon Mar  4 10:00:00 2024\nSubject: a\n\nbody",
                "Subject: a|body"),
        EXAMPLE("From : a\nTo: b\n\nbody", "From: a|To: b|body"),
        EXAMPLE("\357\273\277Subject: a\n\nbody", "Subject: a|body"),
        EXAMPLE("Subject: a\r\r\n\r\r\nbody", "Subject: a|body"),
        EXAMPLE("Subject: a\000b\n\nc\000d", "Subject: a b|c d"),
        EXAMPLE("\nSubject: a\n", "Subject: a"),
        EXAMPLE("Just text.\n\nMore.", "Just text. More."),
        EXAMPLE("From here on\nall is text", "From here on all is text"),
    };
    CHECK_EXAMPLES("", examples, SHOW_HEADERS | SHOW_BODIES);
}
END_TEST

START_TEST(a_bad_header_line_is_dropped)
{
    static const struct example examples[] = {
        EXAMPLE("To: a\nbad line\n folded\nSubject: b\n\nbody", "To: a|Subject: b|body"),
        EXAMPLE("bad line\nSubject: b\n\nbody", "Subject: b|body"),
        EXAMPLE("To: a\nbad\nbad\n: bad\nSubject: b\n\nbody", "To: a|Subject: b|body"),
        EXAMPLE("To: a\nbad\nOne: 1\nTwo: 2\n\nbody", "To: a|One: 1|Two: 2|body"),
        EXAMPLE("To: a\nbad\nSubject: b\n", "To: a|Subject: b"),
        EXAMPLE("Content-Transfer-Encoding: base64\nbad line\n\nYm9keQ==",
                "Content-Transfer-Encoding: base64|body"),
    };
    CHECK_EXAMPLES("", examples, SHOW_HEADERS | SHOW_BODIES);
}
END_TEST

START_TEST(a_body_without_its_empty_line_is_recovered)
{
    static const struct example examples[] = {
        EXAMPLE("Hello,\nbye\n", "Hello, bye"),
        EXAMPLE("Hello,\nAgenda: none\n\nbye\n", "Hello, Agenda: none bye"),
        EXAMPLE("Hello,\nDate: tomorrow\nbye\n", "Hello, Date: tomorrow bye"),
        EXAMPLE("https://example.org/\n", "https://example.org/"),
        EXAMPLE("Content-Transfer-Encoding: base64\nYm9keQ==\n\n", "body"),
        EXAMPLE("Content-Type: multipart/mixed; boundary=b\n"
                "--b\n"
                "Content-Type: text/html\n\n"
                "<b>x</b>\n"
                "--b--",
                "x"),
    };
    CHECK_EXAMPLES("Subject: a\n", examples, SHOW_BODIES);
}
END_TEST

START_TEST(parts_are_cut_at_delimiters)
{
    static const struct example examples[] = {
        EXAMPLE("preamble\n--b\n\none\n--b \t\n\ntwo\n--b--\nepilogue\n--b\n\nlate", "one|two"),
        EXAMPLE("--b\n\none\n--b\n\nnever closed", "one|never closed"),
        EXAMPLE("--b\n\nx --b\n--bb\n--b--x\n--b--", "x --b --bb --b--x"),
        EXAMPLE("--b\n--b\nno headers\n--b\n", "no headers"),
        EXAMPLE("no boundary here", "no boundary here"),
        EXAMPLE("text\n--b--\n", "text --b--"),
        EXAMPLE("--b\n"
                "Content-Type: multipart/alternative; boundary=b1\n\n"
                "--b1\n\n"
                "inner\n"
                "--b\n\n"
                "outer\n"
                "--b--",
                "inner|outer"),
        EXAMPLE("--b\n"
                "Content-Type: image/png\n\n"
                "pixels\n"
                "--b\n"
                "Content-Type: text/csv\n\n"
                "a,b\n"
                "--b--",
                "a,b"),
    };
    CHECK_EXAMPLES("Content-Type: multipart/mixed; boundary=b\n\n", examples, SHOW_BODIES);
}
END_TEST

START_TEST(content_types_are_read_leniently)
{
    static const struct example examples[] = {
        EXAMPLE("MULTIPART/Mixed;\n\tBOUNDARY = \"a;b c\"\n\n--a;b c\n\nx\n--a;b c--", "x"),
        EXAMPLE("multipart/mixed boundary=--=_a (note)\n\n----=_a\n\nx\n----=_a--", "x"),
        EXAMPLE("multipart/mixed; boundary=\"b\n\n--b\n\nx\n--b--", "x"),
        EXAMPLE("multipart/mixed; boundary*1=b; boundary*0=a\n\n--ab\n\nx\n--ab--", "x"),
        EXAMPLE("multipart/mixed\n\n--b\n\nx", "--b x"),
        EXAMPLE("text\n\nx", "x"),
        EXAMPLE("(note) text/html\nContent-Type: image/png\n\n<i>x", "x"),
        EXAMPLE("message/delivery-status\n\nStatus: 5.1.1", "Status: 5.1.1"),
    };
    CHECK_EXAMPLES("Content-Type: ", examples, SHOW_BODIES);
}
END_TEST

START_TEST(enclosed_messages_are_opened)
{
    static const struct example examples[] = {
        EXAMPLE("message/rfc822\n\nSubject: a\n\nx", "Subject: a|x"),
        EXAMPLE("message/global\n\nSubject: é\n\nx", "Subject: é|x"),
        EXAMPLE("message/rfc822\nContent-Transfer-Encoding: base64\n\nU3ViamVjdDogYQoKeA==",
                "Subject: a|x"),
        EXAMPLE("message/rfc822\n"
                "Content-Transfer-Encoding: quoted-printable\n\n"
                "Sub=\n"
                "ject: =61\n\n"
                "x",
                "Subject: a|x"),
        EXAMPLE("multipart/digest; boundary=b\n\n"
                "--b\n\n"
                "Subject: a\n\n"
                "x\n"
                "--b\n"
                "Content-Type: text/plain\n\n"
                "To: y\n"
                "--b--",
                "Subject: a|x|Content-Type: text/plain|To: y"),
    };
    CHECK_EXAMPLES("Content-Type: ", examples, SHOW_OTHER_HEADERS | SHOW_BODIES);
}
END_TEST

START_TEST(damage_is_reported_for_each_message_alone)
{
    static const struct {
        const char *raw;
        enum ms_damage damage;
    } cases[] = {
        {"", MS_DAMAGE_EMPTY},
        {"\n \n", MS_DAMAGE_EMPTY},
        {"To: a\nbad\nSubject: b\n\nx", MS_DAMAGE_PARSE},
        {"To: a\nno empty line", MS_DAMAGE_PARSE},
        {"Content-Type: multipart/mixed; boundary=b\n\nx", MS_DAMAGE_PARSE},
        {"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nx", MS_DAMAGE_PARSE},
        {"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nx\n--b--", MS_DAMAGE_NONE},
        {"Content-Type: image/png\n\nx", MS_DAMAGE_NONE},
    };
    MS_AUTO(ms_builder_free) struct ms_builder *builder = ms_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct ms_mail *mail = ms_builder_build(builder, cases[i].raw, strlen(cases[i].raw));
        ck_assert_msg(mail->damage == cases[i].damage, "%d for %s", mail->damage, cases[i].raw);
        ck_assert((mail->cause == nullptr) == (mail->damage == MS_DAMAGE_NONE));
    }
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, headers_end_where_the_body_starts);
    tcase_add_test(tests, a_bad_header_line_is_dropped);
    tcase_add_test(tests, a_body_without_its_empty_line_is_recovered);
    tcase_add_test(tests, parts_are_cut_at_delimiters);
    tcase_add_test(tests, content_types_are_read_leniently);
    tcase_add_test(tests, enclosed_messages_are_opened);
    tcase_add_test(tests, damage_is_reported_for_each_message_alone);
}
