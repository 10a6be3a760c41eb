/* A source that follows the changes to a large folder lists what a new source would, and reads
 * little to do so. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/filesystem.h"
#include "store.h"
#include "support/yarilo.h"

enum kind {
    WITH_UIDLIST,
    WITH_OUR_UIDS,
    WITH_YARILO,
    KIND_COUNT
};

enum {
    MESSAGES = 1000,
    STEPS = 150,
};

struct scene {
    enum kind kind;
    struct test_yarilo yarilo;
    GPtrArray *paths; /* of the files, relative to the store */
    uint32_t last_uid;
    struct ms_watcher *watcher;
    struct ms_source *source;
};

static size_t bytes_listed;

/* Stands in for the C library's, to count. */
ssize_t getdents64(int fd, void *buffer, size_t length)
{
    ssize_t len = syscall(SYS_getdents64, fd, buffer, length);
    bytes_listed += (size_t)MAX(len, 0);
    return len;
}

static uint64_t bytes_read(void)
{
    g_autofree char *io = nullptr;
    if (!g_file_get_contents("/proc/self/io", &io, nullptr, nullptr))
        return bytes_listed;
    return bytes_listed + g_ascii_strtoull(io + strlen("rchar: "), nullptr, 10);
}

static struct ms_source *open_source(enum kind kind)
{
    if (kind != WITH_YARILO)
        return store_open("maildir", "");
    return store_open("yarilo", test_keep(g_strconcat(":INDEX=", test_path("index"), nullptr)));
}

static void record(const struct scene *scene, uint32_t uid)
{
    g_autofree char *line = g_strdup_printf("%u :1.M%u.host\n", uid, uid);
    if (scene->kind == WITH_UIDLIST)
        store_append("dovecot-uidlist", line, strlen(line));
    if (scene->kind == WITH_YARILO) {
        test_yarilo_log_add(&scene->yarilo, uid);
        test_yarilo_name(&scene->yarilo, uid);
    }
}

static void save(struct scene *scene, const char *subdir)
{
    char *path = g_strdup_printf("%s/1.M%u.host:2,", subdir, ++scene->last_uid);
    store_write(path, "text");
    g_ptr_array_add(scene->paths, path);
}

static void deliver(struct scene *scene, const char *subdir)
{
    save(scene, subdir);
    record(scene, scene->last_uid);
}

