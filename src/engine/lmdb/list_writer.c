#include "engine/lmdb/list_writer.h"

#include "base/cpu.h"

void ms_list_writer_clear(struct ms_list_writer *list)
{
    ms_bit_writer_clear(&list->blocks);
    ms_bit_writer_clear(&list->positions);
    ms_bit_writer_clear(&list->codes);
}

static void put_size(struct ms_bit_writer *out, uint64_t bits, unsigned order)
{
    ms_bits_put_code(out, (uint32_t)(bits / 8), order);
    ms_bits_put(out, bits % 8, 3);
}

static void put_documents(const struct ms_list_writer *list, uint32_t span,
                          struct ms_bit_writer *out)
{
    ms_bit_writer_reserve(out, 2 * MS_BLOCK_DOCUMENTS * MS_BITS_MAX);
    struct ms_bit_writer local = *out; /* stays in registers, as no store can alias it */
    uint32_t count = list->count;
    unsigned order = ms_gap_order(count, span);
    bool has_positions = list->has_positions;
    for (uint32_t i = 0, next = list->next_document; i < count; i++) {
        uint32_t document = list->documents[i];
        ms_bits_put_code(&local, document - next, order);
        next = document + 1;
        if (has_positions)
            ms_bits_put_code(&local, list->frequencies[i] - 1, 0);
    }
    *out = local;
}

static void move_bits(struct ms_bit_writer *to, struct ms_bit_writer *from)
{
    if (from->size > 0)
        ms_bits_copy(to, from->data, 0, from->size);
    ms_bit_writer_rewind(from);
}

MS_HOT_LOOP
void ms_list_writer_end_block(struct ms_list_writer *list)
{
    uint32_t span = list->documents[list->count - 1] + 1 - list->next_document;
    put_documents(list, span, &list->codes);
    ms_bit_writer_reserve(&list->blocks, 3 * MS_BITS_MAX);
    ms_bits_put(&list->blocks, 1, 1);
    ms_bits_put_code(&list->blocks, span - MS_BLOCK_DOCUMENTS, MS_BLOCK_SPAN_ORDER);
    put_size(&list->blocks, list->codes.size + list->positions.size, MS_BLOCK_SIZE_ORDER);
    move_bits(&list->blocks, &list->codes);
    move_bits(&list->blocks, &list->positions);
    list->next_document += span;
    list->count = 0;
}

MS_HOT_LOOP
void ms_list_writer_finish(struct ms_list_writer *list, bool is_last, struct ms_bit_writer *entry)
{
    ms_bit_writer_reserve(&list->blocks, MS_BITS_MAX);
    ms_bits_put(&list->blocks, 0, 1);
    ms_bits_put_code(&list->blocks, list->count - 1, 0);
    put_documents(list, list->document_count - list->next_document, &list->blocks);
    if (!is_last) {
        ms_bit_writer_reserve(entry, 2 * MS_BITS_MAX);
        put_size(entry, list->blocks.size + list->positions.size, MS_LIST_SIZE_ORDER);
    }
    move_bits(entry, &list->blocks);
    move_bits(entry, &list->positions);
    list->next_document = list->count = 0;
}
