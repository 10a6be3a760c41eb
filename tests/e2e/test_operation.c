/* A daemon over time: reloads, restarts, priorities, a full disk and sweeps. */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/scope.h"
#include "e2e/telemetry_fixture.h"

#define INBOX TEST_USER "\tINBOX\t\t0"
#define NO_DISK_IS_ENOUGH "  fts_min_free_disk: 1000000T\n"
#define SWEEPING "  fts_sweep_interval: 20ms\n"

static bool finds(const struct test_daemon *daemon, const char *query)
{
    return strstr(test_daemon_ask(daemon, "SEARCH\t" INBOX "\t%s", query), "definite=1") != nullptr;
}

START_TEST(a_reload_takes_what_it_can_and_keeps_the_rest)
{
    struct test_daemon daemon = test_daemon_start(TEST_TELEMETRY);
    test_deliver_many(TEST_USER, "INBOX", 1);
    test_daemon_index(&daemon, TEST_USER, "INBOX", 1);
    ck_assert(finds(&daemon, "quinces"));

    test_daemon_reload(&daemon, "  fts_search_strict: yes\n  fts_serch: no\n" TEST_TELEMETRY);
    ck_assert(test_daemon_has_logged(&daemon, "reload failed"));
    ck_assert(test_daemon_has_logged(&daemon, "mailseek.yaml:7: unknown key"));
    ck_assert(finds(&daemon, "quinces"));

    test_daemon_reload(&daemon,
                       "  fts_search_strict: yes\n  fts_index_workers: 3\n" TEST_TELEMETRY);
    ck_assert(!finds(&daemon, "quinces"));
    ck_assert(test_daemon_has_logged(&daemon, "needs a restart section=fts key=fts_index_workers"));
    ck_assert_double_eq(test_metric(&daemon, "mailseek_rebuilds_total{reason=\"settings\"}"), 0);

    test_daemon_reload(&daemon, "  languages: [de]\n" TEST_TELEMETRY);
    ck_assert(finds(&daemon, "quince"));
    test_daemon_wait_indexed(&daemon, TEST_USER, "INBOX", 1);
    ck_assert_double_eq(test_metric(&daemon, "mailseek_rebuilds_total{reason=\"settings\"}"), 1);
    test_daemon_stop(&daemon);
    ck_assert(!test_daemon_has_logged(&daemon, "worker died"));
}
END_TEST

START_TEST(a_slow_scan_holds_up_neither_status_nor_a_reload)
{
    const char *config =
        "  fts_search_workers: 1\n  fts_search_scan_time_ms: 600000\n" TEST_TELEMETRY;
    struct test_daemon daemon = test_daemon_start(config);
    int trap = test_trap_set(&daemon, test_deliver_many(TEST_USER, "INBOX", 3));
    MS_AUTO_FD int fd = test_daemon_connect(&daemon);
    test_send(fd, "SEARCH\t" INBOX "\tquince\nSEARCH\t" INBOX "\tquince\n");
    pid_t worker = test_trap_wait(&daemon, trap, "search");
    close(trap);
    ck_assert_uint_eq(test_daemon_checkpoint(&daemon, TEST_USER, "INBOX"), 0);

    test_daemon_reload(&daemon, config);
    ck_assert_int_eq(kill(worker, SIGCONT), 0);
    for (int i = 0; i < 2; i++)
        ck_assert_ptr_nonnull(strstr(test_receive(fd), "definite=1:3"));
    ck_assert(test_process_is_dead(worker));
    ck_assert_double_eq(test_metric(&daemon, "mailseek_worker_crashes_total{role=\"search\"}"), 0);
    test_daemon_stop(&daemon);
}
END_TEST

START_TEST(queued_work_survives_a_restart)
{
    struct test_daemon daemon = test_daemon_start(nullptr);
    int trap = test_trap_set(&daemon, test_deliver_many(TEST_USER, "INBOX", 20));
    test_deliver_many(TEST_OTHER_USER, "Sent", 5);
    MS_AUTO_FD int fd = test_daemon_connect(&daemon);
    test_send(fd, "INDEX\t" INBOX "\t20\t0\n");
    pid_t worker = test_trap_wait(&daemon, trap, "index");
    close(trap);
    ck_assert_str_eq(test_daemon_ask(&daemon, "INDEX\t" TEST_OTHER_USER "\tSent\t\t0\t4\t0"), "OK");
    if (_i == 0) {
        test_daemon_kill(&daemon);
    } else {
        ck_assert_int_eq(kill(daemon.pid, SIGTERM), 0);
        wait_until(test_daemon_has_logged(&daemon, "stopping"));
        ck_assert_int_eq(kill(worker, SIGCONT), 0);
        wait_until(test_process_is_dead(daemon.pid));
        test_daemon_stop(&daemon);
    }

    test_daemon_run(&daemon);
    test_daemon_wait_indexed(&daemon, TEST_USER, "INBOX", 20);
    test_daemon_wait_indexed(&daemon, TEST_OTHER_USER, "Sent", 4);
    ck_assert_uint_eq(test_daemon_checkpoint(&daemon, TEST_OTHER_USER, "Sent"), 4);
    test_daemon_stop(&daemon);
}
END_TEST

START_TEST(index_workers_give_way)
{
    struct test_daemon daemon = test_daemon_start(nullptr);
    int ours = getpriority(PRIO_PROCESS, 0);
    id_t indexing = (id_t)test_daemon_worker(&daemon, "index", 0);
    wait_until(getpriority(PRIO_PROCESS, indexing) == MIN(ours + 10, 19));
    ck_assert_int_eq(getpriority(PRIO_PROCESS, (id_t)test_daemon_worker(&daemon, "search", 0)),
                     ours);
    test_daemon_stop(&daemon);
}
END_TEST

