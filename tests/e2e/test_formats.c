/* What an earlier release stored opens whole, at another path and with no rebuild. If this fails,
 * a format has changed: read the old one too, or raise its version and replace the fixture with
 * tests/formats/make-fixture. People's data cannot be rebuilt, so it must always open. */
#include "e2e/cli_fixture.h"

static const struct {
    const char *version;
    const char *engine;
} fixtures[] = {{"0.1", "flatcurve"}, {"0.1", "lmdb"}};

static void unpack(const char *version, const char *engine)
{
    g_autofree char *archive =
        g_strdup_printf(TEST_SOURCE_DIR "/tests/formats/%s-%s.tar.gz", version, engine);
    g_autofree char *tar = g_find_program_in_path("tar");
    const char *argv[] = {tar, "-xzf", archive, "-C", test_path("."), nullptr};
    struct run unpacked = run_program((char **)argv);
    ck_assert_msg(unpacked.status == 0, "%s", unpacked.err);
}

static const char *inbox(const char *query)
{
    return test_daemon_ask(&server, "SEARCH\t" USER "\tINBOX\t\t0\t%s", query);
}

START_TEST(stored_data_opens_with_no_rebuild)
{
    unpack(fixtures[_i].version, fixtures[_i].engine);
    /* With no scan, and no request to index, every answer is the stored index's. */
    use_daemon(test_keep(
        g_strdup_printf("  fts_engine: %s\n  fts_search_scan_time_ms: 0\n", fixtures[_i].engine)));
    /* UID 3 was expunged, though its file is there. */
    assert_has(inbox("from:example"), "\tcheckpoint=6\tdefinite=1:2,4:6\tmaybe=");
    ck_assert_str_eq(hits("invoices"), "Sent:2 INBOX:2 INBOX:1");
    ck_assert_str_eq(hits("ware"), "Projects:2 INBOX:5 Sent:1 INBOX:4");
    ck_assert_str_eq(hits("label:bills"), "Sent:2 INBOX:2 INBOX:1");
    ck_assert_str_eq(hits("saved:due"), "INBOX:2");
    ck_assert_str_eq(test_daemon_ask(&server, "CHECK\t" USER), "OK");

    test_daemon_wait_indexed(&server, "user2@example.org", "INBOX", 6);
    g_autofree char *log = test_daemon_log(&server);
    ck_assert_msg(!g_regex_match_simple("error|damag|rebuil", log, G_REGEX_CASELESS, 0), "%s", log);
    finish();
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, stored_data_opens_with_no_rebuild, 0, G_N_ELEMENTS(fixtures));
}
