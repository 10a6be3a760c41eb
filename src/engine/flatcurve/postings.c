/* Reduces each message to its distinct terms, as terms.h defines them. */
#include "engine/flatcurve/postings.h"

#include "base/bitset.h"
#include "engine/flatcurve/omissions.h"
#include "engine/flatcurve/summary.h"
#include "engine/term_table.h"

/* Until it commits, Xapian holds about 300 bytes for each distinct term and 50 for each posting.
 * A long novel has 30,000 distinct words. */
enum {
    MESSAGE_TERMS_MAX = 150 * 1000,
    MESSAGE_BYTES_MAX = 8 << 20,
    FULL_POSTINGS = 250 * 1000,
    FULL_TERMS = 60 * 1000,
    FULL_BYTES = 4 << 20,
    PIECES_AT_ONCE = 128,
};

/* Xapian adds up a document's wdfs in 32 bits. Its sum for a term may wrap: nothing reads that. */
#define MESSAGE_LENGTH_MAX (UINT32_MAX - PIECES_AT_ONCE * 2 * MS_IN_ANY)

struct posting {
    uint32_t term;
    uint32_t wdf;
};

struct ms_postings {
    const struct ms_engine_env *env;
    struct ms_term_table *terms;
    GArray *list;   /* of struct posting, message after message */
    GArray *starts; /* of uint32_t: where each message starts in `list`, and the next one will */
    GArray *latest; /* of uint32_t, by term: 1 + the index of its last posting */
    /* Once writing has begun: */
    uint32_t *sorted; /* the terms in byte order */
    uint32_t *ranks;  /* by term: its index in `sorted` */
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
    /* Of the text at hand. They wait so that many can be looked up at once. */
    struct ms_token pieces[PIECES_AT_ONCE];
    size_t piece_count;
    size_t piece_bytes;
};

struct ms_postings *ms_postings_new(const struct ms_engine_env *env)
{
    struct ms_postings *postings = g_new0(struct ms_postings, 1);
    postings->env = env;
    postings->terms = ms_term_table_new();
    postings->list = g_array_new(FALSE, FALSE, sizeof(struct posting));
    postings->starts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    postings->latest = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    g_array_append_val(postings->starts, postings->list->len);
    return postings;
}

void ms_postings_free(struct ms_postings **postings)
{
    g_autofree struct ms_postings *old = g_steal_pointer(postings);
    if (old == nullptr)
        return;
    ms_term_table_free(&old->terms);
    g_array_unref(old->list);
    g_array_unref(old->starts);
    g_array_unref(old->latest);
    g_free(old->sorted);
    g_free(old->ranks);
}

/* Whether the message may have a few more terms, of this length in all. */
static bool has_room(struct intake *intake, size_t len)
{
    intake->complete &= intake->postings->list->len - intake->start < MESSAGE_TERMS_MAX &&
                        intake->bytes + len <= MESSAGE_BYTES_MAX &&
                        intake->length < MESSAGE_LENGTH_MAX;
    return intake->complete;
}

static inline void add_occurrence(struct intake *intake, uint32_t term, size_t len,
                                  uint32_t follower)
{
    struct ms_postings *postings = intake->postings;
    GArray *list = postings->list;
    if (term >= postings->latest->len)
        g_array_set_size(postings->latest, 2 * term + 1);
    uint32_t *latest = &g_array_index(postings->latest, uint32_t, term);
    if (*latest <= intake->start) {
        struct posting first = {.term = term};
        g_array_append_val(list, first);
        *latest = list->len;
        intake->bytes += len;
    }
    struct posting *posting = &g_array_index(list, struct posting, *latest - 1);
    uint32_t wdf = ms_wdf_add(posting->wdf, intake->where) | follower;
    intake->length += wdf - posting->wdf;
    posting->wdf = wdf;
}

static void add_term(struct intake *intake, const char *text, size_t len)
{
    if (has_room(intake, len))
        add_occurrence(intake, ms_term_table_intern(intake->postings->terms, text, len), len, 0);
}

static void add_waiting_pieces(struct intake *intake)
{
    if (has_room(intake, intake->piece_bytes)) {
        uint32_t terms[PIECES_AT_ONCE];
        const char *end = intake->field_end;
        ms_term_table_intern_tokens(intake->postings->terms, intake->pieces, intake->piece_count,
                                    end, terms);
        for (size_t i = 0; i < intake->piece_count; i++) {
            const struct ms_token *piece = &intake->pieces[i];
            add_occurrence(intake, terms[i], piece->len,
                           ms_wdf_follower(piece->text + piece->len, end));
        }
    }
    intake->piece_count = intake->piece_bytes = 0;
}

static void add_piece(void *context, const struct ms_piece *piece)
{
    struct intake *intake = context;
    intake->pieces[intake->piece_count++] =
        (struct ms_token){.text = piece->text, .len = (uint32_t)piece->len};
    intake->piece_bytes += piece->len;
    if (intake->piece_count == PIECES_AT_ONCE)
        add_waiting_pieces(intake);
}

static void add_piece_or_mark(void *context, const struct ms_piece *piece)
{
    struct intake *intake = context;
    enum ms_omission kind = ms_sieve_sort(&intake->sieve, piece);
    if (kind == MS_OMIT_NOTHING)
        add_piece(intake, piece);
    else
        add_term(intake, ms_mark_of(kind).text, sizeof(struct ms_mark));
}

