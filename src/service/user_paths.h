/* From a user's name, which may come from a stranger, to that user's mail and index. */
#pragma once

#include "service/config.h"

struct ms_user_paths {
    char *mail_location; /* for ms_source_open(), or NULL if none is configured */
    char *index_dir;     /* ours alone: "mailseek" inside the user's index root */
};

/* MS_INVALID for a name that could reach outside the user's own directories. On MS_OK the caller
 * clears *paths_r. */
enum ms_status ms_user_paths_resolve(const struct ms_config *config, const char *user,
                                     struct ms_user_paths *paths_r, struct ms_error *err);
void ms_user_paths_clear(struct ms_user_paths *paths);

/* Each checks a template that the config has: its variables, and that it keeps users apart. */
enum ms_status ms_user_paths_check_mail_location(const struct ms_config *config,
                                                 struct ms_error *err);
enum ms_status ms_user_paths_check_index_root(const struct ms_config *config, struct ms_error *err);

/* A template that expands to the text itself. The caller frees it. */
char *ms_user_paths_literal(const char *text);

/* A template read backwards, from a path to the name in it. */
struct ms_user_pattern {
    GRegex *regex;     /* matches its paths; the groups are "whole", "local" and "domain" */
    bool varies;       /* it has a variable */
    bool hides_a_part; /* a path depends on a part of the name that it does not show */
    bool has_domain;
};

/* On MS_OK the caller clears *pattern_r. */
enum ms_status ms_user_paths_pattern(const char *template, struct ms_user_pattern *pattern_r,
                                     struct ms_error *err);
void ms_user_pattern_clear(struct ms_user_pattern *pattern);
