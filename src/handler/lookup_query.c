/* yarilo sends its own tokens and stems, but always with the string that the user typed. We answer
 * that string by our rules, so that LOOKUP and SEARCH agree. */
#include "handler/lookup_query.h"

#include <jansson.h>

#include "base/scope.h"
#include "proto/base64.h"

#define DECODE_ERROR "ftsproto: decode query: "

/* One element of "Terms". It borrows from the JSON; NULL stands for a missing member. */
struct term {
    enum ms_search_field field;
    const char *header;
    const json_t *words;
    const json_t *phrase;
    bool negated;
};

/* What the tree holds so far, so that building stops as soon as it is past a limit. */
struct usage {
    size_t values;
    size_t bytes;
};

static bool has_type(const json_t *value, json_type type)
{
    return type == JSON_TRUE ? json_is_boolean(value) : json_typeof(value) == type;
}

/* As yarilo's decoder: keys in any case, the last one wins, and null is the same as missing.
 * JSON_TRUE stands for both booleans. */
static enum ms_status get_member(const json_t *object, const char *name, json_type type,
                                 const json_t **member_r, struct ms_error *err)
{
    *member_r = nullptr;
    if (!json_is_object(object) && !json_is_null(object))
        return ms_fail(err, MS_INVALID, DECODE_ERROR "expected an object that holds %s", name);
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value)
    {
        if (g_ascii_strcasecmp(key, name) != 0 || json_is_null(value))
            continue;
        if (!has_type(value, type))
            return ms_fail(err, MS_INVALID, DECODE_ERROR "%s has the wrong type", name);
        *member_r = value;
    }
    return MS_OK;
}

static enum ms_status read_field(const json_t *object, struct term *term, struct ms_error *err)
{
    static const enum ms_search_field fields[] = {MS_SEARCH_BODY, MS_SEARCH_TEXT, MS_SEARCH_HEADER};
    const json_t *member;
    MS_TRY(get_member(object, "Field", JSON_INTEGER, &member, err));
    json_int_t number = json_integer_value(member);
    if (number < 0 || number >= (json_int_t)G_N_ELEMENTS(fields))
        return ms_fail(err, MS_INVALID, DECODE_ERROR "Field is not 0, 1 or 2");
    term->field = fields[number];
    if (term->field != MS_SEARCH_HEADER)
        return MS_OK;

    MS_TRY(get_member(object, "HdrName", JSON_STRING, &member, err));
    term->header = json_string_value(member);
    if (json_string_length(member) == 0 || strlen(term->header) != json_string_length(member))
        return ms_fail(err, MS_INVALID, DECODE_ERROR "HdrName is empty or holds a NUL");
    return MS_OK;
}

static enum ms_status read_term(const json_t *object, struct term *term_r, struct ms_error *err)
{
    *term_r = (struct term){};
    const json_t *negated;
    MS_TRY(read_field(object, term_r, err));
    MS_TRY(get_member(object, "Words", JSON_ARRAY, &term_r->words, err));
    MS_TRY(get_member(object, "Phrase", JSON_STRING, &term_r->phrase, err));
    MS_TRY(get_member(object, "Not", JSON_TRUE, &negated, err));
    term_r->negated = json_is_true(negated);
    return MS_OK;
}

static enum ms_status fail_empty_term(struct ms_error *err)
{
    return ms_fail(err, MS_INVALID, "fts/flatcurve: empty term");
}

/* Gives an array of strings that is not empty. */
static enum ms_status get_variants(const json_t *word, const json_t **variants_r,
                                   struct ms_error *err)
{
    MS_TRY(get_member(word, "Variants", JSON_ARRAY, variants_r, err));
    size_t count = json_array_size(*variants_r);
    for (size_t i = 0; i < count; i++) {
        if (!json_is_string(json_array_get(*variants_r, i)))
            return ms_fail(err, MS_INVALID, DECODE_ERROR "Variants holds other than strings");
    }
    return count > 0 ? MS_OK : fail_empty_term(err);
}

/* The phrase, or else the variant that comes first in every word; NULL if there is neither. */
static enum ms_status find_typed(const struct term *term, const json_t **typed_r,
                                 struct ms_error *err)
{
    *typed_r = json_string_length(term->phrase) > 0 ? term->phrase : nullptr;
    if (*typed_r != nullptr)
        return MS_OK;
    const json_t *shared = nullptr;
    for (size_t i = 0; i < json_array_size(term->words); i++) {
        const json_t *variants;
        MS_TRY(get_variants(json_array_get(term->words, i), &variants, err));
        const json_t *first = json_array_get(variants, 0);
        if (i > 0 && !json_equal(first, shared))
            return MS_OK;
        shared = first;
    }
    *typed_r = shared;
    return MS_OK;
}

