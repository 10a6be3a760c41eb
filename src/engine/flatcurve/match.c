/* Narrows each shard's messages by one condition after another. */
#include "engine/flatcurve/match.h"

#include "engine/flatcurve/conditions.h"
#include "engine/flatcurve/lookup.h"
#include "engine/flatcurve/omissions.h"
#include "engine/flatcurve/state.h"
#include "engine/flatcurve/words.h"

enum {
    /* A reader fails once two commits have passed it. A fresh one is rarely overtaken again. */
    READ_ATTEMPTS = 4,
    /* Scanning this many messages costs less than looking up a piece that has no trigram. */
    FEW_CANDIDATES = 16,
};

/* One value in one shard. */
struct search {
    struct ms_engine *engine;
    const struct ms_conditions *conditions;
    struct ms_match *match;
    const struct ms_shard *shard;
    GArray *vocabularies;
    struct ms_candidates candidates; /* the set is made when a condition first has terms */
    struct ms_bitset doubtful;       /* candidates that met a condition by a mark alone */
    float *weights;                  /* by candidate: the least that any condition gave */
};

/* The wanted messages of the places, among those of these UIDs. */
static void choose_candidates(struct ms_candidates *candidates, const struct ms_uids *uids,
                              const struct ms_bitset *wanted)
{
    const GArray *places = candidates->places;
    size_t first = ms_places_seek(places, 0, uids->ranges[0].first);
    size_t last = ms_places_seek(places, first, ms_uids_last(uids));
    candidates->first = first;
    candidates->set = ms_bitset_new((uint32_t)(MIN(last + 1, places->len) - first));

    const struct ms_uid_range *range = uids->ranges;
    const struct ms_uid_range *end = range + uids->count;
    for (uint32_t i = 0; i < candidates->set.limit; i++) {
        const struct ms_place *place = ms_candidate_place(candidates, i);
        while (range < end && range->last < place->uid)
            range++;
        if (range < end && range->first <= place->uid && ms_bitset_has(wanted, place->message))
            ms_bitset_add(&candidates->set, i);
    }
}

static bool is_worth_testing(const struct search *search, const struct ms_condition *condition)
{
    const struct ms_pattern *pattern = &condition->pattern;
    bool is_broad = pattern->len < 3 && !(pattern->at_start && pattern->at_end);
    return !is_broad || search->candidates.set.words == nullptr ||
           ms_bitset_size(&search->candidates.set) > FEW_CANDIDATES;
}

/* Keeps the candidates that a condition has just ruled out, if they have one of its marks. */
static enum ms_status readmit(struct search *search, struct ms_xapian *db,
                              const struct ms_condition *condition, const GArray *marks,
                              const struct ms_bitset *before, float *weights, struct ms_error *err)
{
    for (guint i = 0; i < marks->len; i++) {
        const struct ms_mark *mark = &g_array_index(marks, struct ms_mark, i);
        struct ms_condition marked = {{mark->text, sizeof mark->text, true, true},
                                      .where = condition->where};
        MS_AUTO(ms_lookup_free) struct ms_lookup *lookup = ms_lookup_new(&marked);
        MS_TRY(ms_lookup_find(lookup, search->vocabularies, nullptr, err));

        struct ms_candidates others = search->candidates;
        others.set = ms_bitset_copy(before);
        ms_bitset_subtract(&others.set, &search->candidates.set);
        enum ms_status status = ms_lookup_run(lookup, db, false, &others, weights, err);
        ms_bitset_unite(&search->candidates.set, &others.set);
        ms_bitset_unite(&search->doubtful, &others.set);
        ms_bitset_clear(&others.set);
        MS_TRY(status);
    }
    return MS_OK;
}

static enum ms_status run_lookup(struct search *search, const struct ms_condition *condition,
                                 struct ms_lookup *lookup, const GArray *marks,
                                 struct ms_error *err)
{
    struct ms_xapian *db = nullptr;
    MS_TRY(ms_flatcurve_reader(search->engine, search->shard, &db, err));
    bool is_ranked = search->match->frequency != nullptr &&
                     condition->pattern.text != search->conditions->header_term;
    bool terms_exist = condition->listed && !search->shard->has_stale_words;
    uint32_t limit = search->candidates.set.limit;
    g_autofree float *weights = is_ranked ? g_new0(float, limit) : nullptr;
    MS_AUTO_BITSET struct ms_bitset before = ms_bitset_copy(&search->candidates.set);
    MS_TRY(ms_lookup_run(lookup, db, terms_exist, &search->candidates, weights, err));
    MS_TRY(readmit(search, db, condition, marks, &before, weights, err));
    if (search->weights == nullptr)
        search->weights = g_steal_pointer(&weights);
    for (uint32_t i = 0; weights != nullptr && i < limit; i++)
        search->weights[i] = MIN(search->weights[i], weights[i]);
    return MS_OK;
}

/* Sets *any_r to whether a candidate is left. */
static enum ms_status narrow(struct search *search, const struct ms_condition *condition,
                             bool *any_r, struct ms_error *err)
{
    MS_AUTO(ms_lookup_free)
    struct ms_lookup *lookup = ms_lookup_new(condition);
    MS_TRY(ms_lookup_find(lookup, search->vocabularies, search->engine->env.stemmer, err));
    g_autoptr(GArray) marks = ms_omissions_meeting(&search->engine->env, condition);
    *any_r = false;
    if (ms_lookup_is_empty(lookup) && marks->len == 0)
        return MS_OK;

    struct ms_candidates *candidates = &search->candidates;
    if (candidates->set.words == nullptr) {
        choose_candidates(candidates, &search->shard->uids, search->match->wanted);
        search->doubtful = ms_bitset_new(candidates->set.limit);
    }
    if (ms_bitset_is_empty(&candidates->set))
        return MS_OK;
    MS_TRY(run_lookup(search, condition, lookup, marks, err));
    *any_r = !ms_bitset_is_empty(&candidates->set);
    return MS_OK;
}

