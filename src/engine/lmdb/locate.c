#include "engine/lmdb/locate.h"

#include "base/cpu.h"

static int compare_costs(const void *first, const void *second)
{
    const struct ms_slot *a = first;
    const struct ms_slot *b = second;
    return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

void ms_candidates_clear(struct ms_candidates *candidates)
{
    ms_bitset_clear(&candidates->documents);
    g_clear_pointer(&candidates->offsets, g_free);
}

static uint32_t words_for(const struct ms_candidates *candidates, uint32_t document)
{
    return (ms_segment_length(candidates->segment, candidates->zone, document) + 63) / 64;
}

static enum ms_status lay_out(struct ms_candidates *candidates, struct ms_error *err)
{
    const struct ms_bitset *documents = &candidates->documents;
    uint64_t bits = 0;
    for (uint32_t i = 0; (i = ms_bitset_next(documents, i)) < documents->limit; i++) {
        if (candidates->offsets == nullptr)
            candidates->offsets = g_new(uint32_t, documents->limit);
        candidates->offsets[i] = (uint32_t)bits;
        bits += (uint64_t)words_for(candidates, i) * 64;
    }
    candidates->bits = (uint32_t)bits;
    return bits <= UINT32_MAX ? MS_OK : ms_segment_damaged(err, "it has too many positions");
}

enum ms_status ms_candidates_find(const struct ms_segment *segment, enum ms_rank_zone zone,
                                  GArray *slots, const struct ms_bitset *wanted,
                                  struct ms_candidates *candidates_r, struct ms_error *err)
{
    *candidates_r =
        (struct ms_candidates){segment, zone, .documents = ms_bitset_new(segment->document_count)};
    g_array_sort(slots, compare_costs);
    const GArray *choices = g_array_index(slots, struct ms_slot, 0).choices;
    for (guint i = 0; i < choices->len; i++) {
        struct ms_list list;
        MS_TRY(ms_list_open(&list, segment, g_array_index(choices, struct ms_choice, i).entry, zone,
                            err));
        while (ms_list_next(&list, nullptr)) {
            for (uint32_t j = 0; j < list.count; j++) {
                if (ms_bitset_has(wanted, ms_segment_number(segment, list.documents[j])))
                    ms_bitset_add(&candidates_r->documents, list.documents[j]);
            }
        }
        MS_TRY(ms_list_close(&list, err));
    }
    return lay_out(candidates_r, err);
}

void ms_located_clear(struct ms_located *located)
{
    ms_bitset_clear(&located->documents);
    ms_bitset_clear(&located->starts);
}

uint32_t ms_located_count(const struct ms_located *located, const struct ms_candidates *candidates,
                          uint32_t document)
{
    const uint64_t *words = located->starts.words + candidates->offsets[document] / 64;
    uint32_t count = 0;
    for (uint32_t i = words_for(candidates, document); i-- > 0;) {
        if (words[i] != 0)
            count += (uint32_t)__builtin_popcountll(words[i]);
    }
    return count;
}

enum effect {
    EFFECT_OPENS, /* the slot is a header's marks, and any start between them will do */
    EFFECT_NARROWS,
    EFFECT_SETTLES, /* nothing follows, so a document leaves the running at its first start */
};

/* One slot being applied: from the starts so far to those that it agrees with. */
struct step {
    const struct ms_candidates *candidates;
    struct ms_located *before; /* with no `starts` if any start will do */
    struct ms_located after;
    uint32_t index; /* of the slot in its phrase */
    enum effect effect;
    GArray *positions;
};

static void step_clear(struct step *step)
{
    ms_located_clear(&step->after);
    g_array_unref(step->positions);
}

static bool keep_ranges(struct step *step, uint32_t base, const uint32_t *positions, uint32_t count)
{
    for (uint32_t i = 0; i + 1 < count; i += 2) {
        for (uint32_t start = positions[i] + 1; start < positions[i + 1]; start++)
            ms_bitset_add(&step->after.starts, base + start);
    }
    return true;
}

static bool keep_starts(struct step *step, uint32_t base, const uint32_t *positions, uint32_t count)
{
    const uint64_t *before = step->before->starts.words;
    uint64_t *after = step->after.starts.words;
    uint32_t index = step->index;
    uint64_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (positions[i] < index)
            continue;
        uint32_t start = base + positions[i] - index;
        uint64_t bit = UINT64_C(1) << start % 64;
        if (before != nullptr)
            bit &= before[start / 64];
        after[start / 64] |= bit;
        kept |= bit;
    }
    return kept != 0;
}

