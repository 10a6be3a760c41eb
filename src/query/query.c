/* Building and walking query trees. */
#include "query/query.h"

#include "language/characters.h"
#include "language/fold.h"

static void clear_stem(void *stem)
{
    g_free((char *)((struct ms_stem *)stem)->text);
}

struct ms_query *ms_query_new_value(enum ms_search_field field, const char *header,
                                    const char *typed, size_t len)
{
    g_autofree char *valid = g_utf8_make_valid(len > 0 ? typed : "", (gssize)len);
    GString *folded = g_string_new(nullptr);
    g_autoptr(GString) accented = g_string_new(nullptr);
    ms_fold(valid, strlen(valid), folded, accented);

    struct ms_query *query = ms_query_new_group(MS_QUERY_VALUE);
    struct ms_value *value = &query->value;
    value->field = field;
    value->header = header != nullptr ? g_ascii_strdown(header, -1) : nullptr;
    value->len = folded->len;
    value->text = g_string_free(folded, FALSE);
    if (accented->len > 0 && ms_stemmer_accepts(value->text, value->len))
        value->accented = g_strndup(accented->str, accented->len - 1);
    value->stems = g_array_new(FALSE, FALSE, sizeof(struct ms_stem));
    g_array_set_clear_func(value->stems, clear_stem);
    return query;
}

static void free_child(void *child)
{
    struct ms_query *query = child;
    ms_query_free(&query);
}

struct ms_query *ms_query_new_group(enum ms_query_kind kind)
{
    struct ms_query *query = g_new0(struct ms_query, 1);
    query->kind = kind;
    if (kind != MS_QUERY_VALUE)
        query->children = g_ptr_array_new_with_free_func(free_child);
    return query;
}

enum ms_status ms_query_new_filter(enum ms_filter_kind kind, const char *typed,
                                   struct ms_query **query_r, struct ms_error *err)
{
    struct ms_filter filter;
    MS_TRY(ms_filter_parse(kind, typed, &filter, err));
    *query_r = ms_query_new_group(MS_QUERY_FILTER);
    (*query_r)->filter = filter;
    return MS_OK;
}

void ms_query_append(struct ms_query *group, struct ms_query *child)
{
    g_ptr_array_add(group->children, child);
}

void ms_query_free(struct ms_query **query)
{
    struct ms_query *node = g_steal_pointer(query);
    if (node == nullptr)
        return;
    if (node->kind == MS_QUERY_VALUE) {
        g_free(node->value.header);
        g_free(node->value.text);
        g_free(node->value.accented);
        g_array_unref(node->value.stems);
    } else {
        g_ptr_array_unref(node->children);
        g_free(node->filter.text);
        g_clear_pointer(&node->filter.cut, g_hash_table_unref);
    }
    g_free(node);
}

/* `negated` may be the same array as `plain`, or NULL to leave those values out. */
static void collect_values(const struct ms_query *query, GPtrArray *plain, GPtrArray *negated)
{
    if (query->kind == MS_QUERY_VALUE) {
        if (plain != nullptr)
            g_ptr_array_add(plain, (void *)&query->value);
        return;
    }
    bool flip = query->kind == MS_QUERY_NOT;
    for (guint i = 0; i < query->children->len; i++)
        collect_values(query->children->pdata[i], flip ? negated : plain, flip ? plain : negated);
}

GPtrArray *ms_query_positive_values(const struct ms_query *query)
{
    GPtrArray *values = g_ptr_array_new();
    collect_values(query, values, nullptr);
    return values;
}

GPtrArray *ms_query_values(const struct ms_query *query)
{
    GPtrArray *values = g_ptr_array_new();
    collect_values(query, values, values);
    return values;
}

static void collect_filters(const struct ms_query *query, GPtrArray *filters)
{
    if (query->kind == MS_QUERY_FILTER)
        g_ptr_array_add(filters, (void *)&query->filter);
    for (guint i = 0; query->kind != MS_QUERY_VALUE && i < query->children->len; i++)
        collect_filters(query->children->pdata[i], filters);
}

GPtrArray *ms_query_filters(const struct ms_query *query)
{
    GPtrArray *filters = g_ptr_array_new();
    collect_filters(query, filters);
    return filters;
}

bool ms_query_has_filter(const struct ms_query *query, enum ms_filter_kind kind)
{
    bool found = query->filter.kind == kind;
    for (guint i = 0; !found && query->kind != MS_QUERY_VALUE && i < query->children->len; i++)
        found = ms_query_has_filter(query->children->pdata[i], kind);
    return found;
}

/* Whether the query can come out as `outcome` for some message of the folder. */
static bool can_give(const struct ms_query *query, const char *folder, bool outcome)
{
    if (query->filter.kind == MS_FILTER_FOLDER)
        return ms_filter_holds(&query->filter, &(struct ms_facts){.folder = folder}) == outcome;
    if (query->kind == MS_QUERY_VALUE || query->kind == MS_QUERY_FILTER)
        return true;
    if (query->kind == MS_QUERY_NOT)
        return can_give(query->children->pdata[0], folder, !outcome);
    bool one_suffices = (query->kind == MS_QUERY_OR) == outcome;
    for (guint i = 0; i < query->children->len; i++) {
        if (can_give(query->children->pdata[i], folder, outcome) == one_suffices)
            return one_suffices;
    }
    return !one_suffices;
}

