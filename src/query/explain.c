#include "query/explain.h"

#include "language/fold.h"
#include "language/words.h"
#include "query/excerpt.h"
#include "query/scan.h"

enum {
    MAX_LABEL_NAME_BYTES = 100,
    MAX_EXCERPT_BYTES = 1000,
};

struct seeker {
    const struct ms_value *value;
    const struct ms_fields *fields;
    struct ms_stemmer *stemmer;
    struct ms_finding finding;
};

const char *ms_field_kind_name(enum ms_field_kind kind)
{
    static const char *const names[] = {
        [MS_FIELD_BODY] = "body", [MS_FIELD_HEADER] = "header", [MS_FIELD_OTHER] = "part"};
    return names[kind];
}

char *ms_field_label(const struct ms_fields *fields, const struct ms_field *field)
{
    return g_strdup_printf(
        "%s%s%.*s", ms_field_kind_name(field->kind), field->name_len > 0 ? " " : "",
        (int)MIN(field->name_len, MAX_LABEL_NAME_BYTES), fields->text->str + field->start);
}

static void note_place(struct seeker *seeker, const struct ms_field *field, const char *at,
                       size_t len)
{
    const char *text = seeker->fields->text->str + field->start;
    g_autoptr(GString) folded = g_string_new_len(text, field->end - field->start);
    size_t start = (size_t)(at - text);
    struct ms_span span = ms_excerpt_around(folded, (struct ms_span){start, start + len});
    g_autofree char *line =
        g_utf8_make_valid(text + span.start, (gssize)MIN(span.end - span.start, MAX_EXCERPT_BYTES));
    seeker->finding.field = ms_field_label(seeker->fields, field);
    seeker->finding.excerpt =
        g_strconcat(span.start > 0 ? "…" : "", line, span.end < folded->len ? "…" : "", nullptr);
}

/* Looks in the fields that the value searches, or in the others. */
static bool find_text(struct seeker *seeker, const struct ms_value *sought, bool searched)
{
    const struct ms_fields *fields = seeker->fields;
    for (guint i = 0; i < fields->list->len; i++) {
        const struct ms_field *field = ms_fields_at(fields, i);
        if (ms_value_searches(seeker->value, fields, field) != searched)
            continue;
        const char *text = fields->text->str;
        const char *start =
            text + (seeker->value->field == MS_SEARCH_HEADER ? field->value : field->start);
        const char *at = ms_value_find(sought, start, start, text + field->end);
        if (at != nullptr) {
            note_place(seeker, field, at, sought->len);
            return true;
        }
    }
    return false;
}

/* Notes the text's first word that shares a stem with the value, and returns its start, or NULL. */
static const char *find_word(struct seeker *seeker, const char *text, size_t len)
{
    struct ms_words words;
    ms_words_init(&words, text, len);
    for (const struct ms_token *word; (word = ms_words_next(&words)) != nullptr;) {
        for (uint32_t language = 0; language < ms_stemmer_count(seeker->stemmer); language++) {
            struct ms_stem stem = ms_stemmer_stem(seeker->stemmer, language, word->text, word->len);
            if (!ms_value_has_stem(seeker->value, &stem))
                continue;
            seeker->finding.word = g_strndup(word->text, word->len);
            seeker->finding.stem = g_strndup(stem.text, stem.len);
            return word->text;
        }
    }
    return nullptr;
}

static bool find_stem_in_fields(struct seeker *seeker)
{
    const struct ms_fields *fields = seeker->fields;
    for (guint i = 0; i < fields->list->len; i++) {
        const struct ms_field *field = ms_fields_at(fields, i);
        if (!ms_value_searches(seeker->value, fields, field))
            continue;
        const char *at =
            find_word(seeker, fields->text->str + field->start, field->end - field->start);
        if (at != nullptr) {
            note_place(seeker, field, at, strlen(seeker->finding.word));
            return true;
        }
    }
    return false;
}

/* The list does not say where its words are, but their folded forms are in the fields. */
static bool find_stem_in_accented(struct seeker *seeker, const GString *list)
{
    if (find_word(seeker, list->str, list->len) == nullptr)
        return false;
    g_autoptr(GString) folded = g_string_new(nullptr);
    ms_fold(seeker->finding.word, strlen(seeker->finding.word), folded, nullptr);
    find_text(seeker, &(struct ms_value){.text = folded->str, .len = folded->len}, true);
    return true;
}

struct ms_finding ms_explain_value(const struct ms_query *value, const struct ms_document *document,
                                   struct ms_stemmer *stemmer)
{
    struct seeker seeker = {&value->value, &document->fields, .stemmer = stemmer};
    const struct ms_value *sought = &value->value;
    const struct ms_value anywhere = {.text = sought->text, .len = sought->len};
    if (!ms_scan_matches(value, document, stemmer)) {
        if (find_text(&seeker, &anywhere, true))
            seeker.finding.kind = MS_FINDING_INSIDE;
        else if (sought->len > 0 && find_text(&seeker, sought, false))
            seeker.finding.kind = MS_FINDING_ELSEWHERE;
    } else if (find_text(&seeker, sought, true) || sought->len == 0) {
        seeker.finding.kind = MS_FINDING_LITERAL;
    } else {
        seeker.finding.kind = MS_FINDING_STEM;
        if (!find_stem_in_fields(&seeker) &&
            !find_stem_in_accented(&seeker, document->accented_body))
            find_stem_in_accented(&seeker, document->accented_other);
    }
    return seeker.finding;
}

void ms_finding_clear(struct ms_finding *finding)
{
    g_free(finding->field);
    g_free(finding->excerpt);
    g_free(finding->word);
    g_free(finding->stem);
    *finding = (struct ms_finding){};
}