static void apply_positions(struct step *step, const struct ms_list *list, uint32_t i,
                            uint64_t offset)
{
    uint32_t document = list->documents[i];
    uint32_t count = list->frequencies[i];
    if (count > step->positions->len)
        g_array_set_size(step->positions, count);
    uint32_t *positions = (uint32_t *)step->positions->data;
    ms_positions_get(list->segment->pages.data, offset, count,
                     ms_segment_length(list->segment, list->zone, document), positions);
    uint32_t base = step->candidates->offsets[document];
    if (!(step->effect == EFFECT_OPENS ? keep_ranges(step, base, positions, count)
                                       : keep_starts(step, base, positions, count)))
        return;
    ms_bitset_add(&step->after.documents, document);
    if (step->effect == EFFECT_SETTLES)
        ms_bitset_remove(&step->before->documents, document);
}

static_assert(MS_BLOCK_DOCUMENTS <= 64);

MS_HOT_LOOP
static void apply_block(struct step *step, struct ms_list *list)
{
    uint64_t running = 0;
    for (uint32_t i = list->count; i-- > 0;)
        running = 2 * running + ms_bitset_has(&step->before->documents, list->documents[i]);
    uint64_t offsets[MS_BLOCK_DOCUMENTS + 1];
    uint32_t count = running != 0 ? ms_log2(running) + 1 : 0;
    if (!ms_list_find_positions(list, count, offsets))
        return;
    for (; running != 0; running &= running - 1) {
        uint32_t i = (uint32_t)__builtin_ctzll(running);
        apply_positions(step, list, i, offsets[i]);
    }
}

static enum ms_status apply_slot(const struct ms_candidates *candidates, const struct ms_slot *slot,
                                 enum effect effect, struct ms_located *located,
                                 struct ms_error *err)
{
    MS_AUTO(step_clear)
    struct step step = {
        .candidates = candidates,
        .before = located,
        .after = {.documents = ms_bitset_new(candidates->documents.limit),
                  .starts = ms_bitset_new(candidates->bits)},
        .index = slot->index,
        .effect = effect,
        .positions = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
    };
    for (guint i = 0; i < slot->choices->len; i++) {
        struct ms_entry entry = g_array_index(slot->choices, struct ms_choice, i).entry;
        struct ms_list list;
        MS_TRY(ms_list_open(&list, candidates->segment, entry, candidates->zone, err));
        while (ms_list_next(&list, &located->documents))
            apply_block(&step, &list);
        MS_TRY(ms_list_close(&list, err));
        if (effect == EFFECT_SETTLES && ms_bitset_is_empty(&located->documents))
            break;
    }
    struct ms_located before = *located;
    *located = step.after;
    step.after = before;
    return MS_OK;
}

enum ms_status ms_locate(const struct ms_candidates *candidates, GArray *slots,
                         const struct ms_slot *header, enum ms_locate_detail detail,
                         const struct ms_budget *budget, struct ms_located *located_r,
                         struct ms_error *err)
{
    *located_r = (struct ms_located){.documents = ms_bitset_copy(&candidates->documents)};
    if (header != nullptr && !ms_bitset_is_empty(&located_r->documents))
        MS_TRY(apply_slot(candidates, header, EFFECT_OPENS, located_r, err));
    g_array_sort(slots, compare_costs);
    for (guint i = 0; i < slots->len && !ms_bitset_is_empty(&located_r->documents); i++) {
        located_r->cut_short = i >= MS_BUDGET_FREE_STEPS && ms_budget_is_spent(budget);
        if (located_r->cut_short)
            break;
        bool settles = i + 1 == slots->len && detail == MS_LOCATE_DOCUMENTS;
        MS_TRY(apply_slot(candidates, &g_array_index(slots, struct ms_slot, i),
                          settles ? EFFECT_SETTLES : EFFECT_NARROWS, located_r, err));
    }
    return MS_OK;
}
