/* What the command line asks for. */
#pragma once

#include <mailseek.h>

#include "base/error.h"

struct verb;

/* Strings are NULL if not given. They point into argv, except for `query`. */
struct options {
    bool help;
    bool version;
    const struct verb *verb;

    const char *config;
    const char *user;
    const char *users_from;
    bool all_users;
    const char *mail;
    const char *index;
    const char *engine;
    const char *languages;
    const char *catalog_only;
    const char *content_labels;
    bool attachments;
    const char *password_file;
    const char *ca_file;
    bool allow_plaintext;
    const char *ranking;
    const char *merge;

    const char *folder;
    uint32_t uid;
    bool folded;
    bool skipped;
    bool rebuild;
    bool dry_run;
    bool here;
    bool personal;
    bool keep_personal;
    bool json;
    bool count;
    struct {
        const char *action; /* as LABEL names it; NULL to list the labels */
        const char *name;
        const char *other; /* "" unless the action takes a second label */
    } label;
    const char *file;  /* to import */
    const char *saved; /* the search to save or, with no query, to delete */
    const char *cursor;
    bool once;
    char *query;
    struct mailseek_search search;
};

/* Unless it asks for help or the version, an accepted command line is complete and consistent.
 * The caller clears *options_r, also after a failure. */
enum ms_status options_parse(int argc, char **argv, struct options *options_r,
                             struct ms_error *err);
void options_clear(struct options *options);
