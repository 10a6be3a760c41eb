/* The flatcurve engine: each folder is a few Xapian databases, its shards, with no positions.
 * It proves matches of one word and narrows all others to maybes.
 *
 *   terms.h     what is indexed          batch.h    adding messages
 *   shard.h     how it is stored         match.h    answering a value
 *   words.h     a shard's vocabularies   tidy.h     deleting and compacting
 *   omissions.h what is left out
 */
#pragma once

#include "engine/engine.h"

extern const struct ms_engine_driver ms_flatcurve_driver;
