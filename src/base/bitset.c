#include "base/bitset.h"

#include <string.h>

static size_t word_count(uint32_t limit)
{
    return (size_t)limit / 64 + 1;
}

struct ms_bitset ms_bitset_new(uint32_t limit)
{
    return (struct ms_bitset){g_new0(uint64_t, word_count(limit)), limit};
}

struct ms_bitset ms_bitset_copy(const struct ms_bitset *set)
{
    return (struct ms_bitset){g_memdup2(set->words, word_count(set->limit) * sizeof(uint64_t)),
                              set->limit};
}

struct ms_bitset ms_bitset_resized(const struct ms_bitset *set, uint32_t limit)
{
    struct ms_bitset copy = ms_bitset_new(MAX(limit, set->limit));
    memcpy(copy.words, set->words, word_count(set->limit) * sizeof(uint64_t));
    return copy;
}

void ms_bitset_clear(struct ms_bitset *set)
{
    g_free(set->words);
    *set = (struct ms_bitset){};
}

void ms_bitset_unite(struct ms_bitset *set, const struct ms_bitset *other)
{
    for (size_t i = 0, count = word_count(set->limit); i < count; i++)
        set->words[i] |= other->words[i];
}

void ms_bitset_intersect(struct ms_bitset *set, const struct ms_bitset *other)
{
    for (size_t i = 0, count = word_count(set->limit); i < count; i++)
        set->words[i] &= other->words[i];
}

void ms_bitset_subtract(struct ms_bitset *set, const struct ms_bitset *other)
{
    for (size_t i = 0, count = word_count(set->limit); i < count; i++)
        set->words[i] &= ~other->words[i];
}

uint32_t ms_bitset_size(const struct ms_bitset *set)
{
    uint32_t size = 0;
    for (size_t i = 0, count = word_count(set->limit); i < count; i++)
        size += (uint32_t)__builtin_popcountll(set->words[i]);
    return size;
}

uint32_t ms_bitset_next(const struct ms_bitset *set, uint32_t from)
{
    if (from >= set->limit)
        return set->limit;
    size_t i = from / 64;
    uint64_t word = set->words[i] & (UINT64_MAX << (from % 64));
    for (size_t count = word_count(set->limit); word == 0; word = set->words[i]) {
        if (++i == count)
            return set->limit;
    }
    return (uint32_t)(i * 64) + (uint32_t)__builtin_ctzll(word);
}

bool ms_bitset_is_empty(const struct ms_bitset *set)
{
    return ms_bitset_next(set, 0) == set->limit;
}
