/* The script and Tika drivers against mock servers, and what the decoder makes of their faults. */
#include "decoder/background.h"
#include "fixture.h"

#define HTTP(status, body) "reply:HTTP/1.1 " status " X\r\nConnection: close\r\n\r\n" body

static struct test_decoder *mock;

static void start(enum test_protocol protocol)
{
    mock = test_decoder_start(protocol);
    settings.script_addr = settings.tika_url = (char *)mock->address;
    decoder_open(protocol == TEST_TIKA ? "tika" : "script");
}

static void assert_sent(const char *text)
{
    ck_assert_msg(strstr(mock->last_request, text) != nullptr, "sent: %s", mock->last_request);
}

START_TEST(a_part_is_decoded_once)
{
    /* The mock as a proxy would be sent a whole URL, or CONNECT. */
    start(_i);
    g_setenv("http_proxy", mock->address, TRUE);
    g_unsetenv("no_proxy");
    g_unsetenv("NO_PROXY");
    ck_assert_str_eq(read_part(part_of("a/b", "one.pdf", "some text"), nullptr), "some text");
    assert_sent(_i == TEST_TIKA ? "PUT /tika HTTP" : "DECODE\ta/b\tone.pdf\t9\n");
    ck_assert_str_eq(read_part(part_of("a/b", "two.PDF", "some text"), &(struct ms_patience){}),
                     "some text");
    ck_assert_uint_eq(mock->parts, 1);
    /* Under another label the decoder may well answer otherwise. */
    read_part(part_of("a/c", "one.pdf", "some text"), nullptr);
    read_part(part_of("a/b", "one.doc", "some text"), nullptr);
    ck_assert_uint_eq(mock->parts, 3);
}
END_TEST

START_TEST(names_stay_text)
{
    start(_i);
    read_part(part_of("a/b\r\nX: y", "a\tb\r\n\"\u00e9\".pdf", "x"), nullptr);
    assert_sent(_i == TEST_TIKA ? "Content-Type: a/b__X: y\nContent-Disposition: attachment; "
                                  "filename*=utf-8''a_b__%22%C3%A9%22.pdf\n"
                                : "DECODE\ta/b__X: y\ta_b__\"\u00e9\".pdf\t1\n");
    g_autofree char *stem = g_strnfill(100000, 'n');
    ck_assert_str_eq(
        read_part(part_of("a/b", test_keep(g_strconcat(stem, ".pdf", nullptr)), "y"), nullptr),
        "y");
    assert_sent("n.pdf");
}
END_TEST

START_TEST(parts_and_replies_are_bounded)
{
    start(_i);
    g_autofree char *huge = g_strnfill(MS_DECODER_MAX_TEXT + 1000, 'a');
    ck_assert_uint_eq(strlen(read_text(huge)), MS_DECODER_MAX_TEXT);
    ck_assert_str_eq(read_text("bad \xff byte"), "bad \ufffd byte");
    settings.max_size = 4;
    ck_assert_str_eq(read_text("123456"), "1234");
}
END_TEST

static const struct {
    enum test_protocol protocol;
    const char *part;
    const char *first;
    const char *third; /* the result of the third try */
} replies[] = {
    {TEST_SCRIPT_UNIX, "reply:SKIP\n", "", ""},
    {TEST_SCRIPT_UNIX, "reply:OK\t0\n", "", ""},
    {TEST_SCRIPT_UNIX, "reply:OK\t2\r\nabcd", "ab", "ab"},
    {TEST_SCRIPT_UNIX, "reply:ERROR\tno\n", "(delayed)", "(lost)"},
    {TEST_SCRIPT_UNIX, "reply:OK\t99\nshort", "(delayed)", "(lost)"},
    {TEST_SCRIPT_UNIX, "reply:OK\t-1\n", "(delayed)", "(lost)"},
    {TEST_SCRIPT_UNIX, "reply:", "(delayed)", "(lost)"},
    {TEST_TIKA, HTTP("200", ""), "", ""},
    {TEST_TIKA, HTTP("204", ""), "", ""},
    {TEST_TIKA, HTTP("415", "a trace"), "", ""},
    {TEST_TIKA, HTTP("422", "a trace"), "", ""},
    {TEST_TIKA, HTTP("413", "a trace"), "(delayed)", "(lost)"},
    {TEST_TIKA, HTTP("403", "a trace"), "(delayed)", "(lost)"},
    {TEST_TIKA, HTTP("500", "a trace"), "(delayed)", "(lost)"},
    {TEST_TIKA, "reply:", "(delayed)", "(lost)"},
};

START_TEST(a_part_that_a_working_decoder_refuses_is_given_up)
{
    start(replies[_i].protocol);
    ck_assert_str_eq(read_text(replies[_i].part), replies[_i].first);
    ck_assert_str_eq(read_text(replies[_i].part), replies[_i].first);
    ck_assert_str_eq(read_text(replies[_i].part), replies[_i].third);
    unsigned sent = mock->parts;
    ck_assert_str_eq(read_text(replies[_i].part), replies[_i].third);
    ck_assert_uint_eq(mock->parts, sent);
}
END_TEST

START_TEST(no_part_is_given_up_while_the_decoder_is_down)
{
    start(_i);
    mock->is_down = true;
    for (int i = 0; i < 10; i++)
        ck_assert_str_eq(read_text("text"), "(delayed)");
    mock->is_down = false;
    ck_assert_str_eq(read_text("text"), "text");
}
END_TEST

