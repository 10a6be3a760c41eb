#include "engine/lmdb/list.h"

#include "base/cpu.h"

enum {
    SIZE_VARINT_MAX = 5
};

static enum ms_status enter_group(struct ms_entry_finder *finder, uint32_t group,
                                  struct ms_error *err)
{
    const struct ms_segment *segment = finder->segment;
    uint64_t at = segment->groups + (uint64_t)group * MS_GROUP_BYTES;
    MS_TRY(ms_pages_verify(&segment->pages, at, MS_GROUP_BYTES, err));
    uint64_t sizes =
        (uint64_t)segment->sizes + ms_load_u32(segment->pages.data + at + sizeof(uint32_t));
    if (sizes > segment->groups)
        return ms_segment_damaged(err, "a group lies outside it");
    size_t len = MIN(segment->groups - sizes, MS_GROUP_TERMS * SIZE_VARINT_MAX);
    finder->ordinal = group * MS_GROUP_TERMS;
    finder->offset = ms_load_u32(segment->pages.data + at);
    finder->sizes = ms_reader_of((struct ms_bytes){segment->pages.data + sizes, len});
    return ms_pages_verify(&segment->pages, sizes, len, err);
}

enum ms_status ms_entry_find(struct ms_entry_finder *finder, uint32_t ordinal,
                             struct ms_entry *entry_r, struct ms_error *err)
{
    if (ordinal >= finder->segment->words.word_count)
        return ms_segment_damaged(err, "a term has no entry");
    uint32_t group = ordinal / MS_GROUP_TERMS;
    if (finder->ordinal <= group * MS_GROUP_TERMS || finder->ordinal > ordinal)
        MS_TRY(enter_group(finder, group, err));
    struct ms_entry_finder at = *finder;
    struct ms_entry entry;
    do {
        entry = (struct ms_entry){at.offset, (uint32_t)ms_read_varint(&at.sizes)};
        at.offset += entry.size;
    } while (at.ordinal++ < ordinal);
    *finder = at;
    *entry_r = entry;
    if (entry.size == 0 || (uint64_t)entry.offset + entry.size > at.segment->sizes)
        return ms_segment_damaged(err, "an entry lies outside it");
    return MS_OK;
}

static uint64_t get_size(const uint8_t *data, uint64_t *offset, unsigned order)
{
    uint64_t bytes = ms_bits_get_code(data, offset, order);
    *offset += 3;
    return bytes * 8 + ms_bits_peek(data, *offset - 3) % 8;
}

enum ms_status ms_list_open(struct ms_list *list, const struct ms_segment *segment,
                            struct ms_entry entry, enum ms_rank_zone zone, struct ms_error *err)
{
    const uint8_t *data = segment->pages.data;
    unsigned zones = (unsigned)ms_low_bits(data[entry.offset], MS_ZONES);
    bool is_there = zones >> zone & 1;
    MS_TRY(ms_pages_verify(&segment->pages, entry.offset, is_there ? entry.size : 1, err));
    list->segment = segment;
    list->zone = zone;
    list->has_positions = data[entry.offset] >> MS_ZONES & 1;
    list->damaged = false;
    list->next_document = list->count = 0;
    list->next = (uint64_t)entry.offset * 8 + MS_ZONES + 1;
    list->end = is_there ? ((uint64_t)entry.offset + entry.size) * 8 : list->next;

    for (; is_there && (zones & (zones - 1)) != 0; zones &= zones - 1) {
        uint64_t size = get_size(data, &list->next, MS_LIST_SIZE_ORDER);
        if (list->next + size > list->end)
            return ms_segment_damaged(err, "a list lies outside its entry");
        if ((unsigned)__builtin_ctz(zones) == zone) {
            list->end = list->next + size;
            break;
        }
        list->next += size;
    }
    return MS_OK;
}

