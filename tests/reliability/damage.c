/* Each kind of file, harmed in each way, under a running daemon and a stopped one. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "reliability/activity.h"
#include "reliability/injection.h"
#include "reliability/scenarios.h"

enum harm {
    HARM_TRUNCATE,
    HARM_ZERO,
    HARM_FLIP,
    HARM_DELETE,
    HARM_COUNT,
};

static const char *const harm_names[HARM_COUNT] = {"truncated", "zeroed", "flipped", "deleted"};

enum {
    KIND_DATA,
    KIND_LOCK_TABLE,
    KIND_BLOB,
};

static const struct kind {
    const char *pattern;
    bool unchecked; /* its library trusts it: a changed byte may go unseen, or kill a writer */
    bool spare;     /* its loss costs no rebuild */
} kinds[] = {
    [KIND_DATA] = {"*/data.mdb", .unchecked = true},
    [KIND_LOCK_TABLE] = {"*/lock.mdb", .spare = true},
    [KIND_BLOB] = {.pattern = "*/blobs/*"},
    {.pattern = "*/mailseek/catalog"},
    {"*/write.lock", .spare = true},
    {"*/iamglass", .unchecked = true},
    {"*/postlist.glass", .unchecked = true},
    {"*/flintlock", .spare = true},
    {.pattern = "*.uids"},
    {"*.uids.lock", .spare = true},
    {"*/queue/*.lock", .spare = true},
    {"*/queue/*.journal", .spare = true},
};

enum {
    CASE_COUNT = G_N_ELEMENTS(kinds) * HARM_COUNT * 2,
    /* Coprime with the above, so that a short run has some of everything and a long one all. */
    CASE_STRIDE = 13,
    FLIPS = 16,
    PLAIN_MAILS = 3,
};

/* In place, as a process may have the file open or mapped. */
static void harm_bytes(struct world *world, const char *path, enum harm harm)
{
    g_autofree char *data = nullptr;
    size_t len;
    ck_assert(g_file_get_contents(path, &data, &len, nullptr));
    MS_AUTO_FD int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (harm == HARM_TRUNCATE) {
        size_t kept = world_pick(world, 4) == 0 ? 0 : world_pick(world, MAX(len, 1));
        ck_assert_int_eq(ftruncate(fd, (off_t)kept), 0);
    } else if (harm == HARM_ZERO) {
        ck_assert_int_eq(pwrite(fd, memset(data, 0, len), len, 0), len);
    }
    for (unsigned i = 0; harm == HARM_FLIP && i < FLIPS; i++) {
        unsigned at = world_pick(world, MAX(len, 1));
        data[at] = (char)(data[at] ^ (1 + world_pick(world, 255)));
        ck_assert_int_eq(pwrite(fd, data + at, 1, at), 1);
    }
}

/* A link becomes an empty file, as some restores leave it, or names something else. */
static void harm_link(const char *path, enum harm harm)
{
    ck_assert_int_eq(unlink(path), 0);
    if (harm == HARM_TRUNCATE)
        test_write(path, "", 0);
    else
        ck_assert_int_eq(symlink(harm == HARM_ZERO ? "0" : "catalog.0000000000000000", path), 0);
}

/* False if the engine has no such file. */
static bool do_harm(struct world *world, const struct kind *kind, enum harm harm)
{
    g_autoptr(GPtrArray) files = world_find_files(test_path("%s", ""), kind->pattern);
    if (files->len == 0)
        return false;
    const char *path = files->pdata[world_pick(world, files->len)];
    if (harm == HARM_DELETE)
        ck_assert_int_eq(unlink(path), 0);
    else if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        harm_link(path, harm);
    else
        harm_bytes(world, path, harm);
    return true;
}

/* A folder with no list of UIDs, so that the daemon keeps its own. As it never changes, they come
 * out the same each time. */
static struct folder *add_plain_folder(struct world *world)
{
    struct folder *folder = world_add_folder(world, TEST_USER, "Plain");
    for (unsigned i = 0; i < PLAIN_MAILS; i++)
        world_store(world, folder, world_compose(world, LARGE_MAIL_WORDS));
    ck_assert_int_eq(unlink(test_path("mail/" TEST_USER "/Maildir/.Plain/dovecot-uidlist")), 0);
    return folder;
}

static void search_all(struct world *world)
{
    for (guint i = 0; i < world->folders->len; i++)
        world_check_search(world, world->folders->pdata[i], 0);
}

/* What a mail server sends anyway: a request for each folder as it is next used. */
static void use_all(struct world *world, const struct folder *plain)
{
    for (guint i = 0; i < world->folders->len; i++) {
        struct folder *folder = world->folders->pdata[i];
        if (folder == plain) {
            ck_assert(world_announce(world, folder, folder->mails->pdata[PLAIN_MAILS - 1]));
            continue;
        }
        struct mail *old = world_pick_mail(world, folder);
        ck_assert(world_deliver(world, folder, 0));
        world_remove_file(old);
        world_expunge(world, folder, old);
        world_purge(folder);
    }
    ck_assert(injection_drain_queue(world));
}

static bool run_case(struct world *world, const struct folder *plain, const struct kind *kind,
                     enum harm harm, bool stopped)
{
    world->context = test_keep(g_strdup_printf("%s %s while %s", kind->pattern, harm_names[harm],
                                               stopped ? "stopped" : "running"));
    ck_assert_msg(world_ask(world, "OPTIMIZE\t" TEST_USER), "%s", world->reply->str);
    use_all(world, plain);
    world_settle_all(world);
    if (stopped) {
        ms_close_fd(&world->connection);
        test_daemon_stop(&world->daemon);
    }
    world_forget_log(world);
    bool harmed = do_harm(world, kind, harm);
    if (stopped)
        test_daemon_run(&world->daemon);

