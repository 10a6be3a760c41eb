/* The messages of one segment that match a value. Every answer is definite, unless the budget
 * runs out within a long phrase. */
#pragma once

#include "engine/engine.h"
#include "engine/lmdb/segment.h"

enum ms_status ms_segment_match(const struct ms_segment *segment, const struct ms_value *value,
                                struct ms_stemmer *stemmer, struct ms_match *match,
                                struct ms_error *err);
