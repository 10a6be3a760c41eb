/* The stored form of a vocabulary, shared by its builder and its readers.
 *
 * Integers are little-endian and have any alignment. The sections follow each other with no
 * padding, and have the checksums of pages.h:
 *
 *   text       The words in byte order, each followed by NUL. They form blocks of whole words; a
 *              block ends with the word that brings it to MS_VOCABULARY_BLOCK bytes or more.
 *   directory  For each block, and once more for the end of the text:
 *                u64 offset in the text, u32 ordinal of the first word
 *   filter     MS_VOCABULARY_ROWS >> s rows of one bit for each block, packed with no padding, low
 *              bit first, where s is ms_filter_shift(). A block's bit is set in row
 *              ms_trigram_row(t) >> s for each three bytes t of its text. A search reads only the
 *              rows of its own trigrams.
 *   stems      For each word and language in which the stem is not the word itself, ascending:
 *                u64 ms_stem_hash() << 32 | ordinal
 *   summary    u64 size of the text, u32 words, u32 blocks, u32 stems, u32 version
 */
#pragma once

#include "engine/vocabulary.h"

enum {
    MS_VOCABULARY_VERSION = 1,
    MS_VOCABULARY_BLOCK = 1024,
    MS_VOCABULARY_SMALL_BLOCKS = 2048,
    MS_VOCABULARY_ROW_BITS = 12,
    MS_VOCABULARY_ROWS = 1 << MS_VOCABULARY_ROW_BITS,
    MS_VOCABULARY_DIRECTORY_ENTRY = 12,
    MS_VOCABULARY_SUMMARY = 24,
};

static inline uint32_t ms_trigram_row(const char *text)
{
    const uint8_t *bytes = (const uint8_t *)text;
    uint32_t trigram = bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16;
    return (trigram * UINT32_C(0x9e3779b1)) >> (32 - MS_VOCABULARY_ROW_BITS);
}

/* A small vocabulary is quick to scan, so its filter is coarser and takes a quarter of the space.
 */
static inline unsigned ms_filter_shift(uint32_t block_count)
{
    return block_count <= MS_VOCABULARY_SMALL_BLOCKS ? 2 : 0;
}

static inline uint32_t ms_stem_hash(const struct ms_stem *stem)
{
    return (uint32_t)ms_hash(stem->text, stem->len, stem->language);
}

/* The word as a stemmer takes it. Its text is NULL if it has no stems. */
static inline struct ms_word ms_word_to_stem(const char *text, size_t len)
{
    size_t mark = text[0] == MS_WORD_ACCENTED;
    if (!ms_stemmer_accepts(text + mark, len - mark))
        return (struct ms_word){};
    return (struct ms_word){.text = text + mark, .len = len - mark};
}

/* Verifies a block and puts the cursor before its first word. */
enum ms_status ms_vocabulary_enter(struct ms_vocabulary_cursor *cursor, uint32_t block,
                                   struct ms_error *err);

/* The word with the ordinal. */
enum ms_status ms_vocabulary_word(const struct ms_vocabulary *vocabulary, uint32_t ordinal,
                                  struct ms_word *word_r, struct ms_error *err);
