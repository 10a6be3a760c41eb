/* Runs each fuzz target on its seeds, and on the inputs in findings/TARGET that once broke it. If
 * FUZZ_CORPUS names a directory, it also leaves them there for the fuzzer. */
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "fuzz/seeds.h"
#include "support/test.h"

START_TEST(known_inputs_break_nothing)
{
    const struct fuzz_target *target = &fuzz_targets[_i];
    fuzz_start(test_path("."));
    g_autoptr(GPtrArray) inputs = fuzz_seeds(target->name);
    ck_assert_msg(inputs->len > 0, "%s has no seeds", target->name);
    fuzz_add_files(inputs, test_keep(g_strdup_printf("tests/fuzz/findings/%s/*", target->name)));

    const char *corpus = getenv("FUZZ_CORPUS");
    for (guint i = 0; i < inputs->len; i++) {
        struct ms_bytes input;
        input.data = g_bytes_get_data(inputs->pdata[i], &input.len);
        if (corpus != nullptr)
            test_write(test_keep(g_strdup_printf("%s/%s/seed-%u", corpus, target->name, i)),
                       (const char *)input.data, (gssize)input.len);
        target->run(input);
    }
}
END_TEST

void test_register(TCase *tests)
{
    int count = 0;
    while (fuzz_targets[count].name != nullptr)
        count++;
    tcase_add_loop_test(tests, known_inputs_break_nothing, 0, count);
}
