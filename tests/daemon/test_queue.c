/* The queue's promises, on a clock that the test moves. */
#include "daemon/queue/queue.h"
#include "support/test.h"

#define GUID_A "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define GUID_B "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"

static const enum ms_priority requestable[] = {MS_PRIORITY_CATCH_UP, MS_PRIORITY_FRESH,
                                               MS_PRIORITY_BULK};

static struct ms_queue *queue;
static int64_t now;

static void set_up(void)
{
    queue = ms_queue_new(SIZE_MAX);
    now = G_TIME_SPAN_DAY;
}

static void tear_down(void)
{
    ms_queue_free(&queue);
}

static void add_ref(const char *user, struct ms_mailbox_ref mailbox, uint32_t max_uid,
                    enum ms_priority priority)
{
    assert_ok(ms_queue_add_pass(queue, user, &mailbox, max_uid, priority, now, &err));
}

static void add(const char *user, const char *folder, enum ms_priority priority)
{
    add_ref(user, (struct ms_mailbox_ref){folder, "", 0}, 1, priority);
}

static const struct ms_job *take(void)
{
    ms_queue_advance(queue, now);
    return ms_queue_take(queue, now);
}

static const struct ms_job *expect(const char *user, const char *folder)
{
    const struct ms_job *job = take();
    ck_assert_msg(job != nullptr, "no job where %s %s was due", user, folder);
    ck_assert_str_eq(job->user, user);
    ck_assert_str_eq(job->mailbox.name, folder);
    return job;
}

static void finish(const struct ms_job *job, enum ms_outcome outcome)
{
    ms_queue_finish(queue, job, outcome, now);
}

static void run(const char *user, const char *folder, enum ms_outcome outcome)
{
    finish(expect(user, folder), outcome);
}

static void assert_empty(void)
{
    ck_assert_ptr_null(take());
    ck_assert_int_eq(ms_queue_next_due(queue), INT64_MAX);
}

START_TEST(requests_merge_to_the_widest_range)
{
    struct ms_mailbox_ref inbox = {"INBOX", GUID_A, 7};
    add_ref("u1", inbox, 5, MS_PRIORITY_FRESH);
    add_ref("u1", inbox, 9, MS_PRIORITY_FRESH);
    add_ref("u1", inbox, 2, MS_PRIORITY_CATCH_UP);
    const struct ms_job *job = expect("u1", "INBOX");
    ck_assert_uint_eq(job->max_uid, 9);
    ck_assert_str_eq(job->mailbox.guid, GUID_A);
    ck_assert_uint_eq(job->mailbox.uidvalidity, 7);
    finish(job, MS_OUTCOME_DONE);
    assert_empty();
}
END_TEST

START_TEST(a_stated_identity_never_narrows_a_request_by_name)
{
    struct ms_mailbox_ref refs[] = {{"INBOX", GUID_A, 7}, {"INBOX", "", 0}};
    add_ref("u1", refs[_i], 1, MS_PRIORITY_FRESH);
    add_ref("u1", refs[1 - _i], 1, MS_PRIORITY_FRESH);
    const struct ms_job *job = expect("u1", "INBOX");
    ck_assert_str_eq(job->mailbox.guid, "");
    ck_assert_uint_eq(job->mailbox.uidvalidity, 0);
    finish(job, MS_OUTCOME_DONE);
    assert_empty();
}
END_TEST

START_TEST(contradicting_requests_stay_apart)
{
    add_ref("u1", (struct ms_mailbox_ref){"INBOX", "", 0}, 1, MS_PRIORITY_FRESH);
    add_ref("u1", (struct ms_mailbox_ref){"INBOX", GUID_A, 7}, 1, MS_PRIORITY_FRESH);
    add_ref("u1", (struct ms_mailbox_ref){"INBOX", GUID_B, 7}, 2, MS_PRIORITY_FRESH);
    add_ref("u1", (struct ms_mailbox_ref){"INBOX", GUID_A, 8}, 3, MS_PRIORITY_FRESH);
    for (uint32_t max_uid = 1; max_uid <= 3; max_uid++) {
        const struct ms_job *job = expect("u1", "INBOX");
        ck_assert_uint_eq(job->max_uid, max_uid);
        finish(job, MS_OUTCOME_DONE);
    }
    assert_empty();
}
END_TEST