START_TEST(a_decoder_that_is_down_is_left_alone)
{
    settings.pause_ms = 3600000;
    start(_i);
    mock->is_down = true;
    ck_assert_str_eq(read_text("one"), "(delayed)");
    unsigned connections = mock->connections;
    ck_assert_str_eq(read_text("two"), "(delayed)");
    ck_assert_uint_eq(mock->connections, connections);
}
END_TEST

START_TEST(a_slow_decoder_is_left_to_patient_callers)
{
    settings.pause_ms = 3600000;
    start(_i);
    mock->is_held = true;
    for (int i = 0; i < 6; i++) {
        struct ms_patience brief = {.deadline = g_get_monotonic_time() + 50000};
        ck_assert_str_eq(read_part(part_of("a/b", "", "text"), &brief), "(delayed)");
    }
    ck_assert_uint_le(mock->parts, 2);
    mock->is_held = false;
    ck_assert_str_eq(read_part(part_of("a/b", "", "text"), nullptr), "text");
}
END_TEST

START_TEST(the_background_serves_a_caller_that_cannot_wait)
{
    start(_i);
    struct ms_attachment part = part_of("a/b", "a\tb.pdf", "text");
    struct ms_background *background = ms_background_new(&settings);
    ms_background_add(background, &part);
    while (strcmp(read_part(part, &(struct ms_patience){}), "(delayed)") == 0) {
        g_usleep(G_TIME_SPAN_MILLISECOND);
        ms_background_collect(background, decoder);
    }
    ck_assert_str_eq(read_text("other"), "other");
    ck_assert_str_eq(read_part(part, nullptr), "text");
    ck_assert_uint_eq(mock->parts, 2);

    /* Freeing it must not wait for the decoder. */
    mock->is_held = true;
    part = part_of("a/b", "", "never answered");
    ms_background_add(background, &part);
    ms_background_add(background, &part);
    while (mock->parts < 3)
        g_usleep(G_TIME_SPAN_MILLISECOND);
    ms_background_free(&background);
    ck_assert_uint_eq(mock->parts, 3);
}
END_TEST

START_TEST(tika_is_tried_again_after_a_server_error)
{
    settings.max_attempts = 2;
    start(TEST_TIKA);
    ck_assert_str_eq(read_part(part_of("a/b", "a b.pdf", HTTP("503", "")), nullptr), "(delayed)");
    ck_assert_uint_eq(mock->parts, 2);
    assert_sent("Accept: text/plain\n");
    assert_sent("Content-Disposition: attachment; filename=\"a b.pdf\"\n");
}
END_TEST

START_TEST(a_script_gets_only_the_types_that_it_names)
{
    start(TEST_SCRIPT_UNIX);
    mock->types = "Application/PDF\t.PDF\napplication/msword\t.doc\t.dot\n\n";
    ck_assert_str_eq(read_part(part_of("image/png", "a.png", "1"), nullptr), "");
    ck_assert_str_eq(read_part(part_of("image/png", "", "2"), nullptr), "");
    ck_assert_uint_eq(mock->connections, 1);
    ck_assert_str_eq(read_part(part_of("application/pdf", "", "3"), nullptr), "3");
    ck_assert_str_eq(read_part(part_of("application/octet-stream", "A.DOT", "4"), nullptr), "4");
    ck_assert_uint_eq(mock->connections, 3);
}
END_TEST

static const struct {
    struct ms_decoder_settings settings;
    const char *complaint;
} mistakes[] = {
    {{.driver = "tikka"}, "use builtin, script, tika, or none"},
    {{.driver = "tika"}, "fts_decoder_tika_url"},
    {{.driver = "tika", .tika_url = "localhost:9998"}, "http://HOST:PORT"},
    {{.driver = "script"}, "fts_decoder_script_addr"},
    {{.driver = "script", .script_addr = "localhost"}, "HOST:PORT"},
    {{.driver = "script", .script_addr = "unix:relative"}, "unix:///PATH"},
    {{.driver = "builtin", .builtin_program = "/nonexistent"}, "cannot run /nonexistent"},
};

START_TEST(bad_settings_name_the_remedy)
{
    assert_fails(ms_decoder_settings_check(&mistakes[_i].settings, &err), MS_INVALID,
                 mistakes[_i].complaint);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_part_is_decoded_once, 0, TEST_TIKA + 1);
    tcase_add_loop_test(tests, names_stay_text, TEST_SCRIPT_TCP, TEST_TIKA + 1);
    tcase_add_loop_test(tests, parts_and_replies_are_bounded, TEST_SCRIPT_TCP, TEST_TIKA + 1);
    tcase_add_loop_test(tests, a_part_that_a_working_decoder_refuses_is_given_up, 0,
                        G_N_ELEMENTS(replies));
    tcase_add_loop_test(tests, no_part_is_given_up_while_the_decoder_is_down, 0, TEST_TIKA + 1);
    tcase_add_loop_test(tests, a_decoder_that_is_down_is_left_alone, 0, TEST_TIKA + 1);
    tcase_add_loop_test(tests, a_slow_decoder_is_left_to_patient_callers, TEST_SCRIPT_TCP,
                        TEST_TIKA + 1);
    tcase_add_loop_test(tests, the_background_serves_a_caller_that_cannot_wait, TEST_SCRIPT_TCP,
                        TEST_TIKA + 1);
    tcase_add_test(tests, tika_is_tried_again_after_a_server_error);
    tcase_add_test(tests, a_script_gets_only_the_types_that_it_names);
    tcase_add_loop_test(tests, bad_settings_name_the_remedy, 0, G_N_ELEMENTS(mistakes));
}
