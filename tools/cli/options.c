#include "options.h"

#include <getopt.h>

#include "base/spelling.h"
#include "verbs.h"

enum {
    DEFAULT_TEXT_LIMIT = 20
};

const char options_help[] =
    "Usage: mailseek VERB --mail PATH [OPTION...] [QUERY]        on mail of your own\n"
    "       mailseek -c FILE VERB -u USER [OPTION...] [QUERY]    through mailseekd\n"
    "\n"
    "Verbs:\n"
    "  search QUERY   find messages\n"
    "  index          index new mail, and wait until that is done\n"
    "  status         show how far each folder is indexed; without -u, the daemon's queue\n"
    "      --skipped          list the messages that are not indexed in full\n"
    "  rescan         compare the index with the mail, and put right what differs\n"
    "      --rebuild          index all of the mail again\n"
    "  optimize       compact the index, and erase what is left of deleted mail\n"
    "  check          verify the index\n"
    "  show UID       print a message's text as it is indexed\n"
    "      --folded           in the form that searches compare\n"
    "  why UID QUERY  say why a message does or does not match\n"
    "      --uid UID          another way to name the message, also for show\n"
    "  label          list the labels, or change them:\n"
    "      --add NAME QUERY, --remove NAME QUERY\n"
    "      --rename NAME NEW, --alias NAME LABEL, --delete NAME\n"
    "  save           list the saved searches, or change them:\n"
    "      NAME QUERY         save one; with --limit, only its first hits by --sort\n"
    "      --delete NAME      delete one\n"
    "  watch QUERY    print the matches, and then their changes as they happen\n"
    "      --cursor CURSOR    resume from the last cursor that it printed\n"
    "      --once             print what there is, and do not wait for more\n"
    "  export         print the labels and saved searches\n"
    "      --here             those on this replica, also of a user who has moved\n"
    "  import [FILE]  add those of an export\n"
    "  user delete    remove a user's whole index, labels and saved searches\n"
    "      --keep-personal    only the index\n"
    "  prune          remove the indexes of users that this replica no longer owns\n"
    "      --dry-run          only list them\n"
    "      --personal         their labels and saved searches too\n"
    "\n"
    "Which mail:\n"
    "      --mail PATH        a Maildir tree or an mbox file; no daemon is needed\n"
    "      --index DIR        where its index goes (default: ~/.cache/mailseek)\n"
    "      --engine NAME      the index engine\n"
    "      --language LIST    languages for word stems, such as en,de (default: en)\n"
    "      --attachments      also search in PDF, Office and OpenDocument attachments\n"
    "      --mail URL         imaps://USER@HOST[:PORT], or imap:// for STARTTLS\n"
    "      --password-file F  its password is the first line of F (default: ask)\n"
    "      --ca-file FILE     the certificates to trust for it (default: the system's)\n"
    "      --allow-plaintext  imap:// without STARTTLS: the password is sent in the clear\n"
    "      --catalog-only LIST    folders whose bodies are indexed only once needed\n"
    "      --content-labels LIST  labels that get a message's body indexed even there\n"
    "  -c, --config FILE      the daemon's configuration\n"
    "  -u, --user USER        the user whose mail the daemon is asked about\n"
    "      --all-users        every user, for index, rescan, optimize and check\n"
    "      --users-from FILE  the users in a file, one a line; - is standard input\n"
    "      --folder NAME      one folder (default: all; for show and why, INBOX)\n"
    "\n"
    "Searching:\n"
    "      --strict           do not match other forms of a word\n"
    "      --sort ORDER       relevance (default) or date\n"
    "      --limit N          at most N hits; 0 is all (default: 20, for JSON all)\n"
    "      --offset N         skip the first N hits\n"
    "      --count            print only the number of hits\n"
    "      --explain          show each ranking rule's share of a hit's score\n"
    "      --ranking LIST     with --mail: ranking rules, such as age=-0.5,label:flagged=1\n"
    "      --merge LIST       with --mail: for copies that disagree, such as flags=newest\n"
    "      --format FORMAT    text (default) or json, one object a line; also for\n"
    "                         status, show and why\n"
    "      --[no-]snippets    the matching text (default: on, for JSON only with a limit)\n"
    "\n"
    "  -h, --help             this text\n"
    "      --version          the version\n"
    "\n"
    "A query holds words or parts of words, \"several words\", OR, NOT or -, parentheses,\n"
    "and the prefixes body: text: subject: from: to: cc: bcc: header.NAME:\n"
    "Filters: label:NAME boost:label:NAME in:FOLDER has:attachment filename:.pdf list:ID\n"
    "lang:de after:2026-03 before:2026-04-15 larger:1M smaller:20K saved:NAME\n"
    "\n"
    "Examples:\n"
    "  mailseek search --mail ~/Maildir invoice\n"
    "  mailseek search --mail archive.mbox --sort date 'from:billing \"due date\"'\n"
    "  mailseek search --mail ~/Maildir --format json -- report -draft\n"
    "  mailseek -c /etc/mailseek/mailseek.yaml index --all-users\n"
    "  mailseek -c /etc/mailseek/mailseek.yaml why -u user1@example.org 42 invoice\n";