START_TEST(classes_go_in_order_and_prepend_moves_to_the_front)
{
    assert_ok(ms_queue_add_tidy(queue, "u0", now, &err));
    now += MS_QUEUE_TIDY_DELAY;
    add("u1", "bulk", MS_PRIORITY_BULK);
    add("u2", "fresh", MS_PRIORITY_FRESH);
    add("u2", "searched", MS_PRIORITY_FRESH);
    add("u2", "searched", MS_PRIORITY_CATCH_UP);
    add("u2", "searched", MS_PRIORITY_BULK);
    run("u2", "searched", MS_OUTCOME_DONE);
    run("u2", "fresh", MS_OUTCOME_DONE);
    run("u1", "bulk", MS_OUTCOME_DONE);
    run("u0", "", MS_OUTCOME_DONE);
    assert_empty();
}
END_TEST

START_TEST(a_request_during_a_pass_requeues_it)
{
    add("u1", "INBOX", MS_PRIORITY_FRESH);
    const struct ms_job *job = expect("u1", "INBOX");
    add_ref("u1", (struct ms_mailbox_ref){"INBOX", "", 0}, 8, requestable[_i]);
    ck_assert_ptr_null(take());
    finish(job, MS_OUTCOME_DONE);
    job = expect("u1", "INBOX");
    ck_assert_uint_eq(job->max_uid, 8);
    finish(job, MS_OUTCOME_DONE);
    assert_empty();
}
END_TEST

START_TEST(each_worker_gets_another_user)
{
    add("u1", "a", MS_PRIORITY_FRESH);
    add("u1", "b", MS_PRIORITY_FRESH);
    add("u2", "a", MS_PRIORITY_BULK);
    const struct ms_job *first = expect("u1", "a");
    ms_queue_add_request(queue, "u1", &now, now);
    expect("u2", "a");
    ck_assert_ptr_null(take());
    finish(first, MS_OUTCOME_DONE);
    run("u1", "b", MS_OUTCOME_DONE);
    ck_assert_ptr_eq(expect("u1", "")->request, &now);
}
END_TEST

START_TEST(users_and_their_mailboxes_take_turns)
{
    add("u1", "a", MS_PRIORITY_BULK);
    add("u1", "b", MS_PRIORITY_BULK);
    add("u2", "a", MS_PRIORITY_BULK);
    for (int round = 0; round < 3; round++) {
        run("u1", "a", MS_OUTCOME_MORE);
        run("u2", "a", MS_OUTCOME_MORE);
        run("u1", "b", MS_OUTCOME_MORE);
        run("u2", "a", MS_OUTCOME_MORE);
    }
}
END_TEST

START_TEST(a_long_pass_falls_behind_deliveries_until_a_prepend)
{
    add("u1", "huge", MS_PRIORITY_FRESH);
    run("u1", "huge", MS_OUTCOME_MORE);
    add("u1", "huge", MS_PRIORITY_FRESH);
    add("u2", "INBOX", MS_PRIORITY_FRESH);
    run("u2", "INBOX", MS_OUTCOME_DONE);

    add("u2", "INBOX", MS_PRIORITY_FRESH);
    add("u3", "bulk", MS_PRIORITY_BULK);
    add("u1", "huge", MS_PRIORITY_CATCH_UP);
    run("u1", "huge", MS_OUTCOME_MORE);
    run("u2", "INBOX", MS_OUTCOME_DONE);
    run("u1", "huge", MS_OUTCOME_MORE); /* ahead of bulk work while the client waits */
    const struct ms_job *job = expect("u1", "huge");
    now += MS_QUEUE_CATCH_UP_TIME;
    finish(job, MS_OUTCOME_MORE);
    run("u3", "bulk", MS_OUTCOME_MORE);
    run("u1", "huge", MS_OUTCOME_MORE);
    run("u3", "bulk", MS_OUTCOME_MORE);
}
END_TEST

