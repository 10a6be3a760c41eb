/* Reduces each message to its distinct terms, as terms.h defines them. */
#include "engine/flatcurve/postings.h"

#include "base/bitset.h"
#include "engine/flatcurve/omissions.h"
#include "engine/term_table.h"

/* Until it commits, Xapian holds about 300 bytes for each distinct term and 50 for each posting.
 * A long novel has 30,000 distinct words. */
enum {
    MESSAGE_TERMS_MAX = 150 * 1000,
    MESSAGE_BYTES_MAX = 8 << 20,
    FULL_POSTINGS = 250 * 1000,
    FULL_TERMS = 60 * 1000,
    FULL_BYTES = 4 << 20,
};

/* Xapian adds up a document's wdfs in 32 bits. Its sum for a term may wrap: nothing reads that. */
#define MESSAGE_LENGTH_MAX (UINT32_MAX - 2 * MS_IN_ANY)

struct posting {
    uint32_t term;
    uint32_t wdf;
};

struct ms_postings {
    const struct ms_engine_env *env;
    struct ms_term_table *terms;
    GArray *list;     /* of struct posting, message after message */
    GArray *starts;   /* of uint32_t: where each message starts in `list`, and the next one will */
    GArray *latest;   /* of uint32_t, by term: the index of its last posting */
    uint32_t *sorted; /* the terms in byte order, once writing has begun */
};

/* One message on its way in. */
struct intake {
    struct ms_postings *postings;
    uint32_t start;
    size_t bytes;
    uint32_t length; /* the sum of the wdfs */
    const char *field_end;
    uint32_t where;        /* the MS_IN_ value of the text at hand */
    bool omits;            /* the settings leave words out */
    struct ms_sieve sieve; /* if so, for the text at hand */
    bool complete;
    GString *scratch;
};

struct ms_postings *ms_postings_new(const struct ms_engine_env *env)
{
    struct ms_postings *postings = g_new0(struct ms_postings, 1);
    postings->env = env;
    postings->terms = ms_term_table_new();
    postings->list = g_array_new(FALSE, FALSE, sizeof(struct posting));
    postings->starts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    postings->latest = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(postings->starts, postings->list->len);
    return postings;
}

void ms_postings_free(struct ms_postings **postings)
{
    g_autofree struct ms_postings *old = g_steal_pointer(postings);
    if (old == NULL)
        return;
    ms_term_table_free(&old->terms);
    g_array_unref(old->list);
    g_array_unref(old->starts);
    g_array_unref(old->latest);
    g_free(old->sorted);
}

static bool has_room(const struct intake *intake, size_t len)
{
    return intake->postings->list->len - intake->start < MESSAGE_TERMS_MAX &&
           intake->bytes + len <= MESSAGE_BYTES_MAX && intake->length < MESSAGE_LENGTH_MAX;
}

static void add_term(struct intake *intake, const char *text, size_t len, uint32_t follower)
{
    struct ms_postings *postings = intake->postings;
    GArray *list = postings->list;
    if (!has_room(intake, len)) {
        intake->complete = false;
        return;
    }
    uint32_t term = ms_term_table_intern(postings->terms, text, len);
    bool is_new = term == postings->latest->len;
    if (is_new)
        g_array_set_size(postings->latest, term + 1);
    uint32_t *latest = &g_array_index(postings->latest, uint32_t, term);
    if (is_new || *latest < intake->start) {
        *latest = list->len;
        struct posting first = {.term = term};
        g_array_append_val(list, first);
        intake->bytes += len;
    }
    struct posting *posting = &g_array_index(list, struct posting, *latest);
    uint32_t wdf = ms_wdf_add(posting->wdf, intake->where) | follower;
    intake->length += wdf - posting->wdf;
    posting->wdf = wdf;
}

static void add_piece(void *context, const struct ms_piece *piece)
{
    struct intake *intake = context;
    add_term(intake, piece->text, piece->len,
             ms_wdf_follower(piece->text + piece->len, intake->field_end));
}

static void add_piece_or_mark(void *context, const struct ms_piece *piece)
{
    struct intake *intake = context;
    enum ms_omission kind = ms_sieve_sort(&intake->sieve, piece);
    if (kind == MS_OMIT_NOTHING)
        add_piece(intake, piece);
    else
        add_term(intake, ms_mark_of(kind).text, sizeof(struct ms_mark), 0);
}

static void add_text(struct intake *intake, uint32_t where, const char *text, size_t len)
{
    intake->where = where;
    if (intake->omits)
        intake->sieve = ms_sieve_of(intake->postings->env, text, len, where == MS_IN_BODY);
    ms_pieces_each(text, len, intake->omits ? add_piece_or_mark : add_piece, intake);
}

