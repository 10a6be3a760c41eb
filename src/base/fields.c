#include "base/fields.h"

#include "base/bytes.h"

enum {
    KEPT_BYTES = 4 << 20
};

void ms_fields_init(struct ms_fields *fields)
{
    fields->text = g_string_new(nullptr);
    fields->list = g_array_new(FALSE, FALSE, sizeof(struct ms_field));
}

void ms_fields_clear(struct ms_fields *fields)
{
    if (fields->text == nullptr)
        return;
    g_string_free(fields->text, TRUE);
    g_array_unref(fields->list);
    *fields = (struct ms_fields){};
}

void ms_fields_reset(struct ms_fields *fields)
{
    if (fields->text->allocated_len > KEPT_BYTES) {
        ms_fields_clear(fields);
        ms_fields_init(fields);
    }
    g_string_truncate(fields->text, 0);
    g_array_set_size(fields->list, 0);
}

void ms_fields_begin(struct ms_fields *fields, enum ms_field_kind kind, const char *name,
                     size_t name_len)
{
    struct ms_field field = {.kind = kind, .start = (uint32_t)fields->text->len};
    if (name != nullptr) {
        field.name_len = (uint32_t)name_len;
        ms_put_fixed(fields->text, name, name_len);
        ms_put_fixed(fields->text, ": ", 2);
    }
    field.value = (uint32_t)fields->text->len;
    g_array_append_val(fields->list, field);
}

void ms_fields_end(struct ms_fields *fields)
{
    struct ms_field *field = &g_array_index(fields->list, struct ms_field, fields->list->len - 1);
    if (fields->text->len == field->start) {
        g_array_set_size(fields->list, fields->list->len - 1);
        return;
    }
    if (fields->text->len == field->value)
        g_string_truncate(fields->text, --field->value);
    field->end = (uint32_t)fields->text->len;
}

bool ms_field_is_header(const struct ms_fields *fields, const struct ms_field *field,
                        const char *name)
{
    return field->kind == MS_FIELD_HEADER && field->name_len == strlen(name) &&
           g_ascii_strncasecmp(fields->text->str + field->start, name, field->name_len) == 0;
}
