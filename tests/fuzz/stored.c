/* Targets for our own stored formats. An input lacks the checksums and gets right ones, so that it
 * reaches the code behind them. */
#include "daemon/queue/journal_format.h"
#include "engine/lmdb/list.h"
#include "engine/lmdb/match.h"
#include "engine/lmdb/span.h"
#include "engine/vocabulary_format.h"
#include "fuzz/fuzz.h"
#include "query/parse.h"
#include "source/uid_map.h"

enum {
    /* A search takes a bit for each position, and more of them only slow the fuzzer down. */
    ZONE_MAX_POSITIONS = 1 << 16,
    UID_MAP_CHECKED_BYTES = 104,
};

static struct ms_stemmer *english(void)
{
    static struct ms_stemmer *stemmer;
    if (stemmer == nullptr)
        fuzz_assert_ok(ms_stemmer_new((const char *[]){"en", nullptr}, &stemmer, &err));
    return stemmer;
}

/* Takes two parts, the summary and the content of pages.h. The result has no spare room, so that
 * ASan sees a read past its end. */
static GBytes *take_sealed(struct ms_bytes *input)
{
    struct ms_bytes summary = fuzz_take_part(input);
    struct ms_bytes content = fuzz_take_part(input);
    g_autoptr(GString) sealed = g_string_new(nullptr);
    MS_AUTO(ms_page_writer_clear) struct ms_page_writer writer;
    ms_page_writer_init(&writer, sealed);
    ms_page_writer_add(&writer, content.data, content.len);
    ms_page_writer_finish(&writer, summary);
    return g_bytes_new(sealed->str, sealed->len);
}

static void check_word(void *context, const struct ms_word *word, enum ms_fit)
{
    const struct ms_pages *pages = &((const struct ms_vocabulary *)context)->pages;
    const uint8_t *text = (const uint8_t *)word->text;
    g_assert_true(text >= pages->data && text + word->len < pages->data + pages->size);
}

void fuzz_vocabulary(struct ms_bytes input)
{
    g_autoptr(GBytes) sealed = take_sealed(&input);
    struct ms_bytes bytes;
    bytes.data = g_bytes_get_data(sealed, &bytes.len);
    struct ms_vocabulary vocabulary;
    struct ms_error err;
    if (ms_vocabulary_open(bytes, &vocabulary, &err) != MS_OK)
        return;
    (void)ms_vocabulary_check(&vocabulary, &err);
    static const char *const pieces[] = {"e", "in", "the", "example"};
    for (size_t i = 0; i < 4 * G_N_ELEMENTS(pieces); i++) {
        struct ms_pattern pattern = {pieces[i / 4], strlen(pieces[i / 4]), i & 1, i & 2};
        (void)ms_vocabulary_find(&vocabulary, &pattern, check_word, &vocabulary, &err);
    }
    (void)ms_vocabulary_find_stem(&vocabulary, english(), &(struct ms_stem){0, "run", 3},
                                  check_word, &vocabulary, &err);
    struct ms_vocabulary_cursor cursor = {.vocabulary = &vocabulary};
    while (ms_vocabulary_next(&cursor, &err) == MS_OK && cursor.word.text != nullptr)
        check_word(&vocabulary, &cursor.word, MS_FIT_WHOLE);
}

/* The manifest checks the numbers before any search. */
static bool is_worth_searching(const struct ms_segment *segment, uint32_t message_limit)
{
    bool worth = true;
    for (uint32_t i = 0; i < segment->document_count; i++) {
        worth &= ms_segment_number(segment, i) < message_limit;
        for (int zone = 0; zone < MS_ZONES; zone++)
            worth &= ms_segment_length(segment, zone, i) <= ZONE_MAX_POSITIONS;
    }
    return worth;
}

static void search_segment(const struct ms_segment *segment, const struct ms_bitset *wanted)
{
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    fuzz_assert_ok(ms_query_parse("run \"e t\" the e from:example.org subject:\"e t\" \"m: b\"",
                                  &query, &err));
    ms_query_add_stems(query, english());
    g_autoptr(GPtrArray) values = ms_query_values(query);
    MS_AUTO_BITSET struct ms_bitset found = ms_bitset_new(wanted->limit);
    g_autofree float *frequency = g_new0(float, wanted->limit);
    struct ms_match match = {.wanted = wanted, .definite = found, .frequency = frequency};
    struct ms_error err;
    for (guint i = 0; i < values->len; i++)
        (void)ms_segment_match(segment, values->pdata[i], english(), &match, &err);
    g_autofree uint32_t *widths = g_new0(uint32_t, wanted->limit);
    struct ms_spans spans = {(const struct ms_value *const *)values->pdata, 3, wanted, widths};
    (void)ms_segment_spans(segment, english(), &spans, &err);
}

void fuzz_segment(struct ms_bytes input)
{
    g_autoptr(GBytes) words = take_sealed(&input);
    g_autoptr(GBytes) postings = take_sealed(&input);
    struct ms_segment segment;
    struct ms_error err;
    if (ms_segment_open(words, postings, &segment, &err) != MS_OK)
        return;
    (void)ms_lists_check(&segment, &err);
    MS_AUTO_BITSET struct ms_bitset wanted = ms_bitset_new(segment.document_count);
    for (uint32_t i = 0; i < wanted.limit; i++)
        ms_bitset_add(&wanted, i);
    if (is_worth_searching(&segment, wanted.limit))
        search_segment(&segment, &wanted);
    ms_segment_close(&segment);
}

static void rewrite_entry(void *, const struct ms_journal_entry *entry)
{
    g_string_free(ms_journal_record(1, entry), TRUE);
}

/* Each part is the body of a record, but for the last, which is added as it is. */
void fuzz_journal(struct ms_bytes input)
{
    g_autoptr(GString) file = g_string_new(MS_JOURNAL_HEADER);
    struct ms_bytes part = fuzz_take_part(&input);
    for (; input.len > 0; part = fuzz_take_part(&input)) {
        ms_put_bytes(file, part.data, part.len);
        ms_put_u32(file, (uint32_t)ms_hash(part.data, part.len, 0));
    }
    g_string_append_len(file, (const char *)part.data, (gssize)part.len);
    struct ms_error err;
    (void)ms_journal_read(fuzz_write("journal", ms_bytes_of(file)), rewrite_entry, nullptr, &err);
}

/* Only the header is sealed: the records are decoded before their checksum is compared. */
void fuzz_uid_map(struct ms_bytes input)
{
    g_autoptr(GString) file = g_string_new_len((const char *)input.data, (gssize)input.len);
    if (file->len >= UID_MAP_CHECKED_BYTES + sizeof(uint64_t))
        ms_store_u64(file->str + UID_MAP_CHECKED_BYTES,
                     ms_hash(file->str, UID_MAP_CHECKED_BYTES, 0));
    MS_AUTO(ms_uid_map_clear) struct ms_uid_map map;
    ms_uid_map_init(&map, fuzz_dir(), "folder");
    fuzz_write(strrchr(map.path, '/') + 1, ms_bytes_of(file));
    /* A damaged map starts again, so none is an error. */
    fuzz_assert_ok(ms_uid_map_lock(&map, &err));
}
