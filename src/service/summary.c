#include "service/summary.h"

enum {
    HEADER_MAX_BYTES = 256
};

/* NULL if there is none. */
static char *first_header(const struct ms_fields *fields, const char *name)
{
    for (guint i = 0; i < fields->list->len; i++) {
        const struct ms_field *field = ms_fields_at(fields, i);
        if (!ms_field_is_header(fields, field, name))
            continue;
        const char *value = fields->text->str + field->value;
        const char *end;
        g_utf8_validate_len(value, MIN(field->end - field->value, HEADER_MAX_BYTES), &end);
        return g_strndup(value, (size_t)(end - value));
    }
    return nullptr;
}

static char *shown_header(const struct ms_mail *mail, const char *name)
{
    char *value = first_header(&mail->fields, name);
    if (value == nullptr)
        value = first_header(&mail->shown, name);
    return value != nullptr ? value : g_strdup("");
}

uint32_t ms_summary_date(const struct ms_mail *mail, const struct ms_stored_message *stored)
{
    int64_t date = mail->date > 0 && mail->date <= UINT32_MAX ? mail->date : stored->received;
    return (uint32_t)CLAMP(date, 0, UINT32_MAX);
}

void ms_summarize(const struct ms_mail *mail, const struct ms_stored_message *stored,
                  struct ms_message *message)
{
    message->date = ms_summary_date(mail, stored);
    message->size = (uint32_t)stored->len;
    message->is_shallow = mail->is_shallow;
    message->from = shown_header(mail, "from");
    message->subject = shown_header(mail, "subject");
}
