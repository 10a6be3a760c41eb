/* Folds a message field by field. */
#include "language/document.h"

#include "base/bytes.h"
#include "language/fold.h"

enum {
    KEPT_LIST_BYTES = 1 << 20
};

void ms_document_init(struct ms_document *document)
{
    ms_fields_init(&document->fields);
    document->accented_body = g_string_new(nullptr);
    document->accented_other = g_string_new(nullptr);
}

void ms_document_clear(struct ms_document *document)
{
    if (document->accented_body == nullptr)
        return;
    ms_fields_clear(&document->fields);
    g_string_free(document->accented_body, TRUE);
    g_string_free(document->accented_other, TRUE);
    *document = (struct ms_document){};
}

/* Gives back the memory that an unusually large message took. */
static GString *reset_list(GString *list)
{
    if (list->allocated_len <= KEPT_LIST_BYTES)
        return g_string_truncate(list, 0);
    g_string_free(list, TRUE);
    return g_string_new(nullptr);
}

static void fold_field(struct ms_document *document, const char *text, const struct ms_field *field)
{
    GString *out = document->fields.text;
    size_t start = out->len;
    ms_fields_begin(&document->fields, field->kind,
                    field->name_len > 0 ? text + field->start : nullptr, field->name_len);
    for (char *at = out->str + start, *end = at + field->name_len; at < end; at++)
        *at = ms_ascii_lower(*at);
    ms_fold(text + field->value, field->end - field->value, out,
            field->kind == MS_FIELD_BODY ? document->accented_body : document->accented_other);
    ms_fields_end(&document->fields);
}

void ms_document_fold(struct ms_document *document, const struct ms_fields *shown)
{
    ms_fields_reset(&document->fields);
    document->accented_body = reset_list(document->accented_body);
    document->accented_other = reset_list(document->accented_other);
    for (size_t i = 0; i < shown->list->len; i++)
        fold_field(document, shown->text->str, ms_fields_at(shown, i));
}