enum option_id {
    OPTION_CONFIG,
    OPTION_USER,
    OPTION_ALL_USERS,
    OPTION_USERS_FROM,
    OPTION_MAIL,
    OPTION_INDEX,
    OPTION_ENGINE,
    OPTION_LANGUAGE,
    OPTION_ATTACHMENTS,
    OPTION_PASSWORD_FILE,
    OPTION_CA_FILE,
    OPTION_ALLOW_PLAINTEXT,
    OPTION_CATALOG_ONLY,
    OPTION_CONTENT_LABELS,
    OPTION_ADD,
    OPTION_REMOVE,
    OPTION_RENAME,
    OPTION_ALIAS,
    OPTION_DELETE,
    OPTION_HERE,
    OPTION_PERSONAL,
    OPTION_KEEP_PERSONAL,
    OPTION_FOLDER,
    OPTION_UID,
    OPTION_FOLDED,
    OPTION_SKIPPED,
    OPTION_REBUILD,
    OPTION_DRY_RUN,
    OPTION_FORMAT,
    OPTION_STRICT,
    OPTION_SORT,
    OPTION_LIMIT,
    OPTION_OFFSET,
    OPTION_COUNT,
    OPTION_SNIPPETS,
    OPTION_NO_SNIPPETS,
    OPTION_EXPLAIN,
    OPTION_RANKING,
    OPTION_MERGE,
    OPTION_CURSOR,
    OPTION_ONCE,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_END,
};

