#include "handler/search_options.h"

#include "handler/option.h"
#include "proto/line.h"

enum option {
    OPTION_REPLY,
    OPTION_STRICT,
    OPTION_SORT,
    OPTION_OFFSET,
    OPTION_LIMIT,
    OPTION_SNIPPETS,
    OPTION_EXPLAIN,
    OPTION_MIN_CHECKPOINT,
    OPTION_COUNT,
};

/* An option with no choices is a number. Each defaults to 0, or to its first choice. */
static const struct {
    const char *name;
    const char *choices[4];
} known[OPTION_COUNT] = {
    [OPTION_REPLY] = {"reply",
                      {[MS_REPLY_UIDS] = "uids",
                       [MS_REPLY_SCORES] = "scores",
                       [MS_REPLY_HITS] = "hits"}},
    [OPTION_STRICT] = {"strict", {"0", "1"}},
    [OPTION_SORT] = {"sort", {[MS_SORT_RELEVANCE] = "relevance", [MS_SORT_DATE] = "date"}},
    [OPTION_OFFSET] = {"offset", {nullptr}},
    [OPTION_LIMIT] = {"limit", {nullptr}},
    [OPTION_SNIPPETS] = {"snippets", {"0", "1"}},
    [OPTION_EXPLAIN] = {"explain", {"0", "1"}},
    [OPTION_MIN_CHECKPOINT] = {"min_checkpoint", {nullptr}},
};

static enum ms_status parse_value(enum option option, const char *text, uint32_t *value_r,
                                  struct ms_error *err)
{
    const char *const *choices = known[option].choices;
    if (choices[0] == nullptr && ms_number_parse_u32(text, value_r))
        return MS_OK;
    for (uint32_t i = 0; choices[i] != nullptr; i++) {
        if (strcmp(choices[i], text) == 0) {
            *value_r = i;
            return MS_OK;
        }
    }
    g_autofree char *list = g_strjoinv(" or ", (char **)choices);
    return ms_fail(err, MS_INVALID, "SEARCH option %s takes %s", known[option].name,
                   choices[0] != nullptr ? list : "a number");
}

static enum option find_option(const char *field, const char **value_r)
{
    enum option option = 0;
    while (option < OPTION_COUNT && !ms_option_text(field, known[option].name, value_r))
        option++;
    return option;
}

enum ms_status ms_search_options_parse(char *const *fields, struct ms_search_options *options_r,
                                       struct ms_error *err)
{
    uint32_t values[OPTION_COUNT] = {};
    for (size_t i = 0; fields[i] != nullptr; i++) {
        const char *value;
        enum option option = find_option(fields[i], &value);
        /* Not quoted: it may be the rest of a query whose TAB was not escaped. */
        if (option == OPTION_COUNT)
            return ms_fail(err, MS_INVALID, "SEARCH option number %zu is unknown", i + 1);
        MS_TRY(parse_value(option, value, &values[option], err));
    }
    options_r->search = (struct ms_search){
        .reply = (enum ms_search_reply)values[OPTION_REPLY],
        .strict = values[OPTION_STRICT],
        .sort = (enum ms_sort)values[OPTION_SORT],
        .offset = values[OPTION_OFFSET],
        .limit = values[OPTION_LIMIT],
        .snippets = values[OPTION_SNIPPETS],
        .explain = values[OPTION_EXPLAIN],
    };
    options_r->min_checkpoint = values[OPTION_MIN_CHECKPOINT];
    return MS_OK;
}
