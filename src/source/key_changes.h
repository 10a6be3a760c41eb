/* The keys that have to be looked at again. A zeroed struct holds none. */
#pragma once

#include "source/key_table.h"

/* With more, looking at everything costs little more. */
#define MS_KEY_CHANGES_MAX 4096

struct ms_key_changes {
    struct ms_key_table keys; /* empty if `all` is set */
    bool all;
};

static inline void ms_key_changes_clear(struct ms_key_changes *changes)
{
    ms_key_table_clear(&changes->keys);
    changes->all = false;
}

static inline void ms_key_changes_add_all(struct ms_key_changes *changes)
{
    ms_key_table_clear(&changes->keys);
    changes->all = true;
}

static inline void ms_key_changes_add(struct ms_key_changes *changes, uint64_t key)
{
    if (changes->keys.count == MS_KEY_CHANGES_MAX)
        ms_key_changes_add_all(changes);
    if (!changes->all)
        ms_key_table_put(&changes->keys, key, changes);
}
