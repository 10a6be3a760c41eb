/* Runs the course, and judges each answer against the scan's. */
#include "measure.h"

#include <math.h>

#include "base/file.h"

#define SHORT_SECONDS_PER_KIND 1.5
#define FIRST_SEARCHES 7

struct course {
    struct outcome *outcome;
    const GPtrArray *searches;
    size_t way;
    void *session;
    double seconds_per_kind;
    /* Of a session for one search: */
    const struct search *search;
    GArray *times;
};

static struct ms_uids difference(const struct ms_uids *uids, const struct ms_uids *first,
                                 const struct ms_uids *second)
{
    struct ms_uids rest = ms_uids_copy(uids);
    ms_uids_subtract(&rest, first);
    ms_uids_subtract(&rest, second);
    return rest;
}

static bool same_uids(const struct ms_uids *a, const struct ms_uids *b)
{
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->ranges, b->ranges, a->count * sizeof *a->ranges) == 0);
}

/* Where the scan's answers with and without stems differ, a peer may follow either. */
static void tally_answer(struct tally *tally, const struct search *search,
                         const struct answer *answer, bool failed)
{
    MS_AUTO_UIDS struct ms_uids wanted = ms_uids_copy(&search->literal);
    ms_uids_intersect(&wanted, &search->stemmed);
    MS_AUTO_UIDS struct ms_uids missed = ms_uids_copy(&wanted);
    ms_uids_subtract(&missed, &answer->definite);
    MS_AUTO_UIDS struct ms_uids spurious =
        difference(&answer->definite, &search->literal, &search->stemmed);
    tally->asked++;
    tally->right += !failed && missed.count + spurious.count + answer->maybe.count == 0;
    tally->wanted += ms_uids_size(&wanted);
    tally->missed += ms_uids_size(&missed);
    tally->returned += ms_uids_size(&answer->definite);
    tally->spurious += ms_uids_size(&spurious);
}

bool answer_admits(const struct answer *answer, const struct ms_uids *expected)
{
    MS_AUTO_UIDS struct ms_uids missed = difference(expected, &answer->definite, &answer->maybe);
    MS_AUTO_UIDS struct ms_uids spurious = difference(&answer->definite, expected, expected);
    return missed.count + spurious.count == 0;
}

static void hold_to_scan(const struct course *course, const struct search *search, bool strict,
                         const struct answer *answer)
{
    struct outcome *outcome = course->outcome;
    const struct ms_uids *expected = strict ? &search->literal : &search->stemmed;
    outcome->checked++;
    if (answer_admits(answer, expected)) {
        outcome->unsettled += answer->maybe.count > 0;
        return;
    }
    outcome->wrong++;
    MS_AUTO_UIDS struct ms_uids missed = difference(expected, &answer->definite, &answer->maybe);
    MS_AUTO_UIDS struct ms_uids spurious = difference(&answer->definite, expected, expected);
    g_printerr("WRONG: %s, %s%s: %s\n  %u missed (first UID %u), %u spurious (first UID %u)\n",
               outcome->entry.name, outcome->entry.contender->ways[course->way].name,
               strict ? ", strict" : "", search->text, ms_uids_size(&missed),
               ms_uids_next(&missed, 0), ms_uids_size(&spurious), ms_uids_next(&spurious, 0));
}

static enum ms_status ask(const struct course *course, const struct search *search, bool strict,
                          double *seconds_r, struct ms_error *err)
{
    const struct entry *entry = &course->outcome->entry;
    const struct way *way = &entry->contender->ways[course->way];
    MS_AUTO(answer_clear) struct answer answer = {};
    double start = seconds_now();
    bool failed = way->search(course->session, search, strict, &answer, err) != MS_OK;
    *seconds_r = seconds_now() - start;

    if (failed && entry->contender->is_ours)
        return ms_error_prefix(err, "%s: %s", way->name, search->text);
    if (failed)
        g_printerr("%s fails on %s: %s\n", entry->name, search->text, err->text);
    corpus_keep_sample(entry->corpus, &answer.definite);
    corpus_keep_sample(entry->corpus, &answer.maybe);
    if (entry->contender->is_ours && !way->first_page_only)
        hold_to_scan(course, search, strict, &answer);
    if (course->way == 0 && !strict)
        tally_answer(&course->outcome->tallies[search->kind], search, &answer, failed);
    return MS_OK;
}

/* Asks each search of the kind once, so that no cache of results can help. */
static enum ms_status ask_kind(const struct course *course, enum kind kind, GArray *times,
                               struct ms_error *err)
{
    const struct entry *entry = &course->outcome->entry;
    const struct contender *contender = entry->contender;
    bool check_strict = contender->is_ours && course->way == 0;
    double deadline = seconds_now() + course->seconds_per_kind;
    for (guint i = 0; i < course->searches->len && seconds_now() < deadline; i++) {
        const struct search *search = course->searches->pdata[i];
        if (search->kind != kind ||
            (contender->can_express != nullptr && !contender->can_express(entry, search)))
            continue;
        double seconds;
        MS_TRY(ask(course, search, false, &seconds, err));
        g_array_append_val(times, seconds);
        if (check_strict && !same_uids(&search->literal, &search->stemmed))
            MS_TRY(ask(course, search, true, &seconds, err));
    }
    return MS_OK;
}

