/* Verifying an index. engine.h has the contract. */
#pragma once

#include "engine/engine.h"

enum ms_status ms_flatcurve_check(struct ms_engine *engine, const struct ms_scope *scope,
                                  struct ms_error *err);
