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

/* Sets the bits of one term's positions as they are met, so the terms of a text need no sorting,
 * and no branch depends on which term comes next. */
struct ms_positions_writer {
    uint64_t low;  /* the bit where the next position's low bits go */
    uint64_t high; /* the bit that it sets if nothing is left above them */
    uint32_t width;
    uint32_t has_high;
};

/* For the ms_positions_size() bits from `offset` on, which are all 0. */
static inline struct ms_positions_writer ms_positions_writer_at(uint64_t offset, uint32_t count,
                                                                uint32_t length)
{
    unsigned width = ms_position_width(count, length);
    return (struct ms_positions_writer){offset, offset + (uint64_t)count * width, width,
                                        .has_high = count > MS_PLAIN_POSITIONS};
}

/* Positions ascend. Up to 8 bytes after their bits are rewritten as they are. */
static inline void ms_positions_put(struct ms_positions_writer *writer, uint8_t *data,
                                    uint32_t position)
{
    const struct ms_positions_writer at = *writer;
    writer->low += at.width;
    writer->high++;
    /* A load is slow if it partly overlaps a recent store, so the address moves in large steps. */
    uint8_t *word = data + at.low / 32 * sizeof(uint32_t);
    ms_store_u64(word, ms_load_u64(word) | ms_low_bits(position, at.width) << at.low % 32);
    uint64_t high = at.high + (position >> at.width);
    data[high / 8] |= (uint8_t)(at.has_high << high % 8);
}

/* Reads no further than ms_positions_size(), and gives only positions below the length. */
void ms_positions_get(const uint8_t *data, uint64_t offset, uint32_t count, uint32_t length,
                      uint32_t *positions);
