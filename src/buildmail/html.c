/* Follows the tokenizer of the HTML standard, except that it saves text from three slips of which
 * a browser would hide all that follows: a quote, a <title> or a <style> that is never closed. */
#include "buildmail/html.h"

#include "buildmail/html_reference.h"

enum {
    META_SEARCH_BYTES = 16 << 10,
    NAME_SIZE = MS_BLOCK_BYTES,
};

enum display {
    DISPLAY_INLINE,
    DISPLAY_BREAK,
    DISPLAY_BLOCK,
    DISPLAY_NONE,
    DISPLAY_NONE_IN_HEAD, /* <body> ends it too */
};

/* Elements that are not listed are inline, as unknown ones are in a browser. Sorted by name. */
static const struct element {
    char name[NAME_SIZE];
    enum display display;
} ELEMENTS[] = {
    {"address", DISPLAY_BLOCK},    {"article", DISPLAY_BLOCK},      {"aside", DISPLAY_BLOCK},
    {"blockquote", DISPLAY_BLOCK}, {"body", DISPLAY_BLOCK},         {"br", DISPLAY_BREAK},
    {"button", DISPLAY_BLOCK},     {"caption", DISPLAY_BLOCK},      {"center", DISPLAY_BLOCK},
    {"dd", DISPLAY_BLOCK},         {"details", DISPLAY_BLOCK},      {"dialog", DISPLAY_BLOCK},
    {"dir", DISPLAY_BLOCK},        {"div", DISPLAY_BLOCK},          {"dl", DISPLAY_BLOCK},
    {"dt", DISPLAY_BLOCK},         {"fieldset", DISPLAY_BLOCK},     {"figcaption", DISPLAY_BLOCK},
    {"figure", DISPLAY_BLOCK},     {"footer", DISPLAY_BLOCK},       {"form", DISPLAY_BLOCK},
    {"h1", DISPLAY_BLOCK},         {"h2", DISPLAY_BLOCK},           {"h3", DISPLAY_BLOCK},
    {"h4", DISPLAY_BLOCK},         {"h5", DISPLAY_BLOCK},           {"h6", DISPLAY_BLOCK},
    {"header", DISPLAY_BLOCK},     {"hgroup", DISPLAY_BLOCK},       {"hr", DISPLAY_BLOCK},
    {"html", DISPLAY_BLOCK},       {"iframe", DISPLAY_BLOCK},       {"legend", DISPLAY_BLOCK},
    {"li", DISPLAY_BLOCK},         {"main", DISPLAY_BLOCK},         {"marquee", DISPLAY_BLOCK},
    {"menu", DISPLAY_BLOCK},       {"nav", DISPLAY_BLOCK},          {"ol", DISPLAY_BLOCK},
    {"optgroup", DISPLAY_BLOCK},   {"option", DISPLAY_BLOCK},       {"p", DISPLAY_BLOCK},
    {"pre", DISPLAY_BLOCK},        {"script", DISPLAY_NONE},        {"section", DISPLAY_BLOCK},
    {"select", DISPLAY_BLOCK},     {"style", DISPLAY_NONE_IN_HEAD}, {"summary", DISPLAY_BLOCK},
    {"table", DISPLAY_BLOCK},      {"tbody", DISPLAY_BLOCK},        {"td", DISPLAY_BLOCK},
    {"template", DISPLAY_NONE},    {"textarea", DISPLAY_BLOCK},     {"tfoot", DISPLAY_BLOCK},
    {"th", DISPLAY_BLOCK},         {"thead", DISPLAY_BLOCK},        {"title", DISPLAY_NONE_IN_HEAD},
    {"tr", DISPLAY_BLOCK},         {"ul", DISPLAY_BLOCK},           {"xmp", DISPLAY_BLOCK},
};

/* The names are compared whole, a block at a time, from the first with the same initial. */
static const struct element *find_element(struct ms_span name, const char *end)
{
    static const struct element inline_element = {"", DISPLAY_INLINE};
    static const ms_block places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    if (ms_span_len(name) >= NAME_SIZE)
        return &inline_element;
    ms_block sought = ms_block_lower(ms_block_load(name.start, (size_t)(end - name.start))) &
                      (places < (int8_t)ms_span_len(name));
    const struct element *element = ELEMENTS;
    for (size_t count = G_N_ELEMENTS(ELEMENTS); count > 1; count -= count / 2)
        element += (element[count / 2 - 1].name[0] < sought[0]) * (count / 2);
    for (; element < ELEMENTS + G_N_ELEMENTS(ELEMENTS) && element->name[0] == sought[0];
         element++) {
        if (ms_block_bits(ms_block_load(element->name, NAME_SIZE) != sought) == 0)
            return element;
    }
    return &inline_element;
}

static ms_block ends_bare_value(ms_block block)
{
    return (block == '>') | (block == ' ') | ((block >= '\t') & (block <= '\r') & (block != '\v'));
}

