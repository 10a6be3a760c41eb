#include "engine/lmdb/match.h"

#include "engine/lmdb/locate.h"

#define ALL_ZONES ((1U << MS_ZONES) - 1)

struct matching {
    const struct ms_segment *segment;
    struct ms_match *match;
    unsigned zones; /* a bit for each that the value is sought in */
};

/* Where a term that is found stands, which decides what it adds to a message's rank. */
enum role {
    ROLE_TEXT,
    ROLE_NAME,      /* the name of a header, which weighs as little in Subject as anywhere */
    ROLE_STEM_ONLY, /* another form of a word that may have been counted already */
};

static void add_block(const struct matching *run, const struct ms_list *list, float weight,
                      enum role role)
{
    struct ms_match *match = run->match;
    for (uint32_t i = 0; match->frequency != nullptr && i < list->count; i++) {
        uint32_t number = ms_segment_number(run->segment, list->documents[i]);
        if (role == ROLE_TEXT)
            match->frequency[number] += weight * (float)list->frequencies[i];
        else
            match->frequency[number] = MAX(match->frequency[number], weight);
    }
    for (uint32_t i = 0; i < list->count; i++)
        ms_bitset_add(&match->definite, ms_segment_number(run->segment, list->documents[i]));
}

/* Any of the terms will do, wherever it stands, so no position is read. */
static enum ms_status match_any(const struct matching *run, const GArray *choices, enum role role,
                                struct ms_error *err)
{
    for (guint i = 0; i < choices->len; i++) {
        const struct ms_choice *choice = &g_array_index(choices, struct ms_choice, i);
        for (unsigned zones = run->zones; zones != 0; zones &= zones - 1) {
            enum ms_rank_zone zone = __builtin_ctz(zones);
            float weight = ms_rank_weight(role == ROLE_NAME ? MS_ZONE_OTHER : zone, choice->fit);
            struct ms_list list;
            MS_TRY(ms_list_open(&list, run->segment, choice->entry, zone, err));
            while (ms_list_next(&list, nullptr))
                add_block(run, &list, weight, role);
            MS_TRY(ms_list_close(&list, err));
        }
    }
    return MS_OK;
}

static enum ms_status match_in_zone(const struct matching *run, enum ms_rank_zone zone,
                                    GArray *slots, const struct ms_slot *header,
                                    struct ms_error *err)
{
    struct ms_match *match = run->match;
    MS_AUTO(ms_candidates_clear) struct ms_candidates candidates = {};
    MS_TRY(ms_candidates_find(run->segment, zone, slots, match->wanted, &candidates, err));
    MS_AUTO(ms_located_clear) struct ms_located located = {};
    MS_TRY(ms_locate(&candidates, slots, header,
                     match->frequency != nullptr ? MS_LOCATE_STARTS : MS_LOCATE_DOCUMENTS,
                     match->budget, &located, err));
    const struct ms_bitset *found = &located.documents;
    for (uint32_t i = 0; (i = ms_bitset_next(found, i)) < found->limit; i++) {
        uint32_t number = ms_segment_number(run->segment, i);
        ms_bitset_add(located.cut_short ? &match->maybe : &match->definite, number);
        if (match->frequency != nullptr)
            match->frequency[number] += ms_rank_weight(zone, MS_FIT_WHOLE) *
                                        (float)ms_located_count(&located, &candidates, i);
    }
    return MS_OK;
}

static const struct ms_slot *first_slot(const GArray *slots)
{
    return &g_array_index(slots, struct ms_slot, 0);
}

static enum ms_status match_slots(const struct matching *run, GArray *slots,
                                  const struct ms_slot *header, struct ms_error *err)
{
    if (slots->len == 1 && header == nullptr)
        return match_any(run, first_slot(slots)->choices, ROLE_TEXT, err);
    for (unsigned zones = run->zones; slots->len > 0 && zones != 0; zones &= zones - 1)
        MS_TRY(match_in_zone(run, __builtin_ctz(zones), slots, header, err));
    return MS_OK;
}

