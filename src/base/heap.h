/* Keeping large, idle blocks off the heap. LMDB asks for 3 MiB of them for each open index.
 *
 * As mappings of their own they cost nothing. On the heap they are cleared, or cover memory that
 * was used, and as each is soon replaced by the next, every burst of work makes the heap grow. */
#pragma once

#include <glib.h>

/* For the whole process: glibc would otherwise stop mapping blocks of a size once one is freed.
 * Also gives back the heap's free pages. */
void ms_heap_map_large_blocks(void);
/* The opposite, until that is called again. For a burst of large blocks that are all written in
 * full: faulting in new pages costs several times as much as filling them. */
void ms_heap_reuse_large_blocks(void);

/* Even while it maps large blocks, glibc prefers a free stretch of the heap. This takes all that
 * could hold a large block, until the caller unrefs the array. */
GPtrArray *ms_heap_fill_gaps(void);
