/* Chooses the place in a message that shows the most of a query, and what to highlight there. All
 * of it happens in folded text; excerpt.c leads back to the text as it is shown. */
#include "query/snippet.h"

#include "base/scope.h"
#include "language/characters.h"
#include "language/fold.h"
#include "language/words.h"
#include "query/excerpt.h"

enum {
    MAX_VALUES = 32,     /* a set of values is a uint32_t; later ones are not shown */
    MAX_CANDIDATES = 16, /* occurrences of one value that compete in one field */
    NEAR_BYTES = MS_EXCERPT_CHARACTERS - MS_EXCERPT_LEAD,
};

static const char ellipsis[] = "…";

struct match {
    struct ms_span span;
    uint32_t values;
    bool is_whole; /* not a piece of a longer word */
};

struct search {
    const struct ms_fields *shown;
    struct ms_stemmer *stemmer;
    GPtrArray *values; /* of struct ms_value */
    GArray *matches;   /* of struct match; scratch */
};

/* One field, folded, and the best that it has to show. */
struct place {
    const struct ms_field *field;
    GString *folded;
    GString *accented;
    uint32_t values;  /* that are looked for in it */
    uint32_t stemmed; /* those of them that have stems */
    struct ms_span best;
    unsigned score;
};

static void place_init(struct place *place)
{
    *place = (struct place){.folded = g_string_new(nullptr), .accented = g_string_new(nullptr)};
}

static void place_clear(struct place *place)
{
    g_string_free(place->folded, TRUE);
    g_string_free(place->accented, TRUE);
}

static void place_select(struct place *place, const struct search *search,
                         const struct ms_field *field)
{
    *place = (struct place){.field = field,
                            .folded = g_string_truncate(place->folded, 0),
                            .accented = g_string_truncate(place->accented, 0)};
    for (guint i = 0; i < search->values->len; i++) {
        const struct ms_value *value = search->values->pdata[i];
        if (value->len > 0 && ms_value_searches(value, search->shown, field)) {
            place->values |= 1U << i;
            place->stemmed |= value->stems->len > 0 ? 1U << i : 0;
        }
    }
}

static void place_fold(struct place *place, const struct search *search)
{
    const struct ms_field *field = place->field;
    ms_fold(search->shown->text->str + field->start, field->end - field->start, place->folded,
            place->stemmed != 0 ? place->accented : nullptr);
}

static bool is_in_word(const GString *folded, size_t at)
{
    const char *text = folded->str + at;
    return at > 0 && at < folded->len &&
           ms_character_kind(g_utf8_get_char(text)) == MS_TOKEN_WORD &&
           ms_character_kind(g_utf8_get_char(g_utf8_prev_char(text))) == MS_TOKEN_WORD;
}

static void add_match(struct search *search, const struct place *place, const char *text,
                      size_t len, uint32_t values)
{
    size_t start = (size_t)(text - place->folded->str);
    struct match match = {
        .span = {start, start + len},
        .values = values,
        .is_whole = !is_in_word(place->folded, start) && !is_in_word(place->folded, start + len),
    };
    g_array_append_val(search->matches, match);
}

/* Adds up to `limit` occurrences of each value that overlap the span. Returns the values found. */
static uint32_t find_literals(struct search *search, const struct place *place, struct ms_span span,
                              size_t limit)
{
    uint32_t found = 0;
    for (uint32_t rest = place->values; rest != 0; rest &= rest - 1) {
        int index = __builtin_ctz(rest);
        const struct ms_value *value = search->values->pdata[index];
        size_t from = span.start - MIN(span.start, value->len - 1);
        if (value->field == MS_SEARCH_HEADER)
            from = MAX(from, place->field->name_len + 1);
        const char *next = place->folded->str + from;
        const char *end = place->folded->str + MIN(span.end + value->len - 1, place->folded->len);
        for (size_t count = 0; count < limit && next < end; count++, next += value->len) {
            next = ms_value_find(value, place->folded->str, next, end);
            if (next == nullptr)
                break;
            add_match(search, place, next, value->len, 1U << index);
            found |= 1U << index;
        }
    }
    return found;
}

/* Which of the values share a stem with the word. */
static uint32_t sharing_stem(const struct search *search, uint32_t values,
                             const struct ms_token *word)
{
    uint32_t sharing = 0;
    for (uint32_t language = 0; language < ms_stemmer_count(search->stemmer); language++) {
        struct ms_stem stem = ms_stemmer_stem(search->stemmer, language, word->text, word->len);
        for (uint32_t rest = values; rest != 0; rest &= rest - 1) {
            int index = __builtin_ctz(rest);
            if (ms_value_has_stem(search->values->pdata[index], &stem))
                sharing |= 1U << index;
        }
    }
    return sharing;
}

/* Maps folded words to those of the values that share a stem with their accented forms. */
static GHashTable *match_accented_words(const struct search *search, const struct place *place,
                                        uint32_t values)
{
    GHashTable *matching = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    struct ms_words words;
    ms_words_init(&words, place->accented->str, place->accented->len);
    for (const struct ms_token *word; (word = ms_words_next(&words)) != nullptr;) {
        uint32_t sharing = sharing_stem(search, values, word);
        if (sharing == 0)
            continue;
        GString *folded = g_string_new(nullptr);
        ms_fold(word->text, word->len, folded, nullptr);
        sharing |= GPOINTER_TO_UINT(g_hash_table_lookup(matching, folded->str));
        g_hash_table_insert(matching, g_string_free(folded, FALSE), GUINT_TO_POINTER(sharing));
    }
    return matching;
}

