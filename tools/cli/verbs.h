/* What the CLI can do. */
#pragma once

#include "session.h"

enum verb_takes {
    TAKES_FORMAT = 1 << 0,
    TAKES_FOLDER = 1 << 1,
    TAKES_QUERY = 1 << 2,
    TAKES_PAGE = 1 << 3, /* the options that shape a list of hits */
    TAKES_UID = 1 << 4,
    TAKES_FOLDED = 1 << 5,
    TAKES_SKIPPED = 1 << 6,
    TAKES_REBUILD = 1 << 7,
    TAKES_USER_LIST = 1 << 8,
    TAKES_ALL_USERS = 1 << 9,
    TAKES_NO_USER = 1 << 10,
    TAKES_DRY_RUN = 1 << 11,
    TAKES_LABEL = 1 << 12,
    TAKES_FILE = 1 << 13,
    TAKES_CUT = 1 << 14, /* --sort and --limit */
    TAKES_DELETE = 1 << 15,
    TAKES_SAVED = 1 << 16,
    TAKES_CURSOR = 1 << 17,
    TAKES_HERE = 1 << 18,
    TAKES_PERSONAL = 1 << 19,
    TAKES_KEEP_PERSONAL = 1 << 20,
};

struct verb {
    const char *name;
    /* It has one of these two. The first prints for itself. */
    enum ms_status (*run)(const struct session *session, const struct options *options,
                          struct ms_error *err);
    /* This one prints nothing, and sets a line of summary. Threads may run it at the same time. */
    enum ms_status (*work)(const struct session *session, const struct options *options,
                           GString *summary, struct ms_error *err);
    unsigned takes;  /* a set of enum verb_takes */
    bool only_looks; /* embedded, it leaves undone the work that it comes across */
};

/* Ends with a row whose name is NULL. */
extern const struct verb verbs[];

enum ms_status verb_search(const struct session *session, const struct options *options,
                           struct ms_error *err);
enum ms_status verb_status(const struct session *session, const struct options *options,
                           struct ms_error *err);
enum ms_status verb_show(const struct session *session, const struct options *options,
                         struct ms_error *err);
enum ms_status verb_why(const struct session *session, const struct options *options,
                        struct ms_error *err);
enum ms_status verb_prune(const struct session *session, const struct options *options,
                          struct ms_error *err);
enum ms_status verb_label(const struct session *session, const struct options *options,
                          struct ms_error *err);
enum ms_status verb_export(const struct session *session, const struct options *options,
                           struct ms_error *err);
enum ms_status verb_import(const struct session *session, const struct options *options,
                           struct ms_error *err);
enum ms_status verb_save(const struct session *session, const struct options *options,
                         struct ms_error *err);
enum ms_status verb_watch(const struct session *session, const struct options *options,
                          struct ms_error *err);
