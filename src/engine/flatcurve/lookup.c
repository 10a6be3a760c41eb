/* Joins the postings of the terms found. A short piece is in tens of thousands of words, yet the
 * first few hundred decide most messages; the others are then settled from their own term lists. */
#include "engine/flatcurve/lookup.h"

#include "engine/flatcurve/terms.h"

enum {
    TERM_LIST_COST = 30, /* reading a message's terms, in openings of a posting list */
    RANKED_TERMS = 512,  /* ranking takes no shortcut before it has seen this many */
};

struct term {
    const char *text;
    size_t len;
    enum ms_fit fit;
};

struct ms_lookup {
    struct ms_condition condition;
    /* Arrays of struct term, by fit. A word that is found twice keeps the fit that came first. */
    GArray *terms[MS_FIT_INFIX + 1];
    GHashTable *seen;
};

struct run {
    const struct ms_lookup *lookup;
    bool terms_exist;
    const struct ms_candidates *candidates;
    struct ms_bitset missing; /* the candidates with no term so far */
    uint32_t missing_count;
    float *weights;
    const struct ms_bitset *sought; /* the candidates whose postings matter */
    enum ms_fit fit;                /* of the term at hand */
    uint32_t index;                 /* of the candidate at hand */
};

struct ms_lookup *ms_lookup_new(const struct ms_condition *condition)
{
    struct ms_lookup *lookup = g_new(struct ms_lookup, 1);
    lookup->condition = *condition;
    for (size_t fit = 0; fit < G_N_ELEMENTS(lookup->terms); fit++)
        lookup->terms[fit] = g_array_new(FALSE, FALSE, sizeof(struct term));
    lookup->seen = g_hash_table_new(g_str_hash, g_str_equal);
    return lookup;
}

void ms_lookup_free(struct ms_lookup **lookup)
{
    g_autofree struct ms_lookup *old = g_steal_pointer(lookup);
    if (old == NULL)
        return;
    for (size_t fit = 0; fit < G_N_ELEMENTS(old->terms); fit++)
        g_array_unref(old->terms[fit]);
    g_hash_table_unref(old->seen);
}

static void add_word(void *context, const struct ms_word *word, enum ms_fit fit)
{
    struct ms_lookup *lookup = context;
    if (!g_hash_table_add(lookup->seen, (void *)word->text))
        return;
    const struct ms_pattern *pattern = &lookup->condition.pattern;
    if (ms_word_compare(word->text, word->len, pattern->text, pattern->len) == 0)
        fit = MS_FIT_WHOLE;
    struct term term = {word->text, word->len, fit};
    g_array_append_val(lookup->terms[fit], term);
}

enum ms_status ms_lookup_find(struct ms_lookup *lookup, const GArray *vocabularies,
                              struct ms_stemmer *stemmer, struct ms_error *err)
{
    const struct ms_pattern *pattern = &lookup->condition.pattern;
    const GArray *stems = lookup->condition.stems;
    if (!lookup->condition.listed) {
        struct term itself = {pattern->text, pattern->len, MS_FIT_WHOLE};
        g_array_append_val(lookup->terms[MS_FIT_WHOLE], itself);
        return MS_OK;
    }
    for (size_t i = 0; i < vocabularies->len; i++) {
        const struct ms_vocabulary *vocabulary =
            &g_array_index(vocabularies, struct ms_vocabulary, i);
        for (size_t j = 0; stems != NULL && j < stems->len; j++) {
            const struct ms_stem *stem = &g_array_index(stems, struct ms_stem, j);
            MS_TRY(ms_vocabulary_find_stem(vocabulary, stemmer, stem, add_word, lookup, err));
        }
        MS_TRY(ms_vocabulary_find(vocabulary, pattern, add_word, lookup, err));
    }
    return MS_OK;
}

static size_t count_terms(const struct ms_lookup *lookup)
{
    size_t count = 0;
    for (size_t fit = 0; fit < G_N_ELEMENTS(lookup->terms); fit++)
        count += lookup->terms[fit]->len;
    return count;
}

bool ms_lookup_is_empty(const struct ms_lookup *lookup)
{
    return count_terms(lookup) == 0;
}

static bool meets(const struct ms_condition *condition, uint32_t wdf)
{
    return (wdf & condition->where) != 0 && (wdf & condition->follower) == condition->follower;
}

