#include "buildmail/body.h"

#include "base/bytes.h"
#include "buildmail/lines.h"

void ms_body_clear(struct ms_body *body)
{
    g_clear_pointer(&body->seen, g_hash_table_unref);
    body->size = 0;
}

bool ms_body_is_full(const struct ms_body *body, const struct ms_builder_settings *settings)
{
    return settings->max_body_size != 0 && body->size >= settings->max_body_size;
}

/* Whether an earlier field has the open field's text. If none has, remembers this one. */
static bool is_repeat(struct ms_body *body, const struct ms_fields *fields, size_t from)
{
    const char *text = fields->text->str;
    size_t len = fields->text->len - from;
    if (body->seen == nullptr)
        body->seen = g_hash_table_new(nullptr, nullptr);
    void *key = GSIZE_TO_POINTER(ms_hash(text + from, len, 0));
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(body->seen, key));
    if (number == 0) {
        g_hash_table_insert(body->seen, key, GUINT_TO_POINTER(fields->list->len));
        return false;
    }
    const struct ms_field *earlier = ms_fields_at(fields, number - 1);
    return earlier->end - earlier->start == len &&
           memcmp(text + earlier->start, text + from, len) == 0;
}

void ms_body_end_field(struct ms_body *body, const struct ms_builder_settings *settings,
                       struct ms_fields *fields)
{
    GString *text = fields->text;
    size_t from = ms_fields_at(fields, fields->list->len - 1)->start;
    ms_lines_drop_blobs(text, from);
    ms_lines_trim(text, from);
    if (settings->dedup_parts && text->len > from && is_repeat(body, fields, from))
        g_string_truncate(text, from);

    uint64_t before = body->size;
    body->size += text->len - from;
    if (ms_body_is_full(body, settings)) {
        const char *end;
        g_utf8_validate_len(text->str + from, settings->max_body_size - before, &end);
        g_string_truncate(text, (size_t)(end - text->str));
    }
    ms_fields_end(fields);
}
