/* Idle workers share one large pass. */
#include "e2e/daemon_fixture.h"

#define USER "user1@example.org"

enum {
    MESSAGES = 6000,
    /* Neighbouring stripes then hold copies of one message. */
    COPY_DISTANCE = 64,
};

static const char *message_text(uint32_t uid)
{
    uint32_t number = uid % 1000 == COPY_DISTANCE + 1 ? uid - COPY_DISTANCE : uid;
    return test_keep(g_strdup_printf("Subject: Note\n\nparcel n%un %s\n", number,
                                     number % 1000 == 1 ? "copied" : "single"));
}

static const char *search(const struct test_daemon *daemon, const char *folder, const char *query)
{
    return test_daemon_ask(daemon, "SEARCH\t" USER "\t%s\t\t0\t%s", folder, query);
}

START_TEST(stripes_index_every_message_once)
{
    for (uint32_t uid = 1; uid <= MESSAGES; uid++)
        test_deliver(USER, "INBOX", uid, message_text(uid));
    struct test_daemon daemon = test_daemon_start("  fts_engine: lmdb\n"
                                                  "  fts_index_workers: 3\n"
                                                  "  fts_commit_limit: 300\n"
                                                  "  fts_search_scan_time_ms: 0\n"
                                                  "  fts_log_level: debug\n");
    test_daemon_index(&daemon, USER, "INBOX", MESSAGES);

    g_autofree char *log = test_daemon_log(&daemon);
    ck_assert_ptr_nonnull(strstr(log, "stripes=3"));
    ck_assert_ptr_nonnull(strstr(search(&daemon, "INBOX", "parcel"), "definite=1:6000"));
    for (uint32_t uid = 7; uid <= MESSAGES; uid += 97) {
        const char *reply =
            search(&daemon, "INBOX", test_keep(g_strdup_printf("\"l n%un s\"", uid)));
        ck_assert_msg(
            g_regex_match_simple(test_keep(g_strdup_printf("definite=%u(\t|$)", uid)), reply, 0, 0),
            "UID %u: %s", uid, reply);
    }
    ck_assert_ptr_nonnull(strstr(search(&daemon, "", "copied\treply=hits"), "total=6\t"));
    ck_assert_str_eq(test_daemon_ask(&daemon, "CHECK\t" USER), "OK");
    ck_assert_str_eq(test_daemon_ask(&daemon, "OPTIMIZE\t" USER), "OK");
    ck_assert_ptr_nonnull(strstr(search(&daemon, "INBOX", "n5001n"), "definite=5001,5065"));
    test_daemon_stop(&daemon);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, stripes_index_every_message_once);
}
