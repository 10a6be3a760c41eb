/* The messages that can match a search, and a walk over them by sequence number. */
#pragma once

#include "dovecot/host.h"

struct ms_candidates;

/* The mailbox is not synced while they last, as the search's transaction sees to. */
struct ms_candidates *ms_candidates_new(struct mailbox *box, const struct mailseek_uids *definite,
                                        const ARRAY_TYPE(seq_range) * maybes);
void ms_candidates_free(struct ms_candidates **candidates);

/* The first from `seq` on, or 0. `seq` never falls from one call to the next. */
uint32_t ms_candidates_next(struct ms_candidates *candidates, uint32_t seq);
