/* Finds a vocabulary's words by prefix, by any other piece, and by stem. */
#include "base/block.h"
#include "base/cpu.h"
#include "engine/vocabulary_format.h"

enum {
    MAX_TRIGRAMS = 16, /* more than this rule out hardly another block */
    SHORT_NEEDLE = 64,
    STRIDE = 64,
    BLOCKS_AT_ONCE = 56,
};

struct search {
    const struct ms_vocabulary *vocabulary;
    const struct ms_pattern *pattern;
    ms_word_fn *visit;
    void *context;
};

static bool starts_with(const char *word, size_t len, const struct ms_pattern *pattern)
{
    return len >= pattern->len && memcmp(word, pattern->text, pattern->len) == 0;
}

static enum ms_fit fit_in(const char *word, size_t len, const struct ms_pattern *pattern)
{
    if (len == pattern->len)
        return MS_FIT_WHOLE;
    return !pattern->at_end && starts_with(word, len, pattern) ? MS_FIT_PREFIX : MS_FIT_INFIX;
}

bool ms_pattern_matches(const struct ms_pattern *pattern, const char *word, size_t len,
                        enum ms_fit *fit_r)
{
    if (len < pattern->len)
        return false;
    bool matches;
    if (pattern->at_start)
        matches = starts_with(word, len, pattern) && (!pattern->at_end || len == pattern->len);
    else if (pattern->at_end)
        matches = starts_with(word + len - pattern->len, pattern->len, pattern);
    else
        matches = memmem(word, len, pattern->text, pattern->len) != nullptr;
    if (matches)
        *fit_r = fit_in(word, len, pattern);
    return matches;
}

static void report(const struct search *search, const struct ms_word *word)
{
    if (word->text[0] != MS_WORD_ACCENTED)
        search->visit(search->context, word, fit_in(word->text, word->len, search->pattern));
}

/* Puts the cursor on the first word that is not below the pattern. */
static enum ms_status seek(struct ms_vocabulary_cursor *cursor, const struct ms_pattern *pattern,
                           struct ms_error *err)
{
    for (uint32_t high = cursor->vocabulary->block_count; high - cursor->next_block > 1;) {
        uint32_t middle = cursor->next_block + (high - cursor->next_block) / 2;
        struct ms_vocabulary_cursor probe = *cursor;
        MS_TRY(ms_vocabulary_enter(&probe, middle, err));
        if (ms_word_compare(probe.next, strlen(probe.next), pattern->text, pattern->len) <= 0)
            cursor->next_block = middle;
        else
            high = middle;
    }
    const struct ms_word *word = &cursor->word;
    do {
        MS_TRY(ms_vocabulary_next(cursor, err));
    } while (word->text != nullptr &&
             ms_word_compare(word->text, word->len, pattern->text, pattern->len) < 0);
    return MS_OK;
}

static enum ms_status find_by_start(const struct search *search, struct ms_error *err)
{
    struct ms_vocabulary_cursor cursor = {.vocabulary = search->vocabulary};
    const struct ms_word *word = &cursor.word;
    MS_TRY(seek(&cursor, search->pattern, err));
    enum ms_fit fit;
    while (word->text != nullptr &&
           ms_pattern_matches(search->pattern, word->text, word->len, &fit)) {
        report(search, word);
        MS_TRY(ms_vocabulary_next(&cursor, err));
    }
    return MS_OK;
}

static uint32_t count_words(const char *text, const char *end)
{
    const uint64_t low_bits = UINT64_C(0x7f7f7f7f7f7f7f7f);
    uint32_t count = 0;
    for (; end - text >= 8; text += 8) {
        uint64_t bytes = ms_load_u64(text);
        uint64_t one_per_nul = ~(((bytes & low_bits) + low_bits) | bytes | low_bits) >> 7;
        count += (uint32_t)((one_per_nul * UINT64_C(0x0101010101010101)) >> 56);
    }
    for (; text < end; text++)
        count += *text == '\0';
    return count;
}

