/* Builds one list of a segment. It is reused from term to term. */
#pragma once

#include "engine/lmdb/segment.h"

/* A zeroed writer with its document_count set is ready. */
struct ms_list_writer {
    uint32_t document_count; /* of the segment */
    bool has_positions;
    struct ms_bit_writer blocks; /* the finished ones */
    uint32_t next_document;      /* after the last of those */

    /* The block in the making: */
    uint32_t count;
    uint32_t documents[MS_BLOCK_DOCUMENTS];
    uint32_t frequencies[MS_BLOCK_DOCUMENTS];
    struct ms_bit_writer positions;
    struct ms_bit_writer codes;
};

void ms_list_writer_clear(struct ms_list_writer *list);

/* Called by the function below. */
void ms_list_writer_end_block(struct ms_list_writer *list);

/* Documents ascend. The caller then appends the encoded positions to list->positions, unless the
 * frequency is 0, as it is throughout for a term that has none. */
static inline void ms_list_writer_add(struct ms_list_writer *list, uint32_t document,
                                      uint32_t frequency)
{
    if (list->count == MS_BLOCK_DOCUMENTS)
        ms_list_writer_end_block(list);
    list->has_positions = frequency > 0;
    list->documents[list->count] = document;
    list->frequencies[list->count++] = frequency;
}

/* Appends a list that has documents to its entry, and leaves the writer ready for another. */
void ms_list_writer_finish(struct ms_list_writer *list, bool is_last, struct ms_bit_writer *entry);
