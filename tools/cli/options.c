#include "options.h"

#include "arguments.h"
#include "base/spelling.h"
#include "verbs.h"

enum {
    DEFAULT_TEXT_LIMIT = 20
};

static enum ms_status find_verb(const char *name, const struct verb **verb_r, struct ms_error *err)
{
    if (name == nullptr)
        return ms_fail(err, MS_INVALID, "say what to do, such as \"search\"; see mailseek --help");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (*verb_r = verbs; (*verb_r)->name != nullptr; (*verb_r)++) {
        if (strcmp((*verb_r)->name, name) == 0)
            return MS_OK;
        g_ptr_array_add(names, (char *)(*verb_r)->name);
    }
    g_ptr_array_add(names, nullptr);
    const char *nearest = ms_nearest_name(name, (const char *const *)names->pdata);
    if (nearest != nullptr)
        return ms_fail(err, MS_INVALID, "unknown verb \"%s\"; did you mean %s?", name, nearest);
    return ms_fail(err, MS_INVALID, "unknown verb \"%s\"; see mailseek --help", name);
}

static enum ms_status check_users(const char *const *values, const struct verb *verb,
                                  struct ms_error *err)
{
    int ways = (values[OPTION_USER] != nullptr) + (values[OPTION_ALL_USERS] != nullptr) +
               (values[OPTION_USERS_FROM] != nullptr);
    if (values[OPTION_CONFIG] == nullptr && ways > 0)
        return ms_fail(err, MS_INVALID, "users are named with -c FILE, not with --mail");
    if (ways > 1)
        return ms_fail(err, MS_INVALID, "give only one of -u, --all-users and --users-from");
    bool needs_user = (verb->takes & TAKES_NO_USER) == 0 || values[OPTION_FOLDER] != nullptr ||
                      values[OPTION_SKIPPED] != nullptr;
    if (values[OPTION_CONFIG] != nullptr && ways == 0 && needs_user)
        return ms_fail(err, MS_INVALID, "say whose mail: -u USER%s",
                       (verb->takes & TAKES_ALL_USERS) != 0 ? ", or --all-users" : "");
    return MS_OK;
}

static enum ms_status check_combination(const char *const *values, const struct verb *verb,
                                        struct ms_error *err)
{
    bool through_daemon = values[OPTION_CONFIG] != nullptr;
    if (!through_daemon && values[OPTION_MAIL] == nullptr)
        return ms_fail(err, MS_INVALID, "say which mail: --mail PATH, or -c FILE with -u USER");
    for (int id = 0; id < OPTION_END; id++) {
        if (values[id] != nullptr && (option_specs[id].group & ~verb->takes) != 0)
            return ms_fail(err, MS_INVALID, "%s does not take --%s", verb->name,
                           option_specs[id].name);
        if (values[id] != nullptr && option_specs[id].embedded_only && through_daemon)
            return ms_fail(err, MS_INVALID, "--%s does not go with -c; the daemon's file sets that",
                           option_specs[id].name);
    }
    return check_users(values, verb, err);
}

/* Leaves *number alone if the option is absent. */
static enum ms_status read_number(const char *const *values, enum option_id id, uint32_t *number,
                                  struct ms_error *err)
{
    guint64 parsed = *number;
    if (values[id] != nullptr &&
        !g_ascii_string_to_unsigned(values[id], 10, 0, UINT32_MAX, &parsed, nullptr))
        return ms_fail(err, MS_INVALID, "--%s takes a whole number from 0 to %u, not \"%s\"",
                       option_specs[id].name, UINT32_MAX, values[id]);
    *number = (uint32_t)parsed;
    return MS_OK;
}

static enum ms_status read_choice(const char *const *values, enum option_id id, const char *usual,
                                  const char *other, bool *is_other_r, struct ms_error *err)
{
    const char *value = values[id] != nullptr ? values[id] : usual;
    *is_other_r = g_ascii_strcasecmp(value, other) == 0;
    if (!*is_other_r && g_ascii_strcasecmp(value, usual) != 0)
        return ms_fail(err, MS_INVALID, "--%s is %s or %s, not \"%s\"", option_specs[id].name,
                       usual, other, value);
    return MS_OK;
}

