/* The keys whose effect only a running daemon shows. */
#include "e2e/daemon_control.h"

static struct test_daemon server;

/* Returns once the request has had its pass, if it gets one: a user's folders go in order. */
static void send_index(const char *folder, uint32_t uid, int max_recent)
{
    static uint32_t later_uid;
    ck_assert_str_eq(
        test_daemon_ask(&server, "INDEX\t" TEST_USER "\t%s\t\t0\t%u\t%d", folder, uid, max_recent),
        "OK");
    test_deliver(TEST_USER, "Later", ++later_uid, "\n");
    test_daemon_index(&server, TEST_USER, "Later", later_uid);
}

/* Each of these indexes a folder that INDEX has left alone. */
static const char *const demands[] = {"PREPEND\t" TEST_USER "\tJunk\t\t0\t3",
                                      "RESCAN\t" TEST_USER "\tJunk\t\t0"};

START_TEST(an_excluded_folder_is_indexed_on_demand_only)
{
    server = test_daemon_start("  fts_autoindex_exclude: ['\\Junk']\n");
    test_deliver_many(TEST_USER, "Junk", 3);
    send_index("Junk", 3, 0);
    ck_assert_uint_eq(test_daemon_checkpoint(&server, TEST_USER, "Junk"), 0);
    ck_assert_str_eq(test_daemon_matches(&server, TEST_USER, "Junk"), "1:3");

    ck_assert_str_eq(test_daemon_ask(&server, "%s", demands[_i]), "OK");
    test_daemon_wait_indexed(&server, TEST_USER, "Junk", 3);
    test_daemon_stop(&server);
}
END_TEST

START_TEST(max_recent_is_compared_with_the_backlog)
{
    server = test_daemon_start(nullptr);
    test_deliver_many(TEST_USER, "Junk", 3);
    send_index("Junk", 3, 2);
    ck_assert_uint_eq(test_daemon_checkpoint(&server, TEST_USER, "Junk"), 0);
    ck_assert_str_eq(test_daemon_ask(&server, "%s", demands[_i]), "OK");
    test_daemon_wait_indexed(&server, TEST_USER, "Junk", 3);

    test_deliver(TEST_USER, "Junk", 4, "\n");
    test_deliver(TEST_USER, "Junk", 5, "\n");
    send_index("Junk", 5, _i == 0 ? 2 : -1);
    test_daemon_wait_indexed(&server, TEST_USER, "Junk", 5);
    test_daemon_stop(&server);
}
END_TEST

START_TEST(without_fts_search_indexing_goes_on)
{
    server = test_daemon_start("  fts_search: false\n");
    test_deliver_many(TEST_USER, "INBOX", 2);
    test_daemon_index(&server, TEST_USER, "INBOX", 2);
    static const char query[] = "{\"Terms\":[{\"Words\":[{\"Variants\":[\"quince\"]}]}]}";
    g_autofree char *encoded = g_base64_encode((const guchar *)query, strlen(query));
    ck_assert_str_eq(test_daemon_ask(&server, "LOOKUP\t" TEST_USER "\tINBOX\t\t0\t%s", encoded),
                     "NO\tsearching is turned off (fts_search: false)");
    test_daemon_stop(&server);
}
END_TEST

static unsigned count_shards(const char *dir_path)
{
    g_autoptr(GDir) dir = g_dir_open(dir_path, 0, nullptr);
    unsigned count = 0;
    for (const char *name; dir != nullptr && (name = g_dir_read_name(dir)) != nullptr;) {
        g_autofree char *path = g_build_filename(dir_path, name, nullptr);
        count += strcmp(name, "iamglass") == 0 ? 1 : count_shards(path);
    }
    return count;
}

START_TEST(shards_are_merged_unasked)
{
    server =
        test_daemon_start("  fts_flatcurve_rotate_count: 1\n  fts_flatcurve_optimize_limit: 3\n");
    test_deliver_many(TEST_USER, "INBOX", 4);
    test_daemon_index(&server, TEST_USER, "INBOX", 4);
    wait_until(count_shards(test_path("state")) == 1);
    ck_assert_str_eq(test_daemon_matches(&server, TEST_USER, "INBOX"), "1:4");
    test_daemon_stop(&server);
}
END_TEST

START_TEST(narrowed_matching_and_unused_keys_are_logged)
{
    server = test_daemon_start("  fts_flatcurve_substring_search: false\n"
                               "  fts_decoder_script_addr: /run/decoder\n");
    ck_assert(test_daemon_has_logged(&server, "no effect by itself key=fts_decoder_script_addr"));
    ck_assert(test_daemon_has_logged(&server, "searches match at word starts only"));
    ck_assert(!test_daemon_has_logged(&server, "does not use"));
    test_daemon_stop(&server);

    g_autofree char *file = nullptr;
    ck_assert(g_file_get_contents(server.config_path, &file, nullptr, nullptr));
    g_autoptr(GString) text = g_string_new(file);
    g_string_replace(text, "fts_engine: flatcurve", "fts_engine: lmdb", 1);
    test_write(server.config_path, text->str, -1);
    test_daemon_run(&server);
    ck_assert(test_daemon_has_logged(&server, "key=fts_flatcurve_substring_search engine=lmdb"));
    test_daemon_stop(&server);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, an_excluded_folder_is_indexed_on_demand_only, 0,
                        G_N_ELEMENTS(demands));
    tcase_add_loop_test(tests, max_recent_is_compared_with_the_backlog, 0, G_N_ELEMENTS(demands));
    tcase_add_test(tests, without_fts_search_indexing_goes_on);
    tcase_add_test(tests, shards_are_merged_unasked);
    tcase_add_test(tests, narrowed_matching_and_unused_keys_are_logged);
}
