/* Attachments through a real daemon and the CLI. */
#include <signal.h>

#include "e2e/daemon_fixture.h"
#include "support/attachments.h"

#define USER "user1@example.org"
#define PROGRAM (TEST_BINARY_DIR "/bin/mailseek")
/* With no scan, what is found is in the index. */
#define NO_SCAN "  fts_search_scan_time_ms: 0\n"

static struct test_daemon server;

static const char *output_of(const char *const *argv)
{
    char *out;
    ck_assert(g_spawn_sync(nullptr, (char **)argv, nullptr, G_SPAWN_STDERR_TO_DEV_NULL, nullptr,
                           nullptr, &out, nullptr, nullptr, nullptr));
    return test_keep(out);
}

/* Whether the daemon has the UID as a definite match. */
static bool finds(const char *word, uint32_t uid)
{
    g_autofree char *query = g_strdup_printf(
        "{\"Terms\":[{\"Field\":0,\"Words\":[{\"Variants\":[\"%s\"]}]}],\"AndTerms\":true}", word);
    g_autofree char *encoded = g_base64_encode((const guchar *)query, strlen(query));
    const char *reply = test_daemon_ask(&server, "LOOKUP\t" USER "\tINBOX\t\t0\t%s", encoded);
    ck_assert_msg(g_str_has_prefix(reply, "OK\t"), "%s", reply);
    gsize len;
    g_autofree guchar *result = g_base64_decode(reply + strlen("OK\t"), &len);
    g_autofree char *expected = g_strdup_printf("\"Definite\":[%u]", uid);
    return memmem(result, len, expected, strlen(expected)) != nullptr;
}

static void deliver(uint32_t uid, const char *body, const char *attached)
{
    test_deliver(USER, "INBOX", uid, test_mail_with(body, "application/pdf", "a.pdf", attached));
    test_daemon_index(&server, USER, "INBOX", uid);
}

static const char *config_for(const struct test_decoder *mock)
{
    const char *keys = mock->protocol == TEST_TIKA ? "tika\n  fts_decoder_tika_url"
                                                   : "script\n  fts_decoder_script_socket_path";
    return test_keep(g_strdup_printf(NO_SCAN "  fts_decoder_pause_ms: 10\n"
                                             "  fts_decoder_timeout_secs: 600\n"
                                             "  fts_decoder_driver: %s: %s\n",
                                     keys, mock->address));
}

static struct test_decoder *start_with_mock(enum test_protocol protocol)
{
    struct test_decoder *mock = test_decoder_start(protocol);
    server = test_daemon_start(config_for(mock));
    return mock;
}

START_TEST(one_line_makes_a_pdf_searchable)
{
    server = test_daemon_start(NO_SCAN "  fts_decoder_driver: builtin\n");
    deliver(1, "hello", test_pdf("Reconciled ledger"));
    wait_until(finds("ledger", 1));
    test_daemon_stop(&server);
}
END_TEST

START_TEST(the_embedded_cli_reads_attachments_on_request)
{
    test_deliver(
        USER, "INBOX", 1,
        test_mail_with("hello", "application/octet-stream", "scan", test_pdf("Reconciled ledger")));
    const char *argv[] = {PROGRAM,
                          "search",
                          "--mail",
                          test_maildir(USER),
                          "--index",
                          test_path("index"),
                          "\"reconciled ledger\"",
                          "--attachments",
                          nullptr};
    ck_assert_ptr_nonnull(strstr(output_of(argv), "Reconciled ledger"));
    argv[G_N_ELEMENTS(argv) - 2] = "--count";
    ck_assert_str_eq(output_of(argv), "0\n");
}
END_TEST

START_TEST(mail_is_completed_when_the_decoder_is_back)
{
    struct test_decoder *mock = start_with_mock(_i);
    mock->is_down = true;
    deliver(1, "hello", "ledger");
    ck_assert(finds("hello", 1));
    ck_assert(!finds("ledger", 1));
    g_autofree char *log = test_daemon_log(&server);
    ck_assert_ptr_nonnull(strstr(log, "message degraded"));

    /* Nobody asks for anything until the daemon has sent the part by itself. */
    mock->is_down = false;
    wait_until(mock->parts > 0);
    wait_until(finds("ledger", 1));
    test_daemon_stop(&server);
}
END_TEST

START_TEST(a_reload_can_turn_a_decoder_on)
{
    server = test_daemon_start(nullptr);
    struct test_decoder *mock = test_decoder_start(TEST_SCRIPT_UNIX);
    mock->is_down = true;
    test_daemon_configure(config_for(mock));
    ck_assert_int_eq(kill(server.pid, SIGHUP), 0);
    wait_until(strstr(test_keep(test_daemon_log(&server)), "reloaded") != nullptr);
    deliver(1, "hello", "ledger");
    mock->is_down = false;
    wait_until(finds("ledger", 1));
    test_daemon_stop(&server);
}
END_TEST

START_TEST(a_hung_decoder_holds_up_no_delivery_and_no_shutdown)
{
    struct test_decoder *mock = start_with_mock(_i);
    mock->is_held = true;
    deliver(1, "hello", "ledger");
    wait_until(mock->parts > 0);
    deliver(2, "goodbye", "invoice");
    ck_assert(finds("goodbye", 2));
    test_daemon_stop(&server);
    g_autofree char *log = test_daemon_log(&server);
    ck_assert_ptr_null(strstr(log, "killing worker"));

    mock->is_held = false;
    test_daemon_run(&server);
    wait_until(finds("ledger", 1) && finds("invoice", 2));
    test_daemon_stop(&server);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, one_line_makes_a_pdf_searchable);
    tcase_add_test(tests, the_embedded_cli_reads_attachments_on_request);
    tcase_add_loop_test(tests, mail_is_completed_when_the_decoder_is_back, 0, TEST_TIKA + 1);
    tcase_add_test(tests, a_reload_can_turn_a_decoder_on);
    tcase_add_loop_test(tests, a_hung_decoder_holds_up_no_delivery_and_no_shutdown, TEST_SCRIPT_TCP,
                        TEST_TIKA + 1);
}
