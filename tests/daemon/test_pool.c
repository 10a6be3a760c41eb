/* The pool, with real processes that run a worker which misbehaves as its task's user says. */
#include <signal.h>
#include <stdlib.h>

#include "base/log.h"
#include "daemon/workers/pool.h"
#include "support/test.h"

enum {
    PATIENT_MS = 60 * 1000,
    BAD_UID = 7,
};

static struct event_base *base;
static struct ms_pool *pool;
static const char *broken_marker; /* while this file exists, no worker starts */

/* How a task ended. */
struct ending {
    bool ended;
    bool lost;
    bool begun;
    uint32_t uid;
    pid_t pid; /* of the worker that answered */
};

static void misbehave(int channel, struct ms_worker_page *page, const char *how)
{
    atomic_fetch_add(&page->progress, 1);
    atomic_store(&page->uid, BAD_UID);
    if (strcmp(how, "die") == 0)
        raise(SIGKILL);
    if (strcmp(how, "babble") == 0 && write(channel, "\0\0\0\0\0\0\0\0\0", 9) < 0)
        _exit(EXIT_FAILURE);
    while (strcmp(how, "hang") == 0 || strcmp(how, "babble") == 0)
        pause();
    while (strcmp(how, "toil") == 0 && !atomic_load(&page->yield) && !atomic_load(&page->stop)) {
        atomic_fetch_add(&page->progress, 1);
        g_usleep(G_TIME_SPAN_MILLISECOND);
    }
}

static int worker_main(int channel, struct ms_worker_page *page, const struct ms_config *)
{
    if (g_file_test(broken_marker, G_FILE_TEST_EXISTS) || !ms_channel_write_ready(channel))
        _exit(EXIT_FAILURE);
    g_autoptr(GString) text = g_string_new(nullptr);
    for (struct ms_task task; ms_channel_read_task(channel, text, &task);) {
        misbehave(channel, page, task.user);
        g_string_printf(text, "%d", getpid());
        ms_channel_write_result(channel, &(struct ms_task_result){.outcome = MS_OUTCOME_MORE},
                                text);
    }
    _exit(EXIT_SUCCESS); /* Check's exit handlers are the test's own */
}

static void on_result(void *, void *work, const struct ms_task_result *, struct evbuffer *reply)
{
    char pid[16] = "";
    evbuffer_remove(reply, pid, sizeof pid - 1);
    *(struct ending *)work = (struct ending){.ended = true, .pid = (pid_t)strtol(pid, nullptr, 10)};
}

static void on_loss(void *, void *work, bool begun, uint32_t uid)
{
    *(struct ending *)work =
        (struct ending){.ended = true, .lost = true, .begun = begun, .uid = uid};
}

static void on_change(void *)
{
}

static void set_up(void)
{
    ms_log_set_level(MS_LOG_OFF);
    signal(SIGPIPE, SIG_IGN);
    base = event_base_new();
    broken_marker = test_path("broken");
}

static void tear_down(void)
{
    ms_pool_free(&pool);
    event_base_free(base);
}

static void start_pool(unsigned size)
{
    struct ms_pool_settings settings = {
        .role = "test",
        .size = size,
        .main = worker_main,
        .on_result = on_result,
        .on_loss = on_loss,
        .on_change = on_change,
    };
    pool = ms_pool_new(base, &settings);
}

#define loop_until(condition) \
    while (!(condition))      \
    event_base_loop(base, EVLOOP_ONCE)

static void send_task(const char *user, unsigned stall_ms, struct ending *ending)
{
    *ending = (struct ending){};
    loop_until(ms_pool_has_idle(pool));
    ms_pool_send(pool, &(struct ms_task){.user = user}, ending, stall_ms);
}

static struct ending run_task(const char *user, unsigned stall_ms)
{
    struct ending ending;
    send_task(user, stall_ms, &ending);
    loop_until(ending.ended);
    return ending;
}

START_TEST(a_worker_that_fails_is_reported_and_replaced)
{
    static const char *const ways[] = {"die", "hang", "babble"};
    start_pool(1);
    pid_t first = run_task("user1", PATIENT_MS).pid;
    struct ending ending = run_task(ways[_i], strcmp(ways[_i], "hang") == 0 ? 500 : PATIENT_MS);
    ck_assert(ending.lost && ending.begun);
    ck_assert_uint_eq(ending.uid, BAD_UID);
    loop_until(kill(first, 0) < 0); /* no zombie either */
    ck_assert(!run_task("user1", PATIENT_MS).lost);
}
END_TEST

