/* What the CLI can do. */
#pragma once

#include "session.h"

enum verb_takes {
    TAKES_FORMAT = 1,
    TAKES_QUERY = 2, /* and the options of a search */
};

struct verb {
    const char *name;
    enum ms_status (*run)(const struct session *session, const struct options *options,
                          struct ms_error *err);
    unsigned takes;  /* a set of enum verb_takes */
    bool only_looks; /* embedded, it leaves undone the work that it comes across */
};

/* Ends with a row whose name is NULL. */
extern const struct verb verbs[];

enum ms_status verb_search(const struct session *session, const struct options *options,
                           struct ms_error *err);
enum ms_status verb_status(const struct session *session, const struct options *options,
                           struct ms_error *err);