/* What a scan looks for, and three of its bytes that rule out most places. */
struct needle {
    const char *text;
    size_t len;
    size_t probes[3];
};

/* The characters of one script differ in their last bytes. */
static struct needle needle_of(const GString *text)
{
    struct needle needle = {text->str, text->len, {0, text->len / 2, text->len - 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(needle.probes); i++) {
        while ((text->str[needle.probes[i] + 1] & 0xc0) == 0x80)
            needle.probes[i]++;
    }
    return needle;
}

static ms_block probe(const char *text, const struct needle *needle, size_t index)
{
    size_t at = needle->probes[index];
    return ms_block_load(text + at, MS_BLOCK_BYTES) == needle->text[at];
}

/* A bit for each of the STRIDE places from `text` on where the needle's probes agree. */
static uint64_t likely_places(const char *text, const struct needle *needle)
{
    ms_block found[STRIDE / MS_BLOCK_BYTES];
    ms_block any = {};
#pragma GCC unroll 4
    for (size_t i = 0; i < G_N_ELEMENTS(found); i++, text += MS_BLOCK_BYTES) {
        found[i] = probe(text, needle, 0) & probe(text, needle, 1) & probe(text, needle, 2);
        any |= found[i];
    }
    if (G_LIKELY(ms_block_bits(any) == 0))
        return 0;
    uint64_t places = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < G_N_ELEMENTS(found); i++)
        places |= (uint64_t)ms_block_bits(found[i]) << i * MS_BLOCK_BYTES;
    return places;
}

/* As memmem(), whose tables suit long needles; for a short one this is several times faster. It
 * reads up to STRIDE bytes past the end, and a vocabulary's filter alone is longer than that. */
MS_HOT_LOOP
static const char *find_needle(const char *text, const char *end, const struct needle *needle)
{
    size_t last = needle->len - 1;
    if (needle->len > SHORT_NEEDLE)
        return memmem(text, (size_t)(end - text), needle->text, needle->len);
    for (; end - text > (ptrdiff_t)last; text += STRIDE) {
        for (uint64_t places = likely_places(text, needle); places != 0; places &= places - 1) {
            const char *hit = text + __builtin_ctzll(places);
            if (hit + last < end && memcmp(hit, needle->text, needle->len) == 0)
                return hit;
        }
    }
    return nullptr;
}

static enum ms_status scan_block(const struct search *search, uint32_t block,
                                 const struct needle *needle, struct ms_error *err)
{
    struct ms_vocabulary_cursor cursor = {.vocabulary = search->vocabulary};
    MS_TRY(ms_vocabulary_enter(&cursor, block, err));
    const char *hit;
    while ((hit = find_needle(cursor.next, cursor.end, needle)) != nullptr) {
        const char *before = memrchr(cursor.next, '\0', (size_t)(hit - cursor.next));
        if (before != nullptr) {
            cursor.next_ordinal += count_words(cursor.next, before + 1);
            cursor.next = before + 1;
        }
        MS_TRY(ms_vocabulary_next(&cursor, err));
        report(search, &cursor.word);
    }
    return MS_OK;
}

/* A bit for each of the BLOCKS_AT_ONCE blocks from `first` on that is in all the rows. */
static uint64_t filter_blocks(const struct ms_vocabulary *vocabulary, const uint64_t *rows,
                              size_t count, uint32_t first)
{
    const uint8_t *filter = vocabulary->pages.data + vocabulary->filter;
    uint64_t blocks = (UINT64_C(1) << MIN(BLOCKS_AT_ONCE, vocabulary->block_count - first)) - 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t bit = rows[i] + first;
        blocks &= ms_load_u64(filter + bit / 8) >> bit % 8;
    }
    return blocks;
}

static enum ms_status find_by_scan(const struct search *search, struct ms_error *err)
{
    const struct ms_vocabulary *vocabulary = search->vocabulary;
    g_autoptr(GString) sought =
        g_string_new_len(search->pattern->text, (gssize)search->pattern->len);
    if (search->pattern->at_end)
        g_string_append_c(sought, '\0');
    const struct needle needle = needle_of(sought);

