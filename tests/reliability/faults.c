/* Faults that pass. Each must be logged and counted, give no wrong answer, cost no rebuild, and
 * need nobody's help once it is over. */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/scope.h"
#include "reliability/activity.h"
#include "reliability/injection.h"
#include "reliability/scenarios.h"
#include "support/attachments.h"

enum {
    MAX_SPARED_CALLS = 30,
    /* Longer than the log's limit on repeats lasts. */
    QUIET_SECONDS = 11,
    EXPUNGE_PATIENCE_SECONDS = 31,
    STALL_SECONDS = 5 * 60,
    YEAR_SECONDS = 365 * 24 * 3600,
};

#define INDEX_ERRORS "fts_index_errors_total"
#define READ_FAULTS "mailseek_index_read_faults_total"
#define VANISHED "mailseek_vanished_messages_total"

static const struct outage {
    const char *scope; /* under the test's directory */
    unsigned calls;
    int error;
    const char *metric;
} outages[] = {
    {"index", CALL_WRITE, ENOSPC, INDEX_ERRORS},
    {"index", CALL_CREATE | CALL_WRITE, EDQUOT, INDEX_ERRORS},
    {"index", CALLS_THAT_CHANGE, EROFS, INDEX_ERRORS},
    {"index", CALL_SYNC, EIO, INDEX_ERRORS},
    {"index", CALL_READ | CALL_WRITE, EIO, INDEX_ERRORS},
    {"", CALL_OPEN, EMFILE, INDEX_ERRORS},
};

static void recover(struct world *world)
{
    injection_disarm();
    ck_assert(injection_drain_queue(world));
    world_settle_all(world);
    ck_assert_msg(world_ask(world, "CHECK\t" TEST_USER), "CHECK: %s", world->reply->str);
    world_assert_not_logged(world, "damaged");
    world_assert_not_logged(world, "dropped");
    world_assert_not_logged(world, "message skipped");
}

static bool is_reported(struct world *world, size_t log_offset, const char *text,
                        const char *metric, double count_before)
{
    bool is_counted = test_metric(&world->daemon, metric) > count_before;
    g_autofree char *log = test_daemon_log(&world->daemon);
    return is_counted && strstr(log + log_offset, text) != nullptr;
}

static bool deliver_and_see_fault(struct world *world)
{
    world_deliver(world, world_pick_folder(world), 0);
    return injection_has_struck();
}

static void suffer(struct world *world, const struct outage *outage, enum activity activity)
{
    activity_prepare(world, activity);
    control->monotonic_shift += QUIET_SECONDS;
    g_autofree char *log = test_daemon_log(&world->daemon);
    double count = test_metric(&world->daemon, outage->metric);
    injection_arm(test_path("%s", outage->scope),
                  (struct fault){.calls = outage->calls,
                                 .spared = (int)world_pick(world, MAX_SPARED_CALLS),
                                 .error = outage->error});
    /* Draining would skip time until the failing work is given up. */
    if (activity == ACTIVITY_MERGE)
        control->monotonic_shift += QUIET_SECONDS;
    else
        activity_run(world, activity);
    wait_until(deliver_and_see_fault(world));
    world_deliver(world, world_pick_folder(world), 0);
    wait_until(is_reported(world, strlen(log), g_strerror(outage->error), outage->metric, count));
    activity_check_searches(world);
    recover(world);
}

START_TEST(failing_calls_only_delay_work)
{
    struct world *world = activity_start(_i);
    unsigned rounds = soak_setting("SOAK_ROUNDS", G_N_ELEMENTS(outages));
    for (unsigned round = 0; round < rounds; round++)
        suffer(world, &outages[round % G_N_ELEMENTS(outages)], (round + _i) % ACTIVITY_COUNT);
    world_assert_not_logged(world, "worker died");
    world_report(world, "%u outages", rounds);
    world_free(world);
}
END_TEST

START_TEST(a_full_state_directory_stops_nothing)
{
    struct world *world = activity_start(0);
    ck_assert(injection_drain_queue(world));
    injection_arm(test_path("state"), (struct fault){.calls = CALL_WRITE, .error = ENOSPC});
    activity_run(world, ACTIVITY_DELIVERY);
    ck_assert(
        is_reported(world, 0, "may not survive a restart", "mailseek_journal_errors_total", 0));
    world_settle_all(world);
    recover(world);
    world_free(world);
}
END_TEST

