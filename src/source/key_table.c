/* Open addressing with linear probing. */
#include "source/key_table.h"

#include <glib.h>

enum {
    MIN_SLOTS = 16
};

/* The slot that holds the key, or the free one where it belongs. */
static struct ms_key_slot *slot_of(const struct ms_key_table *table, uint64_t key)
{
    size_t mask = table->slot_count - 1;
    size_t index = key & mask;
    while (table->slots[index].value != nullptr && table->slots[index].key != key)
        index = (index + 1) & mask;
    return &table->slots[index];
}

void ms_key_table_clear(struct ms_key_table *table)
{
    g_free(table->slots);
    *table = (struct ms_key_table){};
}

void ms_key_table_reserve(struct ms_key_table *table, size_t count)
{
    if (count <= table->slot_count / 5 * 4)
        return;
    struct ms_key_table old = *table;
    table->slot_count = MAX(MIN_SLOTS, table->slot_count);
    while (count > table->slot_count / 5 * 4)
        table->slot_count *= 2;
    table->slots = g_new0(struct ms_key_slot, table->slot_count);
    for (const struct ms_key_slot *slot = nullptr;
         (slot = ms_key_table_next(&old, slot)) != nullptr;)
        *slot_of(table, slot->key) = *slot;
    ms_key_table_clear(&old);
}

void *ms_key_table_get(const struct ms_key_table *table, uint64_t key)
{
    return table->count > 0 ? slot_of(table, key)->value : nullptr;
}

void *ms_key_table_put(struct ms_key_table *table, uint64_t key, void *value)
{
    ms_key_table_reserve(table, table->count + 1);
    struct ms_key_slot *slot = slot_of(table, key);
    void *before = slot->value;
    table->count += before == nullptr;
    *slot = (struct ms_key_slot){key, value};
    return before;
}

void ms_key_table_remove(struct ms_key_table *table, uint64_t key)
{
    if (ms_key_table_get(table, key) == nullptr)
        return;
    struct ms_key_slot *gap = slot_of(table, key);
    gap->value = nullptr;
    table->count--;
    /* The keys that were pushed past it could no longer be found. */
    size_t mask = table->slot_count - 1;
    for (size_t i = (size_t)(gap - table->slots + 1) & mask; table->slots[i].value != nullptr;
         i = (i + 1) & mask) {
        struct ms_key_slot pushed = table->slots[i];
        table->slots[i].value = nullptr;
        *slot_of(table, pushed.key) = pushed;
    }
}

const struct ms_key_slot *ms_key_table_next(const struct ms_key_table *table,
                                            const struct ms_key_slot *slot)
{
    for (size_t i = slot != nullptr ? (size_t)(slot - table->slots) + 1 : 0; i < table->slot_count;
         i++) {
        if (table->slots[i].value != nullptr)
            return &table->slots[i];
    }
    return nullptr;
}