static void report(const struct ms_candidates *candidates, const float *weights,
                   struct ms_bitset *messages, float *frequency)
{
    const struct ms_bitset *set = &candidates->set;
    for (uint32_t i = 0; (i = ms_bitset_next(set, i)) < set->limit; i++) {
        uint32_t message = ms_candidate_place(candidates, i)->message;
        ms_bitset_add(messages, message);
        /* Not a sum: the copies of a message share its number. */
        if (weights != nullptr)
            frequency[message] = MAX(frequency[message], weights[i]);
    }
}

static enum ms_status search_shard(struct search *search, struct ms_error *err)
{
    const GArray *list = search->conditions->list;
    for (size_t i = 0; i < list->len; i++) {
        const struct ms_condition *condition = &g_array_index(list, struct ms_condition, i);
        bool any = true;
        if (is_worth_testing(search, condition))
            MS_TRY(narrow(search, condition, &any, err));
        if (!any)
            return MS_OK;
    }
    struct ms_match *match = search->match;
    if (!search->conditions->sufficient || !ms_bitset_is_empty(&search->doubtful))
        report(&search->candidates, search->weights, &match->maybe, match->frequency);
    if (search->conditions->sufficient) {
        ms_bitset_subtract(&search->candidates.set, &search->doubtful);
        report(&search->candidates, search->weights, &match->definite, match->frequency);
    }
    return MS_OK;
}

static enum ms_status search_with_retries(struct search *search, struct ms_error *err)
{
    for (int attempt = 1;; attempt++) {
        enum ms_status status = search_shard(search, err);
        ms_bitset_clear(&search->candidates.set);
        ms_bitset_clear(&search->doubtful);
        g_clear_pointer(&search->weights, g_free);
        if (status == MS_OK)
            return MS_OK;
        bool was_overtaken = status == MS_STALE;
        status = ms_flatcurve_read_failed(search->engine, search->shard, err);
        if (!was_overtaken || attempt == READ_ATTEMPTS)
            return status;
    }
}

static void report_partial(struct search *search)
{
    choose_candidates(&search->candidates, &search->shard->partial, search->match->wanted);
    report(&search->candidates, nullptr, &search->match->maybe, nullptr);
    ms_bitset_clear(&search->candidates.set);
}

/* Takes what `held` has off the front of the ranges from `next` on. Returns the first that is left.
 */
static size_t strike_off(struct ms_uids *uids, size_t next, struct ms_uid_range held)
{
    for (; next < uids->count && uids->ranges[next].first >= held.first; next++) {
        struct ms_uid_range *range = &uids->ranges[next];
        if (range->last > held.last) {
            range->first = MAX(range->first, held.last + 1);
            break;
        }
    }
    return next;
}

/* A record that was lost must not pass for mail that does not match. */
static bool cover(const GPtrArray *shards, const struct ms_mailbox *mailbox)
{
    MS_AUTO_UIDS struct ms_uids left = ms_uids_copy(&mailbox->indexed);
    ms_uids_subtract(&left, &mailbox->unread);
    /* One walk over both, as expunges leave a folder with thousands of ranges. */
    size_t next = 0;
    for (size_t i = 0; i < shards->len; i++) {
        const struct ms_uids *held = &((const struct ms_shard *)shards->pdata[i])->uids;
        for (size_t j = 0; j < held->count; j++)
            next = strike_off(&left, next, held->ranges[j]);
    }
    return next == left.count;
}

static enum ms_status search_folder(struct search *search, struct ms_txn *txn,
                                    const struct ms_scope_folder *folder, struct ms_error *err)
{
    g_autoptr(GPtrArray) shards = nullptr;
    MS_TRY(ms_shards_load(txn, folder->mailbox->number, &shards, err));
    if (!cover(shards, folder->mailbox))
        return ms_fail(err, MS_CORRUPT, "mailbox %u has mail in no shard", folder->mailbox->number);
    search->candidates.places = folder->places;
    for (size_t i = 0; i < shards->len; i++) {
        search->shard = shards->pdata[i];
        g_array_set_size(search->vocabularies, 0);
        MS_TRY(ms_words_open(txn, search->shard, 0, search->vocabularies, err));
        MS_TRY(search_with_retries(search, err));
        if (search->shard->partial.count > 0)
            report_partial(search);
    }
    return MS_OK;
}

enum ms_status ms_flatcurve_match(struct ms_engine *engine, const struct ms_scope *scope,
                                  const struct ms_value *value, struct ms_match *match,
                                  struct ms_error *err)
{
    MS_AUTO(ms_conditions_clear) struct ms_conditions conditions = ms_conditions_of(value);
    g_autoptr(GArray) vocabularies = g_array_new(FALSE, FALSE, sizeof(struct ms_vocabulary));
    struct search search = {engine, &conditions, match, .vocabularies = vocabularies};
    for (size_t i = 0; i < scope->folder_count; i++) {
        if (scope->folders[i].places->len > 0)
            MS_TRY(search_folder(&search, scope->txn, &scope->folders[i], err));
    }
    return MS_OK;
}