START_TEST(no_class_starves_and_none_takes_over)
{
    enum {
        STEP = 100 * G_TIME_SPAN_MILLISECOND,
        STEPS = 600
    };
    assert_ok(ms_queue_add_tidy(queue, "tidy", now, &err));
    for (int i = 0; i < 100; i++) {
        g_autofree char *user = g_strdup_printf("bulk%d", i);
        add(user, "huge", MS_PRIORITY_BULK);
    }
    int64_t bulk = 0;
    int64_t tidy = 0;
    for (int step = 0; step < STEPS; step++, now += STEP) {
        add("busy", "INBOX", MS_PRIORITY_CATCH_UP);
        const struct ms_job *job = take();
        bulk += g_str_has_prefix(job->user, "bulk");
        tidy += job->kind == MS_JOB_TIDY;
        finish(job, strcmp(job->user, "busy") == 0 ? MS_OUTCOME_DONE : MS_OUTCOME_MORE);
    }
    int64_t turns = (int64_t)STEPS * STEP / MS_QUEUE_BULK_PATIENCE;
    ck_assert(bulk >= turns - 1 && bulk <= turns);
    ck_assert(tidy >= turns - 2 && tidy <= turns);
}
END_TEST

START_TEST(a_slice_yields_only_to_urgent_work_that_could_start)
{
    add("u1", "huge", MS_PRIORITY_BULK);
    add("u2", "huge", MS_PRIORITY_BULK);
    const struct ms_job *first = expect("u1", "huge");
    const struct ms_job *second = expect("u2", "huge");
    add("u3", "huge", MS_PRIORITY_BULK);
    add("u1", "huge", MS_PRIORITY_CATCH_UP);
    ck_assert(!ms_queue_should_yield(queue, first));

    add("u1", "INBOX", MS_PRIORITY_CATCH_UP);
    ck_assert(ms_queue_should_yield(queue, first));
    ck_assert(!ms_queue_should_yield(queue, second));
    add("u4", "INBOX", MS_PRIORITY_FRESH);
    ck_assert(ms_queue_should_yield(queue, second));
}
END_TEST

START_TEST(retries_back_off_to_a_cap_and_end)
{
    add("u1", "INBOX", MS_PRIORITY_FRESH);
    int64_t start = now;
    int64_t delay = 0;
    const struct ms_job *job;
    while (!ms_queue_is_last_try(job = expect("u1", "INBOX"))) {
        finish(job, MS_OUTCOME_RETRY);
        add("u1", "INBOX", MS_PRIORITY_BULK); /* followup work does not cut the wait short */
        ck_assert_ptr_null(take());
        int64_t due = ms_queue_next_due(queue);
        ck_assert(due - now > delay || due - now == G_TIME_SPAN_MINUTE);
        delay = due - now;
        now = due;
    }
    ck_assert_int_eq(delay, G_TIME_SPAN_MINUTE);
    ck_assert_int_gt(now - start, 55 * G_TIME_SPAN_MINUTE);
    finish(job, MS_OUTCOME_RETRY);
    assert_empty();
}
END_TEST

START_TEST(new_mail_does_not_wait_for_a_backoff)
{
    add("u1", "INBOX", MS_PRIORITY_FRESH);
    run("u1", "INBOX", MS_OUTCOME_RETRY);
    add("u1", "INBOX", MS_PRIORITY_FRESH);
    run("u1", "INBOX", MS_OUTCOME_DONE);
    assert_empty();
}
END_TEST

START_TEST(a_message_that_kills_twice_is_skipped)
{
    add("u1", "INBOX", MS_PRIORITY_FRESH);
    for (uint32_t uid = 1; uid <= 200; uid++) {
        for (int crash = 0; crash < 2; crash++) {
            const struct ms_job *job = expect("u1", "INBOX");
            ck_assert_uint_eq(ms_uids_size(&job->skip), uid - 1);
            ms_queue_finish_crashed(queue, job, uid, now);
            now = ms_queue_next_due(queue);
        }
    }
    ck_assert_uint_eq(ms_uids_last(&expect("u1", "INBOX")->skip), 200);
}
END_TEST

