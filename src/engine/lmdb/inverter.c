#include "engine/lmdb/inverter.h"

#include "base/cpu.h"
#include "language/words.h"

enum {
    TOKENS_AT_ONCE = 256,
    AHEAD = 16,                 /* how many steps before its turn a term is fetched */
    LARGE_TEXT_BYTES = 1 << 20, /* what it took to invert more is not kept for the next message */
};

/* A growing array of numbers. GArray's calls would cost as much as the work done per token. */
struct numbers {
    uint32_t *data;
    size_t len;
    size_t capacity;
};

/* The same few names come in every message, so each is looked into once. */
struct header_name {
    enum ms_rank_zone zone; /* when it is the message's own */
    uint32_t own_mark;
    uint32_t other_mark;
    uint32_t words, words_end; /* in the inverter's `name_words` */
};

struct ms_inverter {
    struct ms_inverted result;
    uint32_t posting_count;
    struct numbers streams[MS_ZONES];    /* the term at each position */
    struct numbers stem_terms[MS_ZONES]; /* the terms without positions */

    /* While one of those is inverted: */
    struct numbers distinct; /* its terms, in order of arrival */
    struct numbers frequencies;
    GArray *writers; /* of struct ms_positions_writer */

    struct ms_term_table *name_table;
    GArray *names; /* of struct header_name, by their numbers in that table */
    struct numbers name_words;
    GString *term;
};

/* Returns room for `count` more, which the caller fills and adds to the length. */
static uint32_t *numbers_room(struct numbers *numbers, size_t count)
{
    if (numbers->len + count > numbers->capacity) {
        numbers->capacity = numbers->len + numbers->len / 2 + count + TOKENS_AT_ONCE;
        numbers->data = g_renew(uint32_t, numbers->data, numbers->capacity);
    }
    return numbers->data + numbers->len;
}

static uint32_t *numbers_zeros(struct numbers *numbers, size_t count)
{
    return memset(numbers_room(numbers, count), 0, count * sizeof *numbers->data);
}

static void numbers_add(struct numbers *numbers, uint32_t number)
{
    *numbers_room(numbers, 1) = number;
    numbers->len++;
}

static void numbers_clear(struct numbers *numbers)
{
    g_free(numbers->data);
    *numbers = (struct numbers){};
}

struct ms_inverter *ms_inverter_new(void)
{
    struct ms_inverter *inverter = g_new0(struct ms_inverter, 1);
    inverter->result.table = ms_term_table_new();
    inverter->result.terms = g_array_new(FALSE, TRUE, sizeof(struct ms_inverted_term));
    inverter->result.arena = ms_arena_new();
    inverter->result.lengths = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    inverter->writers = g_array_new(FALSE, FALSE, sizeof(struct ms_positions_writer));
    inverter->name_table = ms_term_table_new();
    inverter->names = g_array_new(FALSE, FALSE, sizeof(struct header_name));
    inverter->term = g_string_new(nullptr);
    ms_term_table_intern(inverter->result.table, "\n", 1);
    return inverter;
}

static void clear_scratch(struct ms_inverter *inverter)
{
    for (size_t zone = 0; zone < MS_ZONES; zone++) {
        numbers_clear(&inverter->streams[zone]);
        numbers_clear(&inverter->stem_terms[zone]);
    }
    numbers_clear(&inverter->distinct);
    numbers_clear(&inverter->frequencies);
    g_free(g_array_steal(inverter->writers, nullptr));
}

void ms_inverter_free(struct ms_inverter **inverter)
{
    g_autofree struct ms_inverter *done = g_steal_pointer(inverter);
    if (done == nullptr)
        return;
    ms_term_table_free(&done->result.table);
    g_array_unref(done->result.terms);
    ms_arena_clear(&done->result.arena);
    g_array_unref(done->result.lengths);
    clear_scratch(done);
    g_array_unref(done->writers);
    ms_term_table_free(&done->name_table);
    g_array_unref(done->names);
    numbers_clear(&done->name_words);
    g_string_free(done->term, TRUE);
}

const struct ms_inverted *ms_inverter_result(const struct ms_inverter *inverter)
{
    return &inverter->result;
}

