/* A recursive descent parser for
 *
 *     any  = all { "OR" all }
 *     all  = term { [ "AND" ] term }
 *     term = ( "NOT" | "-" ) term | [ prefix ] ( word | quoted | "(" any ")" )
 *
 * A prefix says where values are looked for, or which filter they are for.
 */
#include "query/parse.h"

#include "base/scope.h"

/* Where values are looked for. */
struct target {
    enum ms_search_field field;
    const char *header;
    enum ms_filter_kind filter;
};

static const struct {
    const char *name;
    enum ms_search_field field;
    const char *header;
} prefixes[] = {
    {"body:", MS_SEARCH_BODY, nullptr},        {"text:", MS_SEARCH_TEXT, nullptr},
    {"subject:", MS_SEARCH_HEADER, "subject"}, {"from:", MS_SEARCH_HEADER, "from"},
    {"to:", MS_SEARCH_HEADER, "to"},           {"cc:", MS_SEARCH_HEADER, "cc"},
    {"bcc:", MS_SEARCH_HEADER, "bcc"},         {"list:", MS_SEARCH_HEADER, "list-id"},
};

static const char header_prefix[] = "header.";

struct parser {
    const char *text; /* valid UTF-8 */
    const char *next;
    unsigned depth;
    unsigned values;
    struct ms_error *err;
};

/* Each parse_ function returns a node that the caller owns, or NULL after setting parser->err. */
static struct ms_query *parse_any(struct parser *parser, struct target target);

static struct ms_query *fail(struct parser *parser, const char *at, enum ms_status status,
                             const char *advice)
{
    long column = g_utf8_pointer_to_offset(parser->text, at) + 1;
    ms_error_set(parser->err, status, "column %ld: %s", column, advice);
    return nullptr;
}

static bool is_space(const char *at)
{
    return g_unichar_isspace(g_utf8_get_char(at));
}

static bool ends_term(const char *at)
{
    return *at == '\0' || *at == ')' || is_space(at);
}

static void skip_spaces(struct parser *parser)
{
    while (is_space(parser->next))
        parser->next = g_utf8_next_char(parser->next);
}

static bool sees_operator(struct parser *parser, const char *name)
{
    skip_spaces(parser);
    size_t len = strlen(name);
    if (strncmp(parser->next, name, len) != 0)
        return false;
    const char *after = parser->next + len;
    return ends_term(after) || *after == '(' || *after == '"';
}

static bool take_operator(struct parser *parser, const char *name)
{
    bool seen = sees_operator(parser, name);
    if (seen)
        parser->next += strlen(name);
    return seen;
}

/* A lone dash and the dashes of --force are text. */
static bool take_minus(struct parser *parser)
{
    const char *at = parser->next;
    bool seen = at[0] == '-' && at[1] != '-' && !ends_term(at + 1);
    if (seen)
        parser->next++;
    return seen;
}

/* Parentheses that open and close within a word, as in main(), are part of it. */
static const char *word_end(const char *at)
{
    const char *outermost = nullptr;
    unsigned open = 0;
    for (; *at != '\0' && !is_space(at); at = g_utf8_next_char(at)) {
        if (*at == '(' && open++ == 0)
            outermost = at;
        else if (*at == ')' && open-- == 0)
            return at;
    }
    return open > 0 ? outermost : at;
}

static struct ms_query *new_filter(struct parser *parser, const char *at, enum ms_filter_kind kind,
                                   const char *typed, size_t len)
{
    g_autofree char *text = g_strndup(typed, len);
    struct ms_query *query;
    struct ms_error cause;
    if (ms_query_new_filter(kind, text, &query, &cause) != MS_OK)
        return fail(parser, at, cause.status, cause.text);
    return query;
}

static struct ms_query *new_value(struct parser *parser, const char *at, struct target target,
                                  const char *typed, size_t len)
{
    if (++parser->values > MS_QUERY_MAX_VALUES)
        return fail(
            parser, at, MS_LIMIT,
            "the query has more than " G_STRINGIFY(MS_QUERY_MAX_VALUES) " values; split it");
    if (target.filter != MS_FILTER_NONE)
        return new_filter(parser, at, target.filter, typed, len);
    return ms_query_new_value(target.field, target.header, typed, len);
}