static uint32_t look_up_word(GHashTable *matching, const struct ms_token *word)
{
    if (g_hash_table_size(matching) == 0)
        return 0;
    char key[MS_STEMMER_MAX_WORD_BYTES + 1];
    memcpy(key, word->text, word->len);
    key[word->len] = '\0';
    return GPOINTER_TO_UINT(g_hash_table_lookup(matching, key));
}

enum extent {
    FIRST_OF_EACH,
    ALL,
};

/* Adds words of the span that share a stem with one of the values. */
static void find_stems(struct search *search, const struct place *place, struct ms_span span,
                       uint32_t values, enum extent extent)
{
    if (values == 0)
        return;
    g_autoptr(GHashTable) accented = match_accented_words(search, place, values);
    struct ms_words words;
    ms_words_init(&words, place->folded->str + span.start, span.end - span.start);
    for (const struct ms_token *word; values != 0 && (word = ms_words_next(&words)) != nullptr;) {
        uint32_t sharing = (sharing_stem(search, values, word) | look_up_word(accented, word));
        if ((sharing & values) != 0)
            add_match(search, place, word->text, word->len, sharing);
        if (extent == FIRST_OF_EACH)
            values &= ~sharing;
    }
}

static int compare_matches(const void *a, const void *b)
{
    size_t left = ((const struct match *)a)->span.start;
    size_t right = ((const struct match *)b)->span.start;
    return (left > right) - (left < right);
}

/* A line that starts at this match scores by how many values it shows, then by whole words. */
static unsigned score_from(const GArray *matches, guint first)
{
    size_t limit = g_array_index(matches, struct match, first).span.start + NEAR_BYTES;
    uint32_t values = 0;
    uint32_t whole = 0;
    for (guint i = first; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        if (i > first && match->span.end > limit)
            break;
        values |= match->values;
        whole |= match->is_whole ? match->values : 0;
    }
    return (unsigned)(__builtin_popcount(values) * (MAX_VALUES + 1) + __builtin_popcount(whole));
}

static void place_score(struct place *place, struct search *search)
{
    struct ms_span all = {0, place->folded->len};
    g_array_set_size(search->matches, 0);
    uint32_t found = find_literals(search, place, all, MAX_CANDIDATES);
    find_stems(search, place, all, place->stemmed & ~found, FIRST_OF_EACH);
    g_array_sort(search->matches, compare_matches);
    for (guint i = 0; i < search->matches->len; i++) {
        unsigned score = score_from(search->matches, i);
        if (score > place->score) {
            place->score = score;
            place->best = g_array_index(search->matches, struct match, i).span;
        }
    }
}

static void swap_places(struct place *best, struct place *place)
{
    struct place worse = *best;
    *best = *place;
    *place = worse;
}

/* Leaves the first field with the highest score in `best`, or else the first body with any text. */
static void choose_body(struct search *search, struct place *best, struct place *place)
{
    for (guint i = 0; i < search->shown->list->len; i++) {
        const struct ms_field *field = ms_fields_at(search->shown, i);
        if (field->kind != MS_FIELD_BODY)
            continue;
        place_select(place, search, field);
        if (place->values == 0 && best->field != nullptr)
            return;
        place_fold(place, search);
        place_score(place, search);
        if (place->score > best->score || (best->field == nullptr && place->folded->len > 0))
            swap_places(best, place);
    }
}

/* Subject and From are shown beside the snippet anyway. */
static void choose_header(struct search *search, struct place *best, struct place *place)
{
    for (guint i = 0; i < search->shown->list->len; i++) {
        const struct ms_field *field = ms_fields_at(search->shown, i);
        if (field->kind == MS_FIELD_BODY || ms_field_is_header(search->shown, field, "subject") ||
            ms_field_is_header(search->shown, field, "from"))
            continue;
        place_select(place, search, field);
        if (place->values == 0)
            continue;
        place_fold(place, search);
        place_score(place, search);
        if (place->score > best->score)
            swap_places(best, place);
    }
}

/* The caller owns the result, which says for each byte of the span whether it matches. */
static bool *mark_matches(struct search *search, const struct place *place, struct ms_span span)
{
    g_array_set_size(search->matches, 0);
    find_literals(search, place, span, SIZE_MAX);
    find_stems(search, place, span, place->stemmed, ALL);

    bool *marked = g_new0(bool, span.end - span.start + 1);
    for (guint i = 0; i < search->matches->len; i++) {
        struct ms_span match = g_array_index(search->matches, struct match, i).span;
        for (size_t at = MAX(match.start, span.start); at < MIN(match.end, span.end); at++)
            marked[at - span.start] = true;
    }
    return marked;
}

void ms_snippet_make(const struct ms_query *query, const struct ms_fields *shown,
                     struct ms_stemmer *stemmer, GString *text, GArray *highlights)
{
    g_autoptr(GPtrArray) values = ms_query_positive_values(query);
    g_ptr_array_set_size(values, (gint)MIN(values->len, MAX_VALUES));
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(struct match));
    struct search search = {shown, stemmer, values, matches};

    MS_AUTO(place_clear) struct place best;
    MS_AUTO(place_clear) struct place scratch;
    place_init(&best);
    place_init(&scratch);
    choose_body(&search, &best, &scratch);
    if (best.score == 0)
        choose_header(&search, &best, &scratch);
    if (best.field == nullptr)
        return;

    struct ms_span span = ms_excerpt_around(best.folded, best.best);
    g_autofree bool *marked = mark_matches(&search, &best, span);
    if (span.start > 0)
        g_string_append(text, ellipsis);
    ms_excerpt_append(shown->text->str + best.field->start, best.field->end - best.field->start,
                      span, marked, text, highlights);
    if (span.end < best.folded->len)
        g_string_append(text, ellipsis);
}