static void fail_to_read_one_message(struct world *world, unsigned calls, int error)
{
    struct folder *folder = world->folders->pdata[0];
    ck_assert(injection_drain_queue(world));
    struct mail *mail = world_store(world, folder, world_compose(world, 0));
    g_autofree char *log = test_daemon_log(&world->daemon);
    double count = test_metric(&world->daemon, READ_FAULTS);
    control->monotonic_shift += QUIET_SECONDS;
    injection_arm(mail->file, (struct fault){.calls = calls, .error = error});
    ck_assert(world_announce(world, folder, mail));
    wait_until(is_reported(world, strlen(log), "cannot be read", READ_FAULTS, count));
    world_check_search(world, folder, mail->uid - 1);
    recover(world);
}

/* `path` is away while a pass and a rescan run. */
static void hide_for_a_while(struct world *world, const char *path, bool searches_fail)
{
    struct folder *folder = world->folders->pdata[0];
    ck_assert_int_eq(rename(path, test_path("hidden")), 0);
    ck_assert(world_ask(world, "INDEX\t" TEST_USER "\tINBOX\t\t0\t%u\t0", folder->last_uid));
    ck_assert(world_ask(world, "RESCAN\t" TEST_USER "\t\t\t0") != searches_fail);
    ck_assert(world_ask(world, "SEARCH\t" TEST_USER "\tINBOX\t\t0\tquince") != searches_fail);
    ck_assert_int_eq(rename(test_path("hidden"), path), 0);
    ck_assert(world_check_search(world, folder, 0));
    ck_assert(world_deliver(world, folder, 0));
    recover(world);
}

START_TEST(mail_that_is_away_for_a_while_is_indexed_later)
{
    struct world *world = activity_start(_i);
    fail_to_read_one_message(world, CALL_READ, EIO);
    fail_to_read_one_message(world, CALL_OPEN, EACCES);
    fail_to_read_one_message(world, CALL_OPEN, ENOENT);
    hide_for_a_while(world, world_pick_mail(world, world->folders->pdata[0])->file, false);
    hide_for_a_while(world, test_maildir(TEST_USER), true);
    world_free(world);
}
END_TEST

/* Its file goes, and a pass notices. */
static struct mail *lose_message(struct world *world, struct folder *folder)
{
    struct mail *mail = world_pick_mail(world, folder);
    world_remove_file(mail);
    mail->state = MAIL_EXPUNGED;
    ck_assert(world_deliver(world, folder, 0));
    world_settle(world, folder);
    return mail;
}

START_TEST(vanished_mail_is_reported_unless_an_expunge_follows)
{
    struct world *world = activity_start(_i);
    struct folder *inbox = world->folders->pdata[0];
    ck_assert(world_expunge(world, inbox, lose_message(world, inbox)));
    lose_message(world, world->folders->pdata[1]);
    control->monotonic_shift += EXPUNGE_PATIENCE_SECONDS;
    ck_assert(world_deliver(world, inbox, 0));
    wait_until(is_reported(world, 0,
                           "vanished with no EXPUNGE user=" TEST_USER " folder=Work messages=1",
                           VANISHED, 0));
    ck_assert(test_metric(&world->daemon, VANISHED) == 1);
    recover(world);
    world_free(world);
}
END_TEST

static bool skip_time_until_logged(struct world *world, int seconds, const char *text)
{
    if (test_daemon_has_logged(&world->daemon, text))
        return true;
    control->monotonic_shift += seconds;
    world_ask(world, "QUEUE");
    return false;
}

START_TEST(a_hung_worker_is_replaced)
{
    struct world *world = activity_start(_i);
    ck_assert(injection_drain_queue(world));
    injection_arm(test_path("index"), (struct fault){.calls = CALL_SYNC, .signal = SIGSTOP});
    ck_assert(world_deliver(world, world->folders->pdata[0], 0));
    wait_until(injection_has_struck());
    activity_check_searches(world);
    wait_until(skip_time_until_logged(world, STALL_SECONDS, "it made no progress"));
    ck_assert(test_metric(&world->daemon, "mailseek_worker_crashes_total{role=\"index\"}") > 0);
    recover(world);
    world_free(world);
}
END_TEST

static bool has_definite(struct world *world, const char *word, uint32_t uid)
{
    ck_assert(world_ask(world, "SEARCH\t" TEST_USER "\tINBOX\t\t0\t%s", word));
    g_autofree char *field = g_strdup_printf("\tdefinite=%u", uid);
    return strstr(world->reply->str, field) != nullptr;
}

