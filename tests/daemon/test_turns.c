/* Waiting items, and the turns that their keys take. */
#include "base/scope.h"
#include "daemon/turns.h"
#include "support/test.h"

static struct ms_turns *turns_of_three_and_one(void)
{
    struct ms_turns *turns = ms_turns_new();
    ms_turns_push(turns, "a", "a1");
    ms_turns_push(turns, "a", "a2");
    ms_turns_push(turns, "b", "b1");
    ms_turns_push(turns, "a", "a3");
    return turns;
}

START_TEST(a_key_with_many_items_holds_up_no_other)
{
    MS_AUTO(ms_turns_free) struct ms_turns *turns = turns_of_three_and_one();
    static const char *const order[] = {"a1", "b1", "a2", "a3", nullptr};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        ck_assert_pstr_eq(ms_turns_pop(turns), order[i]);
}
END_TEST

START_TEST(a_keys_items_can_go_together)
{
    MS_AUTO(ms_turns_free) struct ms_turns *turns = turns_of_three_and_one();
    g_autoptr(GList) items = ms_turns_pop_all(turns);
    ck_assert_uint_eq(g_list_length(items), 3);
    ck_assert_str_eq(g_list_last(items)->data, "a3");
    ms_turns_push(turns, "a", "a4");
    ck_assert_str_eq(ms_turns_pop(turns), "b1");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_key_with_many_items_holds_up_no_other);
    tcase_add_test(tests, a_keys_items_can_go_together);
}
