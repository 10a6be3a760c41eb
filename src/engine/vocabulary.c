/* Opens a vocabulary, verifies its pages and walks its words. */
#include "engine/vocabulary_format.h"

#define damaged(err, what) ms_fail((err), MS_CORRUPT, "damaged vocabulary: %s", (what))

int ms_word_compare(const char *a, size_t a_len, const char *b, size_t b_len)
{
    int order = memcmp(a, b, MIN(a_len, b_len));
    return order != 0 ? order : (a_len > b_len) - (a_len < b_len);
}

enum ms_status ms_vocabulary_open(struct ms_bytes bytes, struct ms_vocabulary *vocabulary_r,
                                  struct ms_error *err)
{
    struct ms_vocabulary v;
    struct ms_reader reader;
    MS_TRY(ms_pages_open(bytes, MS_VOCABULARY_SUMMARY, &v.pages, &reader, err));
    v.directory = ms_read_u64(&reader);
    v.word_count = ms_read_u32(&reader);
    v.block_count = ms_read_u32(&reader);
    v.stem_count = ms_read_u32(&reader);
    if (ms_read_u32(&reader) != MS_VOCABULARY_VERSION)
        return damaged(err, "unknown version");

    v.filter = v.directory + ((uint64_t)v.block_count + 1) * MS_VOCABULARY_DIRECTORY_ENTRY;
    v.stems = v.filter +
              (uint64_t)v.block_count * (MS_VOCABULARY_ROWS / 8 >> ms_filter_shift(v.block_count));
    if (v.directory > bytes.len || v.stems + v.stem_count * sizeof(uint64_t) != v.pages.size)
        return damaged(err, "wrong size");
    *vocabulary_r = v;
    return MS_OK;
}

enum ms_status ms_vocabulary_check(const struct ms_vocabulary *vocabulary, struct ms_error *err)
{
    return ms_pages_verify(&vocabulary->pages, 0, vocabulary->pages.size, err);
}

struct block {
    uint64_t start, end;
    uint32_t first_ordinal;
};

static enum ms_status read_directory(const struct ms_vocabulary *vocabulary, uint32_t number,
                                     struct block *block_r, struct ms_error *err)
{
    const uint64_t size = MS_VOCABULARY_DIRECTORY_ENTRY;
    uint64_t offset = vocabulary->directory + number * size;
    MS_TRY(ms_pages_verify(&vocabulary->pages, offset, 2 * size, err));
    const uint8_t *entry = vocabulary->pages.data + offset;
    *block_r = (struct block){
        .start = ms_load_u64(entry),
        .first_ordinal = ms_load_u32(entry + sizeof(uint64_t)),
        .end = ms_load_u64(entry + size),
    };
    if (block_r->start >= block_r->end || block_r->end > vocabulary->directory ||
        vocabulary->pages.data[block_r->end - 1] != '\0')
        return damaged(err, "bad block");
    return MS_OK;
}

enum ms_status ms_vocabulary_enter(struct ms_vocabulary_cursor *cursor, uint32_t block,
                                   struct ms_error *err)
{
    const struct ms_vocabulary *vocabulary = cursor->vocabulary;
    struct block found;
    MS_TRY(read_directory(vocabulary, block, &found, err));
    MS_TRY(ms_pages_verify(&vocabulary->pages, found.start, found.end - found.start, err));
    cursor->next = (const char *)vocabulary->pages.data + found.start;
    cursor->end = (const char *)vocabulary->pages.data + found.end;
    cursor->next_ordinal = found.first_ordinal;
    cursor->next_block = block + 1;
    return MS_OK;
}

enum ms_status ms_vocabulary_next(struct ms_vocabulary_cursor *cursor, struct ms_error *err)
{
    cursor->word = (struct ms_word){};
    if (cursor->next == cursor->end) {
        if (cursor->next_block == cursor->vocabulary->block_count)
            return MS_OK;
        MS_TRY(ms_vocabulary_enter(cursor, cursor->next_block, err));
    }
    cursor->word = (struct ms_word){cursor->next, strlen(cursor->next), cursor->next_ordinal++};
    cursor->next += cursor->word.len + 1;
    return MS_OK;
}

enum ms_status ms_vocabulary_word(const struct ms_vocabulary *vocabulary, uint32_t ordinal,
                                  struct ms_word *word_r, struct ms_error *err)
{
    struct ms_vocabulary_cursor cursor = {.vocabulary = vocabulary};
    for (uint32_t high = vocabulary->block_count; high - cursor.next_block > 1;) {
        uint32_t middle = cursor.next_block + (high - cursor.next_block) / 2;
        struct block block;
        MS_TRY(read_directory(vocabulary, middle, &block, err));
        if (block.first_ordinal <= ordinal)
            cursor.next_block = middle;
        else
            high = middle;
    }
    do {
        MS_TRY(ms_vocabulary_next(&cursor, err));
        if (cursor.word.text == nullptr)
            return damaged(err, "a stem names no word");
    } while (cursor.word.ordinal != ordinal);
    *word_r = cursor.word;
    return MS_OK;
}

static int compare_words(const struct ms_word *a, const struct ms_word *b)
{
    return ms_word_compare(a->text, a->len, b->text, b->len);
}

/* Callers merge a handful at a time, so a heap would not pay. */
struct ms_word ms_vocabulary_lowest(const struct ms_vocabulary_cursor *cursors, size_t count)
{
    struct ms_word lowest = {};
    for (size_t i = 0; i < count; i++) {
        const struct ms_word *word = &cursors[i].word;
        if (word->text != nullptr && (lowest.text == nullptr || compare_words(word, &lowest) < 0))
            lowest = *word;
    }
    return lowest;
}

bool ms_vocabulary_stands_on(const struct ms_vocabulary_cursor *cursor, const struct ms_word *word)
{
    return cursor->word.len == word->len && memcmp(cursor->word.text, word->text, word->len) == 0;
}

enum ms_status ms_vocabulary_merge(const struct ms_vocabulary *vocabularies, size_t count,
                                   ms_merged_word_fn *visit, void *context, struct ms_error *err)
{
    g_autofree struct ms_vocabulary_cursor *cursors = g_new0(struct ms_vocabulary_cursor, count);
    for (size_t i = 0; i < count; i++) {
        cursors[i].vocabulary = &vocabularies[i];
        MS_TRY(ms_vocabulary_next(&cursors[i], err));
    }
    for (struct ms_word word; (word = ms_vocabulary_lowest(cursors, count)).text != nullptr;) {
        MS_TRY(visit(context, &word, cursors, err));
        for (size_t i = 0; i < count; i++) {
            if (ms_vocabulary_stands_on(&cursors[i], &word))
                MS_TRY(ms_vocabulary_next(&cursors[i], err));
        }
    }
    return MS_OK;
}
