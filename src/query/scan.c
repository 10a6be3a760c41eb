/* The plain scan. Keep it plain: everything else is tested against it. */
#include "query/scan.h"

#include "base/bytes.h"
#include "base/scope.h"
#include "language/words.h"

enum scope {
    SCOPE_BODY,
    SCOPE_OTHER,
    SCOPES,
};

struct scan {
    const struct ms_query *query;
    const struct ms_document *document;
    const struct ms_facts *facts;
    struct ms_stemmer *stemmer;
    /* The query's stems that no word in the scope has; NULL until a value needs to know. */
    GHashTable *absent_stems[SCOPES];
};

static bool matches_literally(const struct ms_value *value, const struct ms_fields *fields)
{
    if (value->len == 0 && value->field != MS_SEARCH_HEADER)
        return true;
    for (guint i = 0; i < fields->list->len; i++) {
        const struct ms_field *field = ms_fields_at(fields, i);
        if (!ms_value_searches(value, fields, field))
            continue;
        const char *text = fields->text->str;
        const char *start = text + (value->field == MS_SEARCH_HEADER ? field->value : field->start);
        if (ms_value_find(value, start, start, text + field->end) != nullptr)
            return true;
    }
    return false;
}

static guint hash_stem(const void *key)
{
    const struct ms_stem *stem = key;
    return (guint)ms_hash(stem->text, stem->len, 0) + stem->language;
}

static gboolean equal_stems(const void *a, const void *b)
{
    return ms_stem_equal(a, b);
}

/* The set borrows its stems from the query. */
static GHashTable *stems_of_query(const struct ms_query *query)
{
    GHashTable *stems = g_hash_table_new(hash_stem, equal_stems);
    g_autoptr(GPtrArray) values = ms_query_values(query);
    for (guint i = 0; i < values->len; i++) {
        const struct ms_value *value = values->pdata[i];
        for (guint k = 0; k < value->stems->len; k++)
            g_hash_table_add(stems, &g_array_index(value->stems, struct ms_stem, k));
    }
    return stems;
}

static void remove_stems_of_text(GHashTable *stems, const char *text, size_t len,
                                 struct ms_stemmer *stemmer)
{
    uint32_t languages = ms_stemmer_count(stemmer);
    struct ms_words words;
    ms_words_init(&words, text, len);
    const struct ms_token *word;
    while (g_hash_table_size(stems) > 0 && (word = ms_words_next(&words)) != nullptr) {
        for (uint32_t language = 0; language < languages; language++) {
            struct ms_stem stem = ms_stemmer_stem(stemmer, language, word->text, word->len);
            g_hash_table_remove(stems, &stem);
        }
    }
}

static GHashTable *find_absent_stems(const struct scan *scan, enum scope scope)
{
    GHashTable *stems = stems_of_query(scan->query);
    const struct ms_fields *fields = &scan->document->fields;
    for (guint i = 0; i < fields->list->len; i++) {
        const struct ms_field *field = ms_fields_at(fields, i);
        if ((field->kind == MS_FIELD_BODY) == (scope == SCOPE_BODY))
            remove_stems_of_text(stems, fields->text->str + field->start, field->end - field->start,
                                 scan->stemmer);
    }
    const GString *accented =
        scope == SCOPE_BODY ? scan->document->accented_body : scan->document->accented_other;
    remove_stems_of_text(stems, accented->str, accented->len, scan->stemmer);
    return stems;
}

static bool matches_by_stem(struct scan *scan, const struct ms_value *value, enum scope scope)
{
    for (guint i = 0; i < value->stems->len; i++) {
        if (scan->absent_stems[scope] == nullptr)
            scan->absent_stems[scope] = find_absent_stems(scan, scope);
        if (!g_hash_table_contains(scan->absent_stems[scope],
                                   &g_array_index(value->stems, struct ms_stem, i)))
            return true;
    }
    return false;
}

static bool matches_value(struct scan *scan, const struct ms_value *value)
{
    return matches_literally(value, &scan->document->fields) ||
           matches_by_stem(scan, value, SCOPE_BODY) ||
           (value->field == MS_SEARCH_TEXT && matches_by_stem(scan, value, SCOPE_OTHER));
}

/* What to assume of body text that the document lacks. A NOT turns hope to fear and back. */
enum outlook {
    OUTLOOK_FEAR = -1, /* it holds nothing that helps a match, and all that hinders one */
    OUTLOOK_NONE = 0,  /* there is none */
    OUTLOOK_HOPE = 1,
};

static bool matches(struct scan *scan, const struct ms_query *query, enum outlook outlook)
{
    if (query->kind == MS_QUERY_VALUE)
        return (outlook == OUTLOOK_HOPE && query->value.field != MS_SEARCH_HEADER) ||
               matches_value(scan, &query->value);
    if (query->kind == MS_QUERY_FILTER)
        return ms_filter_holds(&query->filter, scan->facts);
    if (query->kind == MS_QUERY_NOT)
        return !matches(scan, query->children->pdata[0], -outlook);

    bool decisive = query->kind == MS_QUERY_OR; /* the answer of a child that settles the group */
    for (guint i = 0; i < query->children->len; i++) {
        if (matches(scan, query->children->pdata[i], outlook) == decisive)
            return decisive;
    }
    return !decisive;
}

static void scan_clear(struct scan *scan)
{
    for (int scope = 0; scope < SCOPES; scope++)
        g_clear_pointer(&scan->absent_stems[scope], g_hash_table_unref);
}

bool ms_scan_matches(const struct ms_query *query, const struct ms_document *document,
                     struct ms_stemmer *stemmer)
{
    return ms_scan_matches_with(query, document, nullptr, stemmer);
}

bool ms_scan_matches_with(const struct ms_query *query, const struct ms_document *document,
                          const struct ms_facts *facts, struct ms_stemmer *stemmer)
{
    MS_AUTO(scan_clear)
    struct scan scan = {.query = query, .document = document, .facts = facts, .stemmer = stemmer};
    return matches(&scan, query, OUTLOOK_NONE);
}

bool ms_scan_is_certain(const struct ms_query *query, const struct ms_document *document,
                        const struct ms_facts *facts, struct ms_stemmer *stemmer)
{
    MS_AUTO(scan_clear)
    struct scan scan = {.query = query, .document = document, .facts = facts, .stemmer = stemmer};
    return matches(&scan, query, OUTLOOK_FEAR) || !matches(&scan, query, OUTLOOK_HOPE);
}
