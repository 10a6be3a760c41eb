#include "engine/lmdb/span.h"

#include "engine/lmdb/locate.h"

/* The values in one zone of a segment. */
struct sighting {
    struct ms_candidates candidates;
    struct ms_located located[MS_SPAN_VALUES_MAX];
    size_t count;
};

static void sighting_clear(struct sighting *sighting)
{
    ms_candidates_clear(&sighting->candidates);
    for (size_t i = 0; i < sighting->count; i++)
        ms_located_clear(&sighting->located[i]);
}

/* The least distance between the first and the last start of a window that has every value. */
static uint32_t smallest_window(const struct sighting *sighting, uint32_t document)
{
    const struct ms_candidates *candidates = &sighting->candidates;
    uint32_t first = candidates->offsets[document] / 64;
    uint32_t end =
        first + (ms_segment_length(candidates->segment, candidates->zone, document) + 63) / 64;
    int64_t latest[MS_SPAN_VALUES_MAX];
    for (size_t i = 0; i < sighting->count; i++)
        latest[i] = -(int64_t)UINT32_MAX;
    int64_t smallest = UINT32_MAX;
    for (uint32_t word = first; word < end; word++) {
        uint64_t any = 0;
        for (size_t i = 0; i < sighting->count; i++)
            any |= sighting->located[i].starts.words[word];
        for (; any != 0; any &= any - 1) {
            int64_t position = (int64_t)word * 64 + __builtin_ctzll(any);
            int64_t oldest = position;
            for (size_t i = 0; i < sighting->count; i++) {
                if (sighting->located[i].starts.words[word] & any & -any)
                    latest[i] = position;
                oldest = MIN(oldest, latest[i]);
            }
            smallest = MIN(smallest, position - oldest);
        }
    }
    return (uint32_t)smallest;
}

static enum ms_status measure_zone(const struct ms_segment *segment, enum ms_rank_zone zone,
                                   const GPtrArray *phrases, struct ms_spans *spans,
                                   struct ms_error *err)
{
    MS_AUTO(sighting_clear) struct sighting sighting = {};
    MS_TRY(ms_candidates_find(segment, zone, phrases->pdata[0], spans->wanted, &sighting.candidates,
                              err));
    struct ms_bitset *documents = &sighting.candidates.documents;
    while (sighting.count < phrases->len) {
        struct ms_located *located = &sighting.located[sighting.count];
        MS_TRY(ms_locate(&sighting.candidates, phrases->pdata[sighting.count++], nullptr,
                         MS_LOCATE_STARTS, nullptr, located, err));
        ms_bitset_intersect(documents, &located->documents);
    }
    for (uint32_t i = 0; (i = ms_bitset_next(documents, i)) < documents->limit; i++) {
        uint32_t *span = &spans->spans[ms_segment_number(segment, i)];
        uint32_t covered = smallest_window(&sighting, i) + 1;
        *span = *span != 0 ? MIN(*span, covered) : covered;
    }
    return MS_OK;
}

enum ms_status ms_segment_spans(const struct ms_segment *segment, struct ms_stemmer *stemmer,
                                struct ms_spans *spans, struct ms_error *err)
{
    g_autoptr(GPtrArray) phrases = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    bool body_only = false;
    for (size_t i = 0; i < spans->count; i++) {
        GArray *slots = ms_slots_new();
        g_ptr_array_add(phrases, slots);
        MS_TRY(ms_slots_add_value(slots, segment, spans->values[i], true, stemmer, nullptr, err));
        if (slots->len == 0)
            return MS_OK;
        body_only |= spans->values[i]->field == MS_SEARCH_BODY;
    }
    MS_TRY(measure_zone(segment, MS_ZONE_BODY, phrases, spans, err));
    return body_only ? MS_OK : measure_zone(segment, MS_ZONE_SUBJECT, phrases, spans, err);
}
