#include "engine/lmdb/positions.h"

#include "base/cpu.h"

static void put_zeros(struct ms_bit_writer *writer, uint32_t count)
{
    for (; count > MS_BITS_MAX; count -= MS_BITS_MAX)
        ms_bits_put(writer, 0, MS_BITS_MAX);
    ms_bits_put(writer, 0, count);
}

static void put_high_parts(struct ms_bit_writer *writer, const uint32_t *positions, uint32_t count,
                           unsigned width, uint32_t length)
{
    uint32_t previous = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t zeros = (positions[i] >> width) - previous;
        previous += zeros;
        if (zeros >= MS_BITS_MAX) {
            put_zeros(writer, zeros);
            zeros = 0;
        }
        ms_bits_put(writer, UINT64_C(1) << zeros, zeros + 1);
    }
    put_zeros(writer, ((length - 1) >> width) - previous);
}

MS_HOT_LOOP
void ms_positions_put_many(struct ms_bit_writer *writer, const uint32_t *positions, uint32_t count,
                           uint32_t length)
{
    struct ms_bit_writer local = *writer; /* stays in registers, as no store can alias it */
    unsigned width = ms_position_width(count, length);
    for (uint32_t i = 0; i < count; i++)
        ms_bits_put(&local, ms_low_bits(positions[i], width), width);
    put_high_parts(&local, positions, count, width, length);
    *writer = local;
}

MS_HOT_LOOP
void ms_positions_get(const uint8_t *data, uint64_t offset, uint32_t count, uint32_t length,
                      uint32_t *positions)
{
    unsigned width = ms_position_width(count, length);
    if (count <= MS_PLAIN_POSITIONS) {
        uint64_t bits = ms_bits_peek(data, offset);
        positions[0] = (uint32_t)MIN(ms_low_bits(bits, width), length - 1);
        positions[count - 1] =
            (uint32_t)MIN(ms_low_bits(bits >> (count - 1) * width, width), length - 1);
        return;
    }
    uint64_t high = offset + (uint64_t)count * width;
    uint32_t high_size = count + ((length - 1) >> width);
    uint32_t i = 0;
    for (uint32_t at = 0; at < high_size; at += MS_BITS_MAX) {
        uint64_t bits = ms_low_bits(ms_bits_peek(data, high + at), MS_BITS_MAX);
        for (; bits != 0 && i < count; bits &= bits - 1, i++, offset += width) {
            uint64_t position = (uint64_t)(at + (uint32_t)__builtin_ctzll(bits) - i) << width |
                                ms_low_bits(ms_bits_peek(data, offset), width);
            positions[i] = (uint32_t)MIN(position, length - 1);
        }
    }
    for (; i < count; i++)
        positions[i] = 0;
}
