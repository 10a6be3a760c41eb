/* Office Open XML is ECMA-376, and OpenDocument is OASIS's standard of that name. */
#include "formats.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "decoder/settings.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, nullptr})
#define NO_NAMES ((const char *const[]){nullptr})

static void start_run_content(void *context, const char *name,
                              [[maybe_unused]] const char **attributes)
{
    struct document *document = context;
    if (strcmp(name, "noBreakHyphen") == 0)
        text_append(document->text, "-", 1);
}

/* Word, PowerPoint, and drawings in any of the three: paragraphs made of runs. Fallback repeats
 * its sibling for older programs; rt and rPh are phonetic guides in the middle of a word. */
static const struct xml_rules runs = {
    .text = NAMES("t", "text"),
    .breaks = NAMES("p", "br", "cr", "tab", "ptab", "text"),
    .skipped = NAMES("Fallback", "moveFrom", "del", "rt", "rPh"),
    .on_start = start_run_content,
};

/* A note's number stands directly after a word, and a comment's author before its text. */
static const struct xml_rules open_document = {
    .text = NAMES("p", "h"),
    .breaks = NAMES("p", "h", "s", "tab", "line-break", "creator", "title", "desc"),
    .skipped = NAMES("tracked-changes", "note-citation", "ruby-text", "binary-data"),
};

static void start_string(void *context, const char *name, [[maybe_unused]] const char **attributes)
{
    struct document *document = context;
    if (strcmp(name, "si") == 0 && document->strings->len < MS_DECODER_MAX_TEXT)
        g_array_append_val(document->starts, ((guint){document->strings->len}));
}

static void end_string(void *context, const char *name)
{
    struct document *document = context;
    if (strcmp(name, "si") == 0)
        text_append(document->strings, "", 1);
}

static const struct xml_rules shared_strings = {
    .text = NAMES("t"),
    .breaks = NO_NAMES,
    .skipped = NAMES("rPh"),
    .on_start = start_string,
    .on_end = end_string,
};

static const char *attribute(const char **attributes, const char *name, const char *fallback)
{
    for (; *attributes != nullptr; attributes += 2) {
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    }
    return fallback;
}

static void start_sheet(void *context, const char *name, const char **attributes)
{
    struct document *document = context;
    const char *title = strcmp(name, "sheet") == 0 ? attribute(attributes, "name", "") : "";
    text_append(document->text, title, strlen(title));
}

static const struct xml_rules workbook = {
    .text = NO_NAMES,
    .breaks = NAMES("sheet"),
    .skipped = NO_NAMES,
    .on_start = start_sheet,
};

static void start_cell(void *context, const char *name, const char **attributes)
{
    struct document *document = context;
    if (strcmp(name, "c") != 0)
        return;
    const char *type = attribute(attributes, "t", "n");
    document->cell_type = strlen(type) == 1 ? *type : 0;
    document->cell_start = document->text->len;
}

/* The shared string of that number, or "". */
static const char *shared_string(const struct document *document, const char *number)
{
    unsigned long index = strtoul(number, nullptr, 10);
    if (index >= document->starts->len)
        return "";
    return document->strings->str + g_array_index(document->starts, guint, index);
}

/* Puts what a cell shows in place of what it stores. */
static void end_cell(void *context, const char *name)
{
    struct document *document = context;
    GString *text = document->text;
    if (strcmp(name, "c") != 0 || text->len <= document->cell_start)
        return;
    const char *stored = text->str + document->cell_start;
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    const char *shown;
    if (document->cell_type == 's')
        shown = shared_string(document, stored);
    else if (document->cell_type == 'n' && strchr(stored, '.') != nullptr)
        /* 19.99 is stored as 19.989999999999998, and shown to 15 digits. */
        shown = g_ascii_formatd(number, sizeof number, "%.15g", g_ascii_strtod(stored, nullptr));
    else
        return;
    text_append(g_string_truncate(text, document->cell_start), shown, strlen(shown));
}

static const struct xml_rules worksheet = {
    .text = NAMES("v", "t"),
    .breaks = NAMES("c"),
    .skipped = NAMES("rPh"),
    .on_start = start_cell,
    .on_end = end_cell,
};

static const struct {
    const char *pattern;
    const struct xml_rules *rules;
} members[] = {
    {"word/document*.xml", &runs},     {"word/header*.xml", &runs},
    {"word/footer*.xml", &runs},       {"word/*notes.xml", &runs},
    {"*/comments*.xml", &runs},        {"*/comments/*.xml", &runs},
    {"ppt/slides/*.xml", &runs},       {"ppt/notesSlides/*.xml", &runs},
    {"*/charts/chart*.xml", &runs},    {"*/diagrams/data*.xml", &runs},
    {"xl/drawings/*.xml", &runs},      {"xl/worksheets/*.xml", &worksheet},
    {"xl/workbook.xml", &workbook},    {"content.xml", &open_document},
    {"*/content.xml", &open_document}, /* an embedded chart or table */
    {"styles.xml", &open_document},    /* page headers and footers */
};

static bool is_named(const char *member, const char *pattern)
{
    return fnmatch(pattern, member, FNM_PATHNAME | FNM_CASEFOLD) == 0;
}

const struct xml_rules *rules_for_text(const char *member)
{
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        if (is_named(member, members[i].pattern))
            return members[i].rules;
    }
    return nullptr;
}

const struct xml_rules *rules_for_strings(const char *member)
{
    return is_named(member, "xl/sharedStrings.xml") ? &shared_strings : nullptr;
}
