/* The list of replicas in a config, and this daemon's place in it. */
#pragma once

#include "service/config/config.h"

/* By $MAILSEEK_REPLICA, fts_replica or the host's name; 0 with no list. The place may lie past the
 * end of the list: such a replica owns nobody. */
enum ms_status ms_replicas_find_self(const struct ms_config *config, uint32_t *self_r,
                                     struct ms_error *err);

/* The check of fts_replicas. */
enum ms_status ms_replicas_check(struct ms_config *config, struct ms_error *err);