static enum ms_status read_search(const char *const *values, char **words, struct options *options,
                                  struct ms_error *err)
{
    if (*words == nullptr)
        return ms_fail(err, MS_INVALID, "say what to search for, as in: mailseek %s ... %sreport",
                       options->verb->name,
                       options->uid != 0           ? "42 "
                       : options->saved != nullptr ? "NAME "
                                                   : "");
    options->query = g_strjoinv(" ", words);
    options->count = values[OPTION_COUNT] != nullptr;

    struct mailseek_search *search = &options->search;
    *search = (struct mailseek_search)MAILSEEK_SEARCH_INIT;
    search->query = options->query;
    search->reply = MAILSEEK_REPLY_HITS;
    search->strict = values[OPTION_STRICT] != nullptr;
    bool by_date = false;
    MS_TRY(read_choice(values, OPTION_SORT, "relevance", "date", &by_date, err));
    search->sort = by_date ? MAILSEEK_SORT_DATE : MAILSEEK_SORT_RELEVANCE;
    search->explain = values[OPTION_EXPLAIN] != nullptr;
    if (search->explain && (by_date || options->count))
        return ms_fail(err, MS_INVALID,
                       "--explain needs scores; --sort date and --count have none");
    /* A script cannot see that a list was cut short, so JSON is complete unless it asks. */
    search->limit = options->json || options->saved != nullptr ? 0 : DEFAULT_TEXT_LIMIT;
    MS_TRY(read_number(values, OPTION_LIMIT, &search->limit, err));
    MS_TRY(read_number(values, OPTION_OFFSET, &search->offset, err));
    /* Each snippet costs reading its message. */
    search->snippets = values[OPTION_NO_SNIPPETS] == nullptr &&
                       (values[OPTION_SNIPPETS] != nullptr || !options->json || search->limit != 0);
    return MS_OK;
}

/* The UID is the value of --uid, or else the next word. */
static enum ms_status read_message(const char *const *values, char ***words,
                                   struct options *options, struct ms_error *err)
{
    const char *text = values[OPTION_UID];
    if (text == nullptr && **words != nullptr)
        text = *(*words)++;
    guint64 uid = 0;
    if (text == nullptr || !g_ascii_string_to_unsigned(text, 10, 1, UINT32_MAX, &uid, nullptr))
        return ms_fail(err, MS_INVALID,
                       "say which message by its UID, as in: mailseek %s ... 42; "
                       "search --format json prints UIDs",
                       options->verb->name);
    options->uid = (uint32_t)uid;
    if (options->folder == nullptr)
        options->folder = "INBOX";
    return MS_OK;
}

/* Takes the second label off the words, for an action that has one. */
static enum ms_status read_label(const char *const *values, char ***words, struct options *options,
                                 bool *has_query_r, struct ms_error *err)
{
    enum option_id action = OPTION_END;
    for (enum option_id id = OPTION_ADD; id <= OPTION_DELETE; id++) {
        if (values[id] == nullptr)
            continue;
        if (action != OPTION_END)
            return ms_fail(err, MS_INVALID, "--%s does not go with --%s", option_specs[action].name,
                           option_specs[id].name);
        action = id;
        options->label.action = option_specs[id].name;
        options->label.name = values[id];
    }
    *has_query_r = action == OPTION_ADD || action == OPTION_REMOVE;
    if (!*has_query_r && options->folder != nullptr)
        return ms_fail(err, MS_INVALID, "label takes --folder only with --add or --remove");
    options->label.other = "";
    if (action != OPTION_RENAME && action != OPTION_ALIAS)
        return MS_OK;
    if (**words == nullptr)
        return ms_fail(err, MS_INVALID, "--%s takes two names", options->label.action);
    options->label.other = *(*words)++;
    return MS_OK;
}

