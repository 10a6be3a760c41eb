/* Shards through rotation, compaction, crashes, old snapshots and damage. */
#include <ftw.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "engine/flatcurve/copy.h"
#include "engine/flatcurve/shard.h"
#include "flatcurve_fixture.h"

#define assert_shards(fixture, expected)                    \
    do {                                                    \
        g_autofree char *shards_ = fixture_shards(fixture); \
        ck_assert_str_eq(shards_, (expected));              \
    } while (0)

/* Message N has the words "common" and "only<N>x". */
static struct fixture *numbered(uint32_t rotate_count)
{
    struct fixture *f = fixture_new();
    f->settings.flatcurve.rotate_count = rotate_count;
    for (uint32_t uid = 1; uid < FIXTURE_UIDS; uid++) {
        g_autofree char *text = g_strdup_printf("common only%ux", uid);
        fixture_write(f, uid, text);
    }
    return f;
}

static guint count_shard_directories(const struct fixture *f)
{
    g_autoptr(GPtrArray) names = nullptr;
    assert_ok(ms_list_dir(test_path("index/flatcurve/%s", f->mailbox->id.guid), &names, &err));
    return names->len;
}

START_TEST(shards_rotate_and_late_uids_keep_ranges_apart)
{
    AUTO_FIXTURE struct fixture *f = numbered(3);
    fixture_index(f, "10,12");
    fixture_index(f, "14,20:23");
    assert_shards(f, "10,12,14|20:22|23");
    fixture_index(f, "1,11,15,24");
    assert_shards(f, "1|10:12,14|15|20:22|23:24");
    fixture_tidy(f, true);
    assert_shards(f, "1,10:12,14:15,20:24");
    fixture_index(f, "13,30");
    assert_shards(f, "1,10:15,20:24|30");
    fixture_expect(f, "body", "common", "1,10:15,20:24,30");
    assert_ok(fixture_check(f, &err));
}
END_TEST

START_TEST(a_slow_commit_ends_the_shard)
{
    AUTO_FIXTURE struct fixture *f = numbered(100);
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int i = 0; i < 30000; i++) /* no machine commits these in a millisecond */
        g_string_append_printf(text, "w%d ", i);
    fixture_write(f, 2, text->str);
    fixture_write(f, 3, text->str);
    f->settings.flatcurve.rotate_time_ms = 3600 * 1000;
    fixture_index(f, "1:2");
    f->settings.flatcurve.rotate_time_ms = 1;
    fixture_index(f, "3");
    f->settings.flatcurve.rotate_time_ms = 0;
    fixture_index(f, "4");
    fixture_index(f, "5");
    assert_shards(f, "1:3|4:5");
    fixture_expect(f, "body", "common", "1,4:5");
}
END_TEST

START_TEST(a_batch_fills_at_the_commit_limit_and_keeps_its_order)
{
    AUTO_FIXTURE struct fixture *f = numbered(10);
    f->settings.flatcurve.commit_limit = 2;
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    struct ms_batch *batch;
    assert_ok(ms_txn_begin_read(f->env.catalog, &txn, &err));
    assert_ok(f->driver->batch_begin(f->engine, txn, f->mailbox, &batch, &err));
    for (uint32_t uid = 1; uid <= 2; uid++) {
        ck_assert(!f->driver->batch_is_full(batch));
        assert_ok(f->driver->batch_add(batch, &(struct ms_place){.uid = uid}, f->documents, &err));
    }
    ck_assert(f->driver->batch_is_full(batch));
    assert_fails(f->driver->batch_add(batch, &(struct ms_place){.uid = 2}, f->documents, &err),
                 MS_INVALID, "out of order");
    f->driver->batch_free(batch);
}
END_TEST

START_TEST(routine_compaction_leaves_a_large_shard_alone)
{
    AUTO_FIXTURE struct fixture *f = numbered(100);
    f->settings.flatcurve.optimize_limit = 4;
    ck_assert(!fixture_index(f, "1:99"));
    ck_assert(fixture_index(f, "100"));
    fixture_tidy(f, false);
    g_autofree char *large = fixture_shard_file(f, "");
    f->settings.flatcurve.rotate_count = 2;
    fixture_index(f, "101:104");
    fixture_tidy(f, false);
    assert_shards(f, "1:100|101:102|103:104");
    ck_assert(fixture_index(f, "105"));
    fixture_tidy(f, false);
    assert_shards(f, "1:100|101:105");
    ck_assert(g_file_test(large, G_FILE_TEST_IS_DIR));
    ck_assert_uint_eq(count_shard_directories(f), 2);
}
END_TEST

