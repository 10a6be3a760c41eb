/* Many users and connections, and one user with many folders, under a mix that keeps the amount of
 * mail level. What the daemon uses must then level off too. */
#include <stdlib.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/scope.h"
#include "reliability/scenarios.h"
#include "reliability/world.h"

enum {
    MAILS_PER_FOLDER = 2,
    WORDS_PER_MAIL = 40,
    SAMPLES = 10,
    /* A shorter run is all warm-up. */
    MIN_SECONDS_TO_LEVEL_OFF = 600,
    MAX_LATE_GROWTH_PERCENT = 15,
    MAX_DESCRIPTORS_PER_WORKER = 1000,
};

struct load {
    struct world *world;
    unsigned users;        /* the first folders are their INBOXes */
    unsigned many_folders; /* the rest, of one more user */
    GArray *connections;
    unsigned steps;
    unsigned searches;
};

struct usage {
    uint64_t memory_kb; /* anonymous: mapped files are the kernel's to drop */
    uint64_t descriptors;
    uint64_t disk_kb;
};

static void add_process(pid_t pid, unsigned max_descriptors, struct usage *usage)
{
    const char *field = strstr(test_process_status(pid), "RssAnon:");
    ck_assert_ptr_nonnull(field);
    usage->memory_kb += strtoull(field + strlen("RssAnon:"), NULL, 10);
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GPtrArray) descriptors = NULL;
    assert_ok(ms_list_dir(path, &descriptors, &err));
    ck_assert_uint_le(descriptors->len, max_descriptors);
    usage->descriptors += descriptors->len;
}

static struct usage measure(const struct load *load)
{
    const struct test_daemon *daemon = &load->world->daemon;
    struct usage usage = {
        .disk_kb = (ms_tree_size(test_path("index")) + ms_tree_size(test_path("state"))) >> 10};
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

static void expunge(struct world *world, struct folder *folder, struct mail *mail)
{
    world_remove_file(mail);
    ck_assert_msg(world_expunge(world, folder, mail), "EXPUNGE: %s", world->reply->str);
    world_purge(folder);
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

static void move(struct load *load)
{
    struct world *world = load->world;
    struct folder **folders = (struct folder **)world->folders->pdata + load->users;
    struct folder *from = folders[world_pick(world, load->many_folders)];
    struct folder *to = folders[world_pick(world, load->many_folders)];
    struct mail *mail = world_pick_mail(world, from);
    if (mail == NULL)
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
    if (choice < 5) {
        search(load, folder);
    } else if (choice < 9) {
        ck_assert(world_deliver(world, folder, WORDS_PER_MAIL));
        expunge(world, folder, folder->mails->pdata[0]);
    } else {
        move(load);
    }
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

static void assert_level(const char *what, uint64_t earlier, uint64_t last)
{
    ck_assert_msg(last * 100 <= earlier * (100 + MAX_LATE_GROWTH_PERCENT),
                  "%s still grows: from %zu to %zu", what, (size_t)earlier, (size_t)last);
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
    struct world *world = world_new(_i, "");
    struct load load = {
        .world = world,
        .users = soak_setting("SOAK_USERS", 20),
        .many_folders = soak_setting("SOAK_FOLDERS", 10),
    };
    test_daemon_run(&world->daemon);
    populate(&load);
    open_connections(&load, soak_setting("SOAK_CONNECTIONS", 50));

    unsigned seconds = soak_setting("SOAK_SECONDS", 1);
    gint64 start = g_get_monotonic_time();
    struct usage usage[SAMPLES];
    for (unsigned i = 0; i < SAMPLES; i++) {
        gint64 elapsed = seconds * G_TIME_SPAN_SECOND * (i + 1) / SAMPLES;
        run_until(&load, start + elapsed, soak_setting("SOAK_RATE", 200));
        usage[i] = measure(&load);
        world_report(world,
                     "%4.0f s: %u steps, %zu KB memory, %zu descriptors, %zu KB disk, %g jobs",
                     (double)elapsed / G_TIME_SPAN_SECOND, load.steps, (size_t)usage[i].memory_kb,
                     (size_t)usage[i].descriptors, (size_t)usage[i].disk_kb,
                     test_metric(&world->daemon, "fts_index_queue_depth"));
    }
    world_settle_all(world);
    ck_assert(test_metric(&world->daemon, "fts_index_dropped_total") == 0);
    ck_assert(!test_daemon_has_logged(&world->daemon, "Z error "));
    world_report(world, "%u searches on the way, and then all %u folders, equal the scan",
                 load.searches, world->folders->len);
    if (seconds >= MIN_SECONDS_TO_LEVEL_OFF) {
        const struct usage *earlier = &usage[SAMPLES * 2 / 3];
        const struct usage *last = &usage[SAMPLES - 1];
        assert_level("memory", earlier->memory_kb, last->memory_kb);
        assert_level("the number of descriptors", earlier->descriptors, last->descriptors);
        assert_level("disk", earlier->disk_kb, last->disk_kb);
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