static const struct {
    const char *name;
    int argument;
    char letter;
    enum verb_takes group; /* 0 if every verb takes it */
    bool embedded_only;
} specs[OPTION_END] = {
    [OPTION_CONFIG] = {"config", required_argument, .letter = 'c'},
    [OPTION_USER] = {"user", required_argument, .letter = 'u'},
    [OPTION_ALL_USERS] = {"all-users", no_argument, .group = TAKES_ALL_USERS},
    [OPTION_USERS_FROM] = {"users-from", required_argument, .group = TAKES_USER_LIST},
    [OPTION_MAIL] = {"mail", required_argument, .embedded_only = true},
    [OPTION_INDEX] = {"index", required_argument, .embedded_only = true},
    [OPTION_ENGINE] = {"engine", required_argument, .embedded_only = true},
    [OPTION_LANGUAGE] = {"language", required_argument, .embedded_only = true},
    [OPTION_ATTACHMENTS] = {"attachments", no_argument, .embedded_only = true},
    [OPTION_PASSWORD_FILE] = {"password-file", required_argument, .embedded_only = true},
    [OPTION_CA_FILE] = {"ca-file", required_argument, .embedded_only = true},
    [OPTION_ALLOW_PLAINTEXT] = {"allow-plaintext", no_argument, .embedded_only = true},
    [OPTION_CATALOG_ONLY] = {"catalog-only", required_argument, .embedded_only = true},
    [OPTION_CONTENT_LABELS] = {"content-labels", required_argument, .embedded_only = true},
    [OPTION_ADD] = {"add", required_argument, .group = TAKES_LABEL},
    [OPTION_REMOVE] = {"remove", required_argument, .group = TAKES_LABEL},
    [OPTION_RENAME] = {"rename", required_argument, .group = TAKES_LABEL},
    [OPTION_ALIAS] = {"alias", required_argument, .group = TAKES_LABEL},
    [OPTION_DELETE] = {"delete", required_argument, .group = TAKES_DELETE},
    [OPTION_HERE] = {"here", no_argument, .group = TAKES_HERE},
    [OPTION_PERSONAL] = {"personal", no_argument, .group = TAKES_PERSONAL},
    [OPTION_KEEP_PERSONAL] = {"keep-personal", no_argument, .group = TAKES_KEEP_PERSONAL},
    [OPTION_FOLDER] = {"folder", required_argument, .group = TAKES_FOLDER},
    [OPTION_UID] = {"uid", required_argument, .group = TAKES_UID},
    [OPTION_FOLDED] = {"folded", no_argument, .group = TAKES_FOLDED},
    [OPTION_SKIPPED] = {"skipped", no_argument, .group = TAKES_SKIPPED},
    [OPTION_REBUILD] = {"rebuild", no_argument, .group = TAKES_REBUILD},
    [OPTION_DRY_RUN] = {"dry-run", no_argument, .group = TAKES_DRY_RUN},
    [OPTION_FORMAT] = {"format", required_argument, .group = TAKES_FORMAT},
    [OPTION_STRICT] = {"strict", no_argument, .group = TAKES_QUERY},
    [OPTION_SORT] = {"sort", required_argument, .group = TAKES_CUT},
    [OPTION_LIMIT] = {"limit", required_argument, .group = TAKES_CUT},
    [OPTION_OFFSET] = {"offset", required_argument, .group = TAKES_PAGE},
    [OPTION_COUNT] = {"count", no_argument, .group = TAKES_PAGE},
    [OPTION_SNIPPETS] = {"snippets", no_argument, .group = TAKES_PAGE},
    [OPTION_NO_SNIPPETS] = {"no-snippets", no_argument, .group = TAKES_PAGE},
    [OPTION_EXPLAIN] = {"explain", no_argument, .group = TAKES_PAGE},
    [OPTION_RANKING] = {"ranking", required_argument, .embedded_only = true},
    [OPTION_MERGE] = {"merge", required_argument, .embedded_only = true},
    [OPTION_CURSOR] = {"cursor", required_argument, .group = TAKES_CURSOR},
    [OPTION_ONCE] = {"once", no_argument, .group = TAKES_CURSOR},
    [OPTION_HELP] = {"help", no_argument, .letter = 'h'},
    [OPTION_VERSION] = {"version", .argument = no_argument},
};

/* What getopt_long() returns for a word, and for the long option with the id 0. */
enum {
    GETOPT_WORD = 1,
    GETOPT_FIRST_ID = 256,
};

/* The command line as it was typed. */
struct arguments {
    const char *values[OPTION_END]; /* "" for a flag, NULL if absent; the last one counts */
    GPtrArray *words;               /* the verb, then the query */
};

static enum ms_status unknown_option(const char *typed, struct ms_error *err)
{
    const char *names[OPTION_END + 1] = {0};
    for (int id = 0; id < OPTION_END; id++)
        names[id] = specs[id].name;
    g_auto(GStrv) parts = g_strsplit(typed + strspn(typed, "-"), "=", 2);
    const char *nearest = parts[0] != NULL ? ms_nearest_name(parts[0], names) : NULL;
    if (!g_str_has_prefix(typed, "--"))
        return ms_fail(err, MS_INVALID,
                       "unknown option %s; to exclude a word, put -- before the query", typed);
    if (nearest != NULL)
        return ms_fail(err, MS_INVALID, "unknown option %s; did you mean --%s?", typed, nearest);
    return ms_fail(err, MS_INVALID, "unknown option %s; see mailseek --help", typed);
}

/* OPTION_END if getopt_long() did not return one of ours. */
static enum option_id id_of(int code)
{
    enum option_id id = 0;
    while (id < OPTION_END && code != GETOPT_FIRST_ID + (int)id && code != specs[id].letter)
        id++;
    return id;
}

static enum ms_status split(int argc, char **argv, struct arguments *arguments,
                            struct ms_error *err)
{
    struct option table[OPTION_END + 1] = {0};
    for (int id = 0; id < OPTION_END; id++)
        table[id] = (struct option){specs[id].name, specs[id].argument, NULL, GETOPT_FIRST_ID + id};

