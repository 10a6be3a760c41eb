/* The searches of one run, each with the answers that the plain scan gives. */
#pragma once

#include "base/uids.h"
#include "draw.h"

struct search {
    enum kind kind;
    struct term *term;
    char *text;             /* in mailseek's query language */
    struct ms_uids literal; /* the matches without stems */
    struct ms_uids stemmed; /* and with them */
};

struct workload_plan {
    int seed;
    int timed_per_kind;
    int random;
};

/* The caller owns the array, which owns each `struct search`. A kind that the mail cannot supply
 * is left out. */
enum ms_status workload_make(struct corpus *corpus, const struct workload_plan *plan,
                             GPtrArray **searches_r, struct ms_error *err);