START_TEST(upkeep_is_deferred_and_runs_once)
{
    assert_ok(ms_queue_add_tidy(queue, "u1", now, &err));
    now += MS_QUEUE_TIDY_DELAY - 1;
    assert_ok(ms_queue_add_tidy(queue, "u1", now, &err));
    ck_assert_ptr_null(take());
    now++;
    const struct ms_job *job = expect("u1", "");
    assert_ok(ms_queue_add_tidy(queue, "u1", now, &err));
    finish(job, MS_OUTCOME_DONE);
    ck_assert_ptr_null(take());
    now += MS_QUEUE_TIDY_DELAY;
    run("u1", "", MS_OUTCOME_DONE);
    assert_empty();
}
END_TEST

START_TEST(only_waiting_requests_are_withdrawn)
{
    int requests[3];
    for (int i = 0; i < 3; i++)
        ms_queue_add_request(queue, "u1", &requests[i], now);
    run("u1", "", MS_OUTCOME_RETRY);
    const struct ms_job *job = expect("u1", "");
    ck_assert_ptr_eq(ms_queue_withdraw_request(queue), &requests[0]);
    ck_assert_ptr_eq(ms_queue_withdraw_request(queue), &requests[2]);
    ck_assert_ptr_null(ms_queue_withdraw_request(queue));
    finish(job, MS_OUTCOME_DONE);
    assert_empty();
}
END_TEST

START_TEST(a_full_queue_refuses_new_passes_only)
{
    ms_queue_free(&queue);
    queue = ms_queue_new(1);
    add("u1", "INBOX", MS_PRIORITY_FRESH);
    struct ms_mailbox_ref other = {"other", "", 0};
    assert_fails(ms_queue_add_pass(queue, "u1", &other, 1, MS_PRIORITY_FRESH, now, &err), MS_LIMIT,
                 "full");
    assert_fails(ms_queue_add_tidy(queue, "u1", now, &err), MS_LIMIT, "full");
    add("u1", "INBOX", MS_PRIORITY_CATCH_UP);
    run("u1", "INBOX", MS_OUTCOME_DONE);
    add("u1", "other", MS_PRIORITY_FRESH);
}
END_TEST

/* Whatever the order of events, a pass starts after each mailbox's last request and ends well, and
 * no user runs twice at once. */