/* Takes the name of a saved search off the words. Returns whether a query must follow. */
static bool read_saved(const char *const *values, char ***words, struct options *options)
{
    options->saved = values[OPTION_DELETE];
    if (options->saved != nullptr || **words == nullptr)
        return false;
    options->saved = *(*words)++;
    return true;
}

/* Reads the verb and what follows it. */
static enum ms_status read_words(const char *const *values, char **words, struct options *options,
                                 struct ms_error *err)
{
    bool has_two_words = g_strcmp0(words[0], "user") == 0 && words[1] != nullptr;
    g_autofree char *name =
        has_two_words ? g_strconcat("user ", words[1], nullptr) : g_strdup(words[0]);
    MS_TRY(find_verb(name, &options->verb, err));
    words += has_two_words ? 2 : 1;
    MS_TRY(check_combination(values, options->verb, err));
    MS_TRY(read_choice(values, OPTION_FORMAT, "text", "json", &options->json, err));
    if ((options->verb->takes & TAKES_UID) != 0)
        MS_TRY(read_message(values, &words, options, err));
    if ((options->verb->takes & TAKES_FILE) != 0)
        options->file = *words != nullptr ? *words++ : "-";
    bool has_query = (options->verb->takes & TAKES_QUERY) != 0;
    if ((options->verb->takes & TAKES_LABEL) != 0)
        MS_TRY(read_label(values, &words, options, &has_query, err));
    if ((options->verb->takes & TAKES_SAVED) != 0)
        has_query = read_saved(values, &words, options);
    if (has_query)
        return read_search(values, words, options, err);
    if (*words != nullptr)
        return ms_fail(err, MS_INVALID,
                       "%s does not take \"%s\"; a folder is named by --folder, and a user by -u",
                       name, *words);
    return MS_OK;
}

enum ms_status options_parse(int argc, char **argv, struct options *options_r, struct ms_error *err)
{
    g_autoptr(GPtrArray) word_list = g_ptr_array_new();
    struct arguments arguments = {.words = word_list};
    *options_r = (struct options){};
    MS_TRY(arguments_split(argc, argv, &arguments, err));

    const char *const *values = arguments.values;
    char **words = (char **)word_list->pdata;
    *options_r = (struct options){
        .help = values[OPTION_HELP] != nullptr || g_strcmp0(words[0], "help") == 0,
        .version = values[OPTION_VERSION] != nullptr,
        .config = values[OPTION_CONFIG],
        .user = values[OPTION_USER],
        .users_from = values[OPTION_USERS_FROM],
        .all_users = values[OPTION_ALL_USERS] != nullptr,
        .mail = values[OPTION_MAIL],
        .index = values[OPTION_INDEX],
        .engine = values[OPTION_ENGINE],
        .languages = values[OPTION_LANGUAGE],
        .catalog_only = values[OPTION_CATALOG_ONLY],
        .content_labels = values[OPTION_CONTENT_LABELS],
        .attachments = values[OPTION_ATTACHMENTS] != nullptr,
        .password_file = values[OPTION_PASSWORD_FILE],
        .ca_file = values[OPTION_CA_FILE],
        .allow_plaintext = values[OPTION_ALLOW_PLAINTEXT] != nullptr,
        .folder = values[OPTION_FOLDER],
        .here = values[OPTION_HERE] != nullptr,
        .personal = values[OPTION_PERSONAL] != nullptr,
        .keep_personal = values[OPTION_KEEP_PERSONAL] != nullptr,
        .folded = values[OPTION_FOLDED] != nullptr,
        .ranking = values[OPTION_RANKING],
        .merge = values[OPTION_MERGE],
        .cursor = values[OPTION_CURSOR],
        .once = values[OPTION_ONCE] != nullptr,
        .skipped = values[OPTION_SKIPPED] != nullptr,
        .rebuild = values[OPTION_REBUILD] != nullptr,
        .dry_run = values[OPTION_DRY_RUN] != nullptr,
    };
    if (options_r->help || options_r->version)
        return MS_OK;
    return read_words(values, words, options_r, err);
}

void options_clear(struct options *options)
{
    g_clear_pointer(&options->query, g_free);
}
