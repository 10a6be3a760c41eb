/* The n ascending positions of a term in a zone of a message that has `length` positions in all.
 *
 *   n <= 2   each in as many bits as length - 1 has
 *   n > 2    Elias-Fano: the low l bits of each, then a field of n + ((length - 1) >> l) bits in
 *            which the i-th position p sets bit i + (p >> l). l is floor(log2(length / n)).
 *
 * The size follows from n and the length, so a reader steps over positions without decoding them,
 * and a merge copies them as they are. */
#pragma once

#include "engine/lmdb/bits.h"

#define MS_PLAIN_POSITIONS 2

static inline unsigned ms_position_width(uint32_t count, uint32_t length)
{
    if (count <= MS_PLAIN_POSITIONS)
        return ms_log2(2 * (uint64_t)length - 1);
    unsigned width = ms_log2(length) - ms_log2(count);
    return width - (length >> width < count);
}

/* `count` is between 1 and the length. */
static inline uint64_t ms_positions_size(uint32_t count, uint32_t length)
{
    unsigned width = ms_position_width(count, length);
    uint64_t high = count <= MS_PLAIN_POSITIONS ? 0 : count + ((length - 1) >> width);
    return (uint64_t)count * width + high;
}

void ms_positions_put(struct ms_bit_writer *writer, const uint32_t *positions, uint32_t count,
                      uint32_t length);

/* Reads no further than ms_positions_size(), and gives only positions below the length. */
void ms_positions_get(const uint8_t *data, uint64_t offset, uint32_t count, uint32_t length,
                      uint32_t *positions);