bool ms_query_reaches(const struct ms_query *query, const char *folder)
{
    return can_give(query, folder, true);
}

/* Counts the NOTs and the parentheses that the tree would be written with. */
static bool nests_too_deep(const struct ms_query *query, bool in_parentheses, unsigned depth)
{
    if (query->kind == MS_QUERY_VALUE || query->kind == MS_QUERY_FILTER)
        return false;
    if ((query->kind == MS_QUERY_NOT || in_parentheses) && ++depth > MS_QUERY_MAX_DEPTH)
        return true;
    for (guint i = 0; i < query->children->len; i++) {
        const struct ms_query *child = query->children->pdata[i];
        bool binds_tighter = query->kind == MS_QUERY_OR && child->kind == MS_QUERY_AND;
        if (nests_too_deep(child, !binds_tighter, depth))
            return true;
    }
    return false;
}

enum ms_status ms_query_check_limits(const struct ms_query *query, struct ms_error *err)
{
    if (nests_too_deep(query, false, 0))
        return ms_fail(err, MS_LIMIT, "the query nests deeper than %d levels; simplify it",
                       MS_QUERY_MAX_DEPTH);
    g_autoptr(GPtrArray) values = ms_query_values(query);
    if (values->len > MS_QUERY_MAX_VALUES)
        return ms_fail(err, MS_LIMIT, "the query has more than %d values; split it",
                       MS_QUERY_MAX_VALUES);
    size_t bytes = 0;
    for (guint i = 0; i < values->len; i++)
        bytes += ((const struct ms_value *)values->pdata[i])->len;
    if (bytes > MS_QUERY_MAX_BYTES)
        return ms_fail(err, MS_LIMIT, "the query's values are longer than %d bytes; shorten them",
                       MS_QUERY_MAX_BYTES);
    return MS_OK;
}

bool ms_value_has_stem(const struct ms_value *value, const struct ms_stem *stem)
{
    for (guint i = 0; i < value->stems->len; i++) {
        if (ms_stem_equal(&g_array_index(value->stems, struct ms_stem, i), stem))
            return true;
    }
    return false;
}

static void add_stems_of(struct ms_value *value, const char *word, struct ms_stemmer *stemmer)
{
    for (uint32_t language = 0; language < ms_stemmer_count(stemmer); language++) {
        struct ms_stem stem = ms_stemmer_stem(stemmer, language, word, strlen(word));
        if (ms_value_has_stem(value, &stem))
            continue;
        stem.text = g_strndup(stem.text, stem.len);
        g_array_append_val(value->stems, stem);
    }
}

void ms_query_add_stems(struct ms_query *query, struct ms_stemmer *stemmer)
{
    g_autoptr(GPtrArray) values = ms_query_values(query);
    for (guint i = 0; i < values->len; i++) {
        struct ms_value *value = values->pdata[i];
        if (value->field == MS_SEARCH_HEADER || !ms_stemmer_accepts(value->text, value->len))
            continue;
        add_stems_of(value, value->text, stemmer);
        if (value->accented != nullptr)
            add_stems_of(value, value->accented, stemmer);
    }
}

void ms_query_narrow(struct ms_query *query, const struct ms_prefix_rule *rule)
{
    g_autoptr(GPtrArray) values = ms_query_values(query);
    for (guint i = 0; i < values->len; i++) {
        struct ms_value *value = values->pdata[i];
        const char *end = value->text + value->len;
        const char *last_word = ms_characters_run_start(value->text, end, MS_TOKEN_WORD);
        long length = g_utf8_strlen(last_word, end - last_word);
        value->starts_word = ms_characters_run_end(value->text, end, MS_TOKEN_WORD) > value->text;
        value->ends_word = length > 0 && (length < rule->shortest || length > rule->longest);
    }
}

bool ms_query_needs_only_headers(const struct ms_query *query)
{
    if (ms_query_has_filter(query, MS_FILTER_ATTACHMENT) ||
        ms_query_has_filter(query, MS_FILTER_FILENAME) ||
        ms_query_has_filter(query, MS_FILTER_LANGUAGE))
        return false;
    g_autoptr(GPtrArray) values = ms_query_values(query);
    for (guint i = 0; i < values->len; i++) {
        if (((const struct ms_value *)values->pdata[i])->field != MS_SEARCH_HEADER)
            return false;
    }
    return true;
}

bool ms_value_searches(const struct ms_value *value, const struct ms_fields *fields,
                       const struct ms_field *field)
{
    if (value->field == MS_SEARCH_HEADER)
        return ms_field_is_header(fields, field, value->header);
    return value->field == MS_SEARCH_TEXT || field->kind == MS_FIELD_BODY;
}

static bool is_word_character(const char *text)
{
    return ms_character_kind(g_utf8_get_char(text)) == MS_TOKEN_WORD;
}

const char *ms_value_find(const struct ms_value *value, const char *start, const char *from,
                          const char *end)
{
    for (const char *hit; (hit = memmem(from, (size_t)(end - from), value->text, value->len));) {
        const char *after = hit + value->len;
        if (!(value->starts_word && hit > start && is_word_character(g_utf8_prev_char(hit))) &&
            !(value->ends_word && after < end && is_word_character(after)))
            return hit;
        from = value->starts_word ? ms_characters_run_end(hit, end, MS_TOKEN_WORD) : hit + 1;
    }
    return nullptr;
}
