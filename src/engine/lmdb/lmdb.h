/* The lmdb engine: one index per user, of immutable segments with positions that the catalog
 * names. terms.h says what is indexed, and segment.h how it is stored. */
#pragma once

#include "engine/engine.h"

extern const struct ms_engine_driver ms_lmdb_driver;
