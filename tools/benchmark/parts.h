/* The parts of the benchmark. One run does one of them, and prints its tables. */
#pragma once

#include "generator.h"
#include "workload.h"

/* What the command line asks for. */
struct request {
    const char *mail;     /* NULL: the recipe's */
    struct recipe recipe; /* with the part's own count unless one was given */
    const char *work;     /* a new, empty directory */
    const char *cache;    /* keeps generated mail between runs */
    const char *chart;    /* the file to draw into, or NULL */
    bool slow;
    size_t rounds; /* how often an index is built for its time; at least 1 */
    struct workload_plan plan;
    GPtrArray *entries; /* of struct entry: the columns; at least one */
};

/* Each fails if an answer of ours is wrong. */
enum ms_status compare_run(const struct request *request, struct ms_error *err);
enum ms_status scale_run(const struct request *request, struct ms_error *err);
enum ms_status load_run(const struct request *request, struct ms_error *err);
enum ms_status chores_run(const struct request *request, struct ms_error *err);
enum ms_status styles_run(const struct request *request, struct ms_error *err);
enum ms_status imap_chores_run(const struct request *request, struct ms_error *err);
enum ms_status workers_run(const struct request *request, struct ms_error *err);