    uint64_t rows[MAX_TRIGRAMS]; /* the first bit of each */
    size_t trigrams = MAX(needle.len, 2) - 2;
    size_t count = MIN(trigrams, MAX_TRIGRAMS);
    for (size_t i = 0; i < count; i++) {
        const char *trigram = needle.text + i * trigrams / count;
        rows[i] = (uint64_t)(ms_trigram_row(trigram) >> ms_filter_shift(vocabulary->block_count)) *
                  vocabulary->block_count;
        MS_TRY(ms_pages_verify(&vocabulary->pages, vocabulary->filter + rows[i] / 8,
                               (rows[i] % 8 + vocabulary->block_count + 7) / 8, err));
    }
    for (uint32_t first = 0; first < vocabulary->block_count; first += BLOCKS_AT_ONCE) {
        for (uint64_t blocks = filter_blocks(vocabulary, rows, count, first); blocks != 0;
             blocks &= blocks - 1)
            MS_TRY(scan_block(search, first + (uint32_t)__builtin_ctzll(blocks), &needle, err));
    }
    return MS_OK;
}

enum ms_status ms_vocabulary_find(const struct ms_vocabulary *vocabulary,
                                  const struct ms_pattern *pattern, ms_word_fn *visit,
                                  void *context, struct ms_error *err)
{
    struct search search = {vocabulary, pattern, visit, context};
    return pattern->at_start ? find_by_start(&search, err) : find_by_scan(&search, err);
}

struct stem_search {
    struct ms_stemmer *stemmer;
    const struct ms_stem *stem;
    ms_word_fn *visit;
    void *context;
};

static void report_if_same_stem(void *context, const struct ms_word *word, enum ms_fit fit)
{
    (void)fit;
    const struct stem_search *search = context;
    struct ms_word form = ms_word_to_stem(word->text, word->len);
    if (form.text == nullptr)
        return;
    const struct ms_stem *sought = search->stem;
    struct ms_stem stem = ms_stemmer_stem(search->stemmer, sought->language, form.text, form.len);
    if (ms_word_compare(stem.text, stem.len, sought->text, sought->len) == 0)
        search->visit(search->context, word, MS_FIT_STEM);
}

static enum ms_status read_stem(const struct ms_vocabulary *vocabulary, uint32_t index,
                                uint64_t *entry_r, struct ms_error *err)
{
    uint64_t offset = vocabulary->stems + index * sizeof *entry_r;
    *entry_r = ms_load_u64(vocabulary->pages.data + offset);
    return ms_pages_verify(&vocabulary->pages, offset, sizeof *entry_r, err);
}

enum ms_status ms_vocabulary_find_stem(const struct ms_vocabulary *vocabulary,
                                       struct ms_stemmer *stemmer, const struct ms_stem *stem,
                                       ms_word_fn *visit, void *context, struct ms_error *err)
{
    struct stem_search search = {stemmer, stem, visit, context};
    /* The table leaves out the words that are their own stem. */
    struct ms_pattern itself = {stem->text, stem->len, .at_start = true, .at_end = true};
    MS_TRY(ms_vocabulary_find(vocabulary, &itself, report_if_same_stem, &search, err));

    uint32_t hash = ms_stem_hash(stem);
    uint32_t index = 0;
    uint64_t entry;
    for (uint32_t high = vocabulary->stem_count; index < high;) {
        uint32_t middle = index + (high - index) / 2;
        MS_TRY(read_stem(vocabulary, middle, &entry, err));
        if (entry >> 32 < hash)
            index = middle + 1;
        else
            high = middle;
    }
    for (; index < vocabulary->stem_count; index++) {
        MS_TRY(read_stem(vocabulary, index, &entry, err));
        if (entry >> 32 != hash)
            break;
        struct ms_word word;
        MS_TRY(ms_vocabulary_word(vocabulary, (uint32_t)entry, &word, err));
        report_if_same_stem(&search, &word, MS_FIT_STEM);
    }
    return MS_OK;
}