static void add_tokens(struct ms_inverter *inverter, struct numbers *stream, const GString *text,
                       const struct ms_field *field)
{
    struct ms_tokenizer tokenizer =
        ms_tokenizer_of(text->str + field->value, field->end - field->value);
    struct ms_token tokens[TOKENS_AT_ONCE];
    for (size_t count; (count = ms_tokenizer_read(&tokenizer, tokens, TOKENS_AT_ONCE)) > 0;) {
        ms_term_table_intern_tokens(inverter->result.table, tokens, count, text->str + text->len,
                                    numbers_room(stream, count));
        stream->len += count;
    }
}

static void add_stem_terms(struct ms_inverter *inverter, struct numbers *terms, const char *text,
                           size_t len)
{
    struct ms_words words;
    ms_words_init(&words, text, len);
    GString *term = inverter->term;
    for (const struct ms_token *word; (word = ms_words_next(&words)) != nullptr;) {
        g_string_set_size(term, word->len + 1);
        term->str[0] = MS_WORD_ACCENTED;
        memcpy(term->str + 1, word->text, word->len);
        numbers_add(terms, ms_term_table_intern(inverter->result.table, term->str, term->len));
    }
}

static uint32_t intern_mark(struct ms_inverter *inverter, char mark, const char *name, size_t len)
{
    ms_term_set_mark(inverter->term, mark, name, len);
    return ms_term_table_intern(inverter->result.table, inverter->term->str, inverter->term->len);
}

static struct header_name find_name(struct ms_inverter *inverter, const GString *text,
                                    const struct ms_field *field)
{
    const struct ms_token token = {.text = text->str + field->start, .len = field->name_len};
    uint32_t number;
    ms_term_table_intern_tokens(inverter->name_table, &token, 1, text->str + text->len, &number);
    if (number == inverter->names->len) {
        struct header_name name = {ms_zone_of_header(token.text, token.len),
                                   .words = (uint32_t)inverter->name_words.len};
        name.own_mark = intern_mark(inverter, MS_MARK_OWN_HEADER, token.text, token.len);
        name.other_mark = intern_mark(inverter, MS_MARK_OTHER_HEADER, token.text, token.len);
        add_stem_terms(inverter, &inverter->name_words, token.text, token.len);
        name.words_end = (uint32_t)inverter->name_words.len;
        g_array_append_val(inverter->names, name);
    }
    return g_array_index(inverter->names, struct header_name, number);
}

static void add_field(struct ms_inverter *inverter, const GString *text,
                      const struct ms_field *field)
{
    struct header_name name = {MS_ZONE_OTHER, MS_EMPTY_POSITION, MS_EMPTY_POSITION, 0, 0};
    if (field->name_len > 0)
        name = find_name(inverter, text, field);
    for (uint32_t i = name.words; i < name.words_end; i++)
        numbers_add(&inverter->stem_terms[MS_ZONE_OTHER], inverter->name_words.data[i]);

    bool is_own = field->kind == MS_FIELD_HEADER;
    struct numbers *stream = &inverter->streams[is_own                         ? name.zone
                                                : field->kind == MS_FIELD_BODY ? MS_ZONE_BODY
                                                                               : MS_ZONE_OTHER];
    numbers_add(stream, is_own ? name.own_mark : name.other_mark);
    add_tokens(inverter, stream, text, field);
    if (is_own)
        numbers_add(stream, name.own_mark);
}

static struct ms_inverted_term *terms_of(const struct ms_inverter *inverter)
{
    return (struct ms_inverted_term *)inverter->result.terms->data;
}

/* Fills `distinct` and `frequencies`, and replaces each of the numbers by its index there. Has no
 * branch that depends on the text, since whether a word is new cannot be predicted. */
static uint32_t find_distinct(struct ms_inverter *inverter, struct numbers *numbers)
{
    struct ms_inverted_term *terms = terms_of(inverter);
    size_t most = MIN(numbers->len, inverter->result.terms->len) + 1;
    uint32_t *distinct = numbers_room(&inverter->distinct, most);
    uint32_t *frequencies = numbers_zeros(&inverter->frequencies, most);
    numbers_zeros(numbers, AHEAD);
    uint32_t first = inverter->posting_count + 1;
    uint32_t count = 0;
    for (uint32_t *next = numbers->data, *end = next + numbers->len; next < end; next++) {
        __builtin_prefetch(&terms[next[AHEAD]], 1);
        uint32_t number = *next;
        /* That of an earlier zone wraps around. */
        uint32_t index = MIN(terms[number].last_posting - first, count);
        terms[number].last_posting = first + index;
        distinct[count] = number;
        count += index == count;
        frequencies[index]++;
        *next = index;
    }
    inverter->posting_count += count;
    return count;
}

