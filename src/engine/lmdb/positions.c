#include "engine/lmdb/positions.h"

#include "base/cpu.h"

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
