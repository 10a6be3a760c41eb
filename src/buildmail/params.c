#include "buildmail/params.h"

#include "buildmail/transfer.h"

enum {
    MAX_SECTIONS = 1000
};

struct param {
    struct ms_span name;  /* up to the first '*' */
    struct ms_span value; /* without the quotes around it */
    bool is_quoted;
    bool is_section; /* "name*", "name*N" or "name*N*" */
    bool is_encoded; /* ends in '*' */
    unsigned number;
};

static bool is_token_char(char byte)
{
    return !ms_is_space(byte) && byte != ';' && byte != '=' && byte != '(' && byte != '"';
}

static bool is_bare_value_char(char byte)
{
    return byte != ';' && byte != '\n';
}

static void skip_spaces_and_comments(struct ms_span *rest)
{
    ms_span_take_while(rest, ms_is_space);
    while (ms_span_take(rest, '(')) {
        ms_span_take_until(rest, ')');
        ms_span_take_while(rest, ms_is_space);
    }
}

struct ms_span ms_params_token(struct ms_span header_value)
{
    skip_spaces_and_comments(&header_value);
    ms_span_take(&header_value, '"');
    return ms_span_take_while(&header_value, is_token_char);
}

static bool starts_with_escape(struct ms_span text)
{
    return ms_span_starts(text, "\\\"") || ms_span_starts(text, "\\\\");
}

/* `rest` starts after the opening quote. The closing one may be missing. */
static struct ms_span take_quoted(struct ms_span *rest)
{
    struct ms_span value = {rest->start, rest->start};
    while (!ms_span_is_empty(*rest) && !ms_span_take(rest, '"')) {
        rest->start += starts_with_escape(*rest) ? 2 : 1;
        value.end = rest->start;
    }
    return value;
}

/* Senders leave file names with spaces unquoted, so only a comment at its end cuts a value. */
static struct ms_span take_bare(struct ms_span *rest)
{
    struct ms_span value = ms_span_trim(ms_span_take_while(rest, is_bare_value_char));
    if (!ms_span_is_empty(value) && value.end[-1] == ')')
        value.end = ms_span_search(value, " (");
    return value;
}

static struct param parse_name(struct ms_span name)
{
    struct param param = {.is_encoded = !ms_span_is_empty(name) && name.end[-1] == '*'};
    param.name = ms_span_take_until(&name, '*');
    param.is_section = param.name.end < name.end;
    for (; !ms_span_is_empty(name) && g_ascii_isdigit(*name.start); name.start++)
        param.number = MIN(param.number * 10 + (unsigned)(*name.start - '0'), MAX_SECTIONS);
    return param;
}

/* Takes the next "name=value", whether or not a semicolon comes before it. */
static bool take_param(struct ms_span *rest, struct param *param_r)
{
    while (!ms_span_is_empty(*rest)) {
        struct ms_span name = ms_span_take_while(rest, is_token_char);
        skip_spaces_and_comments(rest);
        if (ms_span_take(rest, '=')) {
            *param_r = parse_name(name);
            ms_span_take_while(rest, ms_is_space);
            param_r->is_quoted = ms_span_take(rest, '"');
            param_r->value = param_r->is_quoted ? take_quoted(rest) : take_bare(rest);
            return true;
        }
        if (!ms_span_take(rest, ';'))
            ms_span_take(rest, '"');
    }
    return false;
}

static void append_value(GString *out, const struct param *param)
{
    if (param->is_encoded) {
        ms_hex_escapes_append(out, param->value, '%');
        return;
    }
    for (struct ms_span rest = param->value; !ms_span_is_empty(rest); rest.start++) {
        if (param->is_quoted && starts_with_escape(rest))
            rest.start++;
        if (*rest.start != '\r' && *rest.start != '\n')
            g_string_append_c(out, *rest.start);
    }
}

/* Takes "charset'language'" from the front of the first section, if it is there. */
static struct ms_charset_label take_charset(struct param *first)
{
    struct ms_span rest = first->value;
    struct ms_span charset = ms_span_take_until(&rest, '\'');
    if (!first->is_encoded || ms_span_take_until(&rest, '\'').end == rest.end)
        return (struct ms_charset_label){};
    first->value = rest;
    return ms_charset_label_of(charset);
}

static int compare_sections(const void *left, const void *right)
{
    return (int)((const struct param *)left)->number - (int)((const struct param *)right)->number;
}

static struct ms_charset_label join_sections(GString *out, GArray *sections)
{
    g_array_sort(sections, compare_sections);
    struct ms_charset_label charset = take_charset(&g_array_index(sections, struct param, 0));
    for (guint i = 0; i < sections->len; i++)
        append_value(out, &g_array_index(sections, struct param, i));
    return charset;
}

struct ms_charset_label ms_params_get(struct ms_span header_value, const char *name, GString *value)
{
    g_autoptr(GArray) sections = nullptr;
    g_string_truncate(value, 0);
    for (struct param param; take_param(&header_value, &param);) {
        if (!ms_span_is(param.name, name))
            continue;
        if (param.is_section && sections == nullptr)
            sections = g_array_new(FALSE, FALSE, sizeof param);
        if (param.is_section && sections->len < MAX_SECTIONS)
            g_array_append_val(sections, param);
        else if (!param.is_section && value->len == 0)
            append_value(value, &param);
    }
    if (sections == nullptr)
        return (struct ms_charset_label){};
    /* A plain value beside them is the sender's fallback for old clients. */
    g_string_truncate(value, 0);
    return join_sections(value, sections);
}
