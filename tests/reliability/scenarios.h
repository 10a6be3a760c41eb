/* Each of these adds one scenario's tests. docs/reliability.md says what they show. */
#pragma once

#include "support/test.h"

/* Adds the test once for each of the first variants of world_new(), or for $SOAK_VARIANT alone. */
void add_variants(TCase *tests, const TTest *test, unsigned count);

void kills_register(TCase *tests);
void power_register(TCase *tests);
void faults_register(TCase *tests);
void damage_register(TCase *tests);
void load_register(TCase *tests);
