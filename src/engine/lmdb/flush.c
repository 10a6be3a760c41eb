#include "engine/lmdb/flush.h"

#include "base/cpu.h"

enum {
    /* For finding, sorting and stemming a term, beyond its text. */
    BYTES_PER_TERM = 64,
    /* Terms are visited out of order, so each is fetched this many steps before. */
    AHEAD = 8,
};

size_t ms_flush_memory(const struct ms_inverted *inverted)
{
    return inverted->arena.size + ms_term_table_bytes(inverted->table) +
           (size_t)ms_term_table_count(inverted->table) * BYTES_PER_TERM;
}

/* The documents, with no letters yet. The caller frees them. */
static struct ms_segment_document *describe_documents(const struct ms_inverted *inverted)
{
    struct ms_segment_document *documents =
        g_new0(struct ms_segment_document, inverted->document_count + 1);
    const uint32_t *length = (const uint32_t *)inverted->lengths->data;
    for (uint32_t i = 0; i < inverted->document_count; i++) {
        documents[i].number = i;
        for (size_t zone = 0; zone < MS_ZONES; zone++)
            documents[i].zones[zone] = (uint64_t)*length++ << MS_LETTER_BITS;
    }
    return documents;
}

static struct ms_arena_string postings_of(const struct ms_inverted *inverted, uint32_t number)
{
    return g_array_index(inverted->terms, struct ms_inverted_term, number).postings;
}

/* Also adds the term's letters to the zones that hold it. */
MS_HOT_LOOP
static void write_postings(struct ms_bytes postings, uint64_t letters, struct ms_list_writer *lists,
                           struct ms_segment_document *documents)
{
    for (const uint8_t *next = postings.data; next < postings.data + postings.len;) {
        uint32_t head = ms_load_u32(next);
        next += sizeof head;
        uint32_t document = (head >> MS_POSTING_ZONE_SHIFT) / MS_ZONES;
        uint32_t zone = (head >> MS_POSTING_ZONE_SHIFT) % MS_ZONES;
        uint32_t frequency = head >> MS_POSTING_SIZE_BITS & MS_POSTING_MANY;
        uint64_t size = ms_low_bits(head, MS_POSTING_SIZE_BITS);
        uint64_t *summary = &documents[document].zones[zone];
        if (G_UNLIKELY(frequency == MS_POSTING_MANY)) {
            frequency = ms_load_u32(next);
            next += sizeof frequency;
            size = ms_positions_size(frequency, (uint32_t)(*summary >> MS_LETTER_BITS));
        }
        *summary |= letters;
        ms_list_writer_add(&lists[zone], document, frequency);
        ms_bits_copy(&lists[zone].positions, next, 0, size);
        next += (size + 7) / 8;
    }
}

static void announce_terms(const struct ms_inverted *inverted, const uint32_t *next, size_t left)
{
    if (left <= 2 * AHEAD)
        return;
    ms_term_table_announce(inverted->table, next[2 * AHEAD]);
    __builtin_prefetch(&g_array_index(inverted->terms, struct ms_inverted_term, next[2 * AHEAD]));
    ms_arena_announce(&inverted->arena,
                      (struct ms_arena_string){.block = postings_of(inverted, next[AHEAD]).block});
}

enum ms_status ms_flush(const struct ms_inverted *inverted, struct ms_segment_writer *writer,
                        struct ms_error *err)
{
    g_autofree uint32_t *order = ms_term_table_sort(inverted->table);
    g_autofree struct ms_segment_document *documents = describe_documents(inverted);
    uint32_t count = inverted->terms->len;
    for (uint32_t i = 0; i < count; i++) {
        announce_terms(inverted, order + i, count - i);
        struct ms_arena_string postings = postings_of(inverted, order[i]);
        if (postings.len == 0 || order[i] == MS_EMPTY_POSITION)
            continue;
        struct ms_word term = ms_term_table_get(inverted->table, order[i]);
        bool is_token = !ms_term_is_mark(term.text) && term.text[0] != MS_WORD_ACCENTED;
        write_postings((struct ms_bytes){ms_arena_bytes(&inverted->arena, postings), postings.len},
                       is_token ? ms_letters_of(term.text, term.len) : 0,
                       ms_segment_writer_lists(writer), documents);
        MS_TRY(ms_segment_writer_term(writer, &term, err));
    }
    return ms_segment_writer_finish(writer, documents, err);
}
