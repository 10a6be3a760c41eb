/* Which replica owns a user. docs/networking.md defines the function, and it must never change. */
#pragma once

#include <stdint.h>

#define MS_REPLICAS_MAX 1024

/* The owner's place in a list of `count` replicas, from 0. `user` is the name with no escapes. A
 * longer list moves a user only to one of the added places. */
uint32_t ms_user_replica(const char *user, uint32_t count);
