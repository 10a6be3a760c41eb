/* The promises of docs/reliability.md, on a real daemon. With no settings in the environment,
 * every scenario runs briefly; tools/soak picks one and makes it long. */
#include <stdlib.h>

#include "reliability/scenarios.h"

static const struct {
    const char *name;
    void (*add_tests)(TCase *tests);
} scenarios[] = {
    {"kills", kills_register},   {"power", power_register}, {"faults", faults_register},
    {"damage", damage_register}, {"load", load_register},
};

void test_register(TCase *tests)
{
    const char *chosen = getenv("SOAK_SCENARIO");
    if (chosen != nullptr)
        tcase_set_timeout(tests, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        if (chosen == nullptr || strcmp(chosen, scenarios[i].name) == 0)
            scenarios[i].add_tests(tests);
    }
}