static enum ms_status ask_timed(const struct course *course, struct ms_error *err)
{
    /* The first search opens the index. */
    const struct way *way = &course->outcome->entry.contender->ways[course->way];
    MS_AUTO(answer_clear) struct answer warm_up = {};
    struct term word = {.kind = MS_QUERY_VALUE, .field = MS_SEARCH_BODY, .typed = "warm"};
    const struct search first = {.term = &word, .text = "body:warm"};
    MS_TRY(way->search(course->session, &first, false, &warm_up, err));

    for (enum kind kind = 0; kind < KIND_RANDOM; kind++) {
        g_autoptr(GArray) times = times_new();
        MS_TRY(ask_kind(course, kind, times, err));
        course->outcome->latencies[course->way][kind] = latency_of(times);
    }
    return MS_OK;
}

static enum ms_status ask_random(const struct course *course, struct ms_error *err)
{
    g_autoptr(GArray) times = times_new();
    return ask_kind(course, KIND_RANDOM, times, err);
}

static enum ms_status ask_one(const struct course *course, struct ms_error *err)
{
    const struct way *way = &course->outcome->entry.contender->ways[course->way];
    MS_AUTO(answer_clear) struct answer answer = {};
    double seconds = -seconds_now();
    MS_TRY(way->search(course->session, course->search, false, &answer, err));
    seconds += seconds_now();
    g_array_append_val(course->times, seconds);
    return MS_OK;
}

static enum ms_status in_session(struct course course,
                                 enum ms_status (*work)(const struct course *, struct ms_error *),
                                 struct ms_error *err)
{
    const struct entry *entry = &course.outcome->entry;
    const struct way *way = &entry->contender->ways[course.way];
    if (course.search == nullptr)
        g_printerr("== %s: searching (%s)\n", entry->name, way->name);
    enum ms_status status = way->open(entry, &course.session, err);
    if (status == MS_OK)
        status = work(&course, err);
    way->close(course.session);
    return status;
}

/* Each is of a common word, in a session of its own. */
static enum ms_status time_first_searches(struct course course, bool cold, double *median_r,
                                          struct ms_error *err)
{
    g_autoptr(GArray) times = course.times = times_new();
    for (guint i = 0; i < course.searches->len && times->len < FIRST_SEARCHES; i++) {
        course.search = course.searches->pdata[i];
        if (course.search->kind != KIND_COMMON_WORD)
            continue;
        if (cold)
            entry_evict_index(&course.outcome->entry);
        MS_TRY(in_session(course, ask_one, err));
    }
    *median_r = latency_of(times).median;
    return MS_OK;
}

static enum ms_status metered(const struct entry *entry,
                              enum ms_status (*work)(const struct entry *, struct meter *,
                                                     struct ms_error *),
                              struct cost *cost_r, uint64_t *bytes_r, struct ms_error *err)
{
    /* Nobody pays for flushing what the step before wrote. */
    sync();
    struct meter *meter = meter_start();
    enum ms_status status = work(entry, meter, err);
    *cost_r = meter_stop(meter);
    g_autofree char *dir = entry_index_path(entry);
    *bytes_r = ms_tree_size(dir);
    if (status == MS_OK && *bytes_r == 0)
        return ms_fail(err, MS_FAILED, "there is no index in %s; see %s", dir, entry->log);
    return status;
}

enum ms_status measure_indexing(struct outcome *outcome, struct ms_error *err)
{
    const struct entry *entry = &outcome->entry;
    MS_TRY(ms_remove_tree(entry->dir, err));
    MS_TRY(ms_make_dirs(entry->dir, err));
    if (entry->contender->prepare != nullptr)
        MS_TRY(entry->contender->prepare(entry, err));
    g_printerr("== %s: indexing\n", entry->name);
    return metered(entry, entry->contender->index, &outcome->index, &outcome->built_bytes, err);
}

enum ms_status measure_as_built(struct outcome *outcome, const GPtrArray *searches,
                                struct ms_error *err)
{
    MS_TRY(measure_indexing(outcome, err));
    struct course course = {outcome, searches, .seconds_per_kind = SHORT_SECONDS_PER_KIND};
    return in_session(course, ask_timed, err);
}

enum ms_status measure_searching(struct outcome *outcome, const GPtrArray *searches,
                                 struct ms_error *err)
{
    const struct entry *entry = &outcome->entry;
    const struct contender *contender = entry->contender;
    struct course course = {outcome, searches, .seconds_per_kind = INFINITY};
    MS_TRY(in_session(course, ask_random, err));

    g_printerr("== %s: optimising\n", entry->name);
    MS_TRY(metered(entry, contender->optimize, &outcome->optimize, &outcome->optimized_bytes, err));
    MS_TRY(time_first_searches(course, false, &outcome->first_warm, err));
    for (; course.way < MAX_WAYS && contender->ways[course.way].name != nullptr; course.way++)
        MS_TRY(in_session(course, ask_timed, err));
    course.way = 0;
    return time_first_searches(course, true, &outcome->first_cold, err);
}
