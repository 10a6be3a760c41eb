/* Writes a segment term by term, for a batch and for a merge alike, in bounded memory. */
#pragma once

#include "engine/engine.h"
#include "engine/lmdb/manifest.h"

struct ms_segment_document {
    uint32_t number;
    uint64_t zones[MS_ZONES]; /* as in the section `zones` */
};

struct ms_segment_writer;

struct ms_segment_writer *ms_segment_writer_new(const struct ms_engine_env *env,
                                                uint32_t document_count);
void ms_segment_writer_free(struct ms_segment_writer **writer);

/* Starts the next term's list for a zone. The caller then adds `count` documents, ascending, and
 * after them appends their positions, if the term has any, to `bits`. */
struct ms_list_writer {
    struct ms_bit_writer *bits;
    unsigned order;
    bool has_positions;
    uint32_t next_document;
};
struct ms_list_writer ms_segment_writer_list(struct ms_segment_writer *writer,
                                             enum ms_rank_zone zone, uint32_t count,
                                             bool has_positions);

static inline void ms_list_writer_add(struct ms_list_writer *list, uint32_t document,
                                      uint32_t frequency)
{
    ms_bits_put_code(list->bits, document - list->next_document, list->order);
    if (list->has_positions)
        ms_bits_put_code(list->bits, frequency - 1, 0);
    list->next_document = document + 1;
}

/* Ends the term, which comes after all before it in byte order. A term with no list is left out. */
enum ms_status ms_segment_writer_term(struct ms_segment_writer *writer, const struct ms_word *term,
                                      struct ms_error *err);

/* Adds the documents and makes the segment durable. MS_STALE if a sweep has taken its files. */
enum ms_status ms_segment_writer_finish(struct ms_segment_writer *writer,
                                        const struct ms_segment_document *documents,
                                        struct ms_error *err);

/* Names it in the catalog as the segment of the messages `first` to `last`. */
enum ms_status ms_segment_writer_publish(struct ms_segment_writer *writer, struct ms_txn *txn,
                                         uint32_t first, uint32_t last, struct ms_error *err);
