/* Which users this replica owns, and which of them have been with another.
 *
 * Replicas agree on nothing but a table that only grows: for each length that the list has had,
 * when it was last in force. Two tables merge by taking the later times. A user's *tenure* is the
 * sum of the times of the lengths that placed the user elsewhere. It rises whenever another
 * replica may have taken the user's changes, and an index from a lower tenure is not to be trusted.
 */
#pragma once

#include "proto/placement.h"
#include "service/config/config.h"

struct ms_placement {
    uint32_t self;
    uint32_t count;                      /* 1 for a daemon on its own */
    uint64_t ended[MS_REPLICAS_MAX + 1]; /* by length: microseconds since 1970, or 0 */
};

/* The placement may be NULL for these three, which stands for a daemon that was always alone. */
bool ms_placement_owns(const struct ms_placement *placement, const char *user);
uint64_t ms_placement_tenure(const struct ms_placement *placement, const char *user);
/* Whether a client may know of the user's index from another replica. */
bool ms_placement_may_have_moved(const struct ms_placement *placement, const char *user);

/* Notes that a list of that length was in force until now. */
void ms_placement_end(struct ms_placement *placement, uint32_t count);

/* The table as "length:time,...". */
void ms_placement_format(const struct ms_placement *placement, GString *out);
/* Sets *changed if the text had news. False, perhaps after taking some, if it is malformed. */
bool ms_placement_merge(struct ms_placement *placement, const char *text, bool *changed);

/* What the config says, with the table that the state directory holds, where it is stored again. */
enum ms_status ms_placement_adopt(const struct ms_config *config, struct ms_placement *placement_r,
                                  struct ms_error *err);
enum ms_status ms_placement_store(const struct ms_config *config,
                                  const struct ms_placement *placement, struct ms_error *err);
/* Notes that the stored list is still in force. */
void ms_placement_touch(const struct ms_config *config);
