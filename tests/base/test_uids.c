/* UID sets against a plain array of flags, at both ends of the range of UIDs. */
#include "base/uids.h"
#include "support/test.h"

enum {
    SPAN = 48
};

static uint64_t fill(GRand *random, uint32_t base, struct ms_uids *uids)
{
    uint64_t flags = 0;
    for (int count = g_rand_int_range(random, 0, 8); count > 0; count--) {
        uint32_t first = (uint32_t)g_rand_int_range(random, 0, SPAN);
        uint32_t last = first + (uint32_t)g_rand_int_range(random, 0, 6);
        last = MIN(last, SPAN - 1);
        ms_uids_add_range(uids, base + first, base + last);
        for (uint32_t i = first; i <= last; i++)
            flags |= UINT64_C(1) << i;
    }
    return flags;
}

static void assert_holds(const struct ms_uids *uids, uint32_t base, uint64_t flags)
{
    uint64_t visited = 0;
    for (uint32_t uid = 0; (uid = ms_uids_next(uids, uid)) != 0;)
        visited |= UINT64_C(1) << (uid - base);
    ck_assert_uint_eq(visited, flags);
    ck_assert_uint_eq(ms_uids_size(uids), __builtin_popcountll(flags));
    ck_assert_uint_eq(uids->count, __builtin_popcountll(flags & ~(flags << 1)));
}

static void assert_round_trips(const struct ms_uids *uids, uint32_t base, uint64_t flags)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    ms_uids_format(uids, text);
    MS_AUTO_UIDS struct ms_uids parsed = {};
    ck_assert(ms_uids_parse(&parsed, text->str));
    assert_holds(&parsed, base, flags);

    ms_uids_encode(uids, g_string_truncate(text, 0));
    struct ms_reader reader = ms_reader_of(ms_bytes_of(text));
    MS_AUTO_UIDS struct ms_uids decoded = {};
    ms_uids_decode(&decoded, &reader);
    ck_assert(!reader.failed);
    assert_holds(&decoded, base, flags);
}

START_TEST(set_operations)
{
    uint32_t base = _i == 0 ? 1 : UINT32_MAX - SPAN + 1;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 300; round++) {
        MS_AUTO_UIDS struct ms_uids uids = {};
        MS_AUTO_UIDS struct ms_uids other = {};
        uint64_t flags = fill(random, base, &uids);
        uint64_t other_flags = fill(random, base, &other);
        void (*const operations[])(struct ms_uids *, const struct ms_uids *) = {
            ms_uids_unite, ms_uids_intersect, ms_uids_subtract};
        const uint64_t results[] = {flags | other_flags, flags & other_flags, flags & ~other_flags};
        operations[round % 3](&uids, &other);
        assert_holds(&uids, base, results[round % 3]);
        assert_round_trips(&uids, base, results[round % 3]);
    }
}
END_TEST

static const char *const malformed[] = {"0",   "1,",  ",1", "3,2",        "1:1:1",
                                        "5:4", "1,1", "x",  "4294967296", "1 "};

START_TEST(malformed_text_is_refused)
{
    MS_AUTO_UIDS struct ms_uids uids = {};
    ck_assert(!ms_uids_parse(&uids, malformed[_i]));
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, set_operations, 0, 2);
    tcase_add_loop_test(tests, malformed_text_is_refused, 0, G_N_ELEMENTS(malformed));
}