static void add_marked(struct intake *intake, uint32_t where, char mark, const char *text,
                       size_t len)
{
    GString *term = g_string_truncate(intake->scratch, 0);
    g_string_append_c(term, mark);
    g_string_append_len(term, text, (gssize)len);
    intake->where = where;
    add_term(intake, term->str, term->len, 0);
}

static void add_field(struct intake *intake, const char *text, const struct ms_field *field)
{
    const char *start = text + field->start;
    intake->field_end = text + field->end;
    if (field->kind != MS_FIELD_HEADER) {
        uint32_t where = field->kind == MS_FIELD_BODY ? MS_IN_BODY : MS_IN_OTHER;
        add_text(intake, where, start, field->end - field->start);
        return;
    }
    add_marked(intake, MS_IN_OTHER, MS_TERM_HEADER, start, field->name_len);
    /* A space follows the colon, so no piece is cut in two. */
    add_text(intake, MS_IN_OTHER, start, field->value - field->start);
    add_text(intake, ms_wdf_of_header(start, field->name_len), text + field->value,
             field->end - field->value);
}

static void add_accented(struct intake *intake, uint32_t where, const GString *words)
{
    for (const char *word = words->str, *end; (end = strchr(word, ' ')) != NULL; word = end + 1) {
        if (ms_stemmer_accepts(word, (size_t)(end - word)))
            add_marked(intake, where, MS_WORD_ACCENTED, word, (size_t)(end - word));
    }
}

bool ms_postings_add(struct ms_postings *postings, const struct ms_document *document)
{
    g_autoptr(GString) scratch = g_string_new(NULL);
    struct intake intake = {postings, postings->list->len,
                            .omits = ms_omissions_apply(postings->env), .complete = true,
                            .scratch = scratch};
    const struct ms_fields *fields = &document->fields;
    for (size_t i = 0; i < fields->list->len; i++)
        add_field(&intake, fields->text->str, ms_fields_at(fields, i));
    add_accented(&intake, MS_IN_BODY, document->accented_body);
    add_accented(&intake, MS_IN_OTHER, document->accented_other);
    g_array_append_val(postings->starts, postings->list->len);
    return intake.complete;
}

bool ms_postings_are_full(const struct ms_postings *postings)
{
    return postings->list->len >= FULL_POSTINGS ||
           ms_term_table_count(postings->terms) >= FULL_TERMS ||
           ms_term_table_bytes(postings->terms) >= FULL_BYTES;
}

static enum ms_status write_message(const struct ms_postings *postings, size_t index, uint32_t uid,
                                    struct ms_xapian *db, struct ms_bitset *used,
                                    struct ms_error *err)
{
    uint32_t start = g_array_index(postings->starts, uint32_t, index);
    uint32_t count = g_array_index(postings->starts, uint32_t, index + 1) - start;
    g_autofree struct ms_xapian_term *terms = g_new(struct ms_xapian_term, count);
    g_autofree struct ms_term_digest *digests = g_new(struct ms_term_digest, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct posting *posting = &g_array_index(postings->list, struct posting, start + i);
        struct ms_word term = ms_term_table_get(postings->terms, posting->term);
        term = ms_term_stored(term.text, term.len, &digests[i]);
        terms[i] = (struct ms_xapian_term){term.text, term.len, posting->wdf};
        ms_bitset_add(used, posting->term);
    }
    return ms_xapian_put(db, uid, terms, count, err);
}

enum ms_status ms_postings_write(struct ms_postings *postings, size_t first,
                                 const struct ms_uids *uids, struct ms_xapian *db,
                                 struct ms_words_writer *words, struct ms_error *err)
{
    uint32_t count = ms_term_table_count(postings->terms);
    MS_AUTO_BITSET struct ms_bitset used = ms_bitset_new(count);
    size_t index = first;
    for (uint32_t uid = 0; (uid = ms_uids_next(uids, uid)) != 0; index++)
        MS_TRY(write_message(postings, index, uid, db, &used, err));

    if (postings->sorted == NULL)
        postings->sorted = ms_term_table_sort(postings->terms);
    for (uint32_t i = 0; i < count; i++) {
        struct ms_word term = ms_term_table_get(postings->terms, postings->sorted[i]);
        if (ms_bitset_has(&used, term.ordinal) && ms_term_is_listed(term.text, term.len))
            MS_TRY(ms_words_writer_add(words, &term, err));
    }
    return MS_OK;
}