/* Returns the offset in the arena of `size` bits of 0, for the positions. */
static uint64_t add_posting(struct ms_arena *arena, struct ms_inverted_term *term,
                            uint32_t zone_number, uint32_t frequency, uint64_t size)
{
    uint32_t head = zone_number << MS_POSTING_ZONE_SHIFT;
    uint32_t bytes = (uint32_t)((size + 7) / 8);
    uint8_t *to;
    if (G_LIKELY(frequency < MS_POSTING_MANY)) {
        to = ms_arena_extend(arena, &term->postings, sizeof head + bytes);
        ms_store_u32(to, head | frequency << MS_POSTING_SIZE_BITS | (uint32_t)size);
        to += sizeof head;
    } else {
        to = ms_arena_extend(arena, &term->postings, sizeof head + sizeof frequency + bytes);
        ms_store_u32(to, head | MS_POSTING_MANY << MS_POSTING_SIZE_BITS);
        ms_store_u32(to + sizeof head, frequency);
        to += sizeof head + sizeof frequency;
    }
    memset(to, 0, MS_ARENA_SLACK);
    if (bytes > MS_ARENA_SLACK)
        memset(to, 0, bytes);
    return (uint64_t)(to - arena->data) * 8;
}

MS_HOT_LOOP
static void invert_stream(struct ms_inverter *inverter, struct numbers *stream,
                          uint32_t zone_number)
{
    uint32_t count = find_distinct(inverter, stream);
    uint32_t length = (uint32_t)stream->len;
    struct ms_arena *arena = &inverter->result.arena;
    struct ms_inverted_term *terms = terms_of(inverter);
    const uint32_t *distinct = inverter->distinct.data;
    const uint32_t *frequencies = inverter->frequencies.data;
    struct ms_positions_writer *writers = (void *)g_array_set_size(inverter->writers, count)->data;
    for (uint32_t i = 0; i < count; i++) {
        ms_arena_announce(arena, terms[distinct[MIN(i + AHEAD, count - 1)]].postings);
        uint32_t frequency = frequencies[i];
        uint64_t offset = add_posting(arena, &terms[distinct[i]], zone_number, frequency,
                                      ms_positions_size(frequency, length));
        writers[i] = ms_positions_writer_at(offset, frequency, length);
    }
    const uint32_t *indexes = stream->data;
    uint8_t *data = arena->data;
    for (uint32_t position = 0; position < length; position++)
        ms_positions_put(&writers[indexes[position]], data, position);
}

static void invert_stem_terms(struct ms_inverter *inverter, struct numbers *numbers,
                              uint32_t zone_number)
{
    uint32_t count = find_distinct(inverter, numbers);
    for (uint32_t i = 0; i < count; i++)
        add_posting(&inverter->result.arena, &terms_of(inverter)[inverter->distinct.data[i]],
                    zone_number, 0, 0);
}

void ms_inverter_add(struct ms_inverter *inverter, const struct ms_document *document)
{
    struct ms_inverted *result = &inverter->result;
    g_assert(result->document_count < MS_INVERTER_MAX_DOCUMENTS);
    const struct ms_fields *fields = &document->fields;
    for (guint i = 0; i < fields->list->len; i++)
        add_field(inverter, fields->text, ms_fields_at(fields, i));
    add_stem_terms(inverter, &inverter->stem_terms[MS_ZONE_BODY], document->accented_body->str,
                   document->accented_body->len);
    add_stem_terms(inverter, &inverter->stem_terms[MS_ZONE_OTHER], document->accented_other->str,
                   document->accented_other->len);

    g_array_set_size(result->terms, ms_term_table_count(result->table));
    for (enum ms_rank_zone zone = 0; zone < MS_ZONES; zone++) {
        uint32_t length = (uint32_t)inverter->streams[zone].len;
        if (length > 0)
            invert_stream(inverter, &inverter->streams[zone], result->lengths->len);
        if (inverter->stem_terms[zone].len > 0)
            invert_stem_terms(inverter, &inverter->stem_terms[zone], result->lengths->len);
        inverter->streams[zone].len = inverter->stem_terms[zone].len = 0;
        g_array_append_val(result->lengths, length);
    }
    result->document_count++;
    if (fields->text->len > LARGE_TEXT_BYTES)
        clear_scratch(inverter);
}
