#include "shown.h"

#include "base/scope.h"

static enum shown class_of(const struct ms_field *field)
{
    if (field->kind == MS_FIELD_OTHER)
        return field->name_len > 0 ? SHOW_OTHER_HEADERS : SHOW_FILE_NAMES;
    return field->kind == MS_FIELD_BODY ? SHOW_BODIES : SHOW_HEADERS;
}

static void append_squeezed(GString *out, const char *text, size_t len)
{
    for (size_t i = 0; i < len; i++) {
        if (!g_ascii_isspace(text[i]))
            g_string_append_c(out, text[i]);
        else if (i == 0 || !g_ascii_isspace(text[i - 1]))
            g_string_append_c(out, ' ');
    }
}

char *show_fields(const struct ms_mail *mail, unsigned shown)
{
    const struct ms_fields *fields = &mail->fields;
    GString *out = g_string_new(nullptr);
    for (guint i = 0; i < fields->list->len; i++) {
        const struct ms_field *field = ms_fields_at(fields, i);
        const char *text = fields->text->str + field->start;
        if (field->start + field->name_len > field->value || field->value > field->end ||
            field->end > fields->text->len ||
            !g_utf8_validate_len(text, field->end - field->start, nullptr))
            ck_abort_msg("field %u is malformed", i);
        if ((class_of(field) & shown) == 0)
            continue;
        if (out->len > 0)
            g_string_append_c(out, '|');
        append_squeezed(out, text, field->end - field->start);
    }
    return g_string_free(out, FALSE);
}

static void check_message(struct ms_builder *builder, const GString *message, unsigned shown,
                          const char *expected)
{
    /* An exact copy, so that ASan sees a read past its end. */
    g_autofree char *raw = g_memdup2(message->str, message->len);
    g_autofree char *text = show_fields(ms_builder_build(builder, raw, message->len), shown);
    ck_assert_msg(strcmp(text, expected) == 0, "got \"%s\", not \"%s\", from:\n%s", text, expected,
                  message->str);
}

void check_examples(const char *prefix, const struct example *examples, size_t count,
                    unsigned shown)
{
    MS_AUTO(ms_builder_free) struct ms_builder *builder = ms_builder_new();
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GString) message = g_string_new(prefix);
        g_string_append_len(message, examples[i].raw, (gssize)examples[i].len);
        check_message(builder, message, shown, examples[i].expected);

        /* Line ends make no difference. */
        if (strlen(message->str) < message->len || strchr(message->str, '\r') != nullptr)
            continue;
        g_string_replace(message, "\n", "\r\n", 0);
        check_message(builder, message, shown, examples[i].expected);
        g_string_replace(message, "\r\n", "\r", 0);
        check_message(builder, message, shown, examples[i].expected);
    }
}
