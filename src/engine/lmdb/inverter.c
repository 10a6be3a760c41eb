#include "engine/lmdb/inverter.h"

#include "base/cpu.h"
#include "base/huge_pages.h"
#include "language/words.h"

enum {
    TOKENS_AT_ONCE = 256,
    EMPTY_POSITION = 0, /* the number of a term that is interned first and is in no text */
};

/* A growing array of numbers. GArray's calls would cost as much as the work done per token. */
struct numbers {
    uint32_t *data;
    size_t len;
    size_t capacity;
};

/* What is known of a term while one zone of one message is inverted. */
struct sighting {
    uint32_t round; /* the rest is left from earlier unless this is the inverter's */
    uint32_t index; /* among the zone's distinct terms */
};

struct ms_inverter {
    struct ms_inverted result;
    size_t posting_capacity;
    struct numbers streams[MS_ZONES];    /* the term at each position */
    struct numbers stem_terms[MS_ZONES]; /* the terms without positions */
    GArray *sightings;                   /* by term */
    uint32_t round;
    struct numbers distinct;
    struct numbers ends; /* of each distinct term's run in `positions` */
    struct numbers positions;
    GString *term;
    GHashTable *names;         /* from a header's mark to where its name's words start in these: */
    struct numbers name_words; /* each name's end with EMPTY_POSITION */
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

static void numbers_add(struct numbers *numbers, uint32_t number)
{
    *numbers_room(numbers, 1) = number;
    numbers->len++;
}

struct ms_inverter *ms_inverter_new(void)
{
    struct ms_inverter *inverter = g_new0(struct ms_inverter, 1);
    inverter->result.terms = ms_term_table_new();
    inverter->result.documents = g_array_new(FALSE, FALSE, sizeof(struct ms_inverted_document));
    inverter->sightings = g_array_new(FALSE, TRUE, sizeof(struct sighting));
    inverter->term = g_string_new(NULL);
    inverter->names = g_hash_table_new(NULL, NULL);
    ms_term_table_intern(inverter->result.terms, "\n", 1);
    return inverter;
}

void ms_inverter_free(struct ms_inverter **inverter)
{
    g_autofree struct ms_inverter *done = g_steal_pointer(inverter);
    if (done == NULL)
        return;
    ms_term_table_free(&done->result.terms);
    g_array_unref(done->result.documents);
    g_free(done->result.postings);
    ms_bit_writer_clear(&done->result.positions);
    for (size_t zone = 0; zone < MS_ZONES; zone++) {
        g_free(done->streams[zone].data);
        g_free(done->stem_terms[zone].data);
    }
    g_array_unref(done->sightings);
    g_free(done->distinct.data);
    g_free(done->ends.data);
    g_free(done->positions.data);
    g_string_free(done->term, TRUE);
    g_hash_table_unref(done->names);
    g_free(done->name_words.data);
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
        ms_term_table_intern_tokens(inverter->result.terms, tokens, count, text->str + text->len,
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
    for (const struct ms_token *word; (word = ms_words_next(&words)) != NULL;) {
        g_string_set_size(term, word->len + 1);
        term->str[0] = MS_WORD_ACCENTED;
        memcpy(term->str + 1, word->text, word->len);
        numbers_add(terms, ms_term_table_intern(inverter->result.terms, term->str, term->len));
    }
}

/* The same few names come in every message, so each is cut into words once. */
static void add_name_words(struct ms_inverter *inverter, uint32_t mark, const char *name,
                           size_t len)
{
    void *start;
    if (!g_hash_table_lookup_extended(inverter->names, GUINT_TO_POINTER(mark), NULL, &start)) {
        start = GSIZE_TO_POINTER(inverter->name_words.len);
        g_hash_table_insert(inverter->names, GUINT_TO_POINTER(mark), start);
        add_stem_terms(inverter, &inverter->name_words, name, len);
        numbers_add(&inverter->name_words, EMPTY_POSITION);
    }
    for (const uint32_t *word = inverter->name_words.data + GPOINTER_TO_SIZE(start);
         *word != EMPTY_POSITION; word++)
        numbers_add(&inverter->stem_terms[MS_ZONE_OTHER], *word);
}

static void add_field(struct ms_inverter *inverter, const GString *text,
                      const struct ms_field *field)
{
    const char *name = text->str + field->start;
    bool is_own = field->kind == MS_FIELD_HEADER;
    enum ms_rank_zone zone = is_own ? ms_zone_of_header(name, field->name_len)
                             : field->kind == MS_FIELD_BODY ? MS_ZONE_BODY
                                                            : MS_ZONE_OTHER;
    struct numbers *stream = &inverter->streams[zone];
    uint32_t mark = EMPTY_POSITION;
    if (field->name_len > 0) {
        GString *term = inverter->term;
        ms_term_set_mark(term, is_own ? MS_MARK_OWN_HEADER : MS_MARK_OTHER_HEADER, name,
                         field->name_len);
        mark = ms_term_table_intern(inverter->result.terms, term->str, term->len);
        add_name_words(inverter, mark, name, field->name_len);
    }
    numbers_add(stream, mark);
    add_tokens(inverter, stream, text, field);
    if (is_own)
        numbers_add(stream, mark);
}

/* Fills `distinct`, and replaces each of the terms by its index there. Has no branch that depends
 * on the text, since whether a word is new cannot be predicted. */
static void find_distinct(struct ms_inverter *inverter, struct numbers *terms)
{
    struct sighting *sightings = (struct sighting *)inverter->sightings->data;
    uint32_t round = ++inverter->round;
    inverter->distinct.len = 0;
    uint32_t *distinct =
        numbers_room(&inverter->distinct, MIN(terms->len, inverter->sightings->len) + 1);
    uint32_t count = 0;
    for (uint32_t *term = terms->data; term < terms->data + terms->len; term++) {
        struct sighting *sighting = &sightings[*term];
        uint32_t is_new = sighting->round != round;
        uint32_t index = sighting->index ^ ((sighting->index ^ count) & -is_new);
        *sighting = (struct sighting){round, index};
        distinct[count] = *term;
        count += is_new;
        *term = index;
    }
    inverter->distinct.len = count;
}

/* A counting sort of the positions by the indexes that find_distinct() left in the stream. */
static void group_positions(struct ms_inverter *inverter, const struct numbers *stream)
{
    size_t count = inverter->distinct.len;
    uint32_t *ends = memset(numbers_room(&inverter->ends, count), 0, count * sizeof *ends);
    uint32_t *positions = numbers_room(&inverter->positions, stream->len);
    const uint32_t *indexes = stream->data;
    for (size_t i = 0; i < stream->len; i++)
        ends[indexes[i]]++;
    for (uint32_t i = 0, start = 0; i < count; i++) {
        uint32_t frequency = ends[i];
        ends[i] = start;
        start += frequency;
    }
    for (uint32_t i = 0; i < stream->len; i++)
        positions[ends[indexes[i]]++] = i;
}

/* Returns room for `count` more, which the caller fills and counts. */
static struct ms_posting *postings_room(struct ms_inverter *inverter, size_t count)
{
    struct ms_inverted *result = &inverter->result;
    if (result->posting_count + count > inverter->posting_capacity) {
        inverter->posting_capacity = 2 * (result->posting_count + count);
        result->postings = g_renew(struct ms_posting, result->postings, inverter->posting_capacity);
        ms_prefer_huge_pages(result->postings,
                             inverter->posting_capacity * sizeof *result->postings);
    }
    return result->postings + result->posting_count;
}

MS_HOT_LOOP
static void invert_stream(struct ms_inverter *inverter, enum ms_rank_zone zone)
{
    struct numbers *stream = &inverter->streams[zone];
    find_distinct(inverter, stream);
    group_positions(inverter, stream);
    struct ms_inverted *result = &inverter->result;
    ms_bit_writer_reserve(&result->positions, (uint64_t)stream->len * 32);
    struct ms_posting *posting = postings_room(inverter, inverter->distinct.len);
    for (uint32_t i = 0, start = 0; i < inverter->distinct.len; start = inverter->ends.data[i++]) {
        uint32_t term = inverter->distinct.data[i];
        if (term == EMPTY_POSITION)
            continue;
        uint32_t frequency = inverter->ends.data[i] - start;
        *posting++ = (struct ms_posting){term * MS_ZONES + zone, frequency};
        ms_positions_put(&result->positions, inverter->positions.data + start, frequency,
                         (uint32_t)stream->len);
    }
    result->posting_count = (uint32_t)(posting - result->postings);
}

static void invert_stem_terms(struct ms_inverter *inverter, enum ms_rank_zone zone)
{
    find_distinct(inverter, &inverter->stem_terms[zone]);
    struct ms_posting *postings = postings_room(inverter, inverter->distinct.len);
    inverter->result.posting_count += inverter->distinct.len;
    for (size_t i = 0; i < inverter->distinct.len; i++)
        postings[i] = (struct ms_posting){inverter->distinct.data[i] * MS_ZONES + zone, 0};
}

void ms_inverter_add(struct ms_inverter *inverter, const struct ms_document *document)
{
    const struct ms_fields *fields = &document->fields;
    for (guint i = 0; i < fields->list->len; i++)
        add_field(inverter, fields->text, ms_fields_at(fields, i));
    add_stem_terms(inverter, &inverter->stem_terms[MS_ZONE_BODY], document->accented_body->str,
                   document->accented_body->len);
    add_stem_terms(inverter, &inverter->stem_terms[MS_ZONE_OTHER], document->accented_other->str,
                   document->accented_other->len);

    g_array_set_size(inverter->sightings, ms_term_table_count(inverter->result.terms));
    struct ms_inverted_document inverted = {0};
    for (enum ms_rank_zone zone = 0; zone < MS_ZONES; zone++) {
        inverted.lengths[zone] = (uint32_t)inverter->streams[zone].len;
        if (inverter->streams[zone].len > 0)
            invert_stream(inverter, zone);
        if (inverter->stem_terms[zone].len > 0)
            invert_stem_terms(inverter, zone);
        inverter->streams[zone].len = inverter->stem_terms[zone].len = 0;
    }
    inverted.postings_end = inverter->result.posting_count;
    g_array_append_val(inverter->result.documents, inverted);
}