START_TEST(a_task_is_not_blamed_for_a_worker_that_was_dead)
{
    start_pool(1);
    ck_assert_int_eq(kill(run_task("user1", PATIENT_MS).pid, SIGSTOP), 0);
    struct ending ending = run_task("user1", 10);
    ck_assert(ending.lost && !ending.begun);
}
END_TEST

static bool always(void *, [[maybe_unused]] void *work)
{
    return true;
}

START_TEST(a_worker_that_makes_progress_lives_until_it_yields)
{
    start_pool(1);
    struct ending ending;
    send_task("toil", 500, &ending);
    for (int check = 0; check < 2; check++) /* the watch is the only event */
        event_base_loop(base, EVLOOP_ONCE);
    ck_assert(!ending.ended);
    ms_pool_set_yield(pool, always);
    loop_until(ending.ended);
    ck_assert(!ending.lost);
}
END_TEST

START_TEST(a_user_keeps_its_worker_but_never_waits_for_it)
{
    start_pool(2);
    struct ending first;
    struct ending second;
    send_task("toil", PATIENT_MS, &first);
    send_task("toil", PATIENT_MS, &second);
    ms_pool_set_yield(pool, always);
    loop_until(first.ended && second.ended);
    ck_assert_int_ne(first.pid, second.pid);

    send_task("toil", PATIENT_MS, &first);
    ms_pool_set_yield(pool, always);
    loop_until(first.ended);
    ck_assert_int_eq(first.pid, second.pid);
}
END_TEST

START_TEST(work_is_refused_while_no_worker_can_start)
{
    test_write(broken_marker, "", 0);
    start_pool(2);
    ck_assert_ptr_null(ms_pool_refusal(pool));
    loop_until(ms_pool_refusal(pool) != nullptr);
    ck_assert_int_eq(unlink(broken_marker), 0);
    ck_assert(!run_task("user1", PATIENT_MS).lost);
    ck_assert_ptr_null(ms_pool_refusal(pool));
}
END_TEST

START_TEST(stopping_lets_work_finish_and_killing_does_not)
{
    start_pool(2);
    struct ending toiling;
    struct ending hanging;
    send_task("toil", PATIENT_MS, &toiling);
    send_task("hang", PATIENT_MS, &hanging);
    ms_pool_stop(pool);
    loop_until(toiling.ended);
    ck_assert(!toiling.lost && !hanging.ended && ms_pool_has_workers(pool));
    ms_pool_kill(pool);
    ck_assert(hanging.lost && !ms_pool_has_workers(pool));
}
END_TEST

START_TEST(a_step_goes_to_the_worker_that_has_its_state)
{
    start_pool(2);
    const struct ms_task step = {.user = "user1", .step = true};
    struct ending first = {};
    loop_until(ms_pool_has_idle(pool));
    ms_pool_send(pool, &step, &first, PATIENT_MS);
    loop_until(first.ended);

    struct ending others[2];
    send_task("toil", PATIENT_MS, &others[0]);
    send_task("toil", PATIENT_MS, &others[1]);
    ck_assert(ms_pool_should_wait(pool, &step));
    ck_assert(!ms_pool_should_wait(pool, &(struct ms_task){.user = "user2", .step = true}));
    ms_pool_set_yield(pool, always);
    loop_until(others[0].ended && others[1].ended);

    ck_assert_int_ne(run_task("user1", PATIENT_MS).pid, first.pid);
    struct ending second = {};
    ms_pool_send(pool, &step, &second, PATIENT_MS);
    loop_until(second.ended);
    ck_assert_int_eq(second.pid, first.pid);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_step_goes_to_the_worker_that_has_its_state);
    tcase_add_loop_test(tests, a_worker_that_fails_is_reported_and_replaced, 0, 3);
    tcase_add_test(tests, a_task_is_not_blamed_for_a_worker_that_was_dead);
    tcase_add_test(tests, a_worker_that_makes_progress_lives_until_it_yields);
    tcase_add_test(tests, a_user_keeps_its_worker_but_never_waits_for_it);
    tcase_add_test(tests, work_is_refused_while_no_worker_can_start);
    tcase_add_test(tests, stopping_lets_work_finish_and_killing_does_not);
}