    while (optind < argc) {
        const char *typed = argv[optind];
        /* "-urgent" is far more likely a negated word than the user "rgent". */
        if (typed[0] == '-' && typed[1] != '-' && strlen(typed) > 2)
            return unknown_option(typed, err);
        int code = getopt_long(argc, argv, "-:c:u:h", table, NULL);
        if (code == -1)
            break;
        if (code == GETOPT_WORD) {
            g_ptr_array_add(arguments->words, optarg);
            continue;
        }
        if (code == ':' || (optarg != NULL && *optarg == '\0'))
            return ms_fail(err, MS_INVALID, "%s needs a value", typed);
        enum option_id id = id_of(code);
        if (id == OPTION_END)
            return unknown_option(typed, err);
        /* getopt takes "--password" for short, and its value would be quoted as a path. */
        if (id == OPTION_PASSWORD_FILE && !g_str_has_prefix(typed, "--password-"))
            return ms_fail(err, MS_INVALID, "a password is never an option; use --password-file");
        arguments->values[id] = specs[id].argument == no_argument ? "" : optarg;
    }
    for (int i = optind; i < argc; i++)
        g_ptr_array_add(arguments->words, argv[i]);
    g_ptr_array_add(arguments->words, NULL);
    return MS_OK;
}

static enum ms_status find_verb(const char *name, const struct verb **verb_r, struct ms_error *err)
{
    if (name == NULL)
        return ms_fail(err, MS_INVALID, "say what to do, such as \"search\"; see mailseek --help");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (*verb_r = verbs; (*verb_r)->name != NULL; (*verb_r)++) {
        if (strcmp((*verb_r)->name, name) == 0)
            return MS_OK;
        g_ptr_array_add(names, (char *)(*verb_r)->name);
    }
    g_ptr_array_add(names, NULL);
    const char *nearest = ms_nearest_name(name, (const char *const *)names->pdata);
    if (nearest != NULL)
        return ms_fail(err, MS_INVALID, "unknown verb \"%s\"; did you mean %s?", name, nearest);
    return ms_fail(err, MS_INVALID, "unknown verb \"%s\"; see mailseek --help", name);
}

static enum ms_status check_users(const char *const *values, const struct verb *verb,
                                  struct ms_error *err)
{
    int ways = (values[OPTION_USER] != NULL) + (values[OPTION_ALL_USERS] != NULL) +
               (values[OPTION_USERS_FROM] != NULL);
    if (values[OPTION_CONFIG] == NULL && ways > 0)
        return ms_fail(err, MS_INVALID, "users are named with -c FILE, not with --mail");
    if (ways > 1)
        return ms_fail(err, MS_INVALID, "give only one of -u, --all-users and --users-from");
    bool needs_user = (verb->takes & TAKES_NO_USER) == 0 || values[OPTION_FOLDER] != NULL ||
                      values[OPTION_SKIPPED] != NULL;
    if (values[OPTION_CONFIG] != NULL && ways == 0 && needs_user)
        return ms_fail(err, MS_INVALID, "say whose mail: -u USER%s",
                       (verb->takes & TAKES_ALL_USERS) != 0 ? ", or --all-users" : "");
    return MS_OK;
}

static enum ms_status check_combination(const char *const *values, const struct verb *verb,
                                        struct ms_error *err)
{
    bool through_daemon = values[OPTION_CONFIG] != NULL;
    if (!through_daemon && values[OPTION_MAIL] == NULL)
        return ms_fail(err, MS_INVALID, "say which mail: --mail PATH, or -c FILE with -u USER");
    for (int id = 0; id < OPTION_END; id++) {
        if (values[id] != NULL && (specs[id].group & ~verb->takes) != 0)
            return ms_fail(err, MS_INVALID, "%s does not take --%s", verb->name, specs[id].name);
        if (values[id] != NULL && specs[id].embedded_only && through_daemon)
            return ms_fail(err, MS_INVALID, "--%s does not go with -c; the daemon's file sets that",
                           specs[id].name);
    }
    return check_users(values, verb, err);
}

/* Leaves *number alone if the option is absent. */
static enum ms_status read_number(const char *const *values, enum option_id id, uint32_t *number,
                                  struct ms_error *err)
{
    guint64 parsed = *number;
    if (values[id] != NULL &&
        !g_ascii_string_to_unsigned(values[id], 10, 0, UINT32_MAX, &parsed, NULL))
        return ms_fail(err, MS_INVALID, "--%s takes a whole number from 0 to %u, not \"%s\"",
                       specs[id].name, UINT32_MAX, values[id]);
    *number = (uint32_t)parsed;
    return MS_OK;
}

