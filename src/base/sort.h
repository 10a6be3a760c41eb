/* The ways of sorting that GLib lacks. */
#pragma once

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

struct ms_sortable {
    uint64_t key;
    uint32_t value;
};

/* By ascending key; stable. A radix sort for the indexing path, where qsort()'s calls are a tenth
 * of all the work. */
void ms_sort_by_key(struct ms_sortable *items, size_t count);

/* Copies of the table's keys, which are strings, in the order of strcmp(). The caller owns the
 * array, which owns them. */
GPtrArray *ms_sorted_keys(GHashTable *table);
