/* Reads the format of segment.h. Nothing that it decodes is used before its pages are verified,
 * and no bytes make it read outside the segment. */
#include "engine/lmdb/segment.h"

enum {
    SUMMARY_BYTES = 5 * sizeof(uint32_t),
    GROUP_BYTES = 2 * sizeof(uint32_t),
    SIZE_VARINT_MAX = 5,
};

static struct ms_bytes bytes_of(GBytes *blob)
{
    struct ms_bytes bytes;
    bytes.data = g_bytes_get_data(blob, &bytes.len);
    return bytes;
}

enum ms_status ms_segment_open(GBytes *words, GBytes *postings, struct ms_segment *segment_r,
                               struct ms_error *err)
{
    struct ms_segment segment = {0};
    MS_TRY(ms_vocabulary_open(bytes_of(words), &segment.words, err));
    struct ms_reader summary;
    MS_TRY(ms_pages_open(bytes_of(postings), SUMMARY_BYTES, &segment.pages, &summary, err));
    if (ms_read_u32(&summary) != MS_SEGMENT_VERSION)
        return ms_segment_damaged(err, "unknown version");
    uint64_t terms = ms_read_u32(&summary);
    uint64_t documents = ms_read_u32(&summary);
    uint64_t sizes = ms_read_u32(&summary);
    uint64_t groups = sizes + ms_read_u32(&summary);
    uint64_t numbers = groups + (terms + MS_GROUP_TERMS - 1) / MS_GROUP_TERMS * GROUP_BYTES;
    uint64_t zones = numbers + documents * sizeof(uint32_t);
    if (terms != segment.words.word_count || segment.pages.size > UINT32_MAX ||
        zones + MS_ZONES * documents * sizeof(uint64_t) != segment.pages.size)
        return ms_segment_damaged(err, "its sections do not add up");
    MS_TRY(ms_pages_verify(&segment.pages, numbers, segment.pages.size - numbers, err));

    segment.document_count = (uint32_t)documents;
    segment.sizes = (uint32_t)sizes;
    segment.groups = (uint32_t)groups;
    segment.numbers = segment.pages.data + numbers;
    segment.zones = segment.pages.data + zones;
    segment.words_blob = g_bytes_ref(words);
    segment.postings_blob = g_bytes_ref(postings);
    *segment_r = segment;
    return MS_OK;
}

void ms_segment_close(struct ms_segment *segment)
{
    g_clear_pointer(&segment->words_blob, g_bytes_unref);
    g_clear_pointer(&segment->postings_blob, g_bytes_unref);
}

void ms_list_reader_clear(struct ms_list_reader *reader)
{
    g_free(reader->documents);
    *reader = (struct ms_list_reader){0};
}

static enum ms_status enter_group(struct ms_list_reader *reader, uint32_t group,
                                  struct ms_error *err)
{
    const struct ms_segment *segment = reader->segment;
    uint64_t at = segment->groups + (uint64_t)group * GROUP_BYTES;
    MS_TRY(ms_pages_verify(&segment->pages, at, GROUP_BYTES, err));
    uint64_t sizes = (uint64_t)segment->sizes + ms_load_u32(segment->pages.data + at + sizeof(uint32_t));
    if (sizes > segment->groups)
        return ms_segment_damaged(err, "a group lies outside it");
    size_t len = MIN(segment->groups - sizes, MS_GROUP_TERMS * SIZE_VARINT_MAX);
    MS_TRY(ms_pages_verify(&segment->pages, sizes, len, err));
    reader->next_ordinal = group * MS_GROUP_TERMS;
    reader->next_offset = ms_load_u32(segment->pages.data + at);
    reader->next_size = ms_reader_of((struct ms_bytes){segment->pages.data + sizes, len});
    return MS_OK;
}

enum ms_status ms_list_find(struct ms_list_reader *reader, uint32_t ordinal,
                            struct ms_entry *entry_r, struct ms_error *err)
{
    if (ordinal >= reader->segment->words.word_count)
        return ms_segment_damaged(err, "a term has no entry");
    uint32_t group = ordinal / MS_GROUP_TERMS;
    if (reader->next_ordinal <= group * MS_GROUP_TERMS || reader->next_ordinal > ordinal)
        MS_TRY(enter_group(reader, group, err));
    do {
        *entry_r = (struct ms_entry){reader->next_offset, (uint32_t)ms_read_varint(&reader->next_size)};
        reader->next_offset += entry_r->size;
    } while (reader->next_ordinal++ < ordinal);
    if (entry_r->size == 0 || (uint64_t)entry_r->offset + entry_r->size > reader->segment->sizes)
        return ms_segment_damaged(err, "an entry lies outside it");
    return MS_OK;
}

enum ms_status ms_list_verify(struct ms_list_reader *reader, uint64_t from, uint64_t to,
                              struct ms_error *err)
{
    from /= 8;
    to = (to + 7) / 8;
    if (from < reader->verified_from || from > reader->verified_to)
        reader->verified_from = reader->verified_to = from - from % MS_PAGE_BYTES;
    if (to <= reader->verified_to)
        return MS_OK;
    MS_TRY(ms_pages_verify(&reader->segment->pages, reader->verified_to, to - reader->verified_to, err));
    reader->verified_to = (to + MS_PAGE_BYTES - 1) / MS_PAGE_BYTES * MS_PAGE_BYTES;
    return MS_OK;
}

