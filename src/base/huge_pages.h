/* A hint for large arrays that are used in no order, where page faults and misses in the TLB would
 * cost as much as the work itself. */
#pragma once

#include <stddef.h>

/* `data` is a whole allocation. Small ones are left alone. Returns `data`. */
void *ms_prefer_huge_pages(void *data, size_t size);
