/* Metrics, probes and logs of a running daemon. */
#include <jansson.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/scope.h"
#include "e2e/telemetry_fixture.h"
#include "support/yarilo.h"

#define INBOX TEST_USER "\tINBOX\t\t0"

#define assert_metric(daemon, series, value) ck_assert_double_eq(test_metric(daemon, series), value)

START_TEST(counts_are_summed_over_workers_and_outlive_them)
{
    struct test_daemon daemon = test_daemon_start("  fts_index_workers: 2\n" TEST_TELEMETRY);
    test_deliver_many(TEST_USER, "INBOX", 3);
    test_deliver_many(TEST_OTHER_USER, "INBOX", 4);
    pid_t first = test_daemon_worker(&daemon, "index", 0);
    pid_t second = test_daemon_worker(&daemon, "index", first);
    test_daemon_index(&daemon, TEST_USER, "INBOX", 3);
    test_daemon_index(&daemon, TEST_OTHER_USER, "INBOX", 4);
    wait_until(test_metric(&daemon, "fts_index_lag_uids") == 0);
    ck_assert_str_eq(test_daemon_matches(&daemon, TEST_USER, "INBOX"), "1:3");
    ck_assert(g_str_has_prefix(test_daemon_ask(&daemon, "SEARCH\t" INBOX "\t("), "NO"));

    test_process_kill(first);
    test_process_kill(second);
    wait_until(test_metric(&daemon, "mailseek_worker_crashes_total{role=\"index\"}") == 2);
    static const char *const once_a_message[] = {
        "fts_index_messages_total",
        "fts_fetch_seconds_count",
        "fts_read_seconds_count",
        "fts_build_seconds_count",
        "fts_build_stage_seconds_count{stage=\"parse\"}",
        "fts_build_stage_seconds_count{stage=\"decode\"}",
        "fts_build_stage_seconds_count{stage=\"tokenize\"}",
        "fts_build_stage_seconds_count{stage=\"write\"}",
        "fts_message_bytes_bucket{le=\"1024\"}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(once_a_message); i++)
        ck_assert_msg(test_metric(&daemon, once_a_message[i]) == 7, "%s", once_a_message[i]);
    static const char *const times[] = {
        "fts_worker_busy_seconds_total", "fts_index_duration_seconds_sum",
        "fts_lookup_duration_seconds_sum", "fts_lock_wait_seconds_count",
        "fts_queue_wait_seconds_count"};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        ck_assert_msg(test_metric(&daemon, times[i]) > 0, "%s", times[i]);
    assert_metric(&daemon, "fts_lookup_total", 2);
    assert_metric(&daemon, "fts_lookup_errors_total", 1);
    assert_metric(&daemon, "fts_lookup_candidates_sum", 3);
    assert_metric(&daemon, "mailseek_requests_total{verb=\"INDEX\",outcome=\"ok\"}", 2);
    assert_metric(&daemon, "mailseek_requests_total{verb=\"SEARCH\",outcome=\"no\"}", 1);
    wait_until(test_metric(&daemon, "mailseek_connections") == 0);
    ck_assert_ptr_null(strstr(test_telemetry_get(&daemon, "/metrics").body, "example.org"));
    test_daemon_stop(&daemon);
}
END_TEST

START_TEST(lag_follows_the_mail_that_waits)
{
    struct test_daemon daemon = test_daemon_start("  fts_commit_limit: 5\n" TEST_TELEMETRY);
    test_deliver_many(TEST_USER, "INBOX", 5);
    int trap = test_trap_set(&daemon, test_deliver(TEST_USER, "INBOX", 6, "\nsix\n"));
    for (uint32_t uid = 7; uid <= 20; uid++)
        test_deliver(TEST_USER, "INBOX", uid, "\nmore\n");
    MS_AUTO_FD int fd = test_daemon_connect(&daemon);
    test_send(fd, "INDEX\t" INBOX "\t20\t0\n");
    pid_t worker = test_trap_wait(&daemon, trap, "index");
    close(trap);
    assert_metric(&daemon, "fts_index_lag_uids", 15);
    ck_assert_double_gt(test_metric(&daemon, "fts_index_lag_seconds"), 0);

    /* A request that repeats another stands for no more mail. */
    test_deliver(TEST_USER, "INBOX", 21, "\nmore\n");
    test_deliver_many(TEST_USER, "Sent", 1);
    for (int i = 0; i < 2; i++) {
        test_daemon_ask(&daemon, "INDEX\t" INBOX "\t21\t0");
        test_daemon_ask(&daemon, "INDEX\t" TEST_USER "\tSent\t\t0\t1\t0");
    }
    assert_metric(&daemon, "fts_index_lag_uids", 16);
    assert_metric(&daemon, "fts_queue_merged_total", 1);
    ck_assert_double_ge(test_metric(&daemon, "fts_index_queue_depth"), 1);

    ck_assert_int_eq(kill(worker, SIGCONT), 0);
    wait_until(test_metric(&daemon, "fts_index_lag_uids") == 0);
    ck_assert_uint_eq(test_daemon_checkpoint(&daemon, TEST_USER, "INBOX"), 21);
    assert_metric(&daemon, "fts_index_lag_seconds", 0);
    assert_metric(&daemon, "fts_queue_requeued_total", 1);
    test_daemon_stop(&daemon);
}
END_TEST

START_TEST(probes_tell_of_a_shutdown)
{
    g_setenv("TELEMETRY_LISTEN", "127.0.0.1:0", TRUE);
    struct test_daemon daemon = test_daemon_start(nullptr);
    ck_assert_str_eq(test_telemetry_get(&daemon, "/healthz").body, "ok");
    struct test_response ready = test_telemetry_get(&daemon, "/readyz");
    ck_assert_int_eq(ready.code, 200);
    ck_assert_str_eq(ready.body,
                     "{\"ready\":true,\"checks\":{\"listening\":true,\"workers\":true}}");

    pid_t worker = test_daemon_worker(&daemon, "index", 0);
    test_process_hold(worker);
    ck_assert_int_eq(kill(daemon.pid, SIGTERM), 0);
    wait_until(test_telemetry_get(&daemon, "/readyz").code == 503);
    ck_assert_int_eq(test_telemetry_get(&daemon, "/healthz").code, 200);
    ck_assert_int_eq(kill(worker, SIGCONT), 0);
    wait_until(test_process_is_dead(daemon.pid));
    test_daemon_stop(&daemon);
}
END_TEST

START_TEST(the_port_holds_only_so_much)
{
    struct test_daemon daemon = test_daemon_start(TEST_TELEMETRY);
    unsigned port = test_telemetry_port(&daemon);
    ck_assert_int_eq(test_http(port, "GET /", "", "").code, 404);
    ck_assert_int_eq(test_http(port, "POST /metrics", "", "").code, 405);
    ck_assert_str_eq(test_http(port, "HEAD /healthz", "", "").body, "");
    g_autofree char *long_body = g_strnfill(2000, ' ');
    ck_assert_int_eq(test_http(port, "PUT /debug/loglevel", "", long_body).code, 413);

    int idle[100];
    for (size_t i = 0; i < G_N_ELEMENTS(idle); i++)
        idle[i] = test_http_connect(port);
    ck_assert_int_eq(test_http(port, "GET /healthz", "", "").code, 200);
    ck_assert_ptr_null(test_receive(idle[0]));
    test_daemon_stop(&daemon);
    for (size_t i = 0; i < G_N_ELEMENTS(idle); i++)
        close(idle[i]);
}
END_TEST

START_TEST(the_level_changes_for_every_process_and_changes_back)
{
    g_setenv("LOG_LEVEL", "INFO", TRUE);
    struct test_daemon daemon = test_daemon_start("  fts_log_level: error\n" TEST_TELEMETRY);
    unsigned port = test_telemetry_port(&daemon);
    const char *debug = "{\"level\":\"debug\"}";
    ck_assert_int_eq(test_http(port, "POST /debug/loglevel", "Origin: null\r\n", debug).code, 403);
    static const char *const bad[] = {"", "[]", "{\"level\":\"loud\"}",
                                      "{\"level\":\"warn\",\"ttl\":\"soon\"}"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        ck_assert_int_eq(test_http(port, "POST /debug/loglevel", "", bad[i]).code, 400);
    assert_metric(&daemon, "yarilo_log_level{level=\"info\"}", 1);

    ck_assert_str_eq(test_http(port, "POST /debug/loglevel", "", debug).body, debug);
    test_deliver_many(TEST_USER, "INBOX", 1);
    test_daemon_index(&daemon, TEST_USER, "INBOX", 1);
    wait_until(test_daemon_has_logged(&daemon, " debug slice indexed"));

    const char *briefly = "{\"level\":\"warn\",\"ttl\":\"20ms\"}";
    ck_assert_int_eq(test_http(port, "PUT /debug/loglevel", "", briefly).code, 200);
    wait_until(strstr(test_telemetry_get(&daemon, "/debug/loglevel").body, "info") != nullptr);
    test_daemon_stop(&daemon);
}
END_TEST

/* Also checks that every line is JSON. Returns how many have the message, and the last of them. */
static unsigned find_logged(const struct test_daemon *daemon, const char *message, json_t **last_r)
{
    g_autofree char *log = test_daemon_log(daemon);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(log), "\n", -1);
    unsigned count = 0;
    for (char **line = lines; *line != nullptr; line++) {
        json_auto_t *object = json_loads(*line, 0, nullptr);
        ck_assert_msg(object != nullptr, "not JSON: %s", *line);
        if (g_strcmp0(json_string_value(json_object_get(object, "msg")), message) == 0) {
            count++;
            json_decref(*last_r);
            *last_r = json_incref(object);
        }
    }
    return count;
}

#define assert_field(object, key, value) \
    ck_assert_pstr_eq(json_string_value(json_object_get(object, key)), value)

START_TEST(logs_name_what_failed_and_hold_no_text)
{
    struct test_daemon daemon = test_daemon_start(test_keep(g_strconcat(
        test_engine_line(test_engines[_i]), "  fts_log_format: json\n" TEST_TELEMETRY, nullptr)));
    const char *file = test_deliver(TEST_USER, "INBOX", 1, "BZh is packed, and says quince");
    test_deliver(TEST_USER, "INBOX", 2, "Subject: quince\nno header, this quince\nTo: a@b\n\nx\n");
    test_daemon_index(&daemon, TEST_USER, "INBOX", 2);
    assert_metric(&daemon, "fts_index_skipped_total{reason=\"unreadable\"}", 1);
    assert_metric(&daemon, "fts_index_degraded_total{reason=\"parse\"}", 1);
    for (int i = 0; i < 100; i++) {
        test_daemon_ask(&daemon, "SEARCH\t" INBOX "\tword\tquince=1");
        test_daemon_ask(&daemon, "quince");
    }
    test_daemon_stop(&daemon);

    json_auto_t *line = nullptr;
    ck_assert_uint_eq(find_logged(&daemon, "message skipped", &line), 1);
    assert_field(line, "level", "warn");
    assert_field(line, "user", TEST_USER);
    assert_field(line, "folder", "INBOX");
    assert_field(line, "guid", test_folder_guid("INBOX"));
    assert_field(line, "uid", "1");
    assert_field(line, "file", file);
    ck_assert_uint_lt(find_logged(&daemon, "request failed", &line), 50);
    assert_field(line, "verb", "SEARCH");
    ck_assert_uint_lt(find_logged(&daemon, "malformed request", &line), 50);
    assert_field(line, "msg", "malformed request");
    ck_assert(!test_daemon_has_logged(&daemon, "quince"));
}
END_TEST

static void die_with_the_test(void *)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static pid_t start_prometheus(unsigned port, unsigned target_port)
{
    const char *config = test_path("prometheus.yml");
    test_write(config,
               test_keep(g_strdup_printf("scrape_configs:\n"
                                         "- job_name: mailseek\n"
                                         "  scrape_interval: 1s\n"
                                         "  static_configs: [{targets: ['127.0.0.1:%u']}]\n",
                                         target_port)),
               -1);
    const char *argv[] = {"prometheus",
                          "--config.file",
                          config,
                          "--storage.tsdb.path",
                          test_path("tsdb"),
                          "--web.listen-address",
                          test_keep(g_strdup_printf("127.0.0.1:%u", port)),
                          "--log.level=error",
                          nullptr};
    pid_t pid;
    g_autoptr(GError) error = nullptr;
    if (!g_spawn_async(nullptr, (char **)argv, nullptr,
                       G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, die_with_the_test, nullptr,
                       &pid, &error))
        ck_abort_msg("%s", error->message);
    return pid;
}

START_TEST(prometheus_accepts_and_scrapes_the_metrics)
{
    struct test_daemon daemon = test_daemon_start(TEST_TELEMETRY);
    test_deliver_many(TEST_USER, "INBOX", 42);
    test_daemon_index(&daemon, TEST_USER, "INBOX", 42);
    const char *metrics = test_path("metrics");
    test_write(metrics, test_telemetry_get(&daemon, "/metrics").body, -1);
    const char *argv[] = {"/bin/sh", "-c", "promtool check metrics <\"$0\"", metrics, nullptr};
    int status = -1;
    ck_assert(g_spawn_sync(nullptr, (char **)argv, nullptr, 0, nullptr, nullptr, nullptr, nullptr,
                           &status, nullptr));
    ck_assert_int_eq(status, 0);

    unsigned port = test_reserve_port();
    pid_t prometheus = start_prometheus(port, test_telemetry_port(&daemon));
    const char *query = "GET /api/v1/query?query=fts_index_messages_total";
    wait_until(
        (g_usleep(100000), strstr(test_http(port, query, "", "").body, ",\"42\"]") != nullptr));
    ck_assert_int_eq(kill(prometheus, SIGKILL), 0);
    ck_assert_int_eq(waitpid(prometheus, nullptr, 0), prometheus);
    test_daemon_stop(&daemon);
}
END_TEST

START_TEST(the_manual_names_every_metric)
{
    struct test_daemon daemon = test_daemon_start(TEST_TELEMETRY);
    g_autofree char *manual = nullptr;
    ck_assert(
        g_file_get_contents(TEST_SOURCE_DIR "/docs/monitoring.md", &manual, nullptr, nullptr));
    g_auto(GStrv) heads = g_strsplit(test_telemetry_get(&daemon, "/metrics").body, "# TYPE ", -1);
    ck_assert_uint_gt(g_strv_length(heads), 1);
    for (char **head = heads + 1; *head != nullptr; head++) {
        g_autofree char *name = g_strdup_printf("`%.*s", (int)strcspn(*head, " "), *head);
        ck_assert_msg(strstr(manual, name) != nullptr, "the manual lacks %s", name);
    }
    test_daemon_stop(&daemon);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, counts_are_summed_over_workers_and_outlive_them);
    tcase_add_test(tests, lag_follows_the_mail_that_waits);
    tcase_add_test(tests, probes_tell_of_a_shutdown);
    tcase_add_test(tests, the_port_holds_only_so_much);
    tcase_add_test(tests, the_level_changes_for_every_process_and_changes_back);
    tcase_add_loop_test(tests, logs_name_what_failed_and_hold_no_text, 0, TEST_ENGINE_COUNT);
    tcase_add_test(tests, prometheus_accepts_and_scrapes_the_metrics);
    tcase_add_test(tests, the_manual_names_every_metric);
}
