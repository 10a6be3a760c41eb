/* The table of engines. */
#include "engine/engine.h"

#include "engine/flatcurve/flatcurve.h"
#include "engine/lmdb/lmdb.h"

const struct ms_engine_driver *const ms_engine_drivers[] = {&ms_flatcurve_driver, &ms_lmdb_driver,
                                                            nullptr};

const struct ms_engine_driver *ms_engine_find(const char *name)
{
    for (size_t i = 0; ms_engine_drivers[i] != nullptr; i++) {
        if (strcmp(ms_engine_drivers[i]->name, name) == 0)
            return ms_engine_drivers[i];
    }
    return nullptr;
}
