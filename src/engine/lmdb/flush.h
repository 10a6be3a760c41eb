/* From a batch's postings to a segment. */
#pragma once

#include "engine/lmdb/inverter.h"
#include "engine/lmdb/segment_writer.h"

/* About how much memory the batch takes at its peak, which is while it is flushed. */
size_t ms_flush_memory(const struct ms_inverted *inverted);

/* Writes all terms and finishes the writer, which was made for the batch's documents. */
enum ms_status ms_flush(const struct ms_inverted *inverted, struct ms_segment_writer *writer,
                        struct ms_error *err);
