#include "engine/lmdb/bits.h"

void ms_bit_writer_clear(struct ms_bit_writer *writer)
{
    g_free(writer->data);
    *writer = (struct ms_bit_writer){0};
}

void ms_bit_writer_grow(struct ms_bit_writer *writer, size_t bytes)
{
    writer->capacity = MAX(bytes, 2 * writer->capacity);
    writer->data = g_realloc(writer->data, writer->capacity);
}

void ms_bits_copy(struct ms_bit_writer *writer, const uint8_t *from, uint64_t offset,
                  uint64_t count)
{
    ms_bit_writer_reserve(writer, count);
    struct ms_bit_writer local = *writer; /* stays in registers, as no store can alias it */
    for (; count > MS_BITS_MAX; offset += MS_BITS_MAX, count -= MS_BITS_MAX)
        ms_bits_put(&local, ms_low_bits(ms_bits_peek(from, offset), MS_BITS_MAX), MS_BITS_MAX);
    ms_bits_put(&local, ms_low_bits(ms_bits_peek(from, offset), (unsigned)count), (unsigned)count);
    *writer = local;
}
