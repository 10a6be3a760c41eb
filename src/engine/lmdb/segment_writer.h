/* Writes a segment term by term, for a batch and for a merge alike, in bounded memory. */
#pragma once

#include "engine/engine.h"
#include "engine/lmdb/list_writer.h"
#include "engine/lmdb/manifest.h"

struct ms_segment_document {
    uint32_t number;          /* less the segment's first */
    uint64_t zones[MS_ZONES]; /* as in the section `zones` */
};

struct ms_segment_writer;

struct ms_segment_writer *ms_segment_writer_new(const struct ms_engine_env *env,
                                                uint32_t document_count);
void ms_segment_writer_free(struct ms_segment_writer **writer);

/* One for each zone. They take the next term's documents. */
struct ms_list_writer *ms_segment_writer_lists(struct ms_segment_writer *writer);

/* Ends the term, which comes after all before it in byte order. A term with no document is left
 * out. */
enum ms_status ms_segment_writer_term(struct ms_segment_writer *writer, const struct ms_word *term,
                                      struct ms_error *err);

/* Adds the documents and makes the segment durable. MS_STALE if a sweep has taken its files. */
enum ms_status ms_segment_writer_finish(struct ms_segment_writer *writer,
                                        const struct ms_segment_document *documents,
                                        struct ms_error *err);

/* Names it in the catalog as the segment of the messages `first` to `last`. */
enum ms_status ms_segment_writer_publish(struct ms_segment_writer *writer, struct ms_txn *txn,
                                         uint32_t first, uint32_t last, struct ms_error *err);