/* Returns false unless the zones' letters have answered for the value. */
static bool match_letter(const struct matching *run, const struct ms_value *value)
{
    uint64_t letter = value->len == 1 ? ms_letters_of(value->text, 1) : 0;
    for (unsigned zones = run->zones; letter != 0 && zones != 0; zones &= zones - 1) {
        enum ms_rank_zone zone = __builtin_ctz(zones);
        for (uint32_t i = 0; i < run->segment->document_count; i++) {
            if ((ms_segment_zone(run->segment, zone, i) & letter) == 0)
                continue;
            uint32_t number = ms_segment_number(run->segment, i);
            ms_bitset_add(&run->match->definite, number);
            if (run->match->frequency != nullptr)
                run->match->frequency[number] += ms_rank_weight(zone, MS_FIT_INFIX);
        }
    }
    return letter != 0;
}

/* The value inside the text of any field of the zones. */
static enum ms_status match_text(const struct matching *run, const struct ms_value *value,
                                 struct ms_stemmer *stemmer, struct ms_error *err)
{
    g_autoptr(GArray) slots = ms_slots_new();
    g_autoptr(GArray) stem_only = g_array_new(FALSE, FALSE, sizeof(struct ms_choice));
    bool literal = !match_letter(run, value);
    MS_TRY(ms_slots_add_value(slots, run->segment, value, literal, stemmer, stem_only, err));
    MS_TRY(match_slots(run, slots, nullptr, err));
    return match_any(run, stem_only, ROLE_STEM_ONLY, err);
}

/* The value inside a header's "name:", or from there on into the header's value. A name holds
 * neither a colon nor a space. */
static enum ms_status match_names(const struct matching *run, const struct ms_value *value,
                                  struct ms_error *err)
{
    size_t len = strcspn(value->text, ": ");
    bool at_end = value->text[len] == ':';
    len += at_end;
    if (len < value->len && !(at_end && value->text[len] == ' '))
        return MS_OK;
    g_autoptr(GArray) slots = ms_slots_new();
    struct ms_pattern name = {value->text, len, .at_end = at_end};
    MS_TRY(ms_slots_add_names(slots, run->segment, &name, err));
    if (slots->len == 0)
        return MS_OK;
    if (len == value->len)
        return match_any(run, first_slot(slots)->choices, ROLE_NAME, err);
    MS_TRY(ms_slots_add_text(slots, run->segment, value->text + len + 1, value->len - len - 1, true,
                             err));
    return match_slots(run, slots, nullptr, err);
}

static enum ms_status match_header(const struct matching *run, const struct ms_value *value,
                                   struct ms_stemmer *stemmer, struct ms_error *err)
{
    /* That zone holds nothing but the values of its one header. */
    if (run->zones == 1U << MS_ZONE_SUBJECT && value->len > 0)
        return match_text(run, value, stemmer, err);
    g_autoptr(GArray) marks = ms_slots_new();
    MS_TRY(ms_slots_add_header(marks, run->segment, value->header, err));
    if (marks->len == 0)
        return MS_OK;
    if (value->len == 0)
        return match_any(run, first_slot(marks)->choices, ROLE_NAME, err);
    g_autoptr(GArray) slots = ms_slots_new();
    MS_TRY(ms_slots_add_text(slots, run->segment, value->text, value->len, false, err));
    return match_slots(run, slots, first_slot(marks), err);
}

/* Whether no wanted message of the segment is left to find. */
static bool is_exhausted(const struct matching *run)
{
    for (uint32_t i = 0; i < run->segment->document_count; i++) {
        uint32_t number = ms_segment_number(run->segment, i);
        if (ms_bitset_has(run->match->wanted, number) &&
            !ms_bitset_has(&run->match->definite, number))
            return false;
    }
    return true;
}

enum ms_status ms_segment_match(const struct ms_segment *segment, const struct ms_value *value,
                                struct ms_stemmer *stemmer, struct ms_match *match,
                                struct ms_error *err)
{
    struct matching run = {segment, match,
                           value->field == MS_SEARCH_BODY ? 1U << MS_ZONE_BODY : ALL_ZONES};
    if (value->field == MS_SEARCH_HEADER) {
        run.zones = 1U << ms_zone_of_header(value->header, strlen(value->header));
        return match_header(&run, value, stemmer, err);
    }
    MS_TRY(match_text(&run, value, stemmer, err));
    /* A rank must not depend on which other messages share the segment. */
    if (value->field == MS_SEARCH_BODY || (match->frequency == nullptr && is_exhausted(&run)))
        return MS_OK;
    return match_names(&run, value, err);
}