START_TEST(no_request_is_lost)
{
    enum {
        USERS = 5,
        FOLDERS = 3,
        WORKERS = 3,
        STEPS = 20000
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    uint32_t asked[USERS][FOLDERS] = {};
    uint32_t covered[USERS][FOLDERS] = {};
    bool taken[USERS] = {};
    const struct ms_job *jobs[WORKERS] = {};
    uint32_t sent_max_uid[WORKERS] = {};

    for (uint32_t step = 1; step < STEPS + 1000; step++) {
        now += g_rand_int_range(random, 0, step < STEPS ? 100000 : G_TIME_SPAN_MINUTE);
        int worker = g_rand_int_range(random, 0, WORKERS);
        const struct ms_job *job = jobs[worker];
        if (step < STEPS && g_rand_int_range(random, 0, 4) == 0) {
            char user[] = {(char)('0' + g_rand_int_range(random, 0, USERS)), '\0'};
            char folder[] = {(char)('0' + g_rand_int_range(random, 0, FOLDERS)), '\0'};
            add_ref(user, (struct ms_mailbox_ref){folder, "", 0}, step,
                    requestable[g_rand_int_range(random, 0, 3)]);
            asked[user[0] - '0'][folder[0] - '0'] = step;
        } else if (job != nullptr) {
            enum ms_outcome outcome = (enum ms_outcome)g_rand_int_range(random, 0, 3);
            if (outcome == MS_OUTCOME_DONE)
                covered[job->user[0] - '0'][job->mailbox.name[0] - '0'] = sent_max_uid[worker];
            taken[job->user[0] - '0'] = false;
            finish(g_steal_pointer(&jobs[worker]), outcome);
        } else if ((job = jobs[worker] = take()) != nullptr) {
            ck_assert(!taken[job->user[0] - '0']);
            taken[job->user[0] - '0'] = true;
            sent_max_uid[worker] = job->max_uid;
        }
    }
    ck_assert_mem_eq(covered, asked, sizeof asked);
    assert_empty();
}
END_TEST

/* The limits of two requests in turn, and that of their pass. A catch-up is written as -1. */
static const int limits[][3] = {{5, 9, 5}, {9, 5, 5}, {5, 0, 0}, {0, 5, 0}, {5, -1, 0}, {-1, 5, 0}};

START_TEST(a_backlog_limit_never_holds_up_a_request_without_one)
{
    for (size_t i = 0; i < 2; i++) {
        if (limits[_i][i] < 0)
            add("user1", "a", MS_PRIORITY_CATCH_UP);
        else
            assert_ok(ms_queue_add_limited_pass(queue, "user1",
                                                &(struct ms_mailbox_ref){"a", "", 0}, 1,
                                                (uint32_t)limits[_i][i], now, &err));
    }
    ck_assert_uint_eq(expect("user1", "a")->max_backlog, limits[_i][2]);
}
END_TEST

START_TEST(deliveries_keep_a_worker_from_bulk_pushes)
{
    MS_AUTO(ms_queue_free) struct ms_queue *jobs = ms_queue_new(SIZE_MAX);
    ms_queue_limit_long_jobs(jobs, 1, 100);
    ms_queue_add_push(jobs, "bulk1", nullptr, MS_PRIORITY_AWAITED, 0);
    ms_queue_add_push(jobs, "bulk2", nullptr, MS_PRIORITY_AWAITED, 0);
    const struct ms_job *first = ms_queue_take(jobs, 0);
    ck_assert_ptr_null(ms_queue_take(jobs, 0));

    ms_queue_add_push(jobs, "delivery", nullptr, MS_PRIORITY_FRESH, 1);
    ck_assert(ms_queue_should_yield(jobs, first));
    ck_assert_str_eq(ms_queue_take(jobs, 1)->user, "delivery");
    ms_queue_finish(jobs, first, MS_OUTCOME_DONE, 2);
    ms_queue_add_push(jobs, "bulk1", nullptr, MS_PRIORITY_AWAITED, 2);
    ck_assert_str_eq(ms_queue_take(jobs, 2)->user, "bulk2");
    ck_assert_ptr_null(ms_queue_take(jobs, 99));
    ck_assert_str_eq(ms_queue_take(jobs, 100)->user, "bulk1");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, deliveries_keep_a_worker_from_bulk_pushes);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, requests_merge_to_the_widest_range);
    tcase_add_loop_test(tests, a_stated_identity_never_narrows_a_request_by_name, 0, 2);
    tcase_add_loop_test(tests, a_backlog_limit_never_holds_up_a_request_without_one, 0,
                        G_N_ELEMENTS(limits));
    tcase_add_test(tests, contradicting_requests_stay_apart);
    tcase_add_test(tests, classes_go_in_order_and_prepend_moves_to_the_front);
    tcase_add_loop_test(tests, a_request_during_a_pass_requeues_it, 0, 3);
    tcase_add_test(tests, each_worker_gets_another_user);
    tcase_add_test(tests, users_and_their_mailboxes_take_turns);
    tcase_add_test(tests, a_long_pass_falls_behind_deliveries_until_a_prepend);
    tcase_add_test(tests, no_class_starves_and_none_takes_over);
    tcase_add_test(tests, a_slice_yields_only_to_urgent_work_that_could_start);
    tcase_add_test(tests, retries_back_off_to_a_cap_and_end);
    tcase_add_test(tests, new_mail_does_not_wait_for_a_backoff);
    tcase_add_test(tests, a_message_that_kills_twice_is_skipped);
    tcase_add_test(tests, upkeep_is_deferred_and_runs_once);
    tcase_add_test(tests, only_waiting_requests_are_withdrawn);
    tcase_add_test(tests, a_full_queue_refuses_new_passes_only);
    tcase_add_loop_test(tests, no_request_is_lost, 0, 3);
}
