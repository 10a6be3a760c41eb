/* The options that exist, and a command line split into those and words. */
#pragma once

#include "verbs.h"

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

struct option_spec {
    const char *name;
    int argument;
    char letter;
    enum verb_takes group; /* 0 if every verb takes it */
    bool embedded_only;
};

extern const struct option_spec option_specs[OPTION_END];

/* The command line as it was typed. */
struct arguments {
    const char *values[OPTION_END]; /* "" for a flag, NULL if absent; the last one counts */
    GPtrArray *words;               /* the verb, then the query, then NULL */
};

/* Fills in empty arguments, whose strings then point into argv. */
enum ms_status arguments_split(int argc, char **argv, struct arguments *arguments,
                               struct ms_error *err);