static ms_block ends_tag_name(ms_block block)
{
    return ends_bare_value(block) | (block == '/');
}

static ms_block ends_attribute_names(ms_block block)
{
    return (block == '>') | (block == '=');
}

static void skip_attribute_value(struct ms_span *rest)
{
    ms_span_take_while(rest, ms_is_space);
    if (ms_span_starts(*rest, "\"") || ms_span_starts(*rest, "'")) {
        const char *close =
            ms_span_find((struct ms_span){rest->start + 1, rest->end}, *rest->start);
        if (close < rest->end) {
            rest->start = close + 1;
            return;
        }
    }
    ms_span_take_blocks(rest, ends_bare_value);
}

/* Takes the rest of a tag after its name. Returns whether it ends in "/>". */
static bool skip_attributes(struct ms_span *rest)
{
    for (;;) {
        struct ms_span names = ms_span_take_blocks(rest, ends_attribute_names);
        if (!ms_span_take(rest, '=')) {
            ms_span_take(rest, '>');
            return !ms_span_is_empty(names) && names.end[-1] == '/';
        }
        skip_attribute_value(rest);
    }
}

static bool starts_with_tag_name(struct ms_span text, const char *name)
{
    text = ms_span_head(text, NAME_SIZE);
    return ms_span_is(ms_span_take_blocks(&text, ends_tag_name), name);
}

/* Stops before the tag that ends the element. */
static void skip_hidden_content(struct ms_span *rest, const struct element *element)
{
    for (; (rest->start = ms_span_find(*rest, '<')) < rest->end; rest->start++) {
        struct ms_span tag = {rest->start + 1, rest->end};
        if (ms_span_take(&tag, '/')) {
            if (starts_with_tag_name(tag, element->name))
                return;
        } else if (element->display == DISPLAY_NONE_IN_HEAD && starts_with_tag_name(tag, "body")) {
            return;
        }
    }
}

/* `rest` starts at the dashes of "<!--", which may also be those of the end, as in "<!-->". */
static void skip_comment(struct ms_span *rest)
{
    while (!ms_span_is_empty(*rest)) {
        struct ms_span text = ms_span_take_until(rest, '>');
        if (!ms_span_is_empty(text) && text.end[-1] == '!')
            text.end--;
        if (ms_span_len(text) >= 2 && text.end[-1] == '-' && text.end[-2] == '-')
            return;
    }
}

/* Ends the text so far with at least that many line breaks. White space after the tag is dropped,
 * so that the lines of a blob stay consecutive when each has both a <br> and a line end. */
static void separate(GString *out, struct ms_span *rest, size_t breaks)
{
    size_t present = 0;
    while (present < MIN(breaks, out->len) && out->str[out->len - 1 - present] == '\n')
        present++;
    for (; present < breaks; present++)
        g_string_append_c(out, '\n');
    ms_span_take_while(rest, ms_is_space);
}

/* `rest` starts at the tag's name. */
static void read_tag(GString *out, struct ms_span *rest, bool is_end_tag)
{
    struct ms_span name = ms_span_take_blocks(rest, ends_tag_name);
    const struct element *element = find_element(name, rest->end);
    bool is_self_closing = skip_attributes(rest);
    switch (element->display) {
    case DISPLAY_INLINE:
        break;
    case DISPLAY_BREAK:
        separate(out, rest, 1);
        break;
    case DISPLAY_BLOCK:
        separate(out, rest, 2);
        break;
    case DISPLAY_NONE:
    case DISPLAY_NONE_IN_HEAD:
        if (!is_end_tag && !is_self_closing)
            skip_hidden_content(rest, element);
        break;
    }
}

/* `rest` starts after a '<'. */
static void read_markup(GString *out, struct ms_span *rest)
{
    bool is_end_tag = ms_span_take(rest, '/');
    if (!ms_span_is_empty(*rest) && g_ascii_isalpha(*rest->start))
        read_tag(out, rest, is_end_tag);
    else if (!is_end_tag && ms_span_starts(*rest, "!--"))
        skip_comment(rest);
    else if (is_end_tag || ms_span_starts(*rest, "!") || ms_span_starts(*rest, "?"))
        ms_span_take_until(rest, '>');
    else
        g_string_append_c(out, '<');
}

void ms_html_append_text(GString *out, struct ms_span html)
{
    while (!ms_span_is_empty(html)) {
        if (ms_span_take(&html, '<')) {
            read_markup(out, &html);
            continue;
        }
        struct ms_span text = {html.start, ms_span_find(html, '<')};
        ms_html_references_append(out, text);
        html.start = text.end;
    }
}

struct ms_charset_label ms_html_charset(struct ms_span bytes)
{
    struct ms_charset_label label = {};
    struct ms_span rest = ms_span_head(bytes, META_SEARCH_BYTES);
    while (label.name[0] == '\0' && (rest.start = ms_span_search(rest, "<meta")) < rest.end)
        label = ms_charset_label_find(ms_span_take_until(&rest, '>'));
    return label;
}
