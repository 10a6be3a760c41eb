#include "base/huge_pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20
};

void *ms_prefer_huge_pages(void *data, size_t size)
{
    if (size >= HUGE_PAGE_BYTES) {
        size_t lead = (uintptr_t)data % (size_t)getpagesize();
        madvise((char *)data - lead, lead + size, MADV_HUGEPAGE);
    }
    return data;
}
