/* Streams of bits, low bit first, and the one variable-length code that segments use.
 *
 * code(value, k) is Exp-Golomb: with v = value + 2^k and n = floor(log2 v), it is n - k zeros, a
 * one, and the low n bits of v. Values are below 2^28 and k is at most 27, so any code fits in
 * one load. */
#pragma once

#include "base/bytes.h"

/* The most that one put or get can move. */
#define MS_BITS_MAX 56

static inline unsigned ms_log2(uint64_t value)
{
    return 63 - (unsigned)__builtin_clzll(value | 1);
}

static inline uint64_t ms_low_bits(uint64_t value, unsigned count)
{
    return value & ((UINT64_C(1) << count) - 1);
}

/* At least 57 bits from this offset on. Reads 8 bytes. */
static inline uint64_t ms_bits_peek(const uint8_t *data, uint64_t offset)
{
    return ms_load_u64(data + offset / 8) >> (offset % 8);
}

/* Takes a code off the low end of *bits, and adds its size to *used. Any bits give some value,
 * and a size below 128. */
static inline uint32_t ms_bits_take_code(uint64_t *bits, unsigned *used, unsigned k)
{
    unsigned zeros = (unsigned)__builtin_ctzll(*bits | UINT64_C(1) << 28);
    unsigned width = zeros + k;
    unsigned size = 2 * zeros + k + 1;
    uint64_t rest = *bits >> 1 >> zeros;
    *bits >>= size % 64;
    *used += size;
    return (uint32_t)(ms_low_bits(rest, width) + (UINT64_C(1) << width) - (UINT64_C(1) << k));
}

static inline uint32_t ms_bits_get_code(const uint8_t *data, uint64_t *offset, unsigned k)
{
    uint64_t bits = ms_bits_peek(data, *offset);
    unsigned used = 0;
    uint32_t value = ms_bits_take_code(&bits, &used, k);
    *offset += used;
    return value;
}

/* A zeroed writer is empty. `data` always holds all the bits so far, and 8 bytes of slack. */
struct ms_bit_writer {
    uint8_t *data;
    size_t capacity;
    uint64_t size; /* in bits */
    uint64_t tail; /* the bits after the last whole byte */
};

void ms_bit_writer_clear(struct ms_bit_writer *writer);
void ms_bit_writer_grow(struct ms_bit_writer *writer, size_t bytes);

static inline void ms_bit_writer_rewind(struct ms_bit_writer *writer)
{
    writer->size = writer->tail = 0;
}

/* Puts need room that was reserved before, which keeps checks out of the inner loops. */
static inline void ms_bit_writer_reserve(struct ms_bit_writer *writer, uint64_t bits)
{
    size_t needed = (writer->size + bits) / 8 + 2 * sizeof(uint64_t);
    if (needed > writer->capacity)
        ms_bit_writer_grow(writer, needed);
}

/* The value has no bits beyond `count`. */
static inline void ms_bits_put(struct ms_bit_writer *writer, uint64_t value, unsigned count)
{
    unsigned used = writer->size % 8;
    uint64_t bits = writer->tail | value << used;
    uint8_t *to = writer->data + writer->size / 8;
    writer->tail = bits >> ((used + count) & ~7U);
    writer->size += count;
    ms_store_u64(to, bits);
}

static inline void ms_bits_put_code(struct ms_bit_writer *writer, uint32_t value, unsigned k)
{
    uint64_t shifted = value + (UINT64_C(1) << k);
    unsigned width = ms_log2(shifted);
    unsigned zeros = width - k;
    ms_bits_put(writer, (ms_low_bits(shifted, width) << 1 | 1) << zeros, zeros + 1 + width);
}

/* Reserves its own room. */
static inline void ms_bits_copy(struct ms_bit_writer *writer, const uint8_t *from, uint64_t offset,
                                uint64_t count)
{
    ms_bit_writer_reserve(writer, count);
    struct ms_bit_writer local = *writer; /* stays in registers, as no store can alias it */
    for (; count > MS_BITS_MAX; offset += MS_BITS_MAX, count -= MS_BITS_MAX)
        ms_bits_put(&local, ms_low_bits(ms_bits_peek(from, offset), MS_BITS_MAX), MS_BITS_MAX);
    ms_bits_put(&local, ms_low_bits(ms_bits_peek(from, offset), (unsigned)count), (unsigned)count);
    writer->size = local.size;
    writer->tail = local.tail;
}
