/* The catalog as several processes share it. */
#include <signal.h>
#include <sys/wait.h>

#include "base/file.h"
#include "engine/blob.h"
#include "support/test.h"

static void put(struct ms_catalog *catalog, uint32_t key, size_t size)
{
    g_autofree uint8_t *zeros = g_malloc0(size);
    MS_AUTO_TXN struct ms_txn *txn = NULL;
    assert_ok(ms_txn_begin_write(catalog, &txn, &err));
    assert_ok(ms_txn_put(txn, MS_TABLE_ENGINE, MS_KEY(key), (struct ms_bytes){zeros, size}, &err));
    assert_ok(ms_txn_commit(&txn, &err));
}

static size_t size_of(struct ms_catalog *catalog, uint32_t key)
{
    MS_AUTO_TXN struct ms_txn *txn = NULL;
    assert_ok(ms_txn_begin_read(catalog, &txn, &err));
    struct ms_bytes value = {0};
    assert_ok(ms_allow_missing(ms_txn_get(txn, MS_TABLE_ENGINE, MS_KEY(key), &value, &err)));
    return value.len;
}

/* The child opens the catalog for itself, and ends without closing it. */
static void in_another_process(void (*action)(struct ms_catalog *catalog))
{
    pid_t child = fork();
    if (child == 0) {
        action(ms_catalog_new(test_path("index")));
        kill(getpid(), SIGKILL);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

enum {
    LARGE = 180 << 20 /* three of them outgrow the first map */
};

static void put_large_values(struct ms_catalog *catalog)
{
    for (uint32_t key = 2; key <= 4; key++)
        put(catalog, key, LARGE);
}

START_TEST(the_map_grows_for_the_writer_and_its_readers)
{
    MS_AUTO(ms_catalog_free) struct ms_catalog *catalog = ms_catalog_new(test_path("index"));
    put(catalog, 1, 1);
    in_another_process(put_large_values);
    ck_assert_uint_eq(size_of(catalog, 4), LARGE);
}
END_TEST

static void begin_reading(struct ms_catalog *catalog)
{
    struct ms_txn *txn;
    assert_ok(ms_txn_begin_read(catalog, &txn, &err));
}

START_TEST(killed_readers_hold_neither_slots_nor_pages)
{
    MS_AUTO(ms_catalog_free) struct ms_catalog *catalog = ms_catalog_new(test_path("index"));
    put(catalog, 1, 100000);
    for (int i = 0; i < 130; i++)
        in_another_process(begin_reading);
    for (int i = 0; i < 40; i++)
        put(catalog, 1, 100000);
    ck_assert_uint_lt(ms_tree_size(test_path("index")), 1000000);
}
END_TEST

static void rewrite_and_put(struct ms_catalog *catalog)
{
    assert_ok(ms_catalog_rewrite(catalog, &err));
    put(catalog, 2, 2);
}

START_TEST(readers_and_writers_follow_a_rewrite)
{
    MS_AUTO(ms_catalog_free) struct ms_catalog *catalog = ms_catalog_new(test_path("index"));
    put(catalog, 1, 1);
    in_another_process(rewrite_and_put);
    ck_assert_uint_eq(size_of(catalog, 2), 2);
    in_another_process(rewrite_and_put);
    put(catalog, 3, 3);
    in_another_process(rewrite_and_put);
    ck_assert_uint_eq(size_of(catalog, 1) + size_of(catalog, 3), 4);
}
END_TEST

START_TEST(a_sweep_takes_only_blobs_that_nothing_names)
{
    static const char content[100000] = "first";
    MS_AUTO(ms_catalog_free) struct ms_catalog *catalog = ms_catalog_new(test_path("index"));
    MS_AUTO(ms_blob_writer_free) struct ms_blob_writer *named = ms_blob_writer_new(catalog);
    MS_AUTO(ms_blob_writer_free) struct ms_blob_writer *unfinished = ms_blob_writer_new(catalog);
    assert_ok(ms_blob_writer_append(named, content, sizeof content, &err));
    assert_ok(ms_blob_writer_finish(named, &err));
    for (int i = 0; i < 4; i++)
        assert_ok(ms_blob_writer_append(unfinished, content, sizeof content, &err));
    MS_AUTO_TXN struct ms_txn *txn = NULL;
    uint64_t id = 0;
    assert_ok(ms_txn_begin_write(catalog, &txn, &err));
    assert_ok(ms_blob_writer_publish(named, txn, &id, &err));
    assert_ok(ms_txn_commit(&txn, &err));

    assert_ok(ms_blobs_sweep(catalog, &err));
    ck_assert_uint_eq(ms_tree_size(test_path("index/blobs")), sizeof content);
    assert_fails(ms_blob_writer_finish(unfinished, &err), MS_STALE, "removed");
    struct ms_bytes bytes = {0};
    assert_ok(ms_txn_begin_read(catalog, &txn, &err));
    assert_ok(ms_blob_read(txn, id, &bytes, &err));
    ck_assert_mem_eq(bytes.data, content, sizeof content);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, the_map_grows_for_the_writer_and_its_readers);
    tcase_add_test(tests, killed_readers_hold_neither_slots_nor_pages);
    tcase_add_test(tests, readers_and_writers_follow_a_rewrite);
    tcase_add_test(tests, a_sweep_takes_only_blobs_that_nothing_names);
}
