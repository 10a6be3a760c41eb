#include "engine/lmdb/arena.h"

static_assert(MS_ARENA_UNIT == 2 * MS_ARENA_SLACK);

/* No block starts at 0, which ends a chain. */
struct ms_arena ms_arena_new(void)
{
    return (struct ms_arena){g_malloc(MS_ARENA_UNIT), MS_ARENA_UNIT, .capacity = MS_ARENA_UNIT};
}

void ms_arena_clear(struct ms_arena *arena)
{
    g_free(arena->data);
    *arena = (struct ms_arena){};
}

static uint32_t take_block(struct ms_arena *arena, unsigned order)
{
    struct ms_arena_string taken = {.block = arena->free_blocks[order]};
    if (taken.block != 0) {
        arena->free_blocks[order] = ms_load_u32(ms_arena_bytes(arena, taken));
        return taken.block;
    }
    size_t start = arena->size;
    arena->size = start + ((size_t)1 << order);
    if (arena->size > arena->capacity) {
        arena->capacity = 2 * arena->size;
        arena->data = g_realloc(arena->data, arena->capacity);
    }
    return (uint32_t)(start / MS_ARENA_UNIT);
}

uint32_t ms_arena_move(struct ms_arena *arena, struct ms_arena_string string, uint32_t len)
{
    struct ms_arena_string moved = {.block = take_block(arena, ms_arena_order(len))};
    if (string.len > 0) {
        uint8_t *old = ms_arena_bytes(arena, string);
        memcpy(ms_arena_bytes(arena, moved), old, string.len);
        uint32_t *chain = &arena->free_blocks[ms_arena_order(string.len)];
        ms_store_u32(old, *chain);
        *chain = string.block;
    }
    return moved.block;
}
