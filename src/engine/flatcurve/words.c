/* Vocabularies as blobs that a shard's record names. */
#include "engine/flatcurve/words.h"

#include "engine/flatcurve/terms.h"

enum {
    DRAIN_BYTES = 64 * 1024,
    MERGE_WIDTH = 4, /* vocabularies of like size that start a merge */
};

struct ms_words_writer {
    struct ms_vocabulary_builder *builder;
    GString *bytes;
    struct ms_blob_writer *blob;
};

static const struct ms_shard_vocabulary *vocabulary_at(const struct ms_shard *shard, size_t index)
{
    return &g_array_index(shard->vocabularies, struct ms_shard_vocabulary, index);
}

enum ms_status ms_words_open(struct ms_txn *txn, const struct ms_shard *shard, size_t first,
                             GArray *vocabularies, struct ms_error *err)
{
    for (size_t i = first; i < shard->vocabularies->len; i++) {
        struct ms_bytes bytes;
        struct ms_vocabulary vocabulary;
        MS_TRY(ms_blob_read(txn, vocabulary_at(shard, i)->blob, &bytes, err));
        MS_TRY(ms_vocabulary_open(bytes, &vocabulary, err));
        g_array_append_val(vocabularies, vocabulary);
    }
    return MS_OK;
}

enum ms_status ms_words_delete(struct ms_txn *txn, struct ms_shard *shard, size_t first,
                               struct ms_error *err)
{
    for (size_t i = first; i < shard->vocabularies->len; i++)
        MS_TRY(ms_blob_delete(txn, vocabulary_at(shard, i)->blob, err));
    g_array_set_size(shard->vocabularies, (guint)first);
    return MS_OK;
}

struct ms_words_writer *ms_words_writer_new(struct ms_catalog *catalog, struct ms_stemmer *stemmer)
{
    struct ms_words_writer *writer = g_new(struct ms_words_writer, 1);
    writer->bytes = g_string_new(nullptr);
    writer->builder = ms_vocabulary_builder_new(stemmer, writer->bytes);
    writer->blob = ms_blob_writer_new(catalog);
    return writer;
}

void ms_words_writer_free(struct ms_words_writer **writer)
{
    g_autofree struct ms_words_writer *old = g_steal_pointer(writer);
    if (old == nullptr)
        return;
    ms_vocabulary_builder_free(&old->builder);
    g_string_free(old->bytes, TRUE);
    ms_blob_writer_free(&old->blob);
}

static enum ms_status drain(struct ms_words_writer *writer, struct ms_error *err)
{
    MS_TRY(ms_blob_writer_append(writer->blob, writer->bytes->str, writer->bytes->len, err));
    g_string_truncate(writer->bytes, 0);
    return MS_OK;
}

enum ms_status ms_words_writer_add(struct ms_words_writer *writer, const struct ms_word *word,
                                   struct ms_error *err)
{
    ms_vocabulary_builder_add(writer->builder, word->text, word->len);
    return writer->bytes->len < DRAIN_BYTES ? MS_OK : drain(writer, err);
}

struct merge {
    struct ms_words_writer *writer;
    struct ms_xapian *db;
};

static enum ms_status merge_word(void *context, const struct ms_word *word,
                                 const struct ms_vocabulary_cursor *cursors, struct ms_error *err)
{
    (void)cursors;
    const struct merge *merge = context;
    bool in_use = true;
    if (merge->db != nullptr) {
        struct ms_term_digest digest;
        struct ms_word term = ms_term_stored(word->text, word->len, &digest);
        MS_TRY(ms_xapian_has_term(merge->db, term.text, term.len, &in_use, err));
    }
    return in_use ? ms_words_writer_add(merge->writer, word, err) : MS_OK;
}

enum ms_status ms_words_writer_merge(struct ms_words_writer *writer, const GArray *vocabularies,
                                     struct ms_xapian *db, struct ms_error *err)
{
    struct merge merge = {writer, db};
    return ms_vocabulary_merge(&g_array_index(vocabularies, struct ms_vocabulary, 0),
                               vocabularies->len, merge_word, &merge, err);
}

enum ms_status ms_words_writer_finish(struct ms_words_writer *writer, struct ms_error *err)
{
    ms_vocabulary_builder_finish(writer->builder);
    MS_TRY(drain(writer, err));
    return ms_blob_writer_finish(writer->blob, err);
}

enum ms_status ms_words_writer_publish(struct ms_words_writer *writer, struct ms_txn *txn,
                                       struct ms_shard *shard, struct ms_error *err)
{
    struct ms_shard_vocabulary vocabulary = {.size = ms_blob_writer_size(writer->blob)};
    MS_TRY(ms_blob_writer_publish(writer->blob, txn, &vocabulary.blob, err));
    g_array_append_val(shard->vocabularies, vocabulary);
    return MS_OK;
}

/* A vocabulary joins a merge once the newer ones have half its size. So a word is rewritten, and a
 * search meets a vocabulary, a logarithmic number of times. */
size_t ms_words_due(const struct ms_shard *shard)
{
    size_t count = shard->vocabularies->len;
    size_t due = count;
    uint64_t newer = 0;
    for (size_t i = count; i-- > 0;) {
        uint64_t size = vocabulary_at(shard, i)->size;
        if (count - i >= MERGE_WIDTH && size <= 2 * newer)
            due = i;
        newer += size;
    }
    return due;
}
