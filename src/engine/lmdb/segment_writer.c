#include "engine/lmdb/segment_writer.h"

#include "engine/blob.h"

enum {
    DRAIN_BYTES = 256 << 10
};

/* A blob, and what has yet to be handed to it. */
struct output {
    struct ms_blob_writer *blob;
    GString *pending;
};

struct ms_segment_writer {
    uint32_t document_count;
    uint32_t term_count;
    struct output words_out;
    struct ms_vocabulary_builder *words;
    struct output postings_out;
    struct ms_page_writer postings;
    GString *sizes;
    GString *groups;

    /* The term in the making: */
    struct ms_list_writer lists[MS_ZONES];
    struct ms_bit_writer entry;
};

static struct output output_new(struct ms_catalog *catalog)
{
    return (struct output){ms_blob_writer_new(catalog), g_string_new(nullptr)};
}

static void output_clear(struct output *output)
{
    ms_blob_writer_free(&output->blob);
    g_string_free(output->pending, TRUE);
}

static enum ms_status drain(struct output *output, size_t threshold, struct ms_error *err)
{
    if (output->pending->len < threshold)
        return MS_OK;
    MS_TRY(ms_blob_writer_append(output->blob, output->pending->str, output->pending->len, err));
    g_string_truncate(output->pending, 0);
    return MS_OK;
}

struct ms_segment_writer *ms_segment_writer_new(const struct ms_engine_env *env,
                                                uint32_t document_count)
{
    struct ms_segment_writer *writer = g_new0(struct ms_segment_writer, 1);
    writer->document_count = document_count;
    writer->words_out = output_new(env->catalog);
    writer->words = ms_vocabulary_builder_new(env->stemmer, writer->words_out.pending);
    writer->postings_out = output_new(env->catalog);
    ms_page_writer_init(&writer->postings, writer->postings_out.pending);
    writer->sizes = g_string_new(nullptr);
    writer->groups = g_string_new(nullptr);
    for (size_t zone = 0; zone < MS_ZONES; zone++)
        writer->lists[zone].document_count = document_count;
    return writer;
}

void ms_segment_writer_free(struct ms_segment_writer **writer)
{
    g_autofree struct ms_segment_writer *done = g_steal_pointer(writer);
    if (done == nullptr)
        return;
    ms_vocabulary_builder_free(&done->words);
    ms_page_writer_clear(&done->postings);
    output_clear(&done->words_out);
    output_clear(&done->postings_out);
    g_string_free(done->sizes, TRUE);
    g_string_free(done->groups, TRUE);
    for (size_t zone = 0; zone < MS_ZONES; zone++)
        ms_list_writer_clear(&done->lists[zone]);
    ms_bit_writer_clear(&done->entry);
}

struct ms_list_writer *ms_segment_writer_lists(struct ms_segment_writer *writer)
{
    return writer->lists;
}

static void join_lists(struct ms_segment_writer *writer, unsigned zones)
{
    struct ms_bit_writer *entry = &writer->entry;
    ms_bit_writer_rewind(entry);
    ms_bit_writer_reserve(entry, MS_ZONES + 1);
    bool has_positions = writer->lists[__builtin_ctz(zones)].has_positions;
    ms_bits_put(entry, zones | (unsigned)has_positions << MS_ZONES, MS_ZONES + 1);
    for (; zones != 0; zones &= zones - 1)
        ms_list_writer_finish(&writer->lists[__builtin_ctz(zones)], (zones & (zones - 1)) == 0,
                              entry);
}

enum ms_status ms_segment_writer_term(struct ms_segment_writer *writer, const struct ms_word *term,
                                      struct ms_error *err)
{
    unsigned zones = 0;
    for (size_t zone = 0; zone < MS_ZONES; zone++)
        zones |= (unsigned)(writer->lists[zone].count > 0) << zone;
    if (zones == 0)
        return MS_OK;
    if (writer->term_count++ % MS_GROUP_TERMS == 0) {
        ms_put_u32(writer->groups, (uint32_t)writer->postings.size);
        ms_put_u32(writer->groups, (uint32_t)writer->sizes->len);
    }
    join_lists(writer, zones);
    size_t size = (writer->entry.size + 7) / 8;
    ms_put_varint(writer->sizes, size);
    ms_page_writer_add(&writer->postings, writer->entry.data, size);
    ms_vocabulary_builder_add(writer->words, term->text, term->len);
    MS_TRY(drain(&writer->words_out, DRAIN_BYTES, err));
    return drain(&writer->postings_out, DRAIN_BYTES, err);
}

static void add_documents(struct ms_segment_writer *writer,
                          const struct ms_segment_document *documents)
{
    size_t count = writer->document_count;
    g_autofree uint8_t *column = g_malloc(count * sizeof(uint64_t) + 1);
    for (size_t i = 0; i < count; i++)
        ms_store_u32(column + i * sizeof(uint32_t), documents[i].number);
    ms_page_writer_add(&writer->postings, column, count * sizeof(uint32_t));
    for (size_t zone = 0; zone < MS_ZONES; zone++) {
        for (size_t i = 0; i < count; i++)
            ms_store_u64(column + i * sizeof(uint64_t), documents[i].zones[zone]);
        ms_page_writer_add(&writer->postings, column, count * sizeof(uint64_t));
    }
}

enum ms_status ms_segment_writer_finish(struct ms_segment_writer *writer,
                                        const struct ms_segment_document *documents,
                                        struct ms_error *err)
{
    g_autoptr(GString) summary = g_string_new(nullptr);
    ms_put_u32(summary, MS_SEGMENT_VERSION);
    ms_put_u32(summary, writer->term_count);
    ms_put_u32(summary, writer->document_count);
    ms_put_u32(summary, (uint32_t)writer->postings.size);
    ms_put_u32(summary, (uint32_t)writer->sizes->len);
    ms_page_writer_add(&writer->postings, writer->sizes->str, writer->sizes->len);
    ms_page_writer_add(&writer->postings, writer->groups->str, writer->groups->len);
    add_documents(writer, documents);
    ms_page_writer_finish(&writer->postings, ms_bytes_of(summary));
    ms_vocabulary_builder_finish(writer->words);

    MS_TRY(drain(&writer->words_out, 0, err));
    MS_TRY(drain(&writer->postings_out, 0, err));
    MS_TRY(ms_blob_writer_finish(writer->words_out.blob, err));
    return ms_blob_writer_finish(writer->postings_out.blob, err);
}

enum ms_status ms_segment_writer_publish(struct ms_segment_writer *writer, struct ms_txn *txn,
                                         uint32_t first, uint32_t last, struct ms_error *err)
{
    struct ms_segment_record record = {
        .first = first,
        .last = last,
        .document_count = writer->document_count,
        .bytes = ms_blob_writer_size(writer->words_out.blob) +
                 ms_blob_writer_size(writer->postings_out.blob),
    };
    MS_TRY(ms_blob_writer_publish(writer->words_out.blob, txn, &record.words_blob, err));
    MS_TRY(ms_blob_writer_publish(writer->postings_out.blob, txn, &record.postings_blob, err));
    return ms_manifest_put(txn, &record, err);
}
