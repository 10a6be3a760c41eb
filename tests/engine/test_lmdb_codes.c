/* The lmdb engine's codes give back what was put, in the size that they promise. */
#include "engine/lmdb/inverter.h"
#include "engine/lmdb/lmdb.h"
#include "engine/lmdb/merge_policy.h"
#include "support/test.h"

START_TEST(codes_round_trip_at_every_width)
{
    MS_AUTO(ms_bit_writer_clear) struct ms_bit_writer writer = {};
    for (unsigned k = 0; k <= 27; k++) {
        for (unsigned width = 0; width <= 27; width++) {
            ms_bit_writer_reserve(&writer, 2 * MS_BITS_MAX);
            uint64_t offset = writer.size;
            ms_bits_put_code(&writer, (1U << width) - 1, k);
            ms_bits_put_code(&writer, 1U << width, k);
            ck_assert_uint_eq(ms_bits_get_code(writer.data, &offset, k), (1U << width) - 1);
            ck_assert_uint_eq(ms_bits_get_code(writer.data, &offset, k), 1U << width);
            ck_assert_uint_eq(offset, writer.size);
        }
    }
}
END_TEST

START_TEST(positions_round_trip)
{
    static const uint32_t lengths[] = {1, 2, 3, 7, 64, 65, 1000, 70000, (1U << 28) - 1};
    uint32_t length = lengths[_i];
    g_autoptr(GRand) random = g_rand_new_with_seed(length);
    for (int round = 0; round < 100; round++) {
        uint32_t put[300];
        uint32_t count = 0;
        /* Runs of neighbours and wide gaps, ending at the last position half of the time. */
        uint32_t most = (uint32_t)g_rand_int_range(random, 1, round % 2 ? 4 : 299);
        for (uint32_t at = (uint32_t)g_rand_int_range(random, 0, (int)length);
             at < length && count < most;) {
            put[count++] = at;
            at += 1 + (uint32_t)g_rand_int_range(random, 0,
                                                 g_rand_boolean(random) ? 1 : 1 + (int)length / 40);
        }
        if (round % 4 < 2 && put[count - 1] < length - 1)
            put[count++] = length - 1;

        uint64_t offset = (uint64_t)round;
        uint64_t end = offset + ms_positions_size(count, length);
        g_autofree uint8_t *data = g_malloc0((end + 7) / 8 + sizeof(uint64_t));
        struct ms_positions_writer writer = ms_positions_writer_at(offset, count, length);
        for (uint32_t i = 0; i < count; i++)
            ms_positions_put(&writer, data, put[i]);
        ck_assert_uint_eq(ms_bits_peek(data, end), 0);
        uint32_t got[G_N_ELEMENTS(put)];
        ms_positions_get(data, offset, count, length, got);
        ck_assert_mem_eq(got, put, count * sizeof *put);
    }
}
END_TEST

START_TEST(a_batch_is_full_before_its_documents_outgrow_their_bits)
{
    const struct ms_engine_driver *driver = &ms_lmdb_driver;
    const struct ms_engine_settings settings = {.lmdb.batch_mb = 1024};
    struct ms_engine *engine = driver->open(&(struct ms_engine_env){.settings = &settings});
    struct ms_batch *batch = nullptr;
    assert_ok(driver->batch_begin(engine, nullptr, nullptr, &batch, &err));
    MS_AUTO(ms_document_clear) struct ms_document empty;
    ms_document_init(&empty);
    uint32_t count = 0;
    struct ms_error error;
    while (!driver->batch_is_full(batch) &&
           driver->batch_add(batch, nullptr, &empty, &error) == MS_OK)
        count++;
    ck_assert_uint_eq(count, MS_INVERTER_MAX_DOCUMENTS);
    driver->batch_free(batch);
    driver->close(engine);
}
END_TEST

static void add_record(GArray *records, uint64_t bytes)
{
    uint32_t first = records->len * 8 + 1;
    struct ms_segment_record record = {first, first + 7, .document_count = 8, .bytes = bytes};
    g_array_append_val(records, record);
}

START_TEST(deliveries_leave_few_segments_and_are_rewritten_few_times)
{
    enum {
        DELIVERIES = 20000,
        BYTES = 3000
    };
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct ms_segment_record));
    uint64_t rewritten = 0;
    guint most = 0;
    for (int i = 0; i < DELIVERIES; i++) {
        add_record(records, BYTES);
        for (struct ms_merge_choice choice;
             (choice = ms_merge_choose(records, &(struct ms_uids){}, false)).count > 0;) {
            struct ms_segment_record *merged =
                &g_array_index(records, struct ms_segment_record, choice.first);
            for (size_t j = 1; j < choice.count; j++)
                merged->bytes += merged[j].bytes;
            rewritten += merged->bytes;
            g_array_remove_range(records, (guint)choice.first + 1, (guint)choice.count - 1);
        }
        most = MAX(most, records->len);
    }
    ck_assert_uint_le(most, 24);
    ck_assert_uint_le(rewritten / ((uint64_t)DELIVERIES * BYTES), 9);
}
END_TEST

START_TEST(one_deleted_message_is_left_to_a_thorough_merge)
{
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct ms_segment_record));
    add_record(records, 100 << 20);
    add_record(records, 100 << 20);
    MS_AUTO_UIDS struct ms_uids deleted = {};
    ck_assert_uint_eq(ms_merge_choose(records, &deleted, true).count, 0);
    ms_uids_add(&deleted, 9);
    ck_assert_uint_eq(ms_merge_choose(records, &deleted, false).count, 0);
    ck_assert_uint_eq(ms_merge_choose(records, &deleted, true).first, 1);
    ms_uids_add(&deleted, 16);
    ck_assert_uint_eq(ms_merge_choose(records, &deleted, false).first, 1);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, codes_round_trip_at_every_width);
    tcase_add_loop_test(tests, positions_round_trip, 0, 9);
    tcase_add_test(tests, a_batch_is_full_before_its_documents_outgrow_their_bits);
    tcase_add_test(tests, deliveries_leave_few_segments_and_are_rewritten_few_times);
    tcase_add_test(tests, one_deleted_message_is_left_to_a_thorough_merge);
}
