/* Checksums for an immutable byte string, so that a reader verifies only what it touches.
 *
 *   content
 *   checksums  for each MS_PAGE_BYTES of content (the last page may be short), as a u32: the low
 *              bits of its XXH3, seeded with the page's number
 *   summary    the owner's own fields, of a size that it knows
 *   u64        the size of the content
 *   u64        the XXH3, with seed 0, of the summary and that size
 *
 * Integers are little-endian. Sizes come last, so that a writer can stream. */
#pragma once

#include "base/bitset.h"
#include "base/bytes.h"
#include "base/error.h"

#define MS_PAGE_BYTES 1024

struct ms_page_writer {
    GString *out; /* borrowed; its owner may drain it between calls */
    uint64_t size;
    GString *checksums;
    uint8_t page[MS_PAGE_BYTES];
};

void ms_page_writer_init(struct ms_page_writer *writer, GString *out);
void ms_page_writer_clear(struct ms_page_writer *writer);
void ms_page_writer_add(struct ms_page_writer *writer, const void *data, size_t len);
void ms_page_writer_finish(struct ms_page_writer *writer, struct ms_bytes summary);

/* Borrowed content. At least 16 bytes may be read past its end. */
struct ms_pages {
    const uint8_t *data;
    uint64_t size;
    struct ms_bitset verified; /* by page; zeroed unless the owner has asked to remember */
};

/* Verifies the summary, and nothing else. */
enum ms_status ms_pages_open(struct ms_bytes bytes, size_t summary_len, struct ms_pages *pages_r,
                             struct ms_reader *summary_r, struct ms_error *err);
/* For an owner that keeps the pages open: each is then verified once, until it forgets. */
void ms_pages_remember(struct ms_pages *pages);
void ms_pages_forget(struct ms_pages *pages);
/* Called by the function below. */
enum ms_status ms_pages_verify_each(const struct ms_pages *pages, uint64_t offset, uint64_t len,
                                    struct ms_error *err);

/* MS_CORRUPT unless the range lies in the content and is as it was written. */
static inline enum ms_status ms_pages_verify(const struct ms_pages *pages, uint64_t offset,
                                             uint64_t len, struct ms_error *err)
{
    bool is_known = pages->verified.words != nullptr && offset < pages->size &&
                    len - 1 < MIN(MS_PAGE_BYTES, pages->size - offset) &&
                    ms_bitset_has(&pages->verified, (uint32_t)(offset / MS_PAGE_BYTES)) &&
                    ms_bitset_has(&pages->verified, (uint32_t)((offset + len - 1) / MS_PAGE_BYTES));
    return is_known ? MS_OK : ms_pages_verify_each(pages, offset, len, err);
}
