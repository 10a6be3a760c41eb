/* Times a list of chores in folders of three sizes, where a cost that grows with the folder shows.
 * The messages are short, because their number is what matters. */
#pragma once

#include "daemon.h"
#include "parts.h"

#define RARE_WORD "quince" /* in the body of one message, whatever the size */
#define EXPUNGE_ONE_IN 10

struct scene {
    struct entry entry;
    struct corpus *corpus; /* the entry's; chores may change it */
    const struct recipe *recipe;
    uint32_t round;   /* of the chore at hand, from 1 */
    GString *message; /* the last one that scene_next_message() made */
    /* Each list of chores uses one of these: */
    struct daemon daemon;
    void *session; /* of the contender's main way */
};

typedef enum ms_status step(struct scene *scene, struct ms_error *err);

struct chore {
    const char *name;
    step *prepare; /* before each round, unmeasured; or NULL */
    step *run;
    uint32_t rounds;
    enum {
        PLAIN,
        UNAWAITED, /* the reply comes before the work, so only CPU time tells */
        WRITES,    /* it may leave upkeep, whose CPU time counts */
    } manner;
};

struct rota {
    step *begin;                /* indexes the folder */
    const struct chore *chores; /* in the order in which they run */
    size_t count;
};

/* Prints a table for each entry. In Dovecot, flatcurve gets the largest folder only with --slow. */
enum ms_status rota_run(const struct rota *rota, const struct request *request,
                        struct ms_error *err);

/* Makes a message that is not in the folder yet. */
void scene_next_message(struct scene *scene);
/* A UID for each round, of which none is a multiple of EXPUNGE_ONE_IN. */
uint32_t scene_uid(const struct scene *scene);
