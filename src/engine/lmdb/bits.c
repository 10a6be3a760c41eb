#include "engine/lmdb/bits.h"

void ms_bit_writer_clear(struct ms_bit_writer *writer)
{
    g_free(writer->data);
    *writer = (struct ms_bit_writer){};
}

void ms_bit_writer_grow(struct ms_bit_writer *writer, size_t bytes)
{
    writer->capacity = MAX(bytes, 2 * writer->capacity);
    writer->data = g_realloc(writer->data, writer->capacity);
}
