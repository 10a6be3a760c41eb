#include "engine/lmdb/flush.h"

#include "base/cpu.h"
#include "base/huge_pages.h"

enum {
    /* In the term table, the inverter and the arrays below. */
    BYTES_PER_TERM = 112,
    /* Nearly every access here misses the cache, so each is announced this many steps before. */
    AHEAD = 16,
    SHORT_POSITIONS = 32,
};

/* A posting in its place in its list. */
struct sorted_posting {
    uint32_t document;
    uint32_t frequency;
    uint32_t positions; /* their bits if at most SHORT_POSITIONS, or else their offset */
};

struct flush {
    const struct ms_inverted *inverted;
    uint32_t *order; /* of the terms */
    uint32_t *ends;  /* by list: where it ends in `postings`; it starts where the last one ends */
    struct sorted_posting *postings;
    struct ms_segment_document *documents;
};

static void flush_clear(struct flush *flush)
{
    g_free(flush->order);
    g_free(flush->ends);
    g_free(flush->postings);
    g_free(flush->documents);
}

size_t ms_flush_memory(const struct ms_inverted *inverted)
{
    return inverted->posting_count * (sizeof(struct ms_posting) + sizeof(struct sorted_posting)) +
           inverted->positions.size / 8 + ms_term_table_bytes(inverted->terms) +
           (size_t)ms_term_table_count(inverted->terms) * BYTES_PER_TERM;
}

static const struct ms_inverted_document *document_at(const struct flush *flush, uint32_t index)
{
    return &g_array_index(flush->inverted->documents, struct ms_inverted_document, index);
}

/* Leaves in `ends` where each list starts, with the terms in their final order. */
static void lay_out_lists(struct flush *flush)
{
    const struct ms_inverted *inverted = flush->inverted;
    uint32_t term_count = ms_term_table_count(inverted->terms);
    flush->ends = g_new0(uint32_t, (size_t)term_count * MS_ZONES);
    ms_prefer_huge_pages(flush->ends, (size_t)term_count * MS_ZONES * sizeof *flush->ends);
    const struct ms_posting *postings = inverted->postings;
    for (size_t i = 0; i < inverted->posting_count; i++)
        flush->ends[postings[i].list]++;
    for (uint32_t i = 0, start = 0; i < term_count; i++) {
        uint32_t *lists = &flush->ends[(size_t)flush->order[i] * MS_ZONES];
        for (size_t zone = 0; zone < MS_ZONES; zone++) {
            uint32_t count = lists[zone];
            lists[zone] = start;
            start += count;
        }
    }
}

MS_HOT_LOOP
static void sort_postings(struct flush *flush)
{
    const struct ms_inverted *inverted = flush->inverted;
    const struct ms_posting *postings = inverted->postings;
    size_t count = inverted->posting_count;
    struct sorted_posting *sorted = flush->postings = g_new(struct sorted_posting, count + AHEAD);
    ms_prefer_huge_pages(sorted, count * sizeof *sorted);
    memset(sorted + count, 0, AHEAD * sizeof *sorted);
    uint32_t *ends = flush->ends;
    uint32_t offset = 0;
    for (uint32_t index = 0, i = 0; index < inverted->documents->len; index++) {
        const struct ms_inverted_document document = *document_at(flush, index);
        for (; i < document.postings_end; i++) {
            if (i + 2 * AHEAD < count) {
                __builtin_prefetch(&ends[postings[i + 2 * AHEAD].list]);
                __builtin_prefetch(&sorted[ends[postings[i + AHEAD].list]], 1);
            }
            struct ms_posting posting = postings[i];
            uint32_t positions = 0;
            if (posting.frequency > 0) {
                uint32_t length = document.lengths[posting.list % MS_ZONES];
                uint32_t size = (uint32_t)ms_positions_size(posting.frequency, length);
                uint32_t bits = (uint32_t)ms_bits_peek(inverted->positions.data, offset);
                positions = bits ^ ((bits ^ offset) & -(uint32_t)(size > SHORT_POSITIONS));
                offset += size;
            }
            sorted[ends[posting.list]++] =
                (struct sorted_posting){index, posting.frequency, positions};
        }
    }
}

static void describe_documents(struct flush *flush)
{
    uint32_t count = flush->inverted->documents->len;
    flush->documents = g_new0(struct ms_segment_document, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        flush->documents[i].number = i;
        for (size_t zone = 0; zone < MS_ZONES; zone++)
            flush->documents[i].zones[zone] = (uint64_t)document_at(flush, i)->lengths[zone]
                                              << MS_LETTER_BITS;
    }
}

MS_HOT_LOOP
static void write_list(const struct flush *flush, struct ms_segment_writer *writer,
                       enum ms_rank_zone zone, const struct sorted_posting *postings,
                       uint32_t count, uint64_t letters)
{
    struct ms_list_writer *list = ms_segment_writer_list(writer, zone);
    const uint8_t *positions = flush->inverted->positions.data;
    for (const struct sorted_posting *posting = postings; posting < postings + count; posting++) {
        __builtin_prefetch(positions +
                           (posting[AHEAD].frequency > 2 ? posting[AHEAD].positions / 8 : 0));
        ms_list_writer_add(list, posting->document, posting->frequency);
        if (posting->frequency == 0)
            continue;
        uint64_t *summary = &flush->documents[posting->document].zones[zone];
        *summary |= letters;
        uint64_t size =
            ms_positions_size(posting->frequency, (uint32_t)(*summary >> MS_LETTER_BITS));
        ms_bit_writer_reserve(&list->positions, size);
        if (size <= SHORT_POSITIONS)
            ms_bits_put(&list->positions, ms_low_bits(posting->positions, (unsigned)size),
                        (unsigned)size);
        else
            ms_bits_copy(&list->positions, positions, posting->positions, size);
    }
}

static void announce_term(const struct flush *flush, uint32_t index)
{
    if (index >= ms_term_table_count(flush->inverted->terms))
        return;
    __builtin_prefetch(ms_term_table_get(flush->inverted->terms, flush->order[index]).text);
    __builtin_prefetch(&flush->ends[(size_t)flush->order[index] * MS_ZONES]);
}

enum ms_status ms_flush(const struct ms_inverted *inverted, struct ms_segment_writer *writer,
                        struct ms_error *err)
{
    MS_AUTO(flush_clear)
    struct flush flush = {inverted, .order = ms_term_table_sort(inverted->terms)};
    lay_out_lists(&flush);
    sort_postings(&flush);
    describe_documents(&flush);
    for (uint32_t i = 0, start = 0; i < ms_term_table_count(inverted->terms); i++) {
        announce_term(&flush, i + AHEAD);
        struct ms_word term = ms_term_table_get(inverted->terms, flush.order[i]);
        uint64_t letters = ms_term_is_mark(term.text) ? 0 : ms_letters_of(term.text, term.len);
        for (enum ms_rank_zone zone = 0; zone < MS_ZONES; zone++) {
            uint32_t end = flush.ends[(size_t)term.ordinal * MS_ZONES + zone];
            if (end > start)
                write_list(&flush, writer, zone, flush.postings + start, end - start, letters);
            start = end;
        }
        MS_TRY(ms_segment_writer_term(writer, &term, err));
    }
    return ms_segment_writer_finish(writer, flush.documents, err);
}
