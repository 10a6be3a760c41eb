/* Many small byte strings that only grow, in one allocation. Each lies in a block whose size is a
 * power of two, and moves when it outgrows it; the next string of that size takes the old block.
 * A malloc() for each would cost more than all else that is done with them. */
#pragma once

#include "engine/lmdb/bits.h"

enum {
    MS_ARENA_UNIT = 16, /* the smallest block */
    MS_ARENA_SLACK = 8, /* bytes after a string that its owner may read and write */
};

struct ms_arena {
    uint8_t *data;
    size_t size;
    size_t capacity;
    uint32_t free_blocks[32]; /* by log2 of their size: the first of a chain, or 0 */
};

/* A zeroed one is empty. */
struct ms_arena_string {
    uint32_t block; /* in units */
    uint32_t len;
};

struct ms_arena ms_arena_new(void);
void ms_arena_clear(struct ms_arena *arena);

/* Lasts until any string of the arena is extended. */
static inline uint8_t *ms_arena_bytes(const struct ms_arena *arena, struct ms_arena_string string)
{
    return arena->data + (size_t)string.block * MS_ARENA_UNIT;
}

/* Has the processor fetch the end of the string. */
static inline void ms_arena_announce(const struct ms_arena *arena, struct ms_arena_string string)
{
    __builtin_prefetch(ms_arena_bytes(arena, string) + string.len, 1);
}

/* Called by the function below. Returns the block that the string has moved to. */
uint32_t ms_arena_move(struct ms_arena *arena, struct ms_arena_string string, uint32_t len);

/* The log2 of the block that holds so many bytes; below that of any block for none. */
static inline unsigned ms_arena_order(uint32_t len)
{
    return ms_log2(len + MS_ARENA_SLACK - 1) + 1;
}

/* Adds `count` bytes, at least one, and returns where the caller writes them. */
static inline uint8_t *ms_arena_extend(struct ms_arena *arena, struct ms_arena_string *string,
                                       uint32_t count)
{
    uint32_t len = string->len;
    if (ms_arena_order(len + count) != ms_arena_order(len))
        string->block = ms_arena_move(arena, *string, len + count);
    string->len = len + count;
    return ms_arena_bytes(arena, *string) + len;
}
