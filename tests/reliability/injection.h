/* Faults for a world's daemon, through the library in shim/. */
#pragma once

#include "reliability/shim/control.h"
#include "reliability/world.h"

/* Every daemon that the test starts after injection_start() obeys this. */
extern struct control *control;

void injection_start(void);
/* The fault is for paths that start with `scope`. */
void injection_arm(const char *scope, struct fault fault);
void injection_disarm(void);
bool injection_has_struck(void);

/* Waits until the daemon has no work left, skipping the time for which it puts work off. False if
 * it does not answer. */
bool injection_drain_queue(struct world *world);
