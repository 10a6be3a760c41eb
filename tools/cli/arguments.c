#include "arguments.h"

#include <getopt.h>

#include "base/spelling.h"

const struct option_spec option_specs[OPTION_END] = {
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

static enum ms_status unknown_option(const char *typed, struct ms_error *err)
{
    const char *names[OPTION_END + 1] = {};
    for (int id = 0; id < OPTION_END; id++)
        names[id] = option_specs[id].name;
    g_auto(GStrv) parts = g_strsplit(typed + strspn(typed, "-"), "=", 2);
    const char *nearest = parts[0] != nullptr ? ms_nearest_name(parts[0], names) : nullptr;
    if (!g_str_has_prefix(typed, "--"))
        return ms_fail(err, MS_INVALID,
                       "unknown option %s; to exclude a word, put -- before the query", typed);
    if (nearest != nullptr)
        return ms_fail(err, MS_INVALID, "unknown option %s; did you mean --%s?", typed, nearest);
    return ms_fail(err, MS_INVALID, "unknown option %s; see mailseek --help", typed);
}

/* OPTION_END if getopt_long() did not return one of ours. */
static enum option_id id_of(int code)
{
    enum option_id id = 0;
    while (id < OPTION_END && code != GETOPT_FIRST_ID + (int)id && code != option_specs[id].letter)
        id++;
    return id;
}

enum ms_status arguments_split(int argc, char **argv, struct arguments *arguments,
                               struct ms_error *err)
{
    struct option table[OPTION_END + 1] = {};
    for (int id = 0; id < OPTION_END; id++)
        table[id] = (struct option){option_specs[id].name, option_specs[id].argument, nullptr,
                                    GETOPT_FIRST_ID + id};

    while (optind < argc) {
        const char *typed = argv[optind];
        /* "-urgent" is far more likely a negated word than the user "rgent". */
        if (typed[0] == '-' && typed[1] != '-' && strlen(typed) > 2)
            return unknown_option(typed, err);
        int code = getopt_long(argc, argv, "-:c:u:h", table, nullptr);
        if (code == -1)
            break;
        if (code == GETOPT_WORD) {
            g_ptr_array_add(arguments->words, optarg);
            continue;
        }
        if (code == ':' || (optarg != nullptr && *optarg == '\0'))
            return ms_fail(err, MS_INVALID, "%s needs a value", typed);
        enum option_id id = id_of(code);
        if (id == OPTION_END)
            return unknown_option(typed, err);
        /* getopt takes "--password" for short, and its value would be quoted as a path. */
        if (id == OPTION_PASSWORD_FILE && !g_str_has_prefix(typed, "--password-"))
            return ms_fail(err, MS_INVALID, "a password is never an option; use --password-file");
        arguments->values[id] = option_specs[id].argument == no_argument ? "" : optarg;
    }
    for (int i = optind; i < argc; i++)
        g_ptr_array_add(arguments->words, argv[i]);
    g_ptr_array_add(arguments->words, nullptr);
    return MS_OK;
}
