/* Writes the format of vocabulary_format.h. */
#include "base/sort.h"
#include "engine/vocabulary_format.h"

enum {
    ROW_WORDS = MS_VOCABULARY_ROWS / 64
};

struct ms_vocabulary_builder {
    struct ms_stemmer *stemmer;
    struct ms_page_writer out;
    uint32_t word_count;
    uint32_t block_count;
    uint64_t text_size; /* of the finished blocks */
    GString *block;

    /* The sections that follow the text: */
    GString *directory;
    GArray *rows;  /* of uint64_t: for each block, a bitmap of the filter rows that it is in */
    GArray *stems; /* of struct ms_sortable: a hash and an ordinal */
};

static void add_directory_entry(struct ms_vocabulary_builder *builder)
{
    ms_put_u64(builder->directory, builder->text_size);
    ms_put_u32(builder->directory, builder->word_count);
}

struct ms_vocabulary_builder *ms_vocabulary_builder_new(struct ms_stemmer *stemmer, GString *out)
{
    struct ms_vocabulary_builder *builder = g_new(struct ms_vocabulary_builder, 1);
    *builder = (struct ms_vocabulary_builder){
        .stemmer = stemmer,
        .block = g_string_new(nullptr),
        .directory = g_string_new(nullptr),
        .rows = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .stems = g_array_new(FALSE, FALSE, sizeof(struct ms_sortable)),
    };
    ms_page_writer_init(&builder->out, out);
    add_directory_entry(builder);
    return builder;
}

void ms_vocabulary_builder_free(struct ms_vocabulary_builder **builder)
{
    g_autofree struct ms_vocabulary_builder *old = g_steal_pointer(builder);
    if (old == nullptr)
        return;
    g_string_free(old->block, TRUE);
    g_string_free(old->directory, TRUE);
    g_array_unref(old->rows);
    g_array_unref(old->stems);
    ms_page_writer_clear(&old->out);
}

static void end_block(struct ms_vocabulary_builder *builder)
{
    GString *block = builder->block;
    uint64_t rows[ROW_WORDS] = {};
    for (size_t i = 0; i + 3 <= block->len; i++) {
        uint32_t row = ms_trigram_row(block->str + i);
        rows[row / 64] |= UINT64_C(1) << (row % 64);
    }
    g_array_append_vals(builder->rows, rows, ROW_WORDS);

    ms_page_writer_add(&builder->out, block->str, block->len);
    builder->text_size += block->len;
    builder->block_count++;
    add_directory_entry(builder);
    g_string_truncate(block, 0);
}

static void add_stems(struct ms_vocabulary_builder *builder, const char *word, size_t len)
{
    struct ms_word form = ms_word_to_stem(word, len);
    if (form.text == nullptr)
        return;
    for (uint32_t language = 0; language < ms_stemmer_count(builder->stemmer); language++) {
        struct ms_stem stem = ms_stemmer_stem_once(builder->stemmer, language, form.text, form.len);
        if (ms_word_compare(stem.text, stem.len, word, len) == 0)
            continue;
        struct ms_sortable entry = {ms_stem_hash(&stem), builder->word_count};
        g_array_append_val(builder->stems, entry);
    }
}

void ms_vocabulary_builder_add(struct ms_vocabulary_builder *builder, const char *word, size_t len)
{
    add_stems(builder, word, len);
    ms_put_fixed(builder->block, word, len);
    g_string_append_c(builder->block, '\0');
    builder->word_count++;
    if (builder->block->len >= MS_VOCABULARY_BLOCK)
        end_block(builder);
}

/* Turns the bitmaps by block into rows, one word of them at a time. */
static void write_filter(struct ms_vocabulary_builder *builder)
{
    size_t count = builder->block_count;
    unsigned shift = ms_filter_shift(builder->block_count);
    size_t size = count * (sizeof(uint64_t) >> shift);
    g_autofree uint8_t *filter = g_malloc(size + 1);
    for (size_t word = 0; word < ROW_WORDS; word++) {
        memset(filter, 0, size);
        for (size_t block = 0; block < count; block++) {
            uint64_t rows = g_array_index(builder->rows, uint64_t, block *ROW_WORDS + word);
            for (; rows != 0; rows &= rows - 1) {
                size_t bit = ((size_t)__builtin_ctzll(rows) >> shift) * count + block;
                filter[bit / 8] |= (uint8_t)(1U << (bit % 8));
            }
        }
        ms_page_writer_add(&builder->out, filter, size);
    }
}

static void write_stems(struct ms_vocabulary_builder *builder)
{
    struct ms_sortable *stems = (struct ms_sortable *)builder->stems->data;
    ms_sort_by_key(stems, builder->stems->len);
    for (size_t i = 0; i < builder->stems->len; i++) {
        ms_store_u64(&stems[i].key, stems[i].key << 32 | stems[i].value);
        ms_page_writer_add(&builder->out, &stems[i].key, sizeof stems[i].key);
    }
}

void ms_vocabulary_builder_finish(struct ms_vocabulary_builder *builder)
{
    if (builder->block->len > 0)
        end_block(builder);
    ms_page_writer_add(&builder->out, builder->directory->str, builder->directory->len);
    write_filter(builder);
    write_stems(builder);

    g_autoptr(GString) summary = g_string_new(nullptr);
    ms_put_u64(summary, builder->text_size);
    ms_put_u32(summary, builder->word_count);
    ms_put_u32(summary, builder->block_count);
    ms_put_u32(summary, builder->stems->len);
    ms_put_u32(summary, MS_VOCABULARY_VERSION);
    ms_page_writer_finish(&builder->out, ms_bytes_of(summary));
}
