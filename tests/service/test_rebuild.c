/* An outdated or damaged index is rebuilt, and gives no wrong answer meanwhile. */
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "service/fixture.h"

static void build_index(void)
{
    for (uint32_t uid = 1; uid <= 4; uid++) {
        /* Enough words that the engines keep files outside the catalog. */
        GString *body = g_string_new(uid % 2 == 0 ? "Häuser" : "garden");
        for (uint32_t i = 0; i < 4000; i++)
            g_string_append_printf(body, " w%x", (uid * 4000 + i) * 2654435761U);
        deliver("INBOX", uid, "Note", test_keep(g_string_free(body, FALSE)));
    }
    index_folder("INBOX");
}

static void assert_rebuilt(const char *query, const char *uids)
{
    follow_up();
    assert_ok(ms_service_check(service, USER, &err));
    ck_assert_uint_eq(checkpoint(FOLDER("INBOX")), 4);
    config->scan_time_ms = 0;
    ck_assert_str_eq(lookup(FOLDER("INBOX"), query), uids);
}

START_TEST(other_settings_rebuild_and_keep_expunges)
{
    fixture_start(_i);
    build_index();
    expunge("INBOX", 4);
    ck_assert_str_eq(lookup(FOLDER("INBOX"), "hauses"), "");

    g_strfreev(config->languages);
    config->languages = g_strsplit("en de", " ", 0);
    fixture_open();
    ck_assert_uint_eq(checkpoint(FOLDER("INBOX")), 0);
    ck_assert_str_eq(lookup(FOLDER("INBOX"), "hauses"), "2");
    assert_rebuilt("hauses", "2");
}
END_TEST

static bool holds_data(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && info.st_size > 0 && !g_str_has_suffix(path, "lock.mdb");
}

static int compare_paths(const void *a, const void *b)
{
    const char *const *first = a;
    const char *const *second = b;
    return strcmp(*first, *second);
}

enum damage {
    DAMAGE_DELETE,
    DAMAGE_TRUNCATE,
    DAMAGE_ZERO,
    DAMAGES,
};

static void damage_file(const char *path, enum damage damage)
{
    struct stat info;
    ck_assert_int_eq(stat(path, &info), 0);
    if (damage == DAMAGE_DELETE) {
        ck_assert_int_eq(unlink(path), 0);
        return;
    }
    ck_assert_int_eq(truncate(path, damage == DAMAGE_TRUNCATE ? info.st_size / 3 : 0), 0);
    if (damage == DAMAGE_ZERO)
        ck_assert_int_eq(truncate(path, info.st_size), 0);
}

/* Returns false if the index has fewer files. */
static bool survive_damage(int engine, guint file, enum damage damage)
{
    fixture_configure(engine);
    assert_ok(ms_remove_tree(test_path("state"), &err));
    assert_ok(ms_remove_tree(test_maildir(USER), &err));
    fixture_open();
    build_index();
    ms_service_close(&service);
    g_autoptr(GPtrArray) files = index_files();
    if (file >= files->len)
        return false;
    g_ptr_array_sort(files, compare_paths);
    if (!holds_data(files->pdata[file]))
        return true;
    damage_file(files->pdata[file], damage);

    fixture_open();
    ck_assert_msg(strcmp(lookup(FOLDER("INBOX"), "garden"), "1,3") == 0, "damage %d to %s", damage,
                  (char *)files->pdata[file]);
    struct ms_error found;
    (void)ms_service_check(service, USER, &found);
    assert_rebuilt("garden", "1,3");
    return true;
}

START_TEST(damage_to_any_file_is_survived)
{
    for (enum damage damage = 0; damage < DAMAGES; damage++) {
        guint file = 0;
        while (survive_damage(_i, file, damage))
            file++;
        ck_assert_uint_gt(file, 3);
    }
}
END_TEST

