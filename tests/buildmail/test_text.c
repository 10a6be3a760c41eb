/* Plain text: transfer encodings, charsets, format=flowed and blobs. */
#include "shown.h"

#define SHORT_LINE "Ab3+/Ab3+/Ab3+/Ab3+/Ab3+/Ab3+/Ab3+/Ab3+/Ab3+/Ab3+/Ab3+/Ab3+"
#define BLOB_LINE SHORT_LINE "A"

START_TEST(base64_survives_bad_padding)
{
    static const struct example examples[] = {
        EXAMPLE("b25l\nIHR3bw==\n", "one two"),
        EXAMPLE("b25lIHR3bw", "one two"),
        EXAMPLE("b25lIHQ", "one t"),
        EXAMPLE("bw==\nbmU=\nIHR3bw==\n", "one two"),
        EXAMPLE("bw=bmU===IHR3bw==", "one two"),
        EXAMPLE("b2 5l*IH\nR3bw", "one two"),
        EXAMPLE("b25l\n\nList footer\n", "one List footer"),
        EXAMPLE("b25l\n____\nfooter\n", "one ____ footer"),
    };
    CHECK_EXAMPLES("Content-Transfer-Encoding: BASE64 (note)\n\n", examples, SHOW_BODIES);
}
END_TEST

START_TEST(quoted_printable_keeps_stray_signs)
{
    static const struct example examples[] = {
        EXAMPLE("jo=\nin= \t\ned=", "joined"),
        EXAMPLE("caf=c3=\n=A9", "café"),
        EXAMPLE("a=b =4 x==3D =3D41", "a=b =4 x== =41"),
        EXAMPLE("a\n=\nb_c", "a b_c"),
    };
    CHECK_EXAMPLES("Content-Transfer-Encoding: quoted-printable\n\n", examples, SHOW_BODIES);
}
END_TEST

START_TEST(uuencode_is_a_transfer_encoding)
{
    static const struct example examples[] = {
        EXAMPLE("\nbegin 644 a.txt\n$;VYE(   \n#='=O\n`\nend\nafter", "one two"),
        EXAMPLE("begin 644 a.txt\n\"84\n!8@\nend", "a@b"),
        EXAMPLE("not encoded", "not encoded"),
    };
    CHECK_EXAMPLES("Content-Transfer-Encoding: x-uuencode\n\n", examples, SHOW_BODIES);
}
END_TEST

START_TEST(labels_mean_what_senders_mean)
{
    static const struct example examples[] = {
        EXAMPLE("ISO-8859-1\n\n\212 9\200", "Š 9€"),
        EXAMPLE("iso-8859-16\n\n\272\376", "șț"),
        EXAMPLE("latin5\n\n\360\200", "ğ€"),
        EXAMPLE("iso-8859-2\n\n\243\363d\274", "Łódź"),
        EXAMPLE("WIN-1251\n\n\344\340", "да"),
        EXAMPLE("win1250\n\n\271", "ą"),
        EXAMPLE("\"'cp1251'\"\n\n\344\340", "да"),
        EXAMPLE("GB2312\n\n\210\363\203r\2252\2026", "報價𠀀"),
        EXAMPLE("gbk\n\n\210\363\2252\2026", "報𠀀"),
        EXAMPLE("euc-cn\n\n\210\363", "報"),
        EXAMPLE("ks_c_5601-1987\n\n\214c\271\346", "똠방"),
        EXAMPLE("euc-kr\n\n\214c", "똠"),
        EXAMPLE("iso-2022-kr\n\n\033$)C\016GQ1[\017", "한글"),
        EXAMPLE("shift_jis\n\n\207@\356\340\225\\\\~", "①髙表\\~"),
        EXAMPLE("x-sjis\n\n\225\\", "表"),
        EXAMPLE("cp932\n\n\207@", "①"),
        EXAMPLE("euc-jp\n\n\262\361\265\304", "会議"),
        EXAMPLE("iso-2022-jp\n\n\033$B-!\033(I1\033$(D0!\033(B", "①ｱ丂"),
        EXAMPLE("tis-620\n\n\344\267\302\205", "ไทย…"),
        EXAMPLE("windows-874\n\n\344\267\302", "ไทย"),
        EXAMPLE("big5\n\n\244\244\244\345\235\357", "中文嘅"),
        EXAMPLE("big5\n\n\371\326\243\341", "碁€"),
        EXAMPLE("utf-7\n\ncaf+AOk-", "café"),
        EXAMPLE("unicode-1-1-utf-7\n\n+AOk-", "é"),
        EXAMPLE("utf-16\n\n\377\376\351\000=\330\000\336", "é😀"),
        EXAMPLE("utf-16be\n\n\000\351", "é"),
        EXAMPLE("utf-32\n\n\377\376\000\000\351\000\000\000", "é"),
        EXAMPLE("hz-gb-2312\n\n~{VPND~}", "中文"),
        EXAMPLE("macintosh\n\n\216", "é"),
    };
    CHECK_EXAMPLES("Content-Type: text/plain; charset=", examples, SHOW_BODIES);
}
END_TEST

