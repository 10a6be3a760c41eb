/* A radix sort for the indexing path, where qsort()'s calls are a tenth of all the work. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct ms_sortable {
    uint64_t key;
    uint32_t value;
};

/* By ascending key; stable. */
void ms_sort_by_key(struct ms_sortable *items, size_t count);
