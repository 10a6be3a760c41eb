/* The catalog as several processes share it. */
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/log.h"
#include "engine/blob.h"
#include "engine/mailbox.h"
#include "engine/places.h"
#include "engine/traits.h"
#include "support/test.h"

static void put(struct ms_catalog *catalog, uint32_t key, size_t size)
{
    g_autofree uint8_t *zeros = g_malloc0(size);
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    assert_ok(ms_txn_begin_write(catalog, &txn, &err));
    assert_ok(ms_txn_put(txn, MS_TABLE_ENGINE, MS_KEY(key), (struct ms_bytes){zeros, size}, &err));
    assert_ok(ms_txn_commit(&txn, &err));
}

static size_t size_of(struct ms_catalog *catalog, uint32_t key)
{
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    assert_ok(ms_txn_begin_read(catalog, &txn, &err));
    struct ms_bytes value = {};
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

START_TEST(only_a_mostly_unused_file_is_shrunk)
{
    MS_AUTO(ms_catalog_free) struct ms_catalog *catalog = ms_catalog_new(test_path("index"));
    put(catalog, 1, 1000000);
    g_autofree char *before = g_file_read_link(test_path("index/catalog"), nullptr);
    assert_ok(ms_catalog_shrink(catalog, &err));
    ck_assert_str_eq(test_keep(g_file_read_link(test_path("index/catalog"), nullptr)), before);
    put(catalog, 1, 1);
    assert_ok(ms_catalog_shrink(catalog, &err));
    ck_assert_uint_lt(ms_tree_size(test_path("index")), 100000);
    ck_assert_uint_eq(size_of(catalog, 1), 1);
}
END_TEST

START_TEST(an_open_catalog_takes_no_free_stretch_of_the_heap)
{
    ms_heap_map_large_blocks();
    g_autoptr(GPtrArray) burst = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < 100; i++)
        g_ptr_array_add(burst, g_malloc(100000));
    g_ptr_array_remove_range(burst, 0, burst->len - 1);

    size_t before = mallinfo2().uordblks;
    MS_AUTO(ms_catalog_free) struct ms_catalog *catalog = ms_catalog_new(test_path("index"));
    put(catalog, 1, 1);
    ck_assert_uint_lt(mallinfo2().uordblks, before + (1 << 20));
}
END_TEST

enum {
    /* The header and the first slot. */
    LOCK_TABLE_WORDS = 48,
    LOCK_TABLE_HARMS = LOCK_TABLE_WORDS + 6,
};

static int harm;

/* From another process, as closing the file would drop this one's locks on it. */
static void harm_lock_table(struct ms_catalog *)
{
    static const off_t sizes[] = {0, 60, 150, 5000};
    const char *path = test_path("index/catalog/lock.mdb");
    MS_AUTO_FD int fd = open(path, O_RDWR | O_CLOEXEC);
    uint32_t words[LOCK_TABLE_WORDS];
    ck_assert_int_eq(read(fd, words, sizeof words), sizeof words);
    int other = harm - LOCK_TABLE_WORDS;
    if (other < 0)
        words[harm] ^= 1;
    else if (other == G_N_ELEMENTS(sizes))
        memset(words, 0, sizeof words);
    ck_assert_int_eq(pwrite(fd, words, sizeof words, 0), sizeof words);
    if (other > (int)G_N_ELEMENTS(sizes))
        ck_assert_int_eq(unlink(path), 0);
    else if (other >= 0 && other < (int)G_N_ELEMENTS(sizes))
        ck_assert_int_eq(ftruncate(fd, sizes[other]), 0);
}

static void raise_value(struct ms_catalog *catalog)
{
    put(catalog, 1, size_of(catalog, 1) + 1);
}

START_TEST(a_damaged_lock_table_loses_no_commit)
{
    MS_AUTO(ms_catalog_free) struct ms_catalog *catalog = ms_catalog_new(test_path("index"));
    ms_log_set_level(MS_LOG_ERROR);
    size_t value = 1;
    put(catalog, 1, value);
    for (harm = 0; harm < LOCK_TABLE_HARMS; harm++) {
        in_another_process(harm_lock_table);
        /* First to meet it is a process that has the catalog open, or one that opens it. */
        bool is_ours_first = _i == 0;
        if (is_ours_first)
            raise_value(catalog);
        in_another_process(raise_value);
        raise_value(catalog);
        value += is_ours_first ? 3 : 2;
        ck_assert_msg(size_of(catalog, 1) == value, "harm %d", harm);
    }
}
END_TEST

