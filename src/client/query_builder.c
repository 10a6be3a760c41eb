/* Writes the query language so that users' text is only ever a value. */
#include <stdlib.h>
#include <string.h>

#include "client/buffer.h"
#include "client/failure.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

enum {
    /* The daemon's limit, against which it also counts each NOT. */
    DEPTH_MAX = 64
};

struct mailseek_query {
    struct ms_buffer text;
    const char *mistake; /* the first one */
    unsigned depth;
    enum mailseek_group groups[DEPTH_MAX + 1]; /* the open ones; the first is the whole query */
    bool has_term;                             /* the innermost one does */
    bool negate;                               /* the next term or group */
};

struct mailseek_query *mailseek_query_new(void)
{
    return calloc(1, sizeof(struct mailseek_query));
}

void mailseek_query_free(struct mailseek_query **query)
{
    if (*query == nullptr)
        return;
    ms_buffer_clear(&(*query)->text);
    free(*query);
    *query = nullptr;
}

static bool require(struct mailseek_query *query, bool condition, const char *mistake)
{
    if (!condition && query->mistake == nullptr)
        query->mistake = mistake;
    return condition;
}

static void begin_term(struct mailseek_query *query, const char *opening)
{
    if (query->has_term)
        ms_buffer_append_text(&query->text,
                              query->groups[query->depth] == MAILSEEK_ANY_OF ? " OR " : " ");
    if (query->negate)
        ms_buffer_append_text(&query->text, "NOT ");
    ms_buffer_append_text(&query->text, opening);
    query->has_term = true;
    query->negate = false;
}

/* The length of the UTF-8 character that starts the bytes, or 0 for NUL and for damage. */
static size_t character_len(const unsigned char *bytes, size_t left)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (bytes[0] < 0x80)
        return bytes[0] != '\0';
    size_t len = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || len > left)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> len);
    for (size_t i = 1; i < len; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= lowest[len] && code <= 0x10ffff && !is_surrogate ? len : 0;
}

static void append_value(struct ms_buffer *text, const char *value, size_t len)
{
    ms_buffer_append_text(text, ":\"");
    for (size_t at = 0; at < len;) {
        size_t size = character_len((const unsigned char *)value + at, len - at);
        if (value[at] == '"' || value[at] == '\\')
            ms_buffer_append_text(text, "\\");
        if (size > 0)
            ms_buffer_append(text, value + at, size);
        else
            ms_buffer_append_text(text, REPLACEMENT_CHARACTER);
        at += size > 0 ? size : 1;
    }
    ms_buffer_append_text(text, "\"");
}

static void add_term(struct mailseek_query *query, const char *prefix, const char *name,
                     const char *value, size_t len)
{
    if (query == nullptr || !require(query, value != nullptr || len == 0, "a value is NULL"))
        return;
    begin_term(query, prefix);
    ms_buffer_append_text(&query->text, name);
    append_value(&query->text, value, len);
}

void mailseek_query_body(struct mailseek_query *query, const char *value, size_t len)
{
    add_term(query, "body", "", value, len);
}

void mailseek_query_text(struct mailseek_query *query, const char *value, size_t len)
{
    add_term(query, "text", "", value, len);
}

static bool is_header_name(const char *name)
{
    if (name == nullptr || *name == '\0')
        return false;
    for (const unsigned char *next = (const unsigned char *)name; *next != '\0'; next++) {
        if (*next <= ' ' || *next > '~' || strchr(":()\"", *next) != nullptr)
            return false;
    }
    return true;
}

void mailseek_query_header(struct mailseek_query *query, const char *name, const char *value,
                           size_t len)
{
    if (query != nullptr &&
        require(query, is_header_name(name),
                "a header's name must be printable ASCII without spaces, colons, "
                "quotes and parentheses"))
        add_term(query, "header.", name, value, len);
}

void mailseek_query_filter(struct mailseek_query *query, enum mailseek_filter filter,
                           const char *value, size_t len)
{
    static const char names[][sizeof "boost:label"] = {
        [MAILSEEK_FILTER_LABEL] = "label",     [MAILSEEK_FILTER_BOOST_LABEL] = "boost:label",
        [MAILSEEK_FILTER_HAS] = "has",         [MAILSEEK_FILTER_FILENAME] = "filename",
        [MAILSEEK_FILTER_LANGUAGE] = "lang",   [MAILSEEK_FILTER_LIST] = "list",
        [MAILSEEK_FILTER_FOLDER] = "in",       [MAILSEEK_FILTER_BEFORE] = "before",
        [MAILSEEK_FILTER_AFTER] = "after",     [MAILSEEK_FILTER_LARGER] = "larger",
        [MAILSEEK_FILTER_SMALLER] = "smaller", [MAILSEEK_FILTER_SAVED] = "saved",
    };
    if (query != nullptr &&
        require(query, (size_t)filter < sizeof names / sizeof *names, "a filter is unknown"))
        add_term(query, names[filter], "", value, len);
}

void mailseek_query_not(struct mailseek_query *query)
{
    if (query != nullptr)
        query->negate = !query->negate;
}

void mailseek_query_begin(struct mailseek_query *query, enum mailseek_group group)
{
    if (query == nullptr || !require(query, query->depth < DEPTH_MAX, "the groups nest too deeply"))
        return;
    begin_term(query, "(");
    query->groups[++query->depth] = group;
    query->has_term = false;
}

static void check_group_is_whole(struct mailseek_query *query)
{
    require(query, !query->negate, "a NOT has nothing to negate");
    require(query, query->has_term, "the query, or a group in it, is empty");
}

void mailseek_query_end(struct mailseek_query *query)
{
    if (query == nullptr || !require(query, query->depth > 0, "a group ends that never began"))
        return;
    check_group_is_whole(query);
    ms_buffer_append_text(&query->text, ")");
    query->depth--;
}

enum mailseek_status mailseek_query_finish(struct mailseek_query *query, const char **text_r,
                                           struct mailseek_error *err)
{
    *text_r = nullptr;
    if (query == nullptr || query->text.failed)
        return ms_client_no_memory(err);
    require(query, query->depth == 0, "a group never ends");
    check_group_is_whole(query);
    if (query->mistake != nullptr)
        return ms_client_fail(err, MAILSEEK_INVALID, "%s", query->mistake);
    *text_r = query->text.text;
    return MAILSEEK_OK;
}
