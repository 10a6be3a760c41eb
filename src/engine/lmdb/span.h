/* How close together a query's values stand in the messages of one segment. */
#pragma once

#include "engine/engine.h"
#include "engine/lmdb/segment.h"

enum ms_status ms_segment_spans(const struct ms_segment *segment, struct ms_stemmer *stemmer,
                                struct ms_spans *spans, struct ms_error *err);
