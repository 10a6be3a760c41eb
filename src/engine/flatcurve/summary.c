/* Writes and reads summaries. */
#include "engine/flatcurve/summary.h"

#include "engine/flatcurve/terms.h"
#include "language/characters.h"

enum {
    CHECKSUM_BYTES = sizeof(uint32_t),
    /* Bits of a wdf, and how far they move down in a character's byte of fields. */
    COMMON_FIELDS = MS_IN_HEADER | MS_IN_OTHER,
    COMMON_SHIFT = 1,
    NAMED_FIELDS = MS_IN_SUBJECT | MS_IN_ADDRESS,
    NAMED_SHIFT = 1 + MS_FOLLOWER_BITS,
};

static_assert(NAMED_FIELDS >> NAMED_SHIFT == 0xf8 && COMMON_FIELDS >> COMMON_SHIFT == 0x06);

struct ms_summary_writer {
    uint8_t *fields;    /* by code point */
    GArray *characters; /* of gunichar: those whose fields are not 0 */
    GString *bytes;
};

static uint8_t fields_of(uint32_t wdf)
{
    return (uint8_t)(((wdf & MS_IN_BODY) != 0) | (wdf & COMMON_FIELDS) >> COMMON_SHIFT |
                     (wdf & NAMED_FIELDS) >> NAMED_SHIFT);
}

static uint32_t wdf_of(uint32_t fields)
{
    return (fields & 1) | (fields << COMMON_SHIFT & COMMON_FIELDS) |
           (fields << NAMED_SHIFT & NAMED_FIELDS);
}

struct ms_summary_writer *ms_summary_writer_new(void)
{
    struct ms_summary_writer *writer = g_new(struct ms_summary_writer, 1);
    writer->fields = g_new0(uint8_t, MS_CODE_POINTS);
    writer->characters = g_array_new(FALSE, FALSE, sizeof(gunichar));
    writer->bytes = g_string_new(nullptr);
    return writer;
}

void ms_summary_writer_free(struct ms_summary_writer **writer)
{
    g_autofree struct ms_summary_writer *old = g_steal_pointer(writer);
    if (old == nullptr)
        return;
    g_free(old->fields);
    g_array_unref(old->characters);
    g_string_free(old->bytes, TRUE);
}

void ms_summary_writer_add(struct ms_summary_writer *writer, const char *text, size_t len,
                           uint32_t wdf)
{
    uint8_t fields = fields_of(wdf);
    for (const char *end = text + len; text < end;) {
        gunichar character = ms_character_read(&text, end);
        if (writer->fields[character] == 0)
            g_array_append_vals(writer->characters, &(gunichar){character}, 1);
        writer->fields[character] |= fields;
    }
}

static uint32_t hash_after_checksum(const char *bytes, size_t len)
{
    return (uint32_t)ms_hash(bytes + CHECKSUM_BYTES, len - CHECKSUM_BYTES, 0);
}

void ms_summary_writer_finish(struct ms_summary_writer *writer, struct ms_xapian_document *document)
{
    uint32_t checksum = 0;
    uint64_t size = 0;
    for (size_t i = 0; i < document->count; i++) {
        checksum += ms_posting_hash(&document->terms[i]);
        size += document->terms[i].len + sizeof(uint32_t);
    }
    GString *bytes = g_string_set_size(writer->bytes, CHECKSUM_BYTES);
    ms_put_varint(bytes, size);
    for (guint i = 0; i < writer->characters->len; i++) {
        gunichar character = g_array_index(writer->characters, gunichar, i);
        ms_put_varint(bytes, character);
        g_string_append_c(bytes, (char)writer->fields[character]);
        writer->fields[character] = 0;
    }
    g_array_set_size(writer->characters, 0);
    ms_store_u32(bytes->str, checksum + hash_after_checksum(bytes->str, bytes->len));
    document->summary = bytes->str;
    document->summary_len = bytes->len;
}

struct ms_summary ms_summary_of(const char *bytes, size_t len)
{
    struct ms_reader reader = ms_reader_of((struct ms_bytes){(const uint8_t *)bytes, len});
    ms_read_u32(&reader);
    uint64_t size = ms_read_varint(&reader);
    return (struct ms_summary){size, reader};
}

uint32_t ms_summary_postings_hash(const char *bytes, size_t len)
{
    return len < CHECKSUM_BYTES ? 0 : ms_load_u32(bytes) - hash_after_checksum(bytes, len);
}

uint32_t ms_summary_find(const struct ms_summary *summary, gunichar character)
{
    struct ms_reader reader = summary->characters;
    for (; reader.next < reader.end; reader.next++) {
        uint64_t code = ms_read_varint(&reader);
        if (reader.next == reader.end)
            break;
        if (code == character)
            return wdf_of(*reader.next);
    }
    return 0;
}
