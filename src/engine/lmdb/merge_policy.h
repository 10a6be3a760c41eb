/* Which segments to merge next. It touches no file. */
#pragma once

#include "base/uids.h"
#include "engine/lmdb/manifest.h"

/* Neighbours in the list of segments. */
struct ms_merge_choice {
    size_t first;
    size_t count; /* 0 if there is nothing to do */
};

/* `deleted` has the numbers of the deleted messages. A routine merge is one that pays for itself;
 * thorough ones go on until the segments are as few as they can be and hold none of those. */
struct ms_merge_choice ms_merge_choose(const GArray *records, const struct ms_uids *deleted,
                                       bool thorough);
