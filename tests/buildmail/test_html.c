/* HTML is its visible text. */
#include "shown.h"

START_TEST(inline_tags_join_and_blocks_separate)
{
    static const struct example examples[] = {
        EXAMPLE("<B>pa</B><o:p>ss</o:p><wbr>po<!-- x -->rt", "passport"),
        EXAMPLE("a<P>b</p>c<br/>d</br>e<td>f<LI>g<h6>h<ul>i<address>j<xmp>k",
                "a b c d e f g h i j k"),
        EXAMPLE("a<param>b<t>c<blockquotes>d", "abcd"),
        EXAMPLE("<html>a</html>b", "a b"),
    };
    CHECK_EXAMPLES("Content-Type: text/html\n\n", examples, SHOW_BODIES);
}
END_TEST

START_TEST(markup_is_invisible)
{
    static const struct example examples[] = {
        EXAMPLE("<!DOCTYPE html><?xml x?><head><title>t</title><style>p>b{}</STYLE ></head>a", "a"),
        EXAMPLE("a<script>\"<body></scripts>\" < 1</script>b", "ab"),
        EXAMPLE("<a title=\"x > y\" b='>' c = \">\">a</a>", "a"),
        EXAMPLE("<a href=x?y='z>a</a><i it's>b'", "ab'"),
        EXAMPLE("a<!-- > -- ><p> -->b<!-->c<!--->d<!-- x --!>e", "abcde"),
        EXAMPLE("<![if !mso]>a<![endif]></ x></>b", "ab"),
        EXAMPLE("<template><p>t</p></template>a", "a"),
    };
    CHECK_EXAMPLES("Content-Type: text/html\n\n", examples, SHOW_BODIES);
}
END_TEST

START_TEST(broken_markup_loses_little)
{
    static const struct example examples[] = {
        EXAMPLE("1 < 2 <3 <<b>x <", "1 < 2 <3 <x <"),
        EXAMPLE("a<b c", "a"),
        EXAMPLE("a<!-- b", "a"),
        EXAMPLE("a<script>b", "a"),
        EXAMPLE("<a href=\"x>a</a>", "a"),
        EXAMPLE("<title>t<body>a", "a"),
        EXAMPLE("<style>p{}<BODY x>a", "a"),
        EXAMPLE("<title/>a<script src=\"x\"/>b", "ab"),
    };
    CHECK_EXAMPLES("Content-Type: text/html\n\n", examples, SHOW_BODIES);
}
END_TEST

START_TEST(references_are_decoded)
{
    static const struct example examples[] = {
        EXAMPLE("&uuml;&Uuml;&#252;&#xFC;&#XfC", "üÜüüü"),
        EXAMPLE("&AElig&zwnj;&CounterClockwiseContourIntegral;&fjlig;", "Æ\u200c∳fj"),
        EXAMPLE("&notin; &notit; &copy2024 &euro", "∉ ¬it; ©2024 &euro"),
        EXAMPLE("R&D &x; &; &# &#x; &", "R&D &x; &; &# &#x; &"),
        EXAMPLE("&amp;lt; &lt;b&gt;", "&lt; <b>"),
        EXAMPLE("&#128;&#x1F600;", "€😀"),
        EXAMPLE("&#0;&#xD800;&#99999999999999;", "\ufffd\ufffd\ufffd"),
    };
    CHECK_EXAMPLES("Content-Type: text/html\n\n", examples, SHOW_BODIES);
}
END_TEST

START_TEST(meta_names_the_charset_if_mime_does_not)
{
    static const struct example examples[] = {
        EXAMPLE("\n\n<meta name=x><META Charset = \"koi8-r\">\304\301", "да"),
        EXAMPLE("; charset=us-ascii\n\n<meta content=\"text/html; charset=koi8-r\">\304\301", "да"),
        EXAMPLE("; charset=latin1\n\n<meta charset=koi8-r>\351", "é"),
        EXAMPLE("\n\n<meta charset=koi8-r>é", "é"),
        EXAMPLE("\n\n<meta charset=utf-16>\351", "é"),
        EXAMPLE("\n\ncharset=koi8-r \351", "charset=koi8-r é"),
    };
    CHECK_EXAMPLES("Content-Type: text/html", examples, SHOW_BODIES);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, inline_tags_join_and_blocks_separate);
    tcase_add_test(tests, markup_is_invisible);
    tcase_add_test(tests, broken_markup_loses_little);
    tcase_add_test(tests, references_are_decoded);
    tcase_add_test(tests, meta_names_the_charset_if_mime_does_not);
}
