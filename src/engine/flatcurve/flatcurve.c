/* The engine's entry in the table of drivers. */
#include "engine/flatcurve/flatcurve.h"

#include "engine/flatcurve/batch.h"
#include "engine/flatcurve/check.h"
#include "engine/flatcurve/match.h"
#include "engine/flatcurve/state.h"
#include "engine/flatcurve/tidy.h"

const struct ms_engine_driver ms_flatcurve_driver = {
    .name = "flatcurve",
    .format_version = 1,
    .shares_messages = false,
    .open = ms_flatcurve_open,
    .close = ms_flatcurve_close,
    .batch_begin = ms_flatcurve_batch_begin,
    .batch_add = ms_flatcurve_batch_add,
    .batch_is_full = ms_flatcurve_batch_is_full,
    .batch_flush = ms_flatcurve_batch_flush,
    .batch_publish = ms_flatcurve_batch_publish,
    .batch_free = ms_flatcurve_batch_free,
    .tidy = ms_flatcurve_tidy,
    .compact_folder = ms_flatcurve_compact_folder,
    .match = ms_flatcurve_match,
    .check = ms_flatcurve_check,
};