static void record(struct run *run, uint32_t wdf, enum ms_fit fit)
{
    if (ms_bitset_has(&run->missing, run->index)) {
        ms_bitset_remove(&run->missing, run->index);
        run->missing_count--;
    }
    if (run->weights != NULL)
        run->weights[run->index] += ms_wdf_weight(wdf & run->lookup->condition.where, fit);
}

/* Moves to the first candidate sought from `index` on, and returns its UID or 0. */
static uint32_t advance(struct run *run, uint32_t index)
{
    run->index = ms_bitset_next(run->sought, index);
    if (run->index == run->sought->limit)
        return 0;
    return ms_candidate_place(run->candidates, run->index)->uid;
}

static uint32_t visit_posting(void *context, uint32_t uid, uint32_t wdf)
{
    struct run *run = context;
    const struct ms_candidates *candidates = run->candidates;
    size_t place = ms_places_seek(candidates->places, candidates->first + run->index, uid);
    uint32_t next = advance(run, (uint32_t)MIN(place - candidates->first, run->sought->limit));
    if (next != uid)
        return next;
    if (meets(&run->lookup->condition, wdf))
        record(run, wdf, run->fit);
    return advance(run, run->index + 1);
}

static enum ms_status read_postings(struct run *run, struct ms_xapian *db, const struct term *term,
                                    struct ms_error *err)
{
    uint32_t first = advance(run, 0);
    if (first == 0)
        return MS_OK;
    struct ms_term_digest digest;
    struct ms_word stored = ms_term_stored(term->text, term->len, &digest);
    run->fit = term->fit;
    enum ms_status status =
        ms_xapian_each_posting(db, stored.text, stored.len, first, visit_posting, run, err);
    if (status != MS_NOT_FOUND)
        return status;
    err->status = MS_CORRUPT;
    return run->terms_exist ? MS_CORRUPT : MS_OK;
}

static bool visit_term(void *context, const struct ms_xapian_term *term)
{
    struct run *run = context;
    const struct ms_condition *condition = &run->lookup->condition;
    enum ms_fit fit;
    bool is_piece = (uint8_t)term->text[0] > (uint8_t)MS_TERM_OMITTED;
    if (!is_piece || !meets(condition, term->wdf) ||
        !ms_pattern_matches(&condition->pattern, term->text, term->len, &fit))
        return true;
    record(run, term->wdf, fit);
    return false;
}

static enum ms_status read_term_lists(struct run *run, struct ms_xapian *db, struct ms_error *err)
{
    run->sought = &run->missing;
    for (uint32_t uid = advance(run, 0); uid != 0; uid = advance(run, run->index + 1))
        MS_TRY(ms_xapian_each_term(db, uid, visit_term, run, err));
    return MS_OK;
}

/* Whether a message's term list would show that it holds the pattern through this term. */
static bool shows_in_term_lists(const struct term *term)
{
    return term->fit >= MS_FIT_PREFIX && term->len <= MS_TERM_MAX;
}

static enum ms_status join(struct run *run, struct ms_xapian *db, struct ms_error *err)
{
    const struct ms_lookup *lookup = run->lookup;
    size_t count = count_terms(lookup);
    size_t done = 0;
    bool skipping = false;
    for (size_t fit = 0; fit < G_N_ELEMENTS(lookup->terms); fit++) {
        for (size_t i = 0; i < lookup->terms[fit]->len; i++, done++) {
            const struct term *term = &g_array_index(lookup->terms[fit], struct term, i);
            if (shows_in_term_lists(term)) {
                skipping |= (size_t)run->missing_count * TERM_LIST_COST < count - done &&
                            (run->weights == NULL || done >= RANKED_TERMS);
                if (skipping)
                    continue;
            }
            MS_TRY(read_postings(run, db, term, err));
        }
    }
    return skipping ? read_term_lists(run, db, err) : MS_OK;
}

enum ms_status ms_lookup_run(struct ms_lookup *lookup, struct ms_xapian *db, bool terms_exist,
                             struct ms_candidates *candidates, float *weights, struct ms_error *err)
{
    struct run run = {
        .lookup = lookup,
        .terms_exist = terms_exist,
        .candidates = candidates,
        .missing = ms_bitset_copy(&candidates->set),
        .missing_count = ms_bitset_size(&candidates->set),
    };
    run.weights = weights;
    run.sought = weights != NULL ? &candidates->set : &run.missing;
    enum ms_status status = join(&run, db, err);
    ms_bitset_subtract(&candidates->set, &run.missing);
    ms_bitset_clear(&run.missing);
    return status;
}