static void make_room(struct ms_list_reader *reader)
{
    if (reader->count <= reader->capacity)
        return;
    reader->capacity = MAX(reader->count, 2 * reader->capacity);
    g_free(reader->documents);
    reader->documents = g_new(uint32_t, 2 * (size_t)reader->capacity);
    reader->frequencies = reader->documents + reader->capacity;
}

/* Returns whether all of them lie in the segment and in the list. */
static bool decode_documents(struct ms_list_reader *reader)
{
    const uint8_t *data = reader->segment->pages.data;
    uint32_t *documents = reader->documents;
    uint32_t *frequencies = reader->frequencies;
    uint32_t count = reader->count;
    uint64_t offset = reader->positions;
    uint64_t end = reader->end;
    unsigned order = ms_gap_order(count, reader->segment->document_count);
    bool has_positions = reader->has_positions;
    uint64_t next = 0;
    for (uint32_t i = 0; i < count && offset < end; i++) {
        next += ms_bits_get_code(data, &offset, order);
        documents[i] = (uint32_t)next++;
        frequencies[i] = has_positions ? ms_bits_get_code(data, &offset, 0) + 1 : 1;
        if (i + 1 == count) {
            reader->positions = offset;
            return offset <= end && next <= reader->segment->document_count;
        }
    }
    return false;
}

/* Leaves reader->positions and reader->end around the zone's list. */
static enum ms_status find_list(struct ms_list_reader *reader, unsigned zones,
                                enum ms_rank_zone zone, struct ms_error *err)
{
    const uint8_t *data = reader->segment->pages.data;
    for (; (zones & (zones - 1)) != 0; zones &= zones - 1) {
        uint64_t start = reader->positions;
        uint64_t size = ms_bits_get_code(data, &reader->positions, MS_LIST_SIZE_ORDER);
        size = size * 8 + ms_bits_peek(data, reader->positions) % 8;
        reader->positions += 3;
        if (reader->positions + size > reader->end)
            return ms_segment_damaged(err, "a list lies outside its entry");
        MS_TRY(ms_list_verify(reader, start, reader->positions, err));
        if ((unsigned)__builtin_ctz(zones) == zone) {
            reader->end = reader->positions + size;
            break;
        }
        reader->positions += size;
    }
    return MS_OK;
}

enum ms_status ms_list_read(struct ms_list_reader *reader, struct ms_entry entry,
                            enum ms_rank_zone zone, struct ms_error *err)
{
    const uint8_t *data = reader->segment->pages.data;
    uint64_t start = (uint64_t)entry.offset * 8;
    reader->count = 0;
    MS_TRY(ms_list_verify(reader, start, start + MS_ZONES + 1, err));
    unsigned zones = (unsigned)ms_low_bits(data[entry.offset], MS_ZONES);
    if ((zones >> zone & 1) == 0)
        return MS_OK;
    reader->has_positions = data[entry.offset] >> MS_ZONES & 1;
    reader->positions = start + MS_ZONES + 1;
    reader->end = start + (uint64_t)entry.size * 8;
    MS_TRY(find_list(reader, zones, zone, err));

    start = reader->positions;
    uint32_t count = ms_bits_get_code(data, &reader->positions, 0) + 1;
    if (count > reader->segment->document_count)
        return ms_segment_damaged(err, "a list is too long");
    reader->count = count;
    make_room(reader);
    if (!decode_documents(reader))
        return ms_segment_damaged(err, "a list overruns its end");
    return ms_list_verify(reader, start, reader->positions, err);
}

static enum ms_status check_list(struct ms_list_reader *reader, struct ms_entry entry,
                                 enum ms_rank_zone zone, struct ms_error *err)
{
    MS_TRY(ms_list_read(reader, entry, zone, err));
    uint64_t offset = reader->positions;
    for (uint32_t i = 0; reader->has_positions && i < reader->count; i++) {
        uint64_t size = ms_list_positions_size(reader, zone, i, offset);
        if (size == UINT64_MAX)
            return ms_segment_damaged(err, "positions overrun their list");
        offset += size;
    }
    if (reader->count > 0 && reader->end - offset >= 8)
        return ms_segment_damaged(err, "a list ends early");
    return MS_OK;
}

enum ms_status ms_segment_check(const struct ms_segment *segment, struct ms_error *err)
{
    MS_TRY(ms_vocabulary_check(&segment->words, err));
    MS_TRY(ms_pages_verify(&segment->pages, 0, segment->pages.size, err));
    MS_AUTO_LIST_READER struct ms_list_reader reader = {.segment = segment};
    for (uint32_t ordinal = 0; ordinal < segment->words.word_count; ordinal++) {
        struct ms_entry entry;
        MS_TRY(ms_list_find(&reader, ordinal, &entry, err));
        for (enum ms_rank_zone zone = 0; zone < MS_ZONES; zone++)
            MS_TRY(check_list(&reader, entry, zone, err));
    }
    return MS_OK;
}