static enum ms_status read_choice(const char *const *values, enum option_id id, const char *usual,
                                  const char *other, bool *is_other_r, struct ms_error *err)
{
    const char *value = values[id] != NULL ? values[id] : usual;
    *is_other_r = g_ascii_strcasecmp(value, other) == 0;
    if (!*is_other_r && g_ascii_strcasecmp(value, usual) != 0)
        return ms_fail(err, MS_INVALID, "--%s is %s or %s, not \"%s\"", specs[id].name, usual,
                       other, value);
    return MS_OK;
}

static enum ms_status read_search(const char *const *values, char **words, struct options *options,
                                  struct ms_error *err)
{
    if (*words == NULL)
        return ms_fail(err, MS_INVALID, "say what to search for, as in: mailseek %s ... %sreport",
                       options->verb->name,
                       options->uid != 0        ? "42 "
                       : options->saved != NULL ? "NAME "
                                                : "");
    options->query = g_strjoinv(" ", words);
    options->count = values[OPTION_COUNT] != NULL;

    struct mailseek_search *search = &options->search;
    *search = (struct mailseek_search)MAILSEEK_SEARCH_INIT;
    search->query = options->query;
    search->reply = MAILSEEK_REPLY_HITS;
    search->strict = values[OPTION_STRICT] != NULL;
    bool by_date = false;
    MS_TRY(read_choice(values, OPTION_SORT, "relevance", "date", &by_date, err));
    search->sort = by_date ? MAILSEEK_SORT_DATE : MAILSEEK_SORT_RELEVANCE;
    search->explain = values[OPTION_EXPLAIN] != NULL;
    if (search->explain && (by_date || options->count))
        return ms_fail(err, MS_INVALID,
                       "--explain needs scores; --sort date and --count have none");
    /* A script cannot see that a list was cut short, so JSON is complete unless it asks. */
    search->limit = options->json || options->saved != NULL ? 0 : DEFAULT_TEXT_LIMIT;
    MS_TRY(read_number(values, OPTION_LIMIT, &search->limit, err));
    MS_TRY(read_number(values, OPTION_OFFSET, &search->offset, err));
    /* Each snippet costs reading its message. */
    search->snippets = values[OPTION_NO_SNIPPETS] == NULL &&
                       (values[OPTION_SNIPPETS] != NULL || !options->json || search->limit != 0);
    return MS_OK;
}

/* The UID is the value of --uid, or else the next word. */
static enum ms_status read_message(const char *const *values, char ***words,
                                   struct options *options, struct ms_error *err)
{
    const char *text = values[OPTION_UID];
    if (text == NULL && **words != NULL)
        text = *(*words)++;
    guint64 uid = 0;
    if (text == NULL || !g_ascii_string_to_unsigned(text, 10, 1, UINT32_MAX, &uid, NULL))
        return ms_fail(err, MS_INVALID,
                       "say which message by its UID, as in: mailseek %s ... 42; "
                       "search --format json prints UIDs",
                       options->verb->name);
    options->uid = (uint32_t)uid;
    if (options->folder == NULL)
        options->folder = "INBOX";
    return MS_OK;
}

/* Takes the second label off the words, for an action that has one. */
static enum ms_status read_label(const char *const *values, char ***words, struct options *options,
                                 bool *has_query_r, struct ms_error *err)
{
    enum option_id action = OPTION_END;
    for (enum option_id id = OPTION_ADD; id <= OPTION_DELETE; id++) {
        if (values[id] == NULL)
            continue;
        if (action != OPTION_END)
            return ms_fail(err, MS_INVALID, "--%s does not go with --%s", specs[action].name,
                           specs[id].name);
        action = id;
        options->label.action = specs[id].name;
        options->label.name = values[id];
    }
    *has_query_r = action == OPTION_ADD || action == OPTION_REMOVE;
    if (!*has_query_r && options->folder != NULL)
        return ms_fail(err, MS_INVALID, "label takes --folder only with --add or --remove");
    options->label.other = "";
    if (action != OPTION_RENAME && action != OPTION_ALIAS)
        return MS_OK;
    if (**words == NULL)
        return ms_fail(err, MS_INVALID, "--%s takes two names", options->label.action);
    options->label.other = *(*words)++;
    return MS_OK;
}

