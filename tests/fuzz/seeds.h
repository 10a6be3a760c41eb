/* The valid inputs that fuzzing starts from. They are made by the code that writes each format, or
 * come from the other tests, so they follow the formats. Only a running test may ask for them. */
#pragma once

#include <glib.h>

/* The target's seeds, as GBytes. The caller owns the array. */
GPtrArray *fuzz_seeds(const char *target);

/* Adds each file that matches the pattern, which starts at the top of the source tree. */
void fuzz_add_files(GPtrArray *inputs, const char *pattern);