static struct ms_query *parse_word(struct parser *parser, struct target target)
{
    const char *start = parser->next;
    parser->next = word_end(start);
    return new_value(parser, start, target, start, (size_t)(parser->next - start));
}

static struct ms_query *parse_quoted(struct parser *parser, struct target target)
{
    const char *start = parser->next;
    g_autoptr(GString) typed = g_string_new(nullptr);
    const char *at = start + 1;
    for (; *at != '"'; at++) {
        if (*at == '\0')
            return fail(parser, start, MS_INVALID,
                        "this quote is never closed; add a \" after the last word");
        if (at[0] == '\\' && (at[1] == '"' || at[1] == '\\'))
            at++;
        g_string_append_c(typed, *at);
    }
    parser->next = at + 1;
    return new_value(parser, start, target, typed->str, typed->len);
}

/* Parses what a NOT or a parenthesis at `at` applies to. */
static struct ms_query *parse_nested(struct parser *parser, const char *at, struct target target,
                                     struct ms_query *(*parse)(struct parser *, struct target))
{
    if (parser->depth == MS_QUERY_MAX_DEPTH)
        return fail(parser, at, MS_LIMIT,
                    "the query nests deeper than " G_STRINGIFY(MS_QUERY_MAX_DEPTH) " levels; "
                                                                                   "simplify it");
    parser->depth++;
    struct ms_query *query = parse(parser, target);
    parser->depth--;
    return query;
}

static struct ms_query *parse_group(struct parser *parser, struct target target)
{
    const char *start = parser->next++;
    MS_AUTO(ms_query_free) struct ms_query *query = parse_nested(parser, start, target, parse_any);
    if (query == nullptr)
        return nullptr;
    if (*parser->next != ')')
        return fail(parser, start, MS_INVALID,
                    "this ( is never closed; add a ), or put it in quotes to search for it");
    parser->next++;
    return g_steal_pointer(&query);
}

static struct ms_query *parse_operand(struct parser *parser, struct target target)
{
    if (ends_term(parser->next))
        return fail(parser, parser->next, MS_INVALID,
                    "a value must follow the colon, with no space; write \"\" to ask whether a "
                    "header is present");
    if (*parser->next == '(')
        return parse_group(parser, target);
    if (*parser->next == '"')
        return parse_quoted(parser, target);
    return parse_word(parser, target);
}

static bool take_prefix(struct parser *parser, const char *prefix)
{
    bool seen = g_ascii_strncasecmp(parser->next, prefix, strlen(prefix)) == 0;
    if (seen)
        parser->next += strlen(prefix);
    return seen;
}

/* After "header.": a name and a colon, or else this is a word such as header.h. */
static struct ms_query *parse_header(struct parser *parser, const char *start, struct target target)
{
    const char *name = parser->next;
    const char *colon = name;
    while (g_ascii_isgraph(*colon) && strchr(":()\"", *colon) == nullptr)
        colon++;
    if (*colon != ':') {
        parser->next = start;
        return parse_word(parser, target);
    }
    if (colon == name)
        return fail(parser, name, MS_INVALID,
                    "the header's name is missing; write it as in header.list-id:value");
    g_autofree char *header = g_strndup(name, (size_t)(colon - name));
    parser->next = colon + 1;
    return parse_operand(parser, (struct target){.field = MS_SEARCH_HEADER, .header = header});
}

static struct ms_query *parse_prefixed(struct parser *parser, struct target target)
{
    const char *start = parser->next;
    /* Two colons, as in list::sort, make no prefix. */
    if (g_str_has_prefix(start + strspn(start, G_CSET_a_2_z G_CSET_A_2_Z), "::"))
        return parse_operand(parser, target);
    if (take_prefix(parser, header_prefix))
        return parse_header(parser, start, target);
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (take_prefix(parser, prefixes[i].name))
            return parse_operand(
                parser, (struct target){.field = prefixes[i].field, .header = prefixes[i].header});
    }
    for (enum ms_filter_kind kind = MS_FILTER_LABEL; kind < MS_FILTER_KINDS; kind++) {
        if (take_prefix(parser, ms_filter_name(kind)) && take_prefix(parser, ":"))
            return parse_operand(parser, (struct target){.filter = kind});
        parser->next = start;
    }
    return parse_operand(parser, target);
}