START_TEST(a_hung_decoder_only_delays_its_attachments)
{
    struct test_decoder *decoder = test_decoder_start(TEST_SCRIPT_UNIX);
    decoder->is_held = true;
    g_autofree char *config = g_strdup_printf("  fts_decoder_driver: script\n"
                                              "  fts_decoder_script_socket_path: %s\n"
                                              "  fts_decoder_pause_ms: 10\n",
                                              decoder->address);
    injection_start();
    struct world *world = world_new(_i, config);
    activity_populate(world);
    struct folder *inbox = world->folders->pdata[0];
    const char *text = test_mail_with("quince covering", "application/pdf", "a.pdf", "ledger");
    struct mail *mail = world_store(world, inbox, g_strdup(text));
    ck_assert(world_announce(world, inbox, mail));
    wait_until(is_reported(world, 0, "the decoder is slow", "fts_decoder_degraded_total", 0));

    wait_until(has_definite(world, "covering", mail->uid));
    ck_assert(!has_definite(world, "ledger", mail->uid));
    ck_assert_ptr_nonnull(strstr(world->reply->str, "\tmaybe=2"));
    ck_assert(world_deliver(world, world->folders->pdata[1], 0));
    world_settle(world, world->folders->pdata[1]);

    decoder->is_held = false;
    wait_until(has_definite(world, "ledger", mail->uid));
    recover(world);
    world_free(world);
}
END_TEST

START_TEST(a_clock_jump_is_reported)
{
    struct world *world = world_new(0, "");
    injection_start();
    test_daemon_run(&world->daemon);
    /* Time passes on both clocks, and then one jumps. */
    test_process_hold(world->daemon.pid);
    control->monotonic_shift = control->wall_clock_shift = QUIET_SECONDS;
    ck_assert_int_eq(kill(world->daemon.pid, SIGCONT), 0);
    ck_assert(world_ask(world, "QUEUE"));
    ck_assert(test_metric(&world->daemon, "mailseek_clock_jumps_total") == 0);

    control->wall_clock_shift -= YEAR_SECONDS;
    control->monotonic_shift += QUIET_SECONDS;
    wait_until(is_reported(world, 0, "the clock has jumped seconds=-315",
                           "mailseek_clock_jumps_total", 0));
    world_free(world);
}
END_TEST

START_TEST(a_clock_jump_changes_no_answer)
{
    struct world *world = activity_start(_i);
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        activity_prepare(world, activity);
        control->wall_clock_shift = activity % 2 == 0 ? -YEAR_SECONDS : YEAR_SECONDS;
        activity_run(world, activity);
        activity_check_searches(world);
        recover(world);
    }
    world_free(world);
}
END_TEST

START_TEST(clients_wait_while_the_supervisor_has_no_descriptors)
{
    struct world *world = activity_start(0);
    struct rlimit limit;
    ck_assert_int_eq(prlimit(world->daemon.pid, RLIMIT_NOFILE, nullptr, &limit), 0);
    struct rlimit none = {0, limit.rlim_max};
    ck_assert_int_eq(prlimit(world->daemon.pid, RLIMIT_NOFILE, &none, nullptr), 0);
    MS_AUTO_FD int waiting = test_daemon_connect(&world->daemon);
    test_send(waiting, "VERSION\t1\n");
    wait_until(test_daemon_has_logged(&world->daemon, "cannot accept connections"));
    activity_run(world, ACTIVITY_DELIVERY);
    world_settle_all(world);

    ck_assert_int_eq(prlimit(world->daemon.pid, RLIMIT_NOFILE, &limit, nullptr), 0);
    ck_assert_str_eq(test_receive(waiting), "VERSION\t1\tOK");
    ck_assert(test_metric(&world->daemon, "mailseek_accept_errors_total") > 0);
    world_free(world);
}
END_TEST

void faults_register(TCase *tests)
{
    add_variants(tests, failing_calls_only_delay_work, VARIANT_COUNT);
    add_variants(tests, a_full_state_directory_stops_nothing, 1);
    add_variants(tests, mail_that_is_away_for_a_while_is_indexed_later, ENGINE_COUNT);
    add_variants(tests, vanished_mail_is_reported_unless_an_expunge_follows, ENGINE_COUNT);
    add_variants(tests, a_hung_worker_is_replaced, ENGINE_COUNT);
    add_variants(tests, a_hung_decoder_only_delays_its_attachments, ENGINE_COUNT);
    add_variants(tests, a_clock_jump_is_reported, 1);
    add_variants(tests, a_clock_jump_changes_no_answer, ENGINE_COUNT);
    add_variants(tests, clients_wait_while_the_supervisor_has_no_descriptors, 1);
}
