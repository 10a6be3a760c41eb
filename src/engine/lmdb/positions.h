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

/* These two have no branches, since the count of the next term cannot be predicted. */
static inline unsigned ms_position_width(uint32_t count, uint32_t length)
{
    unsigned plain = ms_log2(2 * (uint64_t)length - 1);
    unsigned low = ms_log2(length) - ms_log2(count);
    low -= length >> low < count;
    return low ^ ((low ^ plain) & -(unsigned)(count <= MS_PLAIN_POSITIONS));
}

/* `count` is between 1 and the length. */
static inline uint64_t ms_positions_size(uint32_t count, uint32_t length)
{
    unsigned width = ms_position_width(count, length);
    uint32_t high = count + ((length - 1) >> width);
    return (uint64_t)count * width + (high & -(uint32_t)(count > MS_PLAIN_POSITIONS));
}

void ms_positions_put_many(struct ms_bit_writer *writer, const uint32_t *positions, uint32_t count,
                           uint32_t length);

/* The caller has reserved 32 bits for each position. */
static inline void ms_positions_put(struct ms_bit_writer *writer, const uint32_t *positions,
                                    uint32_t count, uint32_t length)
{
    if (count > MS_PLAIN_POSITIONS) {
        ms_positions_put_many(writer, positions, count, length);
        return;
    }
    unsigned width = ms_position_width(1, length);
    ms_bits_put(writer, positions[0] | (uint64_t)positions[count - 1] << (count - 1) * width,
                count * width);
}

/* Reads no further than ms_positions_size(), and gives only positions below the length. */
void ms_positions_get(const uint8_t *data, uint64_t offset, uint32_t count, uint32_t length,
                      uint32_t *positions);