START_TEST(a_catalog_that_is_cut_short_is_damage)
{
    MS_AUTO(ms_catalog_free) struct ms_catalog *catalog = ms_catalog_new(test_path("index"));
    put(catalog, 1, 1);
    const char *path = test_path("index/catalog/data.mdb");
    const off_t sizes[] = {0, 2 * (off_t)getpagesize(), (off_t)ms_tree_size(path) - 1};
    ck_assert_int_eq(truncate(path, sizes[_i]), 0);
    /* While it is mapped, and then when it is opened anew. */
    struct ms_txn *txn;
    assert_fails(ms_txn_begin_read(catalog, &txn, &err), MS_CORRUPT, "");
    assert_fails(ms_txn_begin_write(catalog, &txn, &err), MS_CORRUPT, "");
}
END_TEST

static enum ms_status count_record(void *count, [[maybe_unused]] struct ms_bytes key,
                                   [[maybe_unused]] struct ms_bytes value, struct ms_error *)
{
    ++*(unsigned *)count;
    return MS_OK;
}

START_TEST(deleted_messages_leave_no_traits_behind)
{
    static const struct ms_traits traits[200];
    MS_AUTO(ms_catalog_free) struct ms_catalog *catalog = ms_catalog_new(test_path("index"));
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    assert_ok(ms_txn_begin_write(catalog, &txn, &err));
    struct ms_meta meta = {.next_mailbox = 1, .next_message = 1};
    for (; meta.next_message <= G_N_ELEMENTS(traits); meta.next_message++) {
        struct ms_message message = {.from = "", .subject = ""};
        assert_ok(ms_message_put(txn, meta.next_message, &message, false, &err));
    }
    assert_ok(ms_meta_put(txn, &meta, &err));
    assert_ok(ms_traits_append(txn, 1, traits, G_N_ELEMENTS(traits), &err));
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = ms_mailbox_new("INBOX", &(struct ms_mailbox_id){});
    ms_uids_add(&mailbox->indexed, 1);
    assert_ok(ms_mailbox_put(txn, mailbox, &err));
    struct ms_place kept = {.uid = 1, .message = 127};
    assert_ok(ms_places_add(txn, mailbox->number, &kept, 1, &err));
    assert_ok(ms_txn_commit(&txn, &err));

    assert_ok(ms_messages_collect(catalog, true, &err));
    assert_ok(ms_txn_begin_read(catalog, &txn, &err));
    struct ms_traits_reader reader = {.txn = txn};
    assert_ok(ms_traits_read(&reader, kept.message, &(struct ms_traits){}, &err));
    /* Its chunk, and the one that new messages go on to fill. */
    unsigned chunks = 0;
    assert_ok(ms_txn_each(txn, MS_TABLE_TRAITS, MS_KEY_ALL, count_record, &chunks, &err));
    ck_assert_uint_eq(chunks, 2);
}
END_TEST

START_TEST(a_push_from_before_the_clock_was_set_back_is_not_awaited)
{
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = ms_mailbox_new("INBOX", &(struct ms_mailbox_id){});
    MS_AUTO_UIDS struct ms_uids uids = {};
    ms_uids_add(&uids, 1);
    ms_mailbox_note_unlisted(mailbox, &uids);
    ck_assert(ms_mailbox_awaits_listing(mailbox));
    mailbox->pushed_at += 3600;
    ck_assert(!ms_mailbox_awaits_listing(mailbox));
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
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    uint64_t id = 0;
    assert_ok(ms_txn_begin_write(catalog, &txn, &err));
    assert_ok(ms_blob_writer_publish(named, txn, &id, &err));
    assert_ok(ms_txn_commit(&txn, &err));

    assert_ok(ms_blobs_sweep(catalog, &err));
    ck_assert_uint_eq(ms_tree_size(test_path("index/blobs")), sizeof content);
    assert_fails(ms_blob_writer_finish(unfinished, &err), MS_STALE, "removed");
    struct ms_bytes bytes = {};
    assert_ok(ms_txn_begin_read(catalog, &txn, &err));
    assert_ok(ms_blob_read(txn, id, &bytes, &err));
    ck_assert_mem_eq(bytes.data, content, sizeof content);

    ck_assert_int_eq(truncate(test_path("index/blobs/%016" PRIx64, id), 1), 0);
    assert_fails(ms_blob_read(txn, id, &bytes, &err), MS_CORRUPT, "cut short");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, the_map_grows_for_the_writer_and_its_readers);
    tcase_add_test(tests, killed_readers_hold_neither_slots_nor_pages);
    tcase_add_test(tests, readers_and_writers_follow_a_rewrite);
    tcase_add_test(tests, an_open_catalog_takes_no_free_stretch_of_the_heap);
    tcase_add_test(tests, only_a_mostly_unused_file_is_shrunk);
    tcase_add_loop_test(tests, a_damaged_lock_table_loses_no_commit, 0, 2);
    tcase_add_loop_test(tests, a_catalog_that_is_cut_short_is_damage, 0, 3);
    tcase_add_test(tests, deleted_messages_leave_no_traits_behind);
    tcase_add_test(tests, a_push_from_before_the_clock_was_set_back_is_not_awaited);
    tcase_add_test(tests, a_sweep_takes_only_blobs_that_nothing_names);
}
