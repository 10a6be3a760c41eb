/* A set of the integers below a fixed limit. Sets that are combined share their limit. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/scope.h"

struct ms_bitset {
    uint64_t *words;
    uint32_t limit;
};

/* Both return a set that the caller ends with ms_bitset_clear(). */
struct ms_bitset ms_bitset_new(uint32_t limit);
struct ms_bitset ms_bitset_copy(const struct ms_bitset *set);
/* The same, with a limit that is no lower. */
struct ms_bitset ms_bitset_resized(const struct ms_bitset *set, uint32_t limit);
void ms_bitset_clear(struct ms_bitset *set);
#define MS_AUTO_BITSET MS_AUTO(ms_bitset_clear)

static inline void ms_bitset_add(struct ms_bitset *set, uint32_t member)
{
    set->words[member / 64] |= UINT64_C(1) << (member % 64);
}

static inline void ms_bitset_remove(struct ms_bitset *set, uint32_t member)
{
    set->words[member / 64] &= ~(UINT64_C(1) << (member % 64));
}

static inline bool ms_bitset_has(const struct ms_bitset *set, uint32_t member)
{
    return (set->words[member / 64] >> (member % 64)) & 1;
}

void ms_bitset_unite(struct ms_bitset *set, const struct ms_bitset *other);
void ms_bitset_intersect(struct ms_bitset *set, const struct ms_bitset *other);
void ms_bitset_subtract(struct ms_bitset *set, const struct ms_bitset *other);
uint32_t ms_bitset_size(const struct ms_bitset *set);
/* The lowest member that is at least `from`, or the limit. */
uint32_t ms_bitset_next(const struct ms_bitset *set, uint32_t from);
bool ms_bitset_is_empty(const struct ms_bitset *set);