START_TEST(bulk_work_waits_for_disk_and_deliveries_do_not)
{
    struct test_daemon daemon = test_daemon_start(NO_DISK_IS_ENOUGH TEST_TELEMETRY);
    test_deliver_many(TEST_USER, "INBOX", 30);
    ck_assert_str_eq(test_daemon_ask(&daemon, "RESCAN\t" INBOX), "OK");
    wait_until(test_metric(&daemon, "mailseek_disk_paused") == 1);
    ck_assert_double_eq(test_metric(&daemon, "fts_index_lag_uids"), 30);
    test_deliver_many(TEST_OTHER_USER, "INBOX", 1);
    test_daemon_index(&daemon, TEST_OTHER_USER, "INBOX", 1);

    test_daemon_kill(&daemon);
    test_daemon_run(&daemon);
    wait_until(test_metric(&daemon, "mailseek_disk_paused") == 1);
    ck_assert_uint_eq(test_daemon_checkpoint(&daemon, TEST_USER, "INBOX"), 0);

    test_daemon_reload(&daemon, "  fts_min_free_disk: 1\n" TEST_TELEMETRY);
    test_daemon_wait_indexed(&daemon, TEST_USER, "INBOX", 30);
    wait_until(test_metric(&daemon, "mailseek_disk_paused") == 0);
    ck_assert_double_eq(test_metric(&daemon, "mailseek_disk_pauses_total"), 1);
    test_daemon_stop(&daemon);
}
END_TEST

/* Whether a whole sweep went by without an index pass. */
static bool sweeps_quietly(const struct test_daemon *daemon)
{
    double passes = test_metric(daemon, "fts_index_duration_seconds_count");
    double sweeps = test_metric(daemon, "mailseek_sweeps_total");
    wait_until(test_metric(daemon, "mailseek_sweeps_total") >= sweeps + 2);
    return test_metric(daemon, "fts_index_duration_seconds_count") == passes;
}

START_TEST(a_sweep_finds_what_nobody_announced)
{
    struct test_daemon daemon = test_daemon_start(TEST_TELEMETRY);
    const char *first = test_deliver_many(TEST_USER, "INBOX", 3);
    test_deliver_many(TEST_USER, "Old", 2);
    test_deliver_many(TEST_OTHER_USER, "INBOX", 2);
    test_daemon_reload(&daemon, SWEEPING TEST_TELEMETRY);
    test_daemon_wait_indexed(&daemon, TEST_USER, "INBOX", 3);
    test_daemon_wait_indexed(&daemon, TEST_USER, "Old", 2);
    test_daemon_wait_indexed(&daemon, TEST_OTHER_USER, "INBOX", 2);

    ck_assert_str_eq(test_daemon_ask(&daemon, "EXPUNGE\t" INBOX "\t2"), "OK");
    ck_assert_int_eq(unlink(first), 0);
    test_deliver(TEST_USER, "INBOX", 4, "\nquince\n");
    const char *old = test_keep(g_build_filename(test_maildir(TEST_USER), ".Old", nullptr));
    ck_assert_int_eq(rename(old, test_path("old")), 0);
    test_daemon_wait_indexed(&daemon, TEST_USER, "INBOX", 4);
    wait_until(sweeps_quietly(&daemon));
    ck_assert_str_eq(test_daemon_matches(&daemon, TEST_USER, "INBOX"), "3:4");

    /* Had its index been kept, the folder would come back with its checkpoint. */
    test_daemon_reload(&daemon, TEST_TELEMETRY);
    test_daemon_stop(&daemon);
    test_daemon_run(&daemon);
    ck_assert_int_eq(rename(test_path("old"), old), 0);
    ck_assert_uint_eq(test_daemon_checkpoint(&daemon, TEST_USER, "Old"), 0);
    test_daemon_stop(&daemon);
}
END_TEST

START_TEST(a_sweep_only_drops_from_an_excluded_folder)
{
    struct test_daemon daemon = test_daemon_start(TEST_TELEMETRY);
    const char *first = test_deliver_many(TEST_USER, "Junk", 1);
    test_daemon_index(&daemon, TEST_USER, "Junk", 1);
    ck_assert_int_eq(rename(first, test_path("away")), 0);
    test_deliver(TEST_USER, "Junk", 2, "\nquince\n");
    test_daemon_reload(&daemon, "  fts_autoindex_exclude: [Junk]\n" SWEEPING TEST_TELEMETRY);
    wait_until(test_metric(&daemon, "mailseek_sweeps_total") >= 2);
    test_daemon_reload(&daemon, TEST_TELEMETRY);

    ck_assert_int_eq(rename(test_path("away"), first), 0);
    const char *reply = test_daemon_ask(&daemon, "FOLDERS\t" TEST_USER "\tJunk\t\t0");
    ck_assert_msg(strstr(reply, "\tindexed=0\t") != nullptr, "%s", reply);
    test_daemon_stop(&daemon);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_reload_takes_what_it_can_and_keeps_the_rest);
    tcase_add_test(tests, a_slow_scan_holds_up_neither_status_nor_a_reload);
    tcase_add_loop_test(tests, queued_work_survives_a_restart, 0, 2);
    tcase_add_test(tests, index_workers_give_way);
    tcase_add_test(tests, bulk_work_waits_for_disk_and_deliveries_do_not);
    tcase_add_test(tests, a_sweep_finds_what_nobody_announced);
    tcase_add_test(tests, a_sweep_only_drops_from_an_excluded_folder);
}
