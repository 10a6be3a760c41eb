/* Opens a segment. Its documents are verified at once, since every search reads them. */
#include "engine/lmdb/segment.h"

enum {
    SUMMARY_BYTES = 5 * sizeof(uint32_t),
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
    struct ms_segment segment = {};
    MS_TRY(ms_vocabulary_open(bytes_of(words), &segment.words, err));
    struct ms_reader summary;
    MS_TRY(ms_pages_open(bytes_of(postings), SUMMARY_BYTES, &segment.pages, &summary, err));
    if (ms_read_u32(&summary) != MS_SEGMENT_VERSION)
        return ms_segment_damaged(err, "unknown version");
    uint64_t terms = ms_read_u32(&summary);
    uint64_t documents = ms_read_u32(&summary);
    uint64_t sizes = ms_read_u32(&summary);
    uint64_t groups = sizes + ms_read_u32(&summary);
    uint64_t numbers = groups + (terms + MS_GROUP_TERMS - 1) / MS_GROUP_TERMS * MS_GROUP_BYTES;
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
    ms_pages_remember(&segment.pages);
    ms_pages_remember(&segment.words.pages);
    *segment_r = segment;
    return MS_OK;
}

void ms_segment_close(struct ms_segment *segment)
{
    ms_pages_forget(&segment->pages);
    ms_pages_forget(&segment->words.pages);
    g_clear_pointer(&segment->words_blob, g_bytes_unref);
    g_clear_pointer(&segment->postings_blob, g_bytes_unref);
}
