#include "support/test.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

enum {
    TEST_TIMEOUT_SECS = 120
};

static char *run_dir;
static char *scratch_dir;
static GStringChunk *paths;

static void scratch_create(void)
{
    scratch_dir = g_build_filename(run_dir, "XXXXXX", nullptr);
    ck_assert_ptr_nonnull(g_mkdtemp(scratch_dir));
    paths = g_string_chunk_new(1024);
}

static void scratch_free(void)
{
    g_clear_pointer(&scratch_dir, g_free);
    g_clear_pointer(&paths, g_string_chunk_free);
}

const char *test_path(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *name = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *path = g_build_filename(scratch_dir, name, nullptr);
    return g_string_chunk_insert(paths, path);
}

const char *test_keep(char *text)
{
    const char *kept = g_string_chunk_insert(paths, text);
    g_free(text);
    return kept;
}

void test_write(const char *path, const char *data, gssize len)
{
    g_autofree char *dir = g_path_get_dirname(path);
    ck_assert_int_eq(g_mkdir_with_parents(dir, 0700), 0);
    /* With these flags, GLib 2.74 leaves the tail of a longer file in place. */
    ck_assert(truncate(path, 0) == 0 || errno == ENOENT);
    ck_assert(g_file_set_contents_full(path, data, len, G_FILE_SET_CONTENTS_NONE, 0600, nullptr));
}

int main(void)
{
    /* Removed here, not by a fixture: a failed test never reaches its teardown. */
    run_dir = g_dir_make_tmp("mailseek-XXXXXX", nullptr);
    if (run_dir == nullptr)
        return EXIT_FAILURE;

    TCase *tests = tcase_create("tests");
    tcase_set_timeout(tests, TEST_TIMEOUT_SECS);
    tcase_add_checked_fixture(tests, scratch_create, scratch_free);
    test_register(tests);
    Suite *suite = suite_create("mailseek");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);

    struct ms_error err;
    passed = ms_remove_tree(run_dir, &err) == MS_OK && passed;
    g_free(run_dir);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
