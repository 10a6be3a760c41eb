/* Many users and connections, and one user with many folders, under a mix that keeps the amount of
 * mail level. What the daemon uses must then be level too.
 *
 * A new index is smaller than one in use, which also holds LMDB's free pages and the mail that left
 * in the last hours. So every folder is worn in first, and the daemon's clock gains an hour for
 * each delivery per folder. */
#include <stdlib.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/scope.h"
#include "reliability/injection.h"
#include "reliability/scenarios.h"

enum {
    MAILS_PER_FOLDER = 2,
    WORDS_PER_MAIL = 40,
    UIDS_PER_COMPACTION = 4,
    SAMPLES = 9,
    UPKEEP_DELAY_SECONDS = 2,
    HOUR_SECONDS = 3600,
    /* After fewer, indexes and caches are still filling. */
    MIN_WARM_UPS_TO_BE_LEVEL = 6,
    MAX_GROWTH_PERCENT = 1,
    /* They swing by that much, with the shards that happen to be open. */
    MAX_DESCRIPTOR_GROWTH_PERCENT = 3,
    MAX_DESCRIPTORS_PER_WORKER = 1000,
};

struct load {
    struct world *world;
    unsigned users;        /* the first folders are their INBOXes */
    unsigned many_folders; /* the rest, of one more user */
    GArray *connections;
    unsigned steps;
    uint64_t deliveries;
    unsigned searches;
};

enum resource {
    MEMORY_KB, /* anonymous: mapped files are the kernel's to drop */
    DESCRIPTORS,
    DISK_KB,
    RESOURCE_COUNT,
};

struct usage {
    uint64_t of[RESOURCE_COUNT];
};

static void add_process(pid_t pid, unsigned max_descriptors, struct usage *usage)
{
    const char *field = strstr(test_process_status(pid), "RssAnon:");
    ck_assert_ptr_nonnull(field);
    usage->of[MEMORY_KB] += strtoull(field + strlen("RssAnon:"), nullptr, 10);
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GPtrArray) descriptors = nullptr;
    assert_ok(ms_list_dir(path, &descriptors, &err));
    ck_assert_uint_le(descriptors->len, max_descriptors);
    usage->of[DESCRIPTORS] += descriptors->len;
}

static struct usage measure(const struct load *load)
{
    const struct test_daemon *daemon = &load->world->daemon;
    struct usage usage = {
        .of[DISK_KB] = (ms_tree_size(test_path("index")) + ms_tree_size(test_path("state"))) >> 10};
    add_process(daemon->pid, load->connections->len + MAX_DESCRIPTORS_PER_WORKER, &usage);
    g_autoptr(GArray) workers = test_daemon_workers(daemon);
    for (guint i = 0; i < workers->len; i++)
        add_process(g_array_index(workers, pid_t, i), MAX_DESCRIPTORS_PER_WORKER, &usage);
    return usage;
}

static void populate(struct load *load)
{
    struct world *world = load->world;
    for (unsigned i = 0; i < load->users + load->many_folders; i++) {
        g_autofree char *user = g_strdup_printf("user%u@example.org", MIN(i, load->users));
        g_autofree char *name = i < load->users ? g_strdup("INBOX") : g_strdup_printf("List%u", i);
        struct folder *folder = world_add_folder(world, user, name);
        for (unsigned mail = 0; mail < MAILS_PER_FOLDER; mail++)
            world_store(world, folder, world_compose(world, WORDS_PER_MAIL));
        for (guint mail = 0; mail < folder->mails->len; mail++)
            ck_assert(world_announce(world, folder, folder->mails->pdata[mail]));
    }
}

/* Dovecot too drops the lines of expunged mail from time to time. */
static void compact_uidlist(const struct folder *folder)
{
    bool is_inbox = strcmp(folder->name, "INBOX") == 0;
    g_autofree char *path = g_strdup_printf("%s/.%s/dovecot-uidlist", test_maildir(folder->user),
                                            is_inbox ? "" : folder->name);
    g_autoptr(GString) text = g_string_new(nullptr);
    g_string_printf(text, "3 V%d N%u G%s\n", TEST_UIDVALIDITY, folder->last_uid + 1,
                    test_folder_guid(folder->name));
    for (guint i = 0; i < folder->mails->len; i++) {
        const struct mail *mail = folder->mails->pdata[i];
        const char *name = strrchr(mail->file, '/') + 1;
        g_string_append_printf(text, "%u :%.*s\n", mail->uid, (int)strcspn(name, ":"), name);
    }
    ck_assert(g_file_set_contents_full(path, text->str, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                       nullptr));
}

static void expunge(struct world *world, struct folder *folder, struct mail *mail)
{
    world_remove_file(mail);
    ck_assert_msg(world_expunge(world, folder, mail), "EXPUNGE: %s", world->reply->str);
    world_purge(folder);
    if (folder->last_uid % UIDS_PER_COMPACTION == 0)
        compact_uidlist(folder);
}

static void search(struct load *load, struct folder *folder)
{
    struct world *world = load->world;
    uint32_t checkpoint;
    ck_assert_msg(world_read_checkpoint(world, folder, &checkpoint) &&
                      world_check_search(world, folder, checkpoint),
                  "refused: %s", world->reply->str);
    load->searches++;
}

static void replace_oldest(struct load *load, struct folder *folder)
{
    struct world *world = load->world;
    ck_assert(world_deliver(world, folder, WORDS_PER_MAIL));
    expunge(world, folder, folder->mails->pdata[0]);
    control->wall_clock_shift = (int64_t)(++load->deliveries * HOUR_SECONDS / world->folders->len);
}