/* No text asks whether the header is present. */
static enum ms_status add_value(struct ms_query *group, const struct term *term, const json_t *text,
                                struct usage *usage, struct ms_error *err)
{
    size_t len = json_string_length(text);
    if (len == 0 && term->field != MS_SEARCH_HEADER)
        return fail_empty_term(err);
    if (++usage->values > MS_QUERY_MAX_VALUES)
        return ms_fail(err, MS_LIMIT, "the query has more than %d values", MS_QUERY_MAX_VALUES);
    usage->bytes += len + (term->header != nullptr ? strlen(term->header) : 0);
    if (usage->bytes > MS_QUERY_MAX_BYTES)
        return ms_fail(err, MS_LIMIT, "the query is longer than %d bytes", MS_QUERY_MAX_BYTES);
    const char *typed = len > 0 ? json_string_value(text) : "";
    ms_query_append(group, ms_query_new_value(term->field, term->header, typed, len));
    return MS_OK;
}

static struct ms_query *add_group(struct ms_query *parent, enum ms_query_kind kind)
{
    struct ms_query *group = ms_query_new_group(kind);
    ms_query_append(parent, group);
    return group;
}

static enum ms_status add_words(struct ms_query *group, const struct term *term,
                                struct usage *usage, struct ms_error *err)
{
    struct ms_query *all = add_group(group, MS_QUERY_AND);
    for (size_t i = 0; i < json_array_size(term->words); i++) {
        const json_t *variants;
        MS_TRY(get_variants(json_array_get(term->words, i), &variants, err));
        struct ms_query *any = add_group(all, MS_QUERY_OR);
        for (size_t j = 0; j < json_array_size(variants); j++)
            MS_TRY(add_value(any, term, json_array_get(variants, j), usage, err));
    }
    return MS_OK;
}

static enum ms_status add_term(struct ms_query *group, const json_t *object, struct usage *usage,
                               struct ms_error *err)
{
    struct term term;
    const json_t *typed;
    MS_TRY(read_term(object, &term, err));
    MS_TRY(find_typed(&term, &typed, err));
    if (term.negated)
        group = add_group(group, MS_QUERY_NOT);
    if (typed == nullptr && json_array_size(term.words) > 0)
        return add_words(group, &term, usage, err);
    return add_value(group, &term, typed, usage, err);
}

static enum ms_status build_tree(const json_t *root, struct ms_query **query_r,
                                 struct ms_error *err)
{
    const json_t *terms;
    const json_t *all;
    MS_TRY(get_member(root, "Terms", JSON_ARRAY, &terms, err));
    MS_TRY(get_member(root, "AndTerms", JSON_TRUE, &all, err));
    if (json_array_size(terms) == 0)
        return ms_fail(err, MS_INVALID, "fts/flatcurve: empty query");

    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    query = ms_query_new_group(json_is_true(all) ? MS_QUERY_AND : MS_QUERY_OR);
    struct usage usage = {};
    for (size_t i = 0; i < json_array_size(terms); i++)
        MS_TRY(add_term(query, json_array_get(terms, i), &usage, err));
    MS_TRY(ms_query_check_limits(query, err)); /* folding can make values longer */
    *query_r = g_steal_pointer(&query);
    return MS_OK;
}

enum ms_status ms_lookup_query_decode(const char *base64, struct ms_query **query_r,
                                      struct ms_error *err)
{
    *query_r = nullptr;
    g_autofree char *json = g_strdup(base64);
    size_t len;
    if (!ms_base64_decode(json, &len))
        return ms_fail(err, MS_INVALID, DECODE_ERROR "illegal base64 data at input byte %zu", len);

    /* jansson's own text would quote the query. */
    json_error_t damage;
    json_auto_t *root = json_loadb(json, len, JSON_DECODE_ANY | JSON_ALLOW_NUL, &damage);
    if (root == nullptr)
        return ms_fail(err, MS_INVALID, DECODE_ERROR "invalid JSON near byte %d", damage.position);
    return build_tree(root, query_r, err);
}
