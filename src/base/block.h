/* Sixteen bytes of text at a time, on the compiler's vector types. */
#pragma once

#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/bytes.h"

#define MS_BLOCK_BYTES 16

/* Signed, so that bytes outside ASCII are negative. A comparison gives -1 where it holds. */
typedef int8_t ms_block __attribute__((vector_size(MS_BLOCK_BYTES)));

/* Reads at most `len` bytes; the rest of the block is zero. */
static inline ms_block ms_block_load(const char *text, size_t len)
{
    ms_block block;
    if (G_LIKELY(len >= MS_BLOCK_BYTES)) {
        memcpy(&block, text, MS_BLOCK_BYTES);
        return block;
    }
    char padded[MS_BLOCK_BYTES] = {};
    memcpy(padded, text, len);
    memcpy(&block, padded, MS_BLOCK_BYTES);
    return block;
}

static inline ms_block ms_block_lower(ms_block block)
{
    return block | ((block >= 'A') & (block <= 'Z') & 0x20);
}

static inline ms_block ms_block_alnum(ms_block block)
{
    ms_block lower = block | 0x20;
    return ((lower >= 'a') & (lower <= 'z')) | ((block >= '0') & (block <= '9'));
}

/* ms_block_bits() for processors with no such instruction. */
static inline uint32_t ms_block_bits_portable(ms_block block)
{
    const uint64_t signs = UINT64_C(0x8080808080808080);
    const uint64_t gather = UINT64_C(0x0002040810204081); /* moves them all to the top byte */
    uint64_t low = (ms_load_u64(&block) & signs) * gather >> 56;
    uint64_t high = (ms_load_u64((const char *)&block + 8) & signs) * gather >> 56;
    return (uint32_t)(low | high << 8);
}

/* Bit i says whether byte i is negative. */
static inline uint32_t ms_block_bits(ms_block block)
{
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)block);
#else
    return ms_block_bits_portable(block);
#endif
}
