/* Keeping large, idle blocks off the heap. LMDB asks for 3 MiB of them for each open index.
 *
 * As mappings of their own they cost nothing. On the heap they are cleared, or cover memory that
 * was used, and as each is soon replaced by the next, every burst of work makes the heap grow. */
#pragma once

#include <glib.h>

/* For the whole process: glibc would otherwise stop mapping blocks of a size once one is freed. */
void ms_heap_map_large_blocks(void);

/* Even then it prefers a free stretch of the heap. This takes all that could hold a large block,
 * until the caller unrefs the array. */
GPtrArray *ms_heap_fill_gaps(void);
