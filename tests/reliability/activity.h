/* One user's ordinary traffic, during which faults strike. Any request may fail. */
#pragma once

#include "reliability/world.h"

enum activity {
    ACTIVITY_DELIVERY,
    ACTIVITY_EXPUNGE,
    ACTIVITY_MERGE,
    ACTIVITY_COMPACTION,
    ACTIVITY_RESCAN,
    ACTIVITY_COUNT,
};

/* Enough words for files outside the catalog. */
enum {
    LARGE_MAIL_WORDS = 5000
};

/* Starts a daemon that obeys injection.h and merges early, and indexes two folders of TEST_USER. */
struct world *activity_start(int variant);
/* The same in two steps, for what must come between them. */
struct world *activity_configure(int variant);
void activity_populate(struct world *world);

/* Gives the activity something to work on. No request may fail. */
void activity_prepare(struct world *world, enum activity activity);
void activity_run(struct world *world, enum activity activity);
/* Below each folder's checkpoint, answers must be exact or NO. */
void activity_check_searches(struct world *world);