/* Takes the name of a saved search off the words. Returns whether a query must follow. */
static bool read_saved(const char *const *values, char ***words, struct options *options)
{
    options->saved = values[OPTION_DELETE];
    if (options->saved != NULL || **words == NULL)
        return false;
    options->saved = *(*words)++;
    return true;
}

/* Reads the verb and what follows it. */
static enum ms_status read_words(const char *const *values, char **words, struct options *options,
                                 struct ms_error *err)
{
    bool has_two_words = g_strcmp0(words[0], "user") == 0 && words[1] != NULL;
    g_autofree char *name =
        has_two_words ? g_strconcat("user ", words[1], NULL) : g_strdup(words[0]);
    MS_TRY(find_verb(name, &options->verb, err));
    words += has_two_words ? 2 : 1;
    MS_TRY(check_combination(values, options->verb, err));
    MS_TRY(read_choice(values, OPTION_FORMAT, "text", "json", &options->json, err));
    if ((options->verb->takes & TAKES_UID) != 0)
        MS_TRY(read_message(values, &words, options, err));
    if ((options->verb->takes & TAKES_FILE) != 0)
        options->file = *words != NULL ? *words++ : "-";
    bool has_query = (options->verb->takes & TAKES_QUERY) != 0;
    if ((options->verb->takes & TAKES_LABEL) != 0)
        MS_TRY(read_label(values, &words, options, &has_query, err));
    if ((options->verb->takes & TAKES_SAVED) != 0)
        has_query = read_saved(values, &words, options);
    if (has_query)
        return read_search(values, words, options, err);
    if (*words != NULL)
        return ms_fail(err, MS_INVALID,
                       "%s does not take \"%s\"; a folder is named by --folder, and a user by -u",
                       name, *words);
    return MS_OK;
}

enum ms_status options_parse(int argc, char **argv, struct options *options_r, struct ms_error *err)
{
    g_autoptr(GPtrArray) word_list = g_ptr_array_new();
    struct arguments arguments = {.words = word_list};
    *options_r = (struct options){0};
    MS_TRY(split(argc, argv, &arguments, err));

    const char *const *values = arguments.values;
    char **words = (char **)word_list->pdata;
    *options_r = (struct options){
        .help = values[OPTION_HELP] != NULL || g_strcmp0(words[0], "help") == 0,
        .version = values[OPTION_VERSION] != NULL,
        .config = values[OPTION_CONFIG],
        .user = values[OPTION_USER],
        .users_from = values[OPTION_USERS_FROM],
        .all_users = values[OPTION_ALL_USERS] != NULL,
        .mail = values[OPTION_MAIL],
        .index = values[OPTION_INDEX],
        .engine = values[OPTION_ENGINE],
        .languages = values[OPTION_LANGUAGE],
        .catalog_only = values[OPTION_CATALOG_ONLY],
        .content_labels = values[OPTION_CONTENT_LABELS],
        .attachments = values[OPTION_ATTACHMENTS] != NULL,
        .password_file = values[OPTION_PASSWORD_FILE],
        .ca_file = values[OPTION_CA_FILE],
        .allow_plaintext = values[OPTION_ALLOW_PLAINTEXT] != NULL,
        .folder = values[OPTION_FOLDER],
        .here = values[OPTION_HERE] != NULL,
        .personal = values[OPTION_PERSONAL] != NULL,
        .keep_personal = values[OPTION_KEEP_PERSONAL] != NULL,
        .folded = values[OPTION_FOLDED] != NULL,
        .ranking = values[OPTION_RANKING],
        .merge = values[OPTION_MERGE],
        .cursor = values[OPTION_CURSOR],
        .once = values[OPTION_ONCE] != NULL,
        .skipped = values[OPTION_SKIPPED] != NULL,
        .rebuild = values[OPTION_REBUILD] != NULL,
        .dry_run = values[OPTION_DRY_RUN] != NULL,
    };
    if (options_r->help || options_r->version)
        return MS_OK;
    return read_words(values, words, options_r, err);
}

void options_clear(struct options *options)
{
    g_clear_pointer(&options->query, g_free);
}