static struct ms_query *group_of(enum ms_query_kind kind, struct ms_query *child)
{
    if (child == nullptr)
        return nullptr;
    struct ms_query *group = ms_query_new_group(kind);
    ms_query_append(group, child);
    return group;
}

static struct ms_query *parse_term(struct parser *parser, struct target target)
{
    skip_spaces(parser);
    const char *start = parser->next;
    if (take_operator(parser, "NOT") || take_minus(parser))
        return group_of(MS_QUERY_NOT, parse_nested(parser, start, target, parse_term));
    if (sees_operator(parser, "AND") || sees_operator(parser, "OR"))
        return fail(parser, start, MS_INVALID,
                    "this operator needs a value before it; put it in quotes to search for it");
    if (ends_term(start))
        return fail(parser, start, MS_INVALID,
                    "a value is missing here; add a word or \"several words\"");
    return parse_prefixed(parser, target);
}

/* Whether another operand of an AND or an OR follows. */
static bool take_joint(struct parser *parser, enum ms_query_kind kind)
{
    if (kind == MS_QUERY_OR)
        return take_operator(parser, "OR");
    return take_operator(parser, "AND") ||
           (!ends_term(parser->next) && !sees_operator(parser, "OR"));
}

static struct ms_query *parse_list(struct parser *parser, struct target target,
                                   enum ms_query_kind kind,
                                   struct ms_query *(*parse)(struct parser *, struct target))
{
    struct ms_query *first = parse(parser, target);
    if (first == nullptr || !take_joint(parser, kind))
        return first;
    MS_AUTO(ms_query_free) struct ms_query *group = group_of(kind, first);
    do {
        struct ms_query *child = parse(parser, target);
        if (child == nullptr)
            return nullptr;
        ms_query_append(group, child);
    } while (take_joint(parser, kind));
    return g_steal_pointer(&group);
}

static struct ms_query *parse_all(struct parser *parser, struct target target)
{
    return parse_list(parser, target, MS_QUERY_AND, parse_term);
}

static struct ms_query *parse_any(struct parser *parser, struct target target)
{
    return parse_list(parser, target, MS_QUERY_OR, parse_all);
}

static bool only_boosts(const struct ms_query *query)
{
    if (query->kind == MS_QUERY_VALUE || query->kind == MS_QUERY_FILTER)
        return query->filter.kind == MS_FILTER_BOOST;
    for (guint i = 0; i < query->children->len; i++) {
        if (!only_boosts(query->children->pdata[i]))
            return false;
    }
    return true;
}

/* A boost holds for all mail, so under NOT or as one side of an OR it would decide what matches. */
static bool has_stray_boost(const struct ms_query *query)
{
    if (query->kind == MS_QUERY_NOT)
        return ms_query_has_filter(query, MS_FILTER_BOOST);
    bool is_choice = query->kind == MS_QUERY_OR && !only_boosts(query);
    for (guint i = 0; query->kind != MS_QUERY_VALUE && i < query->children->len; i++) {
        const struct ms_query *child = query->children->pdata[i];
        if ((is_choice && only_boosts(child)) || has_stray_boost(child))
            return true;
    }
    return false;
}

enum ms_status ms_query_parse(const char *text, struct ms_query **query_r, struct ms_error *err)
{
    *query_r = nullptr;
    if (strnlen(text, MS_QUERY_MAX_BYTES + 1) > MS_QUERY_MAX_BYTES)
        return ms_fail(err, MS_LIMIT, "column 1: the query is longer than %d bytes; shorten it",
                       MS_QUERY_MAX_BYTES);

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    struct parser parser = {.text = valid, .next = valid, .err = err};
    MS_AUTO(ms_query_free)
    struct ms_query *query = parse_any(&parser, (struct target){.field = MS_SEARCH_TEXT});
    if (query == nullptr)
        return err->status;
    if (*parser.next != '\0') {
        fail(&parser, parser.next, MS_INVALID,
             "this ) closes nothing; remove it, or put it in quotes to search for it");
        return MS_INVALID;
    }
    if (has_stray_boost(query))
        return ms_fail(err, MS_INVALID,
                       "column 1: boost: only raises the rank, so it cannot be negated or be one "
                       "side of an OR");
    /* Folding can make values longer than they were typed. */
    if (ms_query_check_limits(query, err) != MS_OK)
        return ms_error_prefix(err, "column 1");
    *query_r = g_steal_pointer(&query);
    return MS_OK;
}
