/* Joins the postings of the terms found. A single character is in tens of thousands of words, so
 * the messages' summaries answer for it. */
#include "engine/flatcurve/lookup.h"

#include "engine/flatcurve/summary.h"
#include "engine/flatcurve/terms.h"
#include "language/characters.h"

enum {
    SCAN_COST = 30,     /* scanning a message, in openings of a posting list */
    RANKED_TERMS = 512, /* ranking takes no shortcut before it has seen this many */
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
    gunichar character; /* if not 0, any word that holds this will do, and `terms` lacks those */
};

struct run {
    const struct ms_lookup *lookup;
    bool terms_exist;
    struct ms_candidates *candidates;
    struct ms_bitset missing; /* the candidates with no term so far */
    uint32_t missing_count;
    float *weights;
    const struct ms_bitset *sought; /* the candidates whose postings matter */
    enum ms_fit fit;                /* of the term at hand */
    uint32_t index;                 /* of the candidate at hand */
};

static gunichar character_of(const struct ms_condition *condition)
{
    const struct ms_pattern *pattern = &condition->pattern;
    bool is_anywhere = !pattern->at_start && !pattern->at_end && condition->follower == 0;
    if (!condition->listed || !is_anywhere)
        return 0;
    const char *next = pattern->text;
    gunichar first = ms_character_read(&next, pattern->text + pattern->len);
    return next == pattern->text + pattern->len ? first : 0;
}

struct ms_lookup *ms_lookup_new(const struct ms_condition *condition)
{
    struct ms_lookup *lookup = g_new(struct ms_lookup, 1);
    lookup->condition = *condition;
    for (size_t fit = 0; fit < G_N_ELEMENTS(lookup->terms); fit++)
        lookup->terms[fit] = g_array_new(FALSE, FALSE, sizeof(struct term));
    lookup->seen = g_hash_table_new(g_str_hash, g_str_equal);
    lookup->character = character_of(condition);
    return lookup;
}

void ms_lookup_free(struct ms_lookup **lookup)
{
    g_autofree struct ms_lookup *old = g_steal_pointer(lookup);
    if (old == nullptr)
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
    /* The character as a word of its own still counts for ranking. */
    struct ms_pattern sought = *pattern;
    if (lookup->character != 0)
        sought.at_start = sought.at_end = true;
    for (size_t i = 0; i < vocabularies->len; i++) {
        const struct ms_vocabulary *vocabulary =
            &g_array_index(vocabularies, struct ms_vocabulary, i);
        for (size_t j = 0; stems != nullptr && j < stems->len; j++) {
            const struct ms_stem *stem = &g_array_index(stems, struct ms_stem, j);
            MS_TRY(ms_vocabulary_find_stem(vocabulary, stemmer, stem, add_word, lookup, err));
        }
        MS_TRY(ms_vocabulary_find(vocabulary, &sought, add_word, lookup, err));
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
    return count_terms(lookup) == 0 && lookup->character == 0;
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
    if (run->weights != nullptr)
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

static uint32_t visit_summary(void *context, uint32_t uid, const char *bytes, size_t len)
{
    struct run *run = context;
    struct ms_summary summary = ms_summary_of(bytes, len);
    return visit_posting(run, uid, ms_summary_find(&summary, run->lookup->character));
}

static enum ms_status read_summaries(struct run *run, struct ms_xapian *db, struct ms_error *err)
{
    run->sought = &run->missing;
    run->fit = MS_FIT_INFIX;
    return ms_xapian_each_summary(db, advance(run, 0), visit_summary, run, err);
}

/* A short piece is in thousands of words, yet the first few hundred decide most messages. */
static bool can_stop(const struct run *run, size_t done, size_t left)
{
    if (run->weights != nullptr && done < RANKED_TERMS)
        return false;
    if (run->lookup->condition.only_narrows)
        return (size_t)run->missing_count * SCAN_COST < left;
    return run->missing_count == 0;
}

static enum ms_status join(struct run *run, struct ms_xapian *db, struct ms_error *err)
{
    const struct ms_lookup *lookup = run->lookup;
    size_t count = count_terms(lookup);
    size_t done = 0;
    for (size_t fit = 0; fit < G_N_ELEMENTS(lookup->terms); fit++) {
        for (size_t i = 0; i < lookup->terms[fit]->len; i++, done++) {
            if (can_stop(run, done, count - done))
                return MS_OK;
            MS_TRY(read_postings(run, db, &g_array_index(lookup->terms[fit], struct term, i), err));
        }
    }
    if (lookup->character != 0)
        MS_TRY(read_summaries(run, db, err));
    ms_bitset_subtract(&run->candidates->set, &run->missing);
    return MS_OK;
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
    run.sought = weights != nullptr ? &candidates->set : &run.missing;
    enum ms_status status = join(&run, db, err);
    ms_bitset_clear(&run.missing);
    return status;
}
