#include "base/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <unistd.h>

enum {
    LARGE_BLOCK_BYTES = 1 << 20,
    KEPT_FREE_BYTES = 4 << 20,
    REUSED_BLOCK_BYTES = 32 << 20, /* the most that glibc accepts */
    REUSED_FREE_BYTES = 64 << 20,
    /* For an allocator that lays its memory out in another way. */
    FILLERS_MAX = 1024,
};

void ms_heap_map_large_blocks(void)
{
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_FREE_BYTES);
    malloc_trim(0);
}

void ms_heap_reuse_large_blocks(void)
{
    mallopt(M_MMAP_THRESHOLD, REUSED_BLOCK_BYTES);
    mallopt(M_TRIM_THRESHOLD, REUSED_FREE_BYTES);
}

GPtrArray *ms_heap_fill_gaps(void)
{
    GPtrArray *fillers = g_ptr_array_new_with_free_func(g_free);
    uintptr_t heap_end = (uintptr_t)sbrk(0);
    uintptr_t end;
    do {
        char *filler = g_malloc(LARGE_BLOCK_BYTES);
        g_ptr_array_add(fillers, filler);
        end = (uintptr_t)filler + LARGE_BLOCK_BYTES;
    } while (end <= heap_end && fillers->len < FILLERS_MAX);
    return fillers;
}
