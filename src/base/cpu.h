/* Hot loops that are built twice, and chosen between when the program starts. */
#pragma once

/* Marks a function whose bit operations are quicker on processors since about 2013. The same source
 * is the portable version, and is all that the sanitised build has, so tests cover both. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define MS_HOT_LOOP __attribute__((flatten, target_clones("arch=x86-64-v3", "default")))
#else
#define MS_HOT_LOOP
#endif
