/* Answering a value. engine.h has the contract. */
#pragma once

#include "engine/engine.h"

enum ms_status ms_flatcurve_match(struct ms_engine *engine, const struct ms_scope *scope,
                                  const struct ms_value *value, struct ms_match *match,
                                  struct ms_error *err);
