/* Upkeep. engine.h has the contract. */
#pragma once

#include "engine/engine.h"

enum ms_status ms_flatcurve_tidy(struct ms_engine *engine, bool thorough, bool *more_r,
                                 struct ms_error *err);
enum ms_status ms_flatcurve_compact_folder(struct ms_engine *engine, uint32_t mailbox, bool *more_r,
                                           struct ms_error *err);
