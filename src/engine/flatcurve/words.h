/* A shard's vocabularies. Each commit adds one with the words of its own messages, so that it costs
 * nothing for the words already there; tidying merges them. A word may be in several. */
#pragma once

#include "engine/blob.h"
#include "engine/flatcurve/shard.h"
#include "engine/vocabulary.h"

/* Appends views of the shard's vocabularies from index `first` on to an array of struct
 * ms_vocabulary. They last until the transaction's next change or end. */
enum ms_status ms_words_open(struct ms_txn *txn, const struct ms_shard *shard, size_t first,
                             GArray *vocabularies, struct ms_error *err);

/* Deletes the shard's vocabularies from index `first` on. The caller stores the record. */
enum ms_status ms_words_delete(struct ms_txn *txn, struct ms_shard *shard, size_t first,
                               struct ms_error *err);

/* A vocabulary on its way into a blob. */
struct ms_words_writer;

struct ms_words_writer *ms_words_writer_new(struct ms_catalog *catalog, struct ms_stemmer *stemmer);
void ms_words_writer_free(struct ms_words_writer **writer);

/* Words come in byte order. */
enum ms_status ms_words_writer_add(struct ms_words_writer *writer, const struct ms_word *word,
                                   struct ms_error *err);
/* Adds the words of all the vocabularies or, if `db` is not NULL, those that it has. */
enum ms_status ms_words_writer_merge(struct ms_words_writer *writer, const GArray *vocabularies,
                                     struct ms_xapian *db, struct ms_error *err);
/* Call it outside any write transaction. */
enum ms_status ms_words_writer_finish(struct ms_words_writer *writer, struct ms_error *err);
/* Makes it the shard's newest vocabulary. The caller stores the record. */
enum ms_status ms_words_writer_publish(struct ms_words_writer *writer, struct ms_txn *txn,
                                       struct ms_shard *shard, struct ms_error *err);

/* The index from which on the shard's vocabularies are due to be merged, or else their count. */
size_t ms_words_due(const struct ms_shard *shard);