START_TEST(files_cut_short_while_they_are_mapped_are_survived)
{
    fixture_start(_i);
    build_index();
    ck_assert_str_eq(lookup(FOLDER("INBOX"), "garden"), "1,3");
    g_autoptr(GPtrArray) files = index_files();
    guint cut = 0;
    for (guint i = 0; i < files->len; i++)
        cut += strstr(files->pdata[i], "/blobs/") != nullptr && truncate(files->pdata[i], 0) == 0;
    ck_assert_uint_gt(cut, 0);
    ck_assert_str_eq(lookup(FOLDER("INBOX"), "garden"), "1,3");
    assert_rebuilt("garden", "1,3");
}
END_TEST

/* LMDB's own structures have no checksums, and most of them lie at the start of a page. */
static void garble_catalog(GRand *random)
{
    const char *path = test_keep(g_build_filename(index_dir(), "catalog/data.mdb", nullptr));
    g_autofree char *content = nullptr;
    size_t len;
    ck_assert(g_file_get_contents(path, &content, &len, nullptr));
    size_t page = (size_t)getpagesize();
    for (int count = g_rand_int_range(random, 1, 5); count > 0; count--) {
        size_t start = page * (size_t)g_rand_int_range(random, 0, (int)(len / page));
        int reach = start < 2 * page ? 152 : g_rand_boolean(random) ? 24 : (int)page;
        content[start + (size_t)g_rand_int_range(random, 0, reach)] ^=
            (char)g_rand_int_range(random, 1, 256);
    }
    test_write(path, content, (gssize)len);
}

/* Writing to garbled pages can kill a process, which must not happen to the next one too. */
static void write_in_another_process(void)
{
    ms_service_close(&service);
    pid_t child = fork();
    if (child == 0) {
        close(STDERR_FILENO);
        struct ms_error ignored;
        bool more = ms_service_open(config, &service, &ignored) == MS_OK;
        while (more && ms_service_tidy(service, USER, true, &more, &ignored) == MS_OK)
            continue;
        _exit(0);
    }
    ck_assert_int_eq(waitpid(child, nullptr, 0), child);
    fixture_open();
}

START_TEST(changed_bytes_in_the_catalog_are_survived)
{
    fixture_start(_i);
    for (uint32_t uid = 1; uid <= 4; uid++)
        deliver("INBOX", uid, test_keep(g_strdup_printf("No %u", uid)),
                uid % 2 ? "garden" : "house");
    const char *seed = g_getenv("MAILSEEK_SEED");
    g_autoptr(GRand) random =
        g_rand_new_with_seed(seed != nullptr ? (guint32)g_ascii_strtoull(seed, nullptr, 10) : 1);
    for (int round = 0; round < 40; round++) {
        index_folder("INBOX");
        tidy(true);
        ms_service_close(&service);
        garble_catalog(random);
        fixture_open();
        ck_assert_str_eq(search("INBOX", "garden"), "1,3");
        ck_assert_str_eq(search("INBOX", "-garden"), "2,4");
        write_in_another_process();
    }
}
END_TEST

START_TEST(check_names_a_changed_byte)
{
    fixture_start(_i);
    deliver("INBOX", 1, "A findable subject", "garden");
    index_folder("INBOX");
    tidy(true);
    ms_service_close(&service);
    const char *path = test_keep(g_build_filename(index_dir(), "catalog/data.mdb", nullptr));
    g_autofree char *content = nullptr;
    size_t len;
    ck_assert(g_file_get_contents(path, &content, &len, nullptr));
    char *subject = memmem(content, len, "A findable", 10);
    ck_assert_ptr_nonnull(subject);
    *subject = 'B';
    test_write(path, content, (gssize)len);

    fixture_open();
    assert_fails(ms_service_check(service, USER, &err), MS_CORRUPT, "checksum");
    follow_up();
    assert_ok(ms_service_check(service, USER, &err));
    ck_assert_uint_eq(checkpoint(FOLDER("INBOX")), 1);
}
END_TEST

void test_register(TCase *tests)
{
    add_engine_test(tests, other_settings_rebuild_and_keep_expunges);
    add_engine_test(tests, damage_to_any_file_is_survived);
    add_engine_test(tests, changed_bytes_in_the_catalog_are_survived);
    add_engine_test(tests, files_cut_short_while_they_are_mapped_are_survived);
    add_engine_test(tests, check_names_a_changed_byte);
}