static void describe_flag(void *name, void *uids, void *lines)
{
    GString *line = g_string_new(name);
    ms_uids_format(uids, line);
    if (((const struct ms_uids *)uids)->count > 0)
        g_ptr_array_add(lines, g_strdup(line->str));
    g_string_free(line, TRUE);
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* The caller frees the text. */
static char *describe_listing(struct ms_source *source)
{
    const struct ms_listing *listing = nullptr;
    assert_ok(ms_folder_list(store_find(source, "INBOX"), &listing, &err));
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    describe_flag("UIDs ", (void *)&listing->uids, lines);
    if (listing->flags != nullptr)
        g_hash_table_foreach(listing->flags, describe_flag, lines);
    g_ptr_array_add(lines,
                    g_strdup_printf("last %u, %u more", listing->last_uid, listing->unnumbered));
    g_ptr_array_sort(lines, compare_lines);
    g_ptr_array_add(lines, nullptr);
    return g_strjoinv("\n", (char **)lines->pdata);
}

static void assert_as_if_new(const struct scene *scene, bool new_one_first)
{
    AUTO_SOURCE *fresh = open_source(scene->kind);
    g_autofree char *first = describe_listing(new_one_first ? fresh : scene->source);
    g_autofree char *second = describe_listing(new_one_first ? scene->source : fresh);
    ck_assert_msg(strcmp(first, second) == 0, "%.1500s\nand then\n%.1500s", first, second);
}

static struct scene scene_new(enum kind kind)
{
    struct scene scene = {kind, .paths = g_ptr_array_new_with_free_func(g_free)};
    if (kind == WITH_YARILO)
        scene.yarilo = test_yarilo_create(store_path(""), test_path("index"), 1);
    if (kind == WITH_UIDLIST)
        store_write("dovecot-uidlist", "3 V1 N1\n");
    while (scene.last_uid < MESSAGES)
        deliver(&scene, "cur");
    deliver(&scene, "new");
    scene.watcher = ms_watcher_new();
    scene.source = open_source(kind);
    ms_source_use_watcher(scene.source, scene.watcher);
    /* Where a directory's size says little, only the second reading starts a watch. */
    g_free(describe_listing(scene.source));
    deliver(&scene, "cur");
    g_free(describe_listing(scene.source));
    return scene;
}

static void scene_clear(struct scene *scene)
{
    ms_source_close(&scene->source);
    ms_watcher_free(&scene->watcher);
    g_ptr_array_unref(scene->paths);
}

static void set_flags(struct scene *scene, guint index, const char *subdir, const char *flags)
{
    g_autofree char *old = scene->paths->pdata[index];
    const char *name = old + strlen("cur/");
    scene->paths->pdata[index] =
        g_strdup_printf("%s/%.*s:2,%s", subdir, (int)strcspn(name, ":"), name, flags);
    store_rename(old, scene->paths->pdata[index]);
}

static void remove_file(struct scene *scene, guint index)
{
    ck_assert_int_eq(unlink(store_path(scene->paths->pdata[index])), 0);
    g_ptr_array_remove_index(scene->paths, index);
}

/* Writes the UIDs anew, and leaves out those below `first`. */
static void rewrite_uids(const struct scene *scene, uint32_t first)
{
    g_autoptr(GString) list = g_string_new("3 V1 N1\n");
    for (uint32_t uid = first; uid <= scene->last_uid; uid++)
        g_string_append_printf(list, "%u :1.M%u.host\n", uid, uid);
    if (scene->kind == WITH_UIDLIST)
        test_write(store_path("dovecot-uidlist"), list->str, -1);
    if (scene->kind == WITH_YARILO) {
        test_yarilo_write_index(&scene->yarilo, first, scene->last_uid);
        test_yarilo_reset_log(&scene->yarilo);
    }
}

static void change_at_random(struct scene *scene, GRand *random)
{
    static const char *const flags[] = {"", "S", "RS", "Sa", "Fb"};
    const char *subdir = g_rand_int_range(random, 0, 3) == 0 ? "new" : "cur";
    guint index = scene->paths->len - (guint)g_rand_int_range(random, 1, 30);
    uint32_t uid = scene->last_uid - (uint32_t)g_rand_int_range(random, 0, 30);
    int choice = g_rand_int_range(random, 0, 40);
    if (choice < 10)
        deliver(scene, subdir);
    else if (choice < 13)
        save(scene, subdir);
    else if (choice < 16)
        record(scene, uid);
    else if (choice < 30)
        set_flags(scene, index, subdir, flags[choice % G_N_ELEMENTS(flags)]);
    else if (choice < 36)
        remove_file(scene, index);
    else if (choice == 36)
        rewrite_uids(scene, uid % 10 + 1);
    else if (scene->kind == WITH_YARILO)
        test_yarilo_log_expunge(&scene->yarilo, uid);
    else if (choice == 37)
        store_write("dovecot-keywords", uid % 2 == 0 ? "0 Work\n" : "0 Home\n1 Work\n");
}

START_TEST(random_changes_are_followed)
{
    MS_AUTO(scene_clear) struct scene scene = scene_new(_i);
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    store_write("dovecot-keywords", "1 Old\n");
    store_settled_stamp(scene.source, "INBOX");
    for (int step = 0; step < STEPS; step++) {
        for (int left = g_rand_int_range(random, 1, 4); left > 0; left--)
            change_at_random(&scene, random);
        assert_as_if_new(&scene, g_rand_boolean(random));
    }
}
END_TEST

START_TEST(a_change_does_not_read_the_folder_again)
{
    MS_AUTO(scene_clear) struct scene scene = scene_new(_i);
    struct statfs volume;
    ck_assert_int_eq(statfs(store_path(""), &volume), 0);
    if (!ms_filesystem_is_local((uint32_t)volume.f_type))
        return;
    deliver(&scene, "new");
    deliver(&scene, "cur");
    set_flags(&scene, 5, "cur", "S");
    set_flags(&scene, MESSAGES, "cur", "S");
    remove_file(&scene, 7);
    uint64_t before = bytes_read();
    assert_uids(scene.source, "INBOX", "1:7,9:1004");
    assert_message(store_find(scene.source, "INBOX"), 1004, "text");
    ck_assert_uint_lt(bytes_read() - before, 10 * MESSAGES);
}
END_TEST

START_TEST(a_change_that_sends_no_event_reads_the_folder_again)
{
    MS_AUTO(scene_clear) struct scene scene = scene_new(WITH_UIDLIST);
    const struct timespec earlier[] = {{.tv_sec = 1}, {.tv_sec = 1}};
    ck_assert_int_eq(utimensat(AT_FDCWD, store_path("cur"), earlier, 0), 0);
    size_t before = bytes_listed;
    g_free(describe_listing(scene.source));
    ck_assert_uint_gt(bytes_listed - before, 10 * MESSAGES);
}
END_TEST

static void add_and_remove_a_twin(struct scene *scene)
{
    store_write("cur/1.M1.host:2,S", "text");
    g_free(describe_listing(scene->source));
    ck_assert_int_eq(unlink(store_path("cur/1.M1.host:2,S")), 0);
}

static void swap_two_names(struct scene *scene)
{
    ck_assert_int_eq(renameat2(AT_FDCWD, store_path(scene->paths->pdata[0]), AT_FDCWD,
                               store_path(scene->paths->pdata[1]), RENAME_EXCHANGE),
                     0);
}

static void add_what_is_no_message(struct scene *)
{
    ck_assert_int_eq(mkfifo(store_path("cur/fifo"), 0600), 0);
    store_write("cur/directory/file", "");
    store_write("cur/.hidden", "");
}

static void replace_the_directory(struct scene *)
{
    store_rename("cur", "old");
    store_rename("old/1.M9.host:2,", "cur/1.M9.host:2,");
}

static void make_the_directory_anew(struct scene *)
{
    assert_ok(ms_remove_tree(store_path("cur"), &err));
    store_write("cur/1.M9.host:2,", "text");
}

static void change_more_than_is_kept(struct scene *scene)
{
    for (guint i = 0; i < 9 * MESSAGES; i++)
        set_flags(scene, i % MESSAGES, "cur", i / MESSAGES % 2 == 0 ? "S" : "F");
}

static void watch_from_a_second_source(struct scene *scene)
{
    AUTO_SOURCE *second = open_source(scene->kind);
    ms_source_use_watcher(second, scene->watcher);
    for (int i = 0; i < 3; i++) {
        deliver(scene, "cur");
        g_free(describe_listing(second));
    }
}

static void finish_a_line_later(struct scene *scene)
{
    save(scene, "cur");
    store_append("dovecot-uidlist", "1003 :1.M10", strlen("1003 :1.M10"));
    g_free(describe_listing(scene->source));
    store_append("dovecot-uidlist", "03.host\n", strlen("03.host\n"));
}

static void give_a_file_a_new_uid(struct scene *)
{
    store_append("dovecot-uidlist", "2000 :1.M4.host\n", strlen("2000 :1.M4.host\n"));
}

static void write_a_longer_list_in_place(struct scene *scene)
{
    store_write("dovecot-uidlist", "3 V1 N1\n");
    for (uint32_t uid = 100; uid < 2 * MESSAGES; uid++)
        record(scene, uid);
}

static void (*const oddities[])(struct scene *) = {
    add_and_remove_a_twin,        swap_two_names,          add_what_is_no_message,
    replace_the_directory,        make_the_directory_anew, change_more_than_is_kept,
    watch_from_a_second_source,   finish_a_line_later,     give_a_file_a_new_uid,
    write_a_longer_list_in_place,
};

START_TEST(odd_changes_are_followed)
{
    MS_AUTO(scene_clear) struct scene scene = scene_new(WITH_UIDLIST);
    oddities[_i](&scene);
    assert_as_if_new(&scene, false);
    deliver(&scene, "cur");
    assert_as_if_new(&scene, false);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, random_changes_are_followed, 0, KIND_COUNT);
    tcase_add_loop_test(tests, a_change_does_not_read_the_folder_again, 0, KIND_COUNT);
    tcase_add_test(tests, a_change_that_sends_no_event_reads_the_folder_again);
    tcase_add_loop_test(tests, odd_changes_are_followed, 0, G_N_ELEMENTS(oddities));
}
