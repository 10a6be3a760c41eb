/* Header values, file names and dates come out as a mail client shows them. */
#include "shown.h"

#include "base/scope.h"

START_TEST(encoded_words_are_decoded)
{
    static const struct example examples[] = {
        EXAMPLE("=?utf-8?B?aGVsbG8=?= =?utf-8?B?IHdvcmxk?=", "S: hello world"),
        EXAMPLE("=?UTF-8?q?caf=C3?=\n =?utf-8?b?qQ?= au lait", "S: café au lait"),
        EXAMPLE("=?koi8-r?Q?=C4=C1?= =?latin1?Q?_=E9?=", "S: да é"),
        EXAMPLE("Re:=?utf-8?Q?a_b=5F?=c =?utf-8*en?Q?d?=", "S: Re:a b_c d"),
        EXAMPLE("=?utf-8?Q?why? so =zz?=", "S: why? so =zz"),
        EXAMPLE("=?x-unknown?Q?=C3=A9?=", "S: é"),
        EXAMPLE("a =?utf-8?Q?\?= b", "S: a b"),
        EXAMPLE("=?utf-8?Q?a=0Ab=00c?=", "S: a b c"),
        EXAMPLE("=?iso-2022-jp?B?GyRCMnEbKEI=?= =?iso-2022-jp?B?GyRCNUQbKEI=?=", "S: 会議"),
        EXAMPLE("=?utf-8?X?a?= =? =?utf-8?Q?open", "S: =?utf-8?X?a?= =? =?utf-8?Q?open"),
    };
    CHECK_EXAMPLES("S: ", examples, SHOW_HEADERS);
}
END_TEST

START_TEST(raw_headers_follow_the_declared_charset)
{
    static const struct example examples[] = {
        EXAMPLE("S: café", "S: café"),
        EXAMPLE("S: caf\351 \200", "S: café €"),
        EXAMPLE("S: \033$B2q5D\033(B", "S: 会議"),
        EXAMPLE("S: \304\301\nT: \303\251\nContent-Type: text/plain; charset=koi8-r",
                "S: да|T: é|Content-Type: text/plain; charset=koi8-r"),
        EXAMPLE("S: caf\351\nContent-Type: text/plain; charset=utf-16",
                "S: café|Content-Type: text/plain; charset=utf-16"),
        EXAMPLE("S: \304\301\n"
                "Content-Type: multipart/mixed; boundary=b\n\n"
                "--b\n"
                "Content-Type: text/plain; charset=koi8-r\n\n"
                "--b--",
                "S: да|Content-Type: multipart/mixed; boundary=b"),
    };
    CHECK_EXAMPLES("", examples, SHOW_HEADERS);
}
END_TEST

START_TEST(addresses_keep_all_that_was_written)
{
    static const struct example examples[] = {
        EXAMPLE("From: \"=?utf-8?Q?B=C3=BCro?=\" <office@example.org> (desk)",
                "From: \"Büro\" <office@example.org> (desk)"),
        EXAMPLE("To: \"The \\\"A\\\" team\" <a@example.org> (\\(x\\))",
                "To: \"The \"A\" team\" <a@example.org> ((x))"),
        EXAMPLE("Resent-Cc: \"CORP\\sales \\\\ x\"", "Resent-Cc: \"CORP\\sales \\ x\""),
        EXAMPLE("Cc: =?utf-8?Q?a=5C=5Cb?=", "Cc: a\\\\b"),
        EXAMPLE("Subject: \\\"a\\\"", "Subject: \\\"a\\\""),
    };
    CHECK_EXAMPLES("", examples, SHOW_HEADERS);
}
END_TEST

START_TEST(file_names_are_decoded)
{
    static const struct example examples[] = {
        EXAMPLE("; name=my photo (1).png", "my photo (1).png"),
        EXAMPLE("; name=\"a\\\"b\\\\c\\d\"", "a\"b\\c\\d"),
        EXAMPLE("; name=\"a\n b\"", "a b"),
        EXAMPLE("; name=\"=?utf-8?B?w6k=?=\n =?utf-8?B?LnBuZw==?=\"", "é.png"),
        EXAMPLE("; name==?utf-8?Q?=C3=A9?=", "é"),
        EXAMPLE("; name=old; name*=koi8-r'ru'%C4%C1", "да"),
        EXAMPLE("; name*1*=%A9; name*2=\"%41\"; name*0*=utf-8''%C3", "é%41"),
        EXAMPLE("; name*=%C3%A9's", "é's"),
        EXAMPLE("; name=\"\304\301\"; charset=koi8-r", "да"),
        EXAMPLE("; name=a\nContent-Disposition: inline; filename=b", "b|a"),
        EXAMPLE("; name=a\nContent-Disposition: inline; filename=a", "a"),
        EXAMPLE("; x=\"name=a\"; surname=b", ""),
    };
    CHECK_EXAMPLES("Content-Type: image/png", examples, SHOW_FILE_NAMES);
}
END_TEST

START_TEST(the_date_is_the_message_s_own)
{
    static const struct {
        const char *raw;
        int64_t date;
    } cases[] = {
        {"Date: Mon, 04 Mar 2024 11:00:00 +0100\n\n", 1709546400},
        {"DATE: 4 Mar 24\r\n 05:00 EST (note)\r\nDate: 1 Jan 2001 00:00 GMT\r\n\r\n", 1709546400},
        {"Date: soon\n\n", 0},
        {"Content-Type: message/rfc822\n\nDate: Mon, 04 Mar 2024 11:00:00 +0100\n\n", 0},
    };
    MS_AUTO(ms_builder_free) struct ms_builder *builder = ms_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        ck_assert_int_eq(ms_builder_build(builder, cases[i].raw, strlen(cases[i].raw))->date,
                         cases[i].date);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, encoded_words_are_decoded);
    tcase_add_test(tests, raw_headers_follow_the_declared_charset);
    tcase_add_test(tests, addresses_keep_all_that_was_written);
    tcase_add_test(tests, file_names_are_decoded);
    tcase_add_test(tests, the_date_is_the_message_s_own);
}