/* Decodes list->count documents at `offset`, from `first` on. */
static bool decode_block(struct ms_list *list, uint64_t offset, uint64_t first)
{
    const uint8_t *data = list->segment->pages.data;
    uint32_t count = list->count;
    uint64_t end = list->next;
    unsigned order = ms_gap_order(count, list->next_document - (uint32_t)first);
    bool has_positions = list->has_positions;
    uint32_t i = 0;
    for (; i < count && offset < end; i++) {
        /* Waiting for loads is most of the cost, and one nearly always holds both codes. */
        uint64_t bits = ms_bits_peek(data, offset);
        unsigned used = 0;
        first += ms_bits_take_code(&bits, &used, order);
        list->documents[i] = (uint32_t)first++;
        uint64_t middle = offset + used;
        list->frequencies[i] = has_positions ? ms_bits_take_code(&bits, &used, 0) + 1 : 1;
        offset += used;
        if (G_UNLIKELY(used > MS_BITS_MAX) && has_positions && middle < end) {
            offset = middle;
            list->frequencies[i] = ms_bits_get_code(data, &offset, 0) + 1;
        }
    }
    list->positions = offset;
    list->damaged = i < count || offset > end || first > list->next_document;
    return !list->damaged;
}

MS_HOT_LOOP
bool ms_list_next(struct ms_list *list, const struct ms_bitset *wanted)
{
    const uint8_t *data = list->segment->pages.data;
    uint32_t all = list->segment->document_count;
    uint32_t sought = 0;
    if (wanted != nullptr && list->next < list->end)
        sought = ms_bitset_next(wanted, list->next_document);
    while (list->next < list->end && !list->damaged && sought < all) {
        uint32_t first = list->next_document;
        uint64_t offset = list->next + 1;
        uint64_t span = all - first;
        if (ms_bits_peek(data, list->next) & 1) {
            list->count = MS_BLOCK_DOCUMENTS;
            span = (uint64_t)ms_bits_get_code(data, &offset, MS_BLOCK_SPAN_ORDER) + list->count;
            uint64_t size = offset < list->end ? get_size(data, &offset, MS_BLOCK_SIZE_ORDER) : 0;
            list->next = offset + size;
        } else {
            list->count = ms_bits_get_code(data, &offset, 0) + 1;
            list->next = list->end;
        }
        list->damaged = list->next > list->end || span > all - first ||
                        list->count - 1 >= MIN(span, MS_BLOCK_DOCUMENTS);
        list->next_document += (uint32_t)span;
        if (!list->damaged && sought < list->next_document)
            return decode_block(list, offset, first);
    }
    return false;
}

static enum ms_status check_list(const struct ms_segment *segment, struct ms_entry entry,
                                 enum ms_rank_zone zone, struct ms_error *err)
{
    struct ms_list list;
    MS_TRY(ms_list_open(&list, segment, entry, zone, err));
    while (ms_list_next(&list, nullptr)) {
        uint64_t offsets[MS_BLOCK_DOCUMENTS + 1];
        uint32_t count = list.has_positions ? list.count : 0;
        /* Only an entry's padding may be left. */
        if (ms_list_find_positions(&list, count, offsets))
            list.damaged = list.next - offsets[count] >= 8;
    }
    return ms_list_close(&list, err);
}

enum ms_status ms_lists_check(const struct ms_segment *segment, struct ms_error *err)
{
    MS_TRY(ms_vocabulary_check(&segment->words, err));
    MS_TRY(ms_pages_verify(&segment->pages, 0, segment->pages.size, err));
    struct ms_entry_finder finder = {.segment = segment};
    for (uint32_t ordinal = 0; ordinal < segment->words.word_count; ordinal++) {
        struct ms_entry entry;
        MS_TRY(ms_entry_find(&finder, ordinal, &entry, err));
        for (enum ms_rank_zone zone = 0; zone < MS_ZONES; zone++)
            MS_TRY(check_list(segment, entry, zone, err));
    }
    return MS_OK;
}