static void move(struct load *load)
{
    struct world *world = load->world;
    struct folder **folders = (struct folder **)world->folders->pdata + load->users;
    struct folder *from = folders[world_pick(world, load->many_folders)];
    struct folder *to = folders[world_pick(world, load->many_folders)];
    struct mail *mail = world_pick_mail(world, from);
    if (mail == nullptr)
        return;
    ck_assert(world_announce(world, to, world_store(world, to, g_strdup(mail->text))));
    expunge(world, from, mail);
}

/* Of ten steps, five search, four deliver one message and expunge another, and one moves. */
static void step(struct load *load)
{
    struct world *world = load->world;
    world->connection =
        g_array_index(load->connections, int, world_pick(world, load->connections->len));
    struct folder *folder = world_pick_folder(world);
    unsigned choice = world_pick(world, 10);
    if (choice < 5)
        search(load, folder);
    else if (choice < 9)
        replace_oldest(load, folder);
    else
        move(load);
    world->connection = -1;
    load->steps++;
}

static void run_until(struct load *load, gint64 end, unsigned steps_per_second)
{
    for (gint64 due = g_get_monotonic_time(); g_get_monotonic_time() < end;) {
        step(load);
        due += G_TIME_SPAN_SECOND / steps_per_second;
        gint64 early = due - g_get_monotonic_time();
        g_usleep((gulong)MAX(early, 0));
    }
}

/* Compares the last third of the run with the first. */
static void assert_level(const struct usage usage[SAMPLES], enum resource resource,
                         const char *name)
{
    uint64_t first = 0;
    uint64_t last = 0;
    for (unsigned i = 0; i < SAMPLES / 3; i++) {
        first += usage[i].of[resource];
        last += usage[SAMPLES - 1 - i].of[resource];
    }
    unsigned percent = resource == DESCRIPTORS ? MAX_DESCRIPTOR_GROWTH_PERCENT : MAX_GROWTH_PERCENT;
    ck_assert_msg(last * 100 <= first * (100 + percent), "%s: %.1f%% more", name,
                  100.0 * last / first - 100);
}

static struct usage report_usage(const struct load *load, const char *when, unsigned number)
{
    struct usage usage = measure(load);
    world_report(
        load->world, "%s %4u: %u steps, %zu KB memory, %zu descriptors, %zu KB disk, %g jobs", when,
        number, load->steps, (size_t)usage.of[MEMORY_KB], (size_t)usage.of[DESCRIPTORS],
        (size_t)usage.of[DISK_KB], test_metric(&load->world->daemon, "fts_index_queue_depth"));
    return usage;
}

/* The same mix without the pauses, for as long as gives each folder one delivery on average. */
static void warm_up(struct load *load, unsigned steps_per_second)
{
    struct world *world = load->world;
    for (uint64_t end = load->deliveries + world->folders->len; load->deliveries < end;) {
        for (unsigned i = 0; i < steps_per_second * UPKEEP_DELAY_SECONDS; i++)
            step(load);
        ck_assert(injection_drain_queue(world));
        ms_close_fd(&world->connection);
    }
}

static void open_connections(struct load *load, unsigned count)
{
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = limit.rlim_max;
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
    ms_close_fd(&load->world->connection);
    load->connections = g_array_new(FALSE, FALSE, sizeof(int));
    for (unsigned i = 0; i < count; i++) {
        int fd = test_daemon_connect(&load->world->daemon);
        g_array_append_val(load->connections, fd);
    }
}

START_TEST(a_steady_mix_levels_off)
{
    injection_start();
    struct world *world = world_new(_i, "");
    struct load load = {
        .world = world,
        .users = soak_setting("SOAK_USERS", 20),
        .many_folders = soak_setting("SOAK_FOLDERS", 10),
    };
    test_daemon_run(&world->daemon);
    populate(&load);
    open_connections(&load, soak_setting("SOAK_CONNECTIONS", 50));
    unsigned rate = soak_setting("SOAK_RATE", 100);
    unsigned warm_ups = soak_setting("SOAK_WARM_UPS", 1);
    for (unsigned i = 1; i <= warm_ups; i++) {
        warm_up(&load, rate);
        report_usage(&load, "warm-up", i);
    }

    unsigned seconds = soak_setting("SOAK_SECONDS", 1);
    gint64 start = g_get_monotonic_time();
    struct usage usage[SAMPLES];
    for (unsigned i = 0; i < SAMPLES; i++) {
        gint64 elapsed = seconds * G_TIME_SPAN_SECOND * (i + 1) / SAMPLES;
        run_until(&load, start + elapsed, rate);
        usage[i] = report_usage(&load, "second", (unsigned)(elapsed / G_TIME_SPAN_SECOND));
    }
    world_settle_all(world);
    ck_assert(test_metric(&world->daemon, "fts_index_dropped_total") == 0);
    ck_assert(test_metric(&world->daemon, "mailseek_vanished_messages_total") == 0);
    ck_assert(!test_daemon_has_logged(&world->daemon, "Z error "));
    world_report(world, "%u searches on the way, and then all %u folders, equal the scan",
                 load.searches, world->folders->len);
    if (warm_ups >= MIN_WARM_UPS_TO_BE_LEVEL) {
        assert_level(usage, MEMORY_KB, "memory");
        assert_level(usage, DESCRIPTORS, "descriptors");
        assert_level(usage, DISK_KB, "disk");
    }
    for (guint i = 0; i < load.connections->len; i++)
        close(g_array_index(load.connections, int, i));
    g_array_unref(load.connections);
    world_free(world);
}
END_TEST

void load_register(TCase *tests)
{
    add_variants(tests, a_steady_mix_levels_off, ENGINE_COUNT);
}
