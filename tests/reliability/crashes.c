/* kill -9 and power cuts. A round strikes at a random one of the calls that change the index, or
 * from outside if the activity makes fewer. */
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/scope.h"
#include "reliability/activity.h"
#include "reliability/injection.h"
#include "reliability/platter.h"
#include "reliability/scenarios.h"

enum victim {
    VICTIM_WORKER,
    VICTIM_SUPERVISOR,
    VICTIM_ALL,
    VICTIM_COUNT,
};

enum {
    FIRST_GUESS_OF_CALLS = 10
};

struct crashes {
    struct world *world;
    int calls[ACTIVITY_COUNT]; /* the range from which the fatal call is drawn */
    unsigned at_a_call;
};

static void wait_for_the_end(struct world *world, const GArray *workers)
{
    ck_assert_int_eq(waitpid(world->daemon.pid, nullptr, 0), world->daemon.pid);
    world->daemon.pid = 0;
    for (guint i = 0; i < workers->len; i++)
        wait_until(test_process_is_dead(g_array_index(workers, pid_t, i)));
    ms_close_fd(&world->connection);
}

static void crash(struct crashes *crashes, enum activity activity, enum victim victim)
{
    struct world *world = crashes->world;
    activity_prepare(world, activity);
    g_autoptr(GArray) workers = test_daemon_workers(&world->daemon);
    const pid_t targets[VICTIM_COUNT] = {0, world->daemon.pid, -world->daemon.pid};
    int *calls = &crashes->calls[activity];
    *calls = MAX(*calls, FIRST_GUESS_OF_CALLS);
    injection_arm(test_path("index"), (struct fault){.calls = CALLS_THAT_CHANGE,
                                                     .spared = (int)world_pick(world, *calls),
                                                     .signal = SIGKILL,
                                                     .victim = targets[victim]});
    activity_run(world, activity);
    if (world_pick(world, 4) > 0)
        injection_drain_queue(world);
    injection_disarm();

    /* The range follows the activity's real length, so that its last calls are hit too. */
    bool struck = injection_has_struck();
    *calls = struck ? *calls + *calls / 8 : *calls - *calls / 4;
    crashes->at_a_call += struck;
    if (victim == VICTIM_WORKER) {
        if (!struck)
            test_process_kill(g_array_index(workers, pid_t, world_pick(world, workers->len)));
        return;
    }
    kill(targets[victim], SIGKILL);
    wait_for_the_end(world, workers);
}

static void assert_checkpoints_hold(struct world *world)
{
    for (guint i = 0; i < world->folders->len; i++) {
        struct folder *folder = world->folders->pdata[i];
        uint32_t reported = folder->checkpoint;
        uint32_t checkpoint;
        wait_until(world_read_checkpoint(world, folder, &checkpoint));
        ck_assert_uint_ge(checkpoint, reported);
        wait_until(world_check_search(world, folder, checkpoint));
    }
}

/* Counts the paths under the user's index that match the pattern. */
static unsigned count_files(const char *pattern)
{
    g_autoptr(GPtrArray) files = world_find_files(world_index_dir(TEST_USER), pattern);
    return files->len;
}

/* The next writer clears up after a dead one. */
static void assert_nothing_is_left_over(struct world *world)
{
    ck_assert(world_deliver(world, world_pick_folder(world), 0));
    ck_assert(injection_drain_queue(world));
    ck_assert_uint_eq(count_files("*/data.mdb"), 1);
    ck_assert_uint_eq(count_files("*.link") + count_files("*.tmp") + count_files("*.old/*"), 0);
    MS_AUTO_FD int lock = open(test_path("index/" TEST_USER "/mailseek/write.lock"), O_RDONLY);
    ck_assert_int_eq(flock(lock, LOCK_EX | LOCK_NB), 0);
}

static void verify(struct world *world)
{
    assert_checkpoints_hold(world);
    world_settle_all(world);
    assert_nothing_is_left_over(world);
    ck_assert_msg(world_ask(world, "CHECK\t" TEST_USER), "CHECK: %s", world->reply->str);
    world_assert_not_logged(world, "damaged");
    world_assert_not_logged(world, "message skipped");
}

/* With no mail left, any file of an engine is one that a crash has left behind. */
static void finish(const struct crashes *crashes, const char *what, unsigned rounds)
{
    struct world *world = crashes->world;
    for (guint i = 0; i < world->folders->len; i++) {
        struct folder *folder = world->folders->pdata[i];
        for (struct mail *mail; (mail = world_pick_mail(world, folder)) != nullptr;)
            ck_assert(world_expunge(world, folder, mail));
    }
    ck_assert(world_ask(world, "OPTIMIZE\t" TEST_USER));
    ck_assert_uint_eq(count_files("*/blobs/*") + count_files("*/mailseek/flatcurve/*"), 0);
    world_report(world, "%u %s, %u of them at a call that changes the index", rounds, what,
                 crashes->at_a_call);
    world_free(world);
}

START_TEST(a_kill_loses_nothing_that_was_acknowledged)
{
    struct crashes crashes = {.world = activity_start(_i)};
    unsigned rounds = soak_setting("SOAK_ROUNDS", ACTIVITY_COUNT);
    for (unsigned round = 0; round < rounds; round++) {
        crash(&crashes, round % ACTIVITY_COUNT, (round + _i) % VICTIM_COUNT);
        if (crashes.world->daemon.pid == 0)
            test_daemon_run(&crashes.world->daemon);
        verify(crashes.world);
    }
    finish(&crashes, "kills", rounds);
}
END_TEST

START_TEST(no_checkpoint_outlives_its_data_in_a_power_cut)
{
    struct crashes crashes = {.world = activity_configure(_i)};
    g_strlcpy(control->platter, test_path("platter"), sizeof control->platter);
    ck_assert_int_eq(mkdir(control->platter, 0700), 0);
    ck_assert_int_eq(mkdir(test_path("index"), 0700), 0);
    activity_populate(crashes.world);
    unsigned rounds = soak_setting("SOAK_ROUNDS", ACTIVITY_COUNT);
    for (unsigned round = 0; round < rounds; round++) {
        crash(&crashes, round % ACTIVITY_COUNT, VICTIM_ALL);
        ck_assert(platter_restore(control->platter, test_path("index")));
        test_daemon_run(&crashes.world->daemon);
        verify(crashes.world);
    }
    finish(&crashes, "power cuts", rounds);
}
END_TEST

void kills_register(TCase *tests)
{
    add_variants(tests, a_kill_loses_nothing_that_was_acknowledged, VARIANT_COUNT);
}

void power_register(TCase *tests)
{
    add_variants(tests, no_checkpoint_outlives_its_data_in_a_power_cut, VARIANT_COUNT);
}