static void add_text(struct intake *intake, uint32_t where, const char *text, size_t len)
{
    intake->where = where;
    if (intake->omits)
        intake->sieve = ms_sieve_of(intake->postings->env, text, len, where == MS_IN_BODY);
    ms_pieces_each(text, len, intake->omits ? add_piece_or_mark : add_piece, intake);
    add_waiting_pieces(intake);
}

static void add_marked(struct intake *intake, uint32_t where, char mark, const char *text,
                       size_t len)
{
    GString *term = g_string_truncate(intake->scratch, 0);
    g_string_append_c(term, mark);
    g_string_append_len(term, text, (gssize)len);
    intake->where = where;
    add_term(intake, term->str, term->len);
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
    for (const char *word = words->str, *end; (end = strchr(word, ' ')) != nullptr;
         word = end + 1) {
        if (ms_stemmer_accepts(word, (size_t)(end - word)))
            add_marked(intake, where, MS_WORD_ACCENTED, word, (size_t)(end - word));
    }
}

bool ms_postings_add(struct ms_postings *postings, const struct ms_document *document)
{
    g_autoptr(GString) scratch = g_string_new(nullptr);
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

static void sort_terms(struct ms_postings *postings)
{
    uint32_t count = ms_term_table_count(postings->terms);
    postings->sorted = ms_term_table_sort(postings->terms);
    postings->ranks = g_new(uint32_t, count);
    for (uint32_t rank = 0; rank < count; rank++)
        postings->ranks[postings->sorted[rank]] = rank;
}

/* Messages on their way out. All but `summaries` go by the ranks of terms. */
struct output {
    const struct ms_postings *postings;
    struct ms_summary_writer *summaries;
    uint32_t *wdfs;          /* in the message at hand */
    struct ms_bitset in_use; /* by any message so far */
};

/* Xapian sorts a document's terms in a tree, which is far quicker if they come sorted. */
static struct ms_bitset rank_message(struct output *output, size_t index)
{
    const struct ms_postings *postings = output->postings;
    const uint32_t *starts = &g_array_index(postings->starts, uint32_t, index);
    struct ms_bitset ranks = ms_bitset_new(output->in_use.limit);
    for (uint32_t i = starts[0]; i < starts[1]; i++) {
        struct posting posting = g_array_index(postings->list, struct posting, i);
        ms_bitset_add(&ranks, postings->ranks[posting.term]);
        output->wdfs[postings->ranks[posting.term]] = posting.wdf;
    }
    return ranks;
}

static enum ms_status write_message(struct output *output, size_t index, uint32_t uid,
                                    struct ms_xapian *db, struct ms_error *err)
{
    const struct ms_postings *postings = output->postings;
    MS_AUTO_BITSET struct ms_bitset ranks = rank_message(output, index);
    ms_bitset_unite(&output->in_use, &ranks);
    uint32_t count = ms_bitset_size(&ranks);
    g_autofree struct ms_xapian_term *terms = g_new(struct ms_xapian_term, count);
    g_autofree struct ms_term_digest *digests = g_new(struct ms_term_digest, count);
    for (uint32_t i = 0, rank = 0; i < count; i++, rank++) {
        rank = ms_bitset_next(&ranks, rank);
        uint32_t wdf = output->wdfs[rank];
        struct ms_word term = ms_term_table_get(postings->terms, postings->sorted[rank]);
        if (term.text[0] != MS_WORD_ACCENTED && ms_term_is_listed(term.text, term.len))
            ms_summary_writer_add(output->summaries, term.text, term.len, wdf);
        term = ms_term_stored(term.text, term.len, &digests[i]);
        terms[i] = (struct ms_xapian_term){term.text, term.len, wdf};
    }
    struct ms_xapian_document document = {.terms = terms, .count = count};
    ms_summary_writer_finish(output->summaries, &document);
    return ms_xapian_add(db, uid, &document, err);
}

static void clear_output(struct output *output)
{
    ms_summary_writer_free(&output->summaries);
    g_free(output->wdfs);
    ms_bitset_clear(&output->in_use);
}

enum ms_status ms_postings_write(struct ms_postings *postings, size_t first,
                                 const struct ms_uids *uids, struct ms_xapian *db,
                                 struct ms_words_writer *words, struct ms_error *err)
{
    if (postings->sorted == nullptr)
        sort_terms(postings);
    uint32_t count = ms_term_table_count(postings->terms);
    MS_AUTO(clear_output)
    struct output output = {postings, ms_summary_writer_new(), g_new(uint32_t, count),
                            ms_bitset_new(count)};
    size_t index = first;
    for (uint32_t uid = 0; (uid = ms_uids_next(uids, uid)) != 0; index++)
        MS_TRY(write_message(&output, index, uid, db, err));

    for (uint32_t rank = 0; (rank = ms_bitset_next(&output.in_use, rank)) < count; rank++) {
        struct ms_word term = ms_term_table_get(postings->terms, postings->sorted[rank]);
        if (ms_term_is_listed(term.text, term.len))
            MS_TRY(ms_words_writer_add(words, &term, err));
    }
    return MS_OK;
}
