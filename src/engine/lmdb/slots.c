#include "engine/lmdb/slots.h"

#include "language/tokens.h"

struct found_term {
    uint32_t ordinal;
    enum ms_fit fit;
};

/* The terms that a search of the vocabulary has found. */
struct finding {
    GArray *terms;
    GArray *stem_only;             /* or NULL, to pass over such terms */
    const struct ms_pattern *name; /* for a search of marks */
};

static GArray *found_terms_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct found_term));
}

static void note(GArray *terms, const struct ms_word *word, enum ms_fit fit)
{
    g_array_append_val(terms, ((struct found_term){word->ordinal, fit}));
}

static void note_token(void *context, const struct ms_word *word, enum ms_fit fit)
{
    const struct finding *finding = context;
    if (word->text[0] != MS_WORD_ACCENTED && !ms_term_is_mark(word->text))
        note(finding->terms, word, fit);
    else if (word->text[0] == MS_WORD_ACCENTED && finding->stem_only != nullptr)
        note(finding->stem_only, word, fit);
}

static void note_mark(void *context, const struct ms_word *word, enum ms_fit fit)
{
    const struct finding *finding = context;
    if (finding->name == nullptr ||
        ms_pattern_matches(finding->name, word->text + 1, word->len - 1, &fit))
        note(finding->terms, word, fit);
}

static int compare_found_terms(const void *first, const void *second)
{
    const struct found_term *a = first;
    const struct found_term *b = second;
    if (a->ordinal != b->ordinal)
        return a->ordinal < b->ordinal ? -1 : 1;
    return (int)a->fit - (int)b->fit;
}

/* The terms are sorted. One that was found in several ways counts once, with its best fit. */
static enum ms_status add_choices(GArray *choices, const struct ms_segment *segment,
                                  const GArray *terms, struct ms_error *err)
{
    struct ms_entry_finder finder = {.segment = segment};
    const struct found_term *found = (const struct found_term *)terms->data;
    for (guint i = 0; i < terms->len; i++) {
        if (i > 0 && found[i].ordinal == found[i - 1].ordinal)
            continue;
        struct ms_choice choice = {.fit = found[i].fit};
        MS_TRY(ms_entry_find(&finder, found[i].ordinal, &choice.entry, err));
        g_array_append_val(choices, choice);
    }
    return MS_OK;
}

static void slot_clear(void *element)
{
    g_array_unref(((struct ms_slot *)element)->choices);
}

GArray *ms_slots_new(void)
{
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(struct ms_slot));
    g_array_set_clear_func(slots, slot_clear);
    return slots;
}

static enum ms_status add_slot(GArray *slots, uint32_t index, const struct ms_segment *segment,
                               const GArray *terms, struct ms_error *err)
{
    if (terms->len == 0) {
        g_array_set_size(slots, 0);
        return MS_OK;
    }
    GArray *choices = g_array_sized_new(FALSE, FALSE, sizeof(struct ms_choice), terms->len);
    struct ms_slot slot = {.index = index, .choices = choices};
    enum ms_status status = add_choices(choices, segment, terms, err);
    struct ms_choice *all = (struct ms_choice *)choices->data;
    for (guint i = 0; i < choices->len; i++) {
        const struct ms_choice choice = all[i];
        slot.bytes += choice.entry.size;
        if (choice.fit == MS_FIT_WHOLE) {
            all[i] = all[0];
            all[0] = choice;
        }
    }
    g_array_append_val(slots, slot);
    return status;
}

static GArray *tokens_of(const char *text, size_t len)
{
    GArray *tokens = g_array_sized_new(FALSE, FALSE, sizeof(struct ms_token), (guint)len);
    struct ms_tokenizer tokenizer = ms_tokenizer_of(text, len);
    g_array_set_size(tokens,
                     (guint)ms_tokenizer_read(&tokenizer, (struct ms_token *)tokens->data, len));
    return tokens;
}

enum ms_status ms_slots_add_text(GArray *slots, const struct ms_segment *segment, const char *text,
                                 size_t len, bool anchored, struct ms_error *err)
{
    g_autoptr(GArray) tokens = tokens_of(text, len);
    uint32_t first_index = slots->len;
    /* The first token comes last: it alone needs a scan, and is often not reached. */
    for (guint i = tokens->len; i-- > 0;) {
        const struct ms_token *token = &g_array_index(tokens, struct ms_token, i);
        bool is_glyph = token->kind == MS_TOKEN_GLYPH;
        struct ms_pattern pattern = {token->text, token->len,
                                     .at_start = is_glyph || anchored || i > 0,
                                     .at_end = is_glyph || i + 1 < tokens->len};
        g_autoptr(GArray) terms = found_terms_new();
        MS_TRY(ms_vocabulary_find(&segment->words, &pattern, note_token,
                                  &(struct finding){.terms = terms}, err));
        MS_TRY(add_slot(slots, first_index + i, segment, terms, err));
        if (slots->len == 0)
            break;
    }
    return MS_OK;
}

enum ms_status ms_slots_add_value(GArray *slots, const struct ms_segment *segment,
                                  const struct ms_value *value, bool literal,
                                  struct ms_stemmer *stemmer, GArray *stem_only,
                                  struct ms_error *err)
{
    if (value->stems->len == 0)
        return literal ? ms_slots_add_text(slots, segment, value->text, value->len, false, err)
                       : MS_OK;

    g_autoptr(GArray) terms = found_terms_new();
    g_autoptr(GArray) accented = found_terms_new();
    struct finding finding = {.terms = terms, .stem_only = accented};
    struct ms_pattern piece = {value->text, value->len, .at_start = false, .at_end = false};
    if (literal)
        MS_TRY(ms_vocabulary_find(&segment->words, &piece, note_token, &finding, err));
    for (guint i = 0; i < value->stems->len; i++)
        MS_TRY(ms_vocabulary_find_stem(&segment->words, stemmer,
                                       &g_array_index(value->stems, struct ms_stem, i), note_token,
                                       &finding, err));
    g_array_sort(terms, compare_found_terms);
    MS_TRY(add_slot(slots, 0, segment, terms, err));
    g_array_sort(accented, compare_found_terms);
    return stem_only != nullptr ? add_choices(stem_only, segment, accented, err) : MS_OK;
}

enum ms_status ms_slots_add_names(GArray *slots, const struct ms_segment *segment,
                                  const struct ms_pattern *pattern, struct ms_error *err)
{
    static const char marks[] = {MS_MARK_OWN_HEADER, MS_MARK_OTHER_HEADER};
    g_autoptr(GArray) terms = found_terms_new();
    struct finding finding = {.terms = terms, .name = pattern};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        struct ms_pattern any = {&marks[i], 1, .at_start = true};
        MS_TRY(ms_vocabulary_find(&segment->words, &any, note_mark, &finding, err));
    }
    return add_slot(slots, slots->len, segment, terms, err);
}

enum ms_status ms_slots_add_header(GArray *slots, const struct ms_segment *segment,
                                   const char *name, struct ms_error *err)
{
    g_autoptr(GString) mark = g_string_new(nullptr);
    ms_term_set_mark(mark, MS_MARK_OWN_HEADER, name, strlen(name));
    struct ms_pattern whole = {mark->str, mark->len, .at_start = true, .at_end = true};
    g_autoptr(GArray) terms = found_terms_new();
    MS_TRY(ms_vocabulary_find(&segment->words, &whole, note_mark, &(struct finding){.terms = terms},
                              err));
    return add_slot(slots, slots->len, segment, terms, err);
}
