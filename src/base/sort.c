#include "base/sort.h"

#include <glib.h>
#include <string.h>

enum {
    KEY_BYTES = sizeof(uint64_t),
    BYTE_VALUES = 256,
};

static uint8_t byte_of(const struct ms_sortable *item, unsigned index)
{
    return (uint8_t)(item->key >> index * 8);
}

void ms_sort_by_key(struct ms_sortable *items, size_t count)
{
    if (count < 2)
        return;
    uint32_t starts[KEY_BYTES][BYTE_VALUES] = {};
    for (size_t i = 0; i < count; i++) {
        for (unsigned index = 0; index < KEY_BYTES; index++)
            starts[index][byte_of(&items[i], index)]++;
    }
    g_autofree struct ms_sortable *spare = g_new(struct ms_sortable, count);
    struct ms_sortable *from = items;
    for (unsigned index = 0; index < KEY_BYTES; index++) {
        uint32_t *start = starts[index];
        if (start[byte_of(from, index)] == count)
            continue;
        for (uint32_t byte = 0, total = 0; byte < BYTE_VALUES; byte++) {
            total += start[byte];
            start[byte] = total - start[byte];
        }
        struct ms_sortable *to = from == items ? spare : items;
        for (size_t i = 0; i < count; i++)
            to[start[byte_of(&from[i], index)]++] = from[i];
        from = to;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

GPtrArray *ms_sorted_keys(GHashTable *table)
{
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(table), (GCompareFunc)strcmp);
    GPtrArray *sorted = g_ptr_array_new_full(g_hash_table_size(table), g_free);
    for (const GList *key = keys; key != nullptr; key = key->next)
        g_ptr_array_add(sorted, g_strdup(key->data));
    return sorted;
}