    bool is_subtle = harm == HARM_FLIP && kind->unchecked;
    if (is_subtle)
        world_ask(world, "CHECK\t" TEST_USER);
    search_all(world);
    use_all(world, plain);
    search_all(world);
    /* For damage that none of that has read. */
    world_ask(world, "CHECK\t" TEST_USER);
    use_all(world, plain);
    world_settle_all(world);
    ck_assert_msg(world_ask(world, "CHECK\t" TEST_USER), "%s: %s", world->context,
                  world->reply->str);
    world_assert_not_logged(world, "dropped");
    /* Upkeep may have been in a commit just then, and a worker that loses its mutex leaves. */
    if (!is_subtle && !world_has_logged(world, "a lock was destroyed while it was held"))
        world_assert_not_logged(world, "worker died");
    if (kind->spare)
        world_assert_not_logged(world, "will be rebuilt");
    return harmed;
}

START_TEST(a_damaged_index_is_rebuilt_and_never_believed)
{
    struct world *world = activity_start(_i);
    const struct folder *plain = add_plain_folder(world);
    unsigned rounds = soak_setting("SOAK_ROUNDS", G_N_ELEMENTS(kinds));
    unsigned harmed = 0;
    for (unsigned round = 0; round < rounds; round++) {
        unsigned number = (round * CASE_STRIDE + _i * CASE_COUNT / 2) % CASE_COUNT;
        harmed += run_case(world, plain, &kinds[number % G_N_ELEMENTS(kinds)],
                           number / G_N_ELEMENTS(kinds) % HARM_COUNT, number >= CASE_COUNT / 2);
    }
    ck_assert(test_daemon_has_logged(&world->daemon, "index is damaged and will be rebuilt"));
    world_report(world, "%u damaged files", harmed);
    world_free(world);
}
END_TEST

START_TEST(damage_to_mapped_files_kills_no_worker)
{
    struct world *world = activity_start(_i);
    const struct folder *plain = add_plain_folder(world);
    for (enum harm harm = 0; harm < HARM_COUNT; harm++)
        ck_assert(run_case(world, plain, &kinds[KIND_LOCK_TABLE], harm, false));
    ck_assert(test_daemon_has_logged(&world->daemon, "copied to get a new lock file"));
    ck_assert(test_metric(&world->daemon, "fts_recovery_total{reason=\"lock_file\"}") > 0);
    ck_assert(run_case(world, plain, &kinds[KIND_DATA], HARM_TRUNCATE, false));
    ck_assert(run_case(world, plain, &kinds[KIND_BLOB], HARM_TRUNCATE, false));
    world_free(world);
}
END_TEST

/* The file is emptied while the catalog worker stands still in the middle of an EXPUNGE. */
static void empty_during_commit(struct world *world, const struct folder *plain,
                                const struct kind *kind)
{
    world->context = kind->pattern;
    ck_assert(world_deliver(world, world->folders->pdata[0], 0));
    use_all(world, plain);
    g_autoptr(GPtrArray) files = world_find_files(world_index_dir(TEST_USER), kind->pattern);
    pid_t worker = test_daemon_worker(&world->daemon, "catalog", 0);
    struct mail *mail = world_pick_mail(world, world->folders->pdata[0]);
    world_remove_file(mail);
    injection_arm(test_path("index"), (struct fault){.calls = CALL_SYNC, .signal = SIGSTOP});
    MS_AUTO_FD int client = test_daemon_connect(&world->daemon);
    test_send(client, "EXPUNGE\t" TEST_USER "\tINBOX\t\t0\t%u\n", mail->uid);
    wait_until(strstr(test_process_status(worker), "T (stopped)") != nullptr);
    injection_disarm();
    ck_assert_int_eq(truncate(files->pdata[0], 0), 0);
    ck_assert_int_eq(kill(worker, SIGCONT), 0);

    const char *reply = test_receive(client);
    ck_assert_msg(reply != nullptr && (strcmp(reply, "OK") == 0 ||
                                       (!kind->spare && g_str_has_prefix(reply, "NO\t"))),
                  "%s", reply);
    mail->state = MAIL_EXPUNGED;
    search_all(world);
    use_all(world, plain);
    world_settle_all(world);
    ck_assert_msg(world_ask(world, "CHECK\t" TEST_USER), "%s", world->reply->str);
}

START_TEST(damage_during_a_commit_costs_a_worker_at_most)
{
    struct world *world = activity_start(_i);
    const struct folder *plain = add_plain_folder(world);
    empty_during_commit(world, plain, &kinds[KIND_LOCK_TABLE]);
    ck_assert(test_daemon_has_logged(&world->daemon, "a lock was destroyed while it was held"));
    world_assert_not_logged(world, "will be rebuilt");
    empty_during_commit(world, plain, &kinds[KIND_DATA]);
    ck_assert(test_daemon_has_logged(&world->daemon, "will be rebuilt"));
    world_free(world);
}
END_TEST

void damage_register(TCase *tests)
{
    add_variants(tests, a_damaged_index_is_rebuilt_and_never_believed, ENGINE_COUNT);
    add_variants(tests, damage_to_mapped_files_kills_no_worker, ENGINE_COUNT);
    add_variants(tests, damage_during_a_commit_costs_a_worker_at_most, ENGINE_COUNT);
}
