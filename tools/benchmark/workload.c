/* Draws the searches, then answers all of them in one pass over the mail, with no index. */
#include "workload.h"

#include "language/words.h"
#include "query/scan.h"

struct question {
    struct ms_query *literal;
    struct ms_query *stemmed;
};

static void search_free(void *data)
{
    struct search *search = data;
    term_free(search->term);
    g_free(search->text);
    ms_uids_clear(&search->literal);
    ms_uids_clear(&search->stemmed);
    g_free(search);
}

static void question_clear(void *data)
{
    struct question *question = data;
    ms_query_free(&question->literal);
    ms_query_free(&question->stemmed);
}

static struct question question_of(const struct search *search, struct ms_stemmer *stemmer)
{
    struct question question = {term_to_query(search->term), term_to_query(search->term)};
    ms_query_add_stems(question.stemmed, stemmer);
    return question;
}

static void *hash_of(const struct ms_stem *stem)
{
    return GSIZE_TO_POINTER(ms_hash(stem->text, stem->len, 0));
}

static void add_stems_of_text(GHashTable *stems, const char *text, size_t len,
                              struct ms_stemmer *stemmer)
{
    struct ms_words words;
    ms_words_init(&words, text, len);
    for (const struct ms_token *word; (word = ms_words_next(&words)) != nullptr;) {
        struct ms_stem stem = ms_stemmer_stem(stemmer, 0, word->text, word->len);
        g_hash_table_add(stems, hash_of(&stem));
    }
}

static GHashTable *stems_of(const struct ms_document *document, struct ms_stemmer *stemmer)
{
    GHashTable *stems = g_hash_table_new(nullptr, nullptr);
    const struct ms_fields *fields = &document->fields;
    for (guint i = 0; i < fields->list->len; i++) {
        const struct ms_field *field = ms_fields_at(fields, i);
        add_stems_of_text(stems, fields->text->str + field->start, field->end - field->start,
                          stemmer);
    }
    add_stems_of_text(stems, document->accented_body->str, document->accented_body->len, stemmer);
    add_stems_of_text(stems, document->accented_other->str, document->accented_other->len, stemmer);
    return stems;
}

static bool may_share_stem(const struct ms_query *query, GHashTable *stems)
{
    if (query->kind == MS_QUERY_VALUE) {
        for (guint i = 0; i < query->value.stems->len; i++) {
            if (g_hash_table_contains(
                    stems, hash_of(&g_array_index(query->value.stems, struct ms_stem, i))))
                return true;
        }
        return false;
    }
    for (guint i = 0; i < query->children->len; i++) {
        if (may_share_stem(query->children->pdata[i], stems))
            return true;
    }
    return false;
}

/* A scan with stems stems the whole message, which is too slow to repeat for every search. So the
 * message is stemmed once, and that scan is skipped where stems cannot change the answer. */
static void answer_for_message(const struct ms_document *document, uint32_t uid,
                               GPtrArray *searches, const GArray *questions,
                               struct ms_stemmer *stemmer)
{
    g_autoptr(GHashTable) stems = stems_of(document, stemmer);
    for (guint i = 0; i < searches->len; i++) {
        struct search *search = searches->pdata[i];
        const struct question *question = &g_array_index(questions, struct question, i);
        bool matches = ms_scan_matches(question->literal, document, stemmer);
        if (matches)
            ms_uids_add(&search->literal, uid);
        if (may_share_stem(question->stemmed, stems))
            matches = ms_scan_matches(question->stemmed, document, stemmer);
        if (matches)
            ms_uids_add(&search->stemmed, uid);
    }
}

static enum ms_status answer_all(struct corpus *corpus, GPtrArray *searches, struct ms_error *err)
{
    /* The default of the daemon, and what the peer is configured with. */
    static const char *const languages[] = {"en", nullptr};
    MS_AUTO(ms_stemmer_free) struct ms_stemmer *stemmer = nullptr;
    MS_TRY(ms_stemmer_new(languages, &stemmer, err));

    g_autoptr(GArray) questions = g_array_new(FALSE, FALSE, sizeof(struct question));
    g_array_set_clear_func(questions, question_clear);
    for (guint i = 0; i < searches->len; i++) {
        struct question question = question_of(searches->pdata[i], stemmer);
        g_array_append_val(questions, question);
    }
    for (uint32_t uid = corpus->sample_step; uid <= corpus->count; uid += corpus->sample_step) {
        MS_TRY(corpus_read(corpus, uid, err));
        answer_for_message(&corpus->folded, uid, searches, questions, stemmer);
    }
    return MS_OK;
}

static enum ms_status add_searches(struct draw *draw, enum kind kind, int count,
                                   GPtrArray *searches, struct ms_error *err)
{
    for (int i = 0; i < count; i++) {
        struct term *term;
        MS_TRY(draw_term(draw, kind, &term, err));
        struct search *search = g_new(struct search, 1);
        *search = (struct search){.kind = kind, .term = term, .text = term_to_text(term)};
        g_ptr_array_add(searches, search);
    }
    return MS_OK;
}

enum ms_status workload_make(struct corpus *corpus, const struct workload_plan *plan,
                             GPtrArray **searches_r, struct ms_error *err)
{
    g_printerr("== Drawing searches, and answering them by scan\n");
    MS_AUTO(draw_free) struct draw *draw = nullptr;
    MS_TRY(draw_new(corpus, (uint32_t)plan->seed, &draw, err));
    g_autoptr(GPtrArray) searches = g_ptr_array_new_with_free_func(search_free);
    MS_TRY(add_searches(draw, KIND_RANDOM, plan->random, searches, err));
    for (enum kind kind = 0; kind < KIND_RANDOM; kind++) {
        enum ms_status status = add_searches(draw, kind, plan->timed_per_kind, searches, err);
        if (status != MS_OK && status != MS_NOT_FOUND)
            return status;
    }
    MS_TRY(answer_all(corpus, searches, err));
    *searches_r = g_steal_pointer(&searches);
    return MS_OK;
}