START_TEST(a_grown_shard_is_repacked_when_idle_and_stays_open)
{
    AUTO_FIXTURE struct fixture *f = numbered(FIXTURE_UIDS);
    ms_uids_add(&f->mailbox->pending, 301);
    ck_assert(fixture_index(f, "1:300"));
    g_autofree char *loose = fixture_shard_file(f, "");
    fixture_tidy(f, false);
    ck_assert(g_file_test(loose, G_FILE_TEST_IS_DIR));

    ms_uids_clear(&f->mailbox->pending);
    fixture_index(f, "301");
    fixture_tidy(f, false);
    ck_assert(!g_file_test(loose, G_FILE_TEST_IS_DIR));
    ck_assert(!fixture_index(f, "302"));
    assert_shards(f, "1:302");
    fixture_expect(f, "body", "common", "1:302");
    assert_ok(fixture_check(f, &err));
}
END_TEST

/* Commits the UIDs one by one, tidies, and counts the first shard's vocabularies. */
static guint count_vocabularies_after(struct fixture *f, uint32_t first, uint32_t last)
{
    for (uint32_t uid = first; uid <= last; uid++) {
        g_autofree char *uids = g_strdup_printf("%u", uid);
        fixture_index(f, uids);
    }
    fixture_tidy(f, false);
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    g_autoptr(GPtrArray) shards = nullptr;
    assert_ok(ms_txn_begin_read(f->env.catalog, &txn, &err));
    assert_ok(ms_shards_load(txn, 0, &shards, &err));
    const struct ms_shard *shard = shards->pdata[0];
    return shard->vocabularies->len;
}

START_TEST(vocabularies_are_merged_later_while_mail_waits)
{
    AUTO_FIXTURE struct fixture *f = numbered(100);
    ms_uids_add(&f->mailbox->pending, 99);
    ck_assert_uint_eq(count_vocabularies_after(f, 1, 8), 8);
    ck_assert_uint_eq(count_vocabularies_after(f, 9, 17), 1);
    ms_uids_clear(&f->mailbox->pending);
    ck_assert_uint_le(count_vocabularies_after(f, 18, 25), 2);
    fixture_expect(f, "body", "only", "1:25");
}
END_TEST

START_TEST(deleting_waits_until_it_pays_and_touches_one_shard)
{
    AUTO_FIXTURE struct fixture *f = numbered(8);
    fixture_index(f, "1:24");
    fixture_tidy(f, false);
    g_autofree char *first = fixture_shard_file(f, "");
    fixture_expunge(f, "1,9:10,17:24");
    fixture_expect(f, "body", "common", "2:8,11:16");
    fixture_tidy(f, false);
    assert_shards(f, "1:8|11:16");
    ck_assert(g_file_test(first, G_FILE_TEST_IS_DIR));

    struct ms_txn *txn;
    assert_ok(ms_txn_begin_write(f->env.catalog, &txn, &err));
    assert_ok(ms_mailbox_delete(txn, f->mailbox, &err));
    assert_ok(ms_txn_commit(&txn, &err));
    fixture_tidy(f, false);
    assert_shards(f, "");
    ck_assert_uint_eq(count_shard_directories(f), 0);
}
END_TEST

START_TEST(what_a_crash_leaves_changes_no_answer)
{
    AUTO_FIXTURE struct fixture *f = numbered(4);
    fixture_index(f, "1:2");
    fixture_write(f, 2, "unpublished");
    fixture_flush_only(f, "2");
    fixture_write(f, 3, "unpublished");
    fixture_flush_only(f, "3,9:12");
    fixture_expect(f, "body", "common", "1:2");
    fixture_expect(f, "body", "unpublished", "");

    fixture_write(f, 3, "again");
    fixture_index(f, "3:10"); /* the first shard still has a stray document 9 */
    fixture_expect(f, "body", "unpublished", "");
    fixture_expect(f, "body", "only9x", "9");
    fixture_tidy(f, true);
    assert_shards(f, "1:10");
    fixture_expect(f, "body", "common", "1:2,4:10");
    ck_assert_uint_eq(count_shard_directories(f), 1);
    assert_ok(fixture_check(f, &err));
}
END_TEST