START_TEST(wrong_labels_and_bad_bytes_lose_no_text)
{
    static const struct example examples[] = {
        EXAMPLE("us-ascii\n\ncaf\303\251", "café"),
        EXAMPLE("us-ascii\n\ncaf\351 \200", "café €"),
        EXAMPLE("../nonsense\n\ncaf\303\251", "café"),
        EXAMPLE("\"\"\n\ncaf\351", "café"),
        EXAMPLE("iso-8859-1\n\ncaf\303\251", "café"),
        EXAMPLE("iso-8859-1\n\n\204gro\337\223", "„groß“"),
        EXAMPLE("us-ascii\n\n\033$B2q5D\033(B", "会議"),
        EXAMPLE("koi8-r\n\n\357\273\277\303\251", "é"),
        EXAMPLE("utf-8\n\n\377\376\351\000", "é"),
        EXAMPLE("utf8\n\ncaf\351 \303\251 \303", "café é Ã"),
        EXAMPLE("unknown-8bit\n\n\303\251\303\251 \351", "éé é"),
        EXAMPLE("shift_jis\n\n\225\\\201 a\000b\225", "表\ufffd a b\ufffd"),
        EXAMPLE("gb2312\n\n\326\320\377\316\304", "中\ufffd文"),
    };
    CHECK_EXAMPLES("Content-Type: text/plain; charset=", examples, SHOW_BODIES);
}
END_TEST

START_TEST(flowed_lines_are_joined)
{
    static const struct example examples[] = {
        EXAMPLE("\n\nthermo \nstat", "thermo stat"),
        EXAMPLE("\n\n> one \n> two\n> three", "> one two > three"),
        EXAMPLE("; delsp=yes\n\nthermo \nstat  \nhere \n", "thermostat here"),
        EXAMPLE("; delsp=yes\n\na \n >b", "a>b"),
        EXAMPLE("; delsp=yes\n\n>>a \n>>b \n>c \nd", ">>ab >c d"),
        EXAMPLE("; delsp=yes\n\na \n-- \nb", "a -- b"),
        EXAMPLE("; delsp=yes\n\na \n\nb", "a b"),
    };
    CHECK_EXAMPLES("Content-Type: text/plain; format=Flowed", examples, SHOW_BODIES);
}
END_TEST

START_TEST(blobs_are_not_text)
{
    static const struct example examples[] = {
        EXAMPLE("\na\n" BLOB_LINE "\n " BLOB_LINE " \n" BLOB_LINE "\nb==", "a b=="),
        EXAMPLE("\n" BLOB_LINE "\n" BLOB_LINE "\n" BLOB_LINE, ""),
        EXAMPLE("\n" BLOB_LINE "\n" BLOB_LINE "\n\n" BLOB_LINE,
                BLOB_LINE " " BLOB_LINE " " BLOB_LINE),
        EXAMPLE("\n" BLOB_LINE "\n" SHORT_LINE "\n" BLOB_LINE,
                BLOB_LINE " " SHORT_LINE " " BLOB_LINE),
        EXAMPLE("\n" BLOB_LINE "\n" BLOB_LINE ".\n" BLOB_LINE,
                BLOB_LINE " " BLOB_LINE ". " BLOB_LINE),
        EXAMPLE("\n" BLOB_LINE "\n" BLOB_LINE "\n" BLOB_LINE "\na\n" BLOB_LINE "\n" BLOB_LINE
                "\n" BLOB_LINE "\n" BLOB_LINE "\nb",
                "a b"),
        EXAMPLE("Sig: v=1;\n b=" BLOB_LINE "\n\t" BLOB_LINE "\n\t" BLOB_LINE "\n\tend\n",
                "Sig: v=1; end"),
        EXAMPLE("Face: " BLOB_LINE "\n " BLOB_LINE "\n " BLOB_LINE "\n", "Face:"),
        EXAMPLE("Content-Type: text/html\n\na<br>" BLOB_LINE "<br>\n" BLOB_LINE "<br>" BLOB_LINE
                "<p>b",
                "Content-Type: text/html|a b"),
    };
    CHECK_EXAMPLES("", examples, SHOW_HEADERS | SHOW_BODIES);
}
END_TEST

START_TEST(a_blob_is_found_wherever_it_starts)
{
    for (size_t len = 1; len < 100; len++) {
        g_autofree char *before = g_strnfill(len, len % 2 == 0 ? '-' : 'a');
        g_autofree char *raw =
            g_strconcat("\n", before, ".\n" BLOB_LINE "\n" BLOB_LINE "\n" BLOB_LINE, nullptr);
        g_autofree char *expected = g_strconcat(before, ".", nullptr);
        check_examples("", &(struct example){raw, strlen(raw), expected}, 1, SHOW_BODIES);
    }
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, base64_survives_bad_padding);
    tcase_add_test(tests, quoted_printable_keeps_stray_signs);
    tcase_add_test(tests, uuencode_is_a_transfer_encoding);
    tcase_add_test(tests, labels_mean_what_senders_mean);
    tcase_add_test(tests, wrong_labels_and_bad_bytes_lose_no_text);
    tcase_add_test(tests, flowed_lines_are_joined);
    tcase_add_test(tests, blobs_are_not_text);
    tcase_add_test(tests, a_blob_is_found_wherever_it_starts);
}
