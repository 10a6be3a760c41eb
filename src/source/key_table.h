/* A map from keys that are hashes already. A GHashTable would need an allocation for each. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct ms_key_slot {
    uint64_t key;
    void *value; /* NULL in a free slot */
};

/* A zeroed table is empty. It does not own its values. */
struct ms_key_table {
    struct ms_key_slot *slots;
    size_t slot_count; /* 0 or a power of two */
    size_t count;
};

void ms_key_table_clear(struct ms_key_table *table);
/* Makes room for that many keys in all. */
void ms_key_table_reserve(struct ms_key_table *table, size_t count);

/* NULL if the table lacks the key. */
void *ms_key_table_get(const struct ms_key_table *table, uint64_t key);
/* `value` is not NULL. Returns the one that it replaces, or NULL. */
void *ms_key_table_put(struct ms_key_table *table, uint64_t key, void *value);
void ms_key_table_remove(struct ms_key_table *table, uint64_t key);

/* The used slot after `slot`, the first for NULL, and NULL after the last. */
const struct ms_key_slot *ms_key_table_next(const struct ms_key_table *table,
                                            const struct ms_key_slot *slot);