static void print_posting(void *text, uint32_t uid, const struct ms_xapian_term *term)
{
    g_string_append_printf(text, "%u:%.*s:%u ", uid, (int)term->len, term->text, term->wdf);
}

START_TEST(a_copy_has_the_kept_documents_whatever_its_memory)
{
    AUTO_FIXTURE struct fixture *f = numbered(100);
    fixture_write(f, 3, "");
    fixture_write(f, 5, "common common");
    fixture_index(f, "1:6");
    g_autofree char *path = fixture_shard_file(f, "");
    MS_AUTO_XAPIAN struct ms_xapian *source = nullptr;
    assert_ok(ms_xapian_open(path, MS_XAPIAN_READ, &source, &err));
    MS_AUTO_UIDS struct ms_uids kept = {};
    ck_assert(ms_uids_parse(&kept, "2:3,5"));
    size_t memory = (size_t[]){1, 50, MS_COPY_MEMORY}[_i];
    assert_ok(ms_documents_copy(source, &kept, test_path("copy"), memory, &err));

    MS_AUTO_XAPIAN struct ms_xapian *copy = nullptr;
    assert_ok(ms_xapian_open(test_path("copy"), MS_XAPIAN_READ, &copy, &err));
    MS_AUTO_UIDS struct ms_uids docids = {};
    assert_ok(ms_documents_list(copy, 1, &docids, &err));
    g_autoptr(GString) found = g_string_new(nullptr);
    ms_uids_format(&docids, found);
    ck_assert_str_eq(found->str, "2:3,5");
    g_autoptr(GString) expected = g_string_new(nullptr);
    assert_ok(ms_xapian_each_term(source, 2, 2, print_posting, expected, &err));
    assert_ok(ms_xapian_each_term(source, 5, 5, print_posting, expected, &err));
    g_string_truncate(found, 0);
    assert_ok(ms_xapian_each_term(copy, 1, 4, print_posting, found, &err));
    assert_ok(ms_xapian_each_term(copy, 5, 6, print_posting, found, &err));
    ck_assert_ptr_nonnull(strstr(found->str, "2:only2x:1 5:common:"));
    ck_assert_str_eq(found->str, expected->str);

    ms_uids_add(&kept, 7);
    assert_fails(ms_documents_copy(source, &kept, test_path("other"), memory, &err), MS_CORRUPT,
                 "lacks UID 7");
}
END_TEST

static const char *sought;
static int files_with_sought;

static int inspect(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)walk;
    if (type == FTW_SL)
        return 0;
    ck_assert_msg((info->st_mode & 0777) == (type == FTW_D ? 0700 : 0600), "mode of %s", path);
    g_autofree char *bytes = nullptr;
    gsize len = 0;
    /* Closing LMDB's lock file would drop our locks. */
    if (type == FTW_F && strstr(path, "lock") == nullptr) {
        ck_assert(g_file_get_contents(path, &bytes, &len, nullptr));
        files_with_sought += memmem(bytes, len, sought, strlen(sought)) != nullptr;
    }
    return 0;
}

static int count_private_files_with(const char *text)
{
    sought = text;
    files_with_sought = 0;
    ck_assert_int_eq(nftw(test_path("index"), inspect, 8, FTW_PHYS), 0);
    return files_with_sought;
}

START_TEST(thorough_tidying_leaves_no_word_of_lost_mail)
{
    umask(0);
    AUTO_FIXTURE struct fixture *f = numbered(100);
    fixture_write(f, 7, "x-zebrahead: zebrasubject\nzebrabody zebraccenté 斑马");
    fixture_write(f, 8, "zebrareplaced");
    fixture_write(f, 300, "zebraunpublished");
    fixture_index(f, "1:150");
    fixture_write(f, 8, "other");
    fixture_index(f, "8");
    fixture_flush_only(f, "300");
    fixture_expunge(f, "7");
    ck_assert_int_gt(count_private_files_with("zebra"), 0);

    fixture_tidy(f, true);
    assert_ok(ms_catalog_rewrite(f->env.catalog, &err));
    ck_assert_int_eq(count_private_files_with("zebra"), 0);
    ck_assert_int_eq(count_private_files_with("斑"), 0);
    fixture_expect(f, "body", "common", "1:6,9:150");
}
END_TEST

