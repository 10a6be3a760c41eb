/* Sifting gives the places that a look at each would, however their messages are numbered. */
#include "engine/sieve.h"
#include "support/test.h"

enum {
    MESSAGES = 1000
};

/* Mostly ascending, with copies of one message, and jumps in both directions. */
static GArray *random_places(GRand *random)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(struct ms_place));
    int count = g_rand_int_range(random, 0, 600);
    int jump_odds = g_rand_int_range(random, 1, 200);
    for (uint32_t message = 1; count > 0; count--) {
        bool jumps = g_rand_int_range(random, 0, jump_odds) == 0;
        message =
            (message + (uint32_t)g_rand_int_range(random, 0, jumps ? MESSAGES : 3)) % MESSAGES;
        g_array_append_val(places, ((struct ms_place){.uid = places->len + 1, .message = message}));
    }
    return places;
}

START_TEST(sifting_equals_a_look_at_each_place)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        g_autoptr(GArray) places = random_places(random);
        g_autoptr(GArray) sieve = ms_sieve_new(places);
        MS_AUTO_BITSET struct ms_bitset messages = ms_bitset_new(MESSAGES);
        for (int i = 0; i < round * round / 10; i++)
            ms_bitset_add(&messages, (uint32_t)g_rand_int_range(random, 0, MESSAGES));

        struct ms_sifting sifting = ms_sifting_of(places, sieve, &messages);
        bool agrees = true;
        for (guint i = 0; i < places->len; i++) {
            const struct ms_place *place = &g_array_index(places, struct ms_place, i);
            if (ms_bitset_has(&messages, place->message))
                agrees &= ms_sifting_next(&sifting) == place;
        }
        ck_assert(agrees);
        ck_assert_ptr_null(ms_sifting_next(&sifting));
    }
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, sifting_equals_a_look_at_each_place);
}
