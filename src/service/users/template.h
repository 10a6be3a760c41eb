/* Path templates: %u, %n, %d, their hashes such as %2.256Nu, and %%. */
#pragma once

#include "base/error.h"

enum ms_name_part {
    MS_PART_LOCAL = 1,
    MS_PART_DOMAIN = 2,
    MS_PART_WHOLE = MS_PART_LOCAL | MS_PART_DOMAIN,
};

struct ms_user_name {
    const char *whole;
    const char *local;
    const char *domain; /* NULL if there is none */
};

/* What the paths of a template say about a name, as sets of enum ms_name_part. */
struct ms_coverage {
    unsigned depends_on;
    unsigned spells_out;
};

/* Refuses unknown variables, and templates that could give two names one path. */
enum ms_status ms_template_analyse(const char *template, struct ms_coverage *coverage_r,
                                   struct ms_error *err);

/* The caller frees *path_r. */
enum ms_status ms_template_expand(const char *template, const struct ms_user_name *name,
                                  char **path_r, struct ms_error *err);

/* One of yarilo's templates as one of ours: a leading "~/" and %h give way to the template `home`,
 * unless that is NULL, and an unknown sequence stands for itself. The caller frees it. */
char *ms_template_from_yarilo(const char *template, const char *home);

/* A template that expands to the text itself. The caller frees it. */
char *ms_template_literal(const char *text);

/* A template read backwards, from a path to the name in it. */
struct ms_user_pattern {
    GRegex *regex;     /* matches its paths; the groups are "whole", "local" and "domain" */
    bool varies;       /* it has a variable */
    bool hides_a_part; /* a path depends on a part of the name that it does not show */
    bool has_domain;
};

/* On MS_OK the caller clears *pattern_r. */
enum ms_status ms_template_pattern(const char *template, struct ms_user_pattern *pattern_r,
                                   struct ms_error *err);
void ms_user_pattern_clear(struct ms_user_pattern *pattern);