/* Runs the writer in a process of its own while this one keeps a snapshot. */
static void write_elsewhere(struct fixture *f, void (*write)(struct fixture *))
{
    pid_t child = fork();
    if (child == 0) {
        f->env.catalog = ms_catalog_new(test_path("index"));
        f->engine = f->driver->open(&f->env);
        write(f);
        _exit(0);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

static void add_much(struct fixture *f)
{
    for (uint32_t uid = 300; uid < 310; uid++) {
        g_autofree char *uids = g_strdup_printf("%u", uid);
        fixture_index(f, uids);
    }
}

static void delete_first(struct fixture *f)
{
    fixture_expunge(f, "1");
    fixture_tidy(f, true);
}

static enum ms_status count_in(struct fixture *f, struct ms_txn *txn, const char *typed,
                               uint32_t *count_r, struct ms_error *err)
{
    MS_AUTO(ms_query_free) struct ms_query *query = fixture_query(f, "body", typed);
    MS_AUTO(answer_clear) struct answer answer;
    MS_TRY(fixture_match(f, txn, query, false, &answer, err));
    *count_r = ms_uids_size(&answer.definite);
    return MS_OK;
}

START_TEST(an_old_snapshot_is_right_or_stale)
{
    AUTO_FIXTURE struct fixture *f = numbered(FIXTURE_UIDS);
    fixture_index(f, "1:299");
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    assert_ok(ms_txn_begin_read(f->env.catalog, &txn, &err));
    uint32_t count = 0;
    assert_ok(count_in(f, txn, "only1x", &count, &err));

    write_elsewhere(f, add_much); /* overwrites the blocks that the open reader goes by */
    assert_ok(count_in(f, txn, "only", &count, &err));
    ck_assert_uint_eq(count, 299);

    write_elsewhere(f, delete_first);
    assert_ok(count_in(f, txn, "only1x", &count, &err));
    ck_assert_uint_eq(count, 1);
    f->driver->close(f->engine);
    f->engine = f->driver->open(&f->env);
    assert_fails(count_in(f, txn, "only1x", &count, &err), MS_STALE, "is gone");
}
END_TEST

static const char *const shard_files[] = {"iamglass", "postlist.glass"};

START_TEST(a_damaged_shard_is_never_a_wrong_answer)
{
    AUTO_FIXTURE struct fixture *f = numbered(FIXTURE_UIDS);
    fixture_index(f, "1:299");
    g_autofree char *path = fixture_shard_file(f, shard_files[_i / 2]);
    ck_assert_int_eq(_i % 2 == 0 ? unlink(path) : truncate(path, 20), 0);
    uint32_t count = 0;
    struct ms_error error;
    enum ms_status status = count_in(f, nullptr, "common", &count, &error);
    ck_assert(status == MS_CORRUPT || (status == MS_OK && count == 299));
    assert_fails(fixture_check(f, &err), MS_CORRUPT, "shard");
}
END_TEST

START_TEST(a_lost_record_of_a_shard_is_an_error)
{
    AUTO_FIXTURE struct fixture *f = numbered(3);
    fixture_index(f, "1:7,9,11:14");
    fixture_expunge(f, "2,12");
    assert_shards(f, "1:3|4:6|7,9,11|12:14");
    fixture_expect(f, "body", "common", "1,3:7,9,11,13:14");

    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    g_autoptr(GPtrArray) shards = nullptr;
    assert_ok(ms_txn_begin_write(f->env.catalog, &txn, &err));
    assert_ok(ms_shards_load(txn, f->mailbox->number, &shards, &err));
    assert_ok(ms_shard_delete(txn, shards->pdata[_i], &err));
    assert_ok(ms_txn_commit(&txn, &err));
    uint32_t count = 0;
    assert_fails(count_in(f, nullptr, "common", &count, &err), MS_CORRUPT, "in no shard");
}
END_TEST

START_TEST(a_shard_from_an_older_backup_is_an_error)
{
    AUTO_FIXTURE struct fixture *f = numbered(FIXTURE_UIDS);
    fixture_index(f, "1");
    g_autofree char *path = fixture_shard_file(f, "iamglass");
    g_autofree char *old = nullptr;
    gsize len;
    ck_assert(g_file_get_contents(path, &old, &len, nullptr));
    fixture_index(f, "2");
    test_write(path, old, (gssize)len);
    uint32_t count = 0;
    assert_fails(count_in(f, nullptr, "common", &count, &err), MS_CORRUPT, "older");
}
END_TEST

/* Changes the first such bytes of the first shard to others of the same length. */
static void overwrite(struct fixture *f, const char *old, const char *changed)
{
    g_autofree char *path = fixture_shard_file(f, "postlist.glass");
    g_autofree char *bytes = nullptr;
    gsize len;
    ck_assert(g_file_get_contents(path, &bytes, &len, nullptr));
    char *found = memmem(bytes, len, old, strlen(old));
    ck_assert_ptr_nonnull(found);
    for (size_t i = 0; changed[i] != '\0'; i++)
        found[i] = changed[i];
    test_write(path, bytes, (gssize)len);
}

START_TEST(a_changed_term_is_noticed)
{
    AUTO_FIXTURE struct fixture *f = numbered(FIXTURE_UIDS);
    fixture_index(f, "1:9");
    overwrite(f, "only5x", "only5y");
    assert_fails(fixture_check(f, &err), MS_CORRUPT, "shard");
    uint32_t count = 0;
    assert_fails(count_in(f, nullptr, "only5x", &count, &err), MS_CORRUPT, "shard");
}
END_TEST

/* Xapian's own check cannot see this. */
START_TEST(a_changed_summary_is_noticed)
{
    AUTO_FIXTURE struct fixture *f = numbered(FIXTURE_UIDS);
    fixture_write(f, 5, "qjz");
    fixture_index(f, "1:9");
    overwrite(f, "q\1j\1z\1", "q\1k\1z\1");
    assert_fails(fixture_check(f, &err), MS_CORRUPT, "checksums disagree");
}
END_TEST

START_TEST(a_compaction_that_runs_out_of_room_holds_on_to_none)
{
    const char *source = test_path("source");
    const char *target = test_path("target");
    MS_AUTO(ms_xapian_close) struct ms_xapian *db = nullptr;
    assert_ok(ms_xapian_open(source, MS_XAPIAN_DRAFT, &db, &err));
    for (uint32_t docid = 1; docid <= 2000; docid++) {
        g_autofree char *word = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (void *)&docid, 4);
        const struct ms_xapian_term term = {word, strlen(word), 1};
        assert_ok(ms_xapian_add(db, docid, &(struct ms_xapian_document){&term, 1, "s", 1}, &err));
    }
    assert_ok(ms_xapian_commit(db, &err));
    assert_ok(ms_make_dirs(target, &err));

    struct rlimit before;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
    ck_assert(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    struct ms_error error;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){64 << 10, before.rlim_max});
    enum ms_status status = ms_xapian_compact(&source, 1, target, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    ck_assert_int_eq(status, MS_FAILED);
    ck_assert_uint_eq(ms_tree_size(target), 0);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, shards_rotate_and_late_uids_keep_ranges_apart);
    tcase_add_test(tests, a_slow_commit_ends_the_shard);
    tcase_add_test(tests, a_batch_fills_at_the_commit_limit_and_keeps_its_order);
    tcase_add_test(tests, routine_compaction_leaves_a_large_shard_alone);
    tcase_add_test(tests, a_grown_shard_is_repacked_when_idle_and_stays_open);
    tcase_add_test(tests, vocabularies_are_merged_later_while_mail_waits);
    tcase_add_test(tests, deleting_waits_until_it_pays_and_touches_one_shard);
    tcase_add_test(tests, what_a_crash_leaves_changes_no_answer);
    tcase_add_loop_test(tests, a_copy_has_the_kept_documents_whatever_its_memory, 0, 3);
    tcase_add_test(tests, thorough_tidying_leaves_no_word_of_lost_mail);
    tcase_add_test(tests, an_old_snapshot_is_right_or_stale);
    tcase_add_loop_test(tests, a_damaged_shard_is_never_a_wrong_answer, 0,
                        2 * G_N_ELEMENTS(shard_files));
    tcase_add_loop_test(tests, a_lost_record_of_a_shard_is_an_error, 0, 4);
    tcase_add_test(tests, a_shard_from_an_older_backup_is_an_error);
    tcase_add_test(tests, a_changed_term_is_noticed);
    tcase_add_test(tests, a_changed_summary_is_noticed);
    tcase_add_test(tests, a_compaction_that_runs_out_of_room_holds_on_to_none);
}
