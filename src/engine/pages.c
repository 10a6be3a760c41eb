#include "engine/pages.h"

enum {
    CHECKSUM_BYTES = sizeof(uint32_t),
    TRAILER_BYTES = 2 * sizeof(uint64_t),
};

static uint32_t page_checksum(const void *page, size_t len, uint64_t number)
{
    return (uint32_t)ms_hash(page, len, number);
}

void ms_page_writer_init(struct ms_page_writer *writer, GString *out)
{
    writer->out = out;
    writer->size = 0;
    writer->checksums = g_string_new(nullptr);
}

void ms_page_writer_clear(struct ms_page_writer *writer)
{
    g_string_free(g_steal_pointer(&writer->checksums), TRUE);
}

static void end_page(struct ms_page_writer *writer, size_t len)
{
    uint64_t number = writer->checksums->len / CHECKSUM_BYTES;
    ms_put_u32(writer->checksums, page_checksum(writer->page, len, number));
}

void ms_page_writer_add(struct ms_page_writer *writer, const void *data, size_t len)
{
    ms_put_fixed(writer->out, data, len);
    for (const uint8_t *next = data; len > 0;) {
        size_t used = writer->size % MS_PAGE_BYTES;
        size_t part = MIN(len, MS_PAGE_BYTES - used);
        memcpy(writer->page + used, next, part);
        if (used + part == MS_PAGE_BYTES)
            end_page(writer, MS_PAGE_BYTES);
        writer->size += part;
        next += part;
        len -= part;
    }
}

void ms_page_writer_finish(struct ms_page_writer *writer, struct ms_bytes summary)
{
    if (writer->size % MS_PAGE_BYTES != 0)
        end_page(writer, writer->size % MS_PAGE_BYTES);
    GString *out = writer->out;
    g_string_append_len(out, writer->checksums->str, (gssize)writer->checksums->len);
    size_t start = out->len;
    g_string_append_len(out, (const char *)summary.data, (gssize)summary.len);
    ms_put_u64(out, writer->size);
    ms_put_u64(out, ms_hash(out->str + start, out->len - start, 0));
}

enum ms_status ms_pages_open(struct ms_bytes bytes, size_t summary_len, struct ms_pages *pages_r,
                             struct ms_reader *summary_r, struct ms_error *err)
{
    if (bytes.len < summary_len + TRAILER_BYTES)
        return ms_fail(err, MS_CORRUPT, "stored data is cut short");
    const uint8_t *trailer = bytes.data + bytes.len - TRAILER_BYTES;
    const uint8_t *summary = trailer - summary_len;
    uint64_t size = ms_load_u64(trailer);
    if (ms_hash(summary, summary_len + sizeof size, 0) != ms_load_u64(trailer + sizeof size))
        return ms_fail(err, MS_CORRUPT, "the summary of stored data fails its checksum");
    uint64_t pages = (size + MS_PAGE_BYTES - 1) / MS_PAGE_BYTES;
    if (size > bytes.len || size + pages * CHECKSUM_BYTES != (uint64_t)(summary - bytes.data))
        return ms_fail(err, MS_CORRUPT, "stored data has the wrong size");
    *pages_r = (struct ms_pages){.data = bytes.data, .size = size};
    *summary_r = ms_reader_of((struct ms_bytes){summary, summary_len});
    return MS_OK;
}

void ms_pages_remember(struct ms_pages *pages)
{
    pages->verified = ms_bitset_new((uint32_t)(pages->size / MS_PAGE_BYTES + 1));
}

void ms_pages_forget(struct ms_pages *pages)
{
    ms_bitset_clear(&pages->verified);
}

enum ms_status ms_pages_verify_each(const struct ms_pages *pages, uint64_t offset, uint64_t len,
                                    struct ms_error *err)
{
    if (offset > pages->size || len > pages->size - offset)
        return ms_fail(err, MS_CORRUPT, "stored data points past its own end");
    struct ms_bitset verified = pages->verified;
    const uint8_t *checksums = pages->data + pages->size;
    for (uint64_t page = offset / MS_PAGE_BYTES; page * MS_PAGE_BYTES < offset + len; page++) {
        if (verified.words != nullptr && ms_bitset_has(&verified, (uint32_t)page))
            continue;
        uint64_t start = page * MS_PAGE_BYTES;
        if (page_checksum(pages->data + start, MIN(MS_PAGE_BYTES, pages->size - start), page) !=
            ms_load_u32(checksums + page * CHECKSUM_BYTES))
            return ms_fail(err, MS_CORRUPT, "a page of stored data fails its checksum");
        if (verified.words != nullptr)
            ms_bitset_add(&verified, (uint32_t)page);
    }
    return MS_OK;
}
