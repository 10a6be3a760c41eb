/* The query tree, which every interface builds and every engine and the scan answer. */
#pragma once

#include "base/error.h"
#include "base/fields.h"
#include "language/stemmer.h"
#include "query/filter.h"

#define MS_QUERY_MAX_BYTES 65536
#define MS_QUERY_MAX_VALUES 1024
#define MS_QUERY_MAX_DEPTH 64 /* NOTs and parentheses around one value */

enum ms_query_kind {
    MS_QUERY_VALUE,
    MS_QUERY_AND,
    MS_QUERY_OR,
    MS_QUERY_NOT,    /* has one child */
    MS_QUERY_FILTER, /* has none */
};

enum ms_search_field {
    MS_SEARCH_BODY,
    MS_SEARCH_TEXT,
    MS_SEARCH_HEADER,
};

/* Matches where `text` is a substring of one field, or where a word has one of `stems`. An empty
 * text matches every message in body and text, and every message that has the header. */
struct ms_value {
    enum ms_search_field field;
    char *header; /* in lower case; NULL unless the field is MS_SEARCH_HEADER */
    char *text;   /* folded */
    size_t len;
    char *accented; /* the one word with its accents, if folding took some; else NULL */
    GArray *stems;  /* of struct ms_stem, whose texts it owns; empty until ms_query_add_stems() */
    /* Set by ms_query_narrow(): the text starts, or ends, with a word that may not go on. */
    bool starts_word;
    bool ends_word;
};

struct ms_query {
    enum ms_query_kind kind;
    struct ms_value value;   /* of MS_QUERY_VALUE */
    GPtrArray *children;     /* of the other kinds; owned */
    struct ms_filter filter; /* of MS_QUERY_FILTER */
};

/* `typed` is the user's text, in any bytes; it is made valid and folded. `header` is NULL unless
 * the field is MS_SEARCH_HEADER. The caller owns the new node. */
struct ms_query *ms_query_new_value(enum ms_search_field field, const char *header,
                                    const char *typed, size_t len);
struct ms_query *ms_query_new_group(enum ms_query_kind kind);
/* `typed` is what follows the colon, in UTF-8. On MS_OK the caller owns *query_r. */
enum ms_status ms_query_new_filter(enum ms_filter_kind kind, const char *typed,
                                   struct ms_query **query_r, struct ms_error *err);
/* The group takes over the child. */
void ms_query_append(struct ms_query *group, struct ms_query *child);
void ms_query_free(struct ms_query **query);

/* MS_LIMIT if the tree is past one of the limits above. The parser's trees never are. */
enum ms_status ms_query_check_limits(const struct ms_query *query, struct ms_error *err);

/* Lets each body or text value that is one word of letters match by stem too. */
void ms_query_add_stems(struct ms_query *query, struct ms_stemmer *stemmer);

/* The lengths, in characters, at which a word also matches the longer words that it starts. */
struct ms_prefix_rule {
    uint32_t shortest;
    uint32_t longest;
};

/* Keeps each value from starting inside a word, and from ending inside one unless the rule allows
 * that for its last word. */
void ms_query_narrow(struct ms_query *query, const struct ms_prefix_rule *rule);

/* Whether the message's own headers are enough to answer the query. */
bool ms_query_needs_only_headers(const struct ms_query *query);

/* The values that are not negated, in order: what a hit is ranked by and shows highlighted. The
 * caller owns the array, which borrows each `const struct ms_value *` from the query. */
GPtrArray *ms_query_positive_values(const struct ms_query *query);
/* The same for all values. */
GPtrArray *ms_query_values(const struct ms_query *query);

/* The same for each `struct ms_filter *`. */
GPtrArray *ms_query_filters(const struct ms_query *query);
bool ms_query_has_filter(const struct ms_query *query, enum ms_filter_kind kind);
/* False if the query's in: filters rule out all mail of the folder. */
bool ms_query_reaches(const struct ms_query *query, const char *folder);

bool ms_value_has_stem(const struct ms_value *value, const struct ms_stem *stem);

/* Whether the value is looked for in this one of `fields`. */
bool ms_value_searches(const struct ms_value *value, const struct ms_fields *fields,
                       const struct ms_field *field);

/* The first place from `from` on where the value's text stands in a field's folded text, which
 * runs from `start` to `end`. NULL if there is none. */
const char *ms_value_find(const struct ms_value *value, const char *start, const char *from,
                          const char *end);
