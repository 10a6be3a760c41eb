/* The walk over a message's parts. It works on the raw bytes in place, and decodes a part only if
 * its text is wanted. */
#include "buildmail/buildmail.h"

#include "buildmail/body.h"
#include "buildmail/entity.h"
#include "buildmail/header_text.h"
#include "buildmail/html.h"
#include "buildmail/lines.h"
#include "buildmail/multipart.h"
#include "buildmail/params.h"

enum {
    KEPT_BUFFER_BYTES = 1 << 20,
    HINT_SEARCH_BYTES = 4 << 10,
};

struct ms_builder {
    struct ms_builder_settings settings;
    ms_decode_fn *decode;
    void *decode_context;

    struct ms_mail mail;
    struct ms_body body;
    struct ms_charsets *charsets;
    size_t parts; /* met so far in this message */
    size_t dash_lines;

    /* Each of these is done with before the walk enters another entity. */
    GArray *headers; /* of struct ms_header */
    GString *param;
    GString *decoded; /* a body without its transfer encoding */
    GString *html;    /* that body in UTF-8 */
};

/* Where in the message an entity stands. */
struct position {
    unsigned depth;               /* 0 for the message itself */
    unsigned encoded_depth;       /* enclosing messages that had to be decoded */
    struct ms_charset_label hint; /* for raw 8-bit headers */
};

static void walk(struct ms_builder *builder, struct ms_span bytes, enum ms_content content,
                 struct position position);

static void note_damage(struct ms_builder *builder, enum ms_damage damage, const char *cause)
{
    if (damage > builder->mail.damage) {
        builder->mail.damage = damage;
        builder->mail.cause = cause;
    }
}

/* As much of the input as the limit on text leaves room for. */
static struct ms_span within_limit(struct ms_builder *builder, struct ms_span input)
{
    size_t used = builder->mail.fields.text->len + builder->mail.shown.text->len;
    size_t room = MS_MAIL_MAX_TEXT - MIN(used, MS_MAIL_MAX_TEXT);
    if (ms_span_len(input) > room)
        note_damage(builder, MS_DAMAGE_PARSE, "too much text");
    return ms_span_head(input, room);
}

static void add_header(struct ms_builder *builder, enum ms_field_kind kind, struct ms_header header,
                       const struct ms_charset_label *hint)
{
    struct ms_fields *fields = &builder->mail.fields;
    if (!ms_builder_settings_keep_header(&builder->settings, header.name.start,
                                         ms_span_len(header.name))) {
        if (kind != MS_FIELD_HEADER ||
            !(ms_span_is(header.name, "from") || ms_span_is(header.name, "subject")))
            return;
        fields = &builder->mail.shown;
    }
    if (within_limit(builder, header.name).end != header.name.end)
        return;
    ms_fields_begin(fields, kind, header.name.start, ms_span_len(header.name));
    header.value = within_limit(builder, header.value);
    ms_header_append_text(builder->charsets, fields->text, &header, hint);
    ms_fields_end(fields);
}

static struct ms_span get_param(struct ms_builder *builder, struct ms_span header_value,
                                const char *name)
{
    ms_params_get(header_value, name, builder->param);
    return ms_span_tail(builder->param, 0);
}

/* The charset that an entity declares; a multipart or an HTML page declares it further down. */
static void update_hint(struct ms_builder *builder, const struct ms_entity *entity,
                        struct ms_charset_label *hint)
{
    struct ms_charset_label label =
        ms_charset_label_of(get_param(builder, entity->type, "charset"));
    if (!ms_charsets_know(builder->charsets, &label))
        label = ms_charset_label_find(ms_span_head(entity->body, HINT_SEARCH_BYTES));
    if (ms_charsets_know(builder->charsets, &label))
        *hint = label;
}

/* Parses an entity and adds its headers. */
static struct ms_entity open_entity(struct ms_builder *builder, struct ms_span bytes,
                                    enum ms_content content, struct position *position)
{
    size_t room = MS_MAIL_MAX_HEADERS - MIN(builder->mail.fields.list->len, MS_MAIL_MAX_HEADERS);
    struct ms_entity entity = ms_entity_parse(bytes, content, builder->headers, room);
    if (entity.repair != nullptr)
        note_damage(builder, MS_DAMAGE_PARSE, entity.repair);
    if (position->depth == 0)
        builder->mail.date = ms_header_parse_date(entity.date);

    bool has_parts = entity.content == MS_CONTENT_MULTIPART;
    if (has_parts || !ms_is_utf8(entity.head))
        update_hint(builder, &entity, &position->hint);
    enum ms_field_kind kind = position->depth == 0 ? MS_FIELD_HEADER : MS_FIELD_OTHER;
    for (guint i = 0; i < builder->headers->len; i++)
        add_header(builder, kind, g_array_index(builder->headers, struct ms_header, i),
                   &position->hint);
    return entity;
}

/* Appends a file name: RFC 2231 if it names a charset, and otherwise read like a header. */
static void append_file_name(struct ms_builder *builder, GString *out, struct ms_span header_value,
                             const char *param, const struct ms_charset_label *hint)
{
    struct ms_charset_label charset = ms_params_get(header_value, param, builder->param);
    struct ms_header name = {.name = ms_span_of(param),
                             .value = within_limit(builder, ms_span_tail(builder->param, 0))};
    if (charset.name[0] != '\0')
        ms_charsets_append(builder->charsets, out, name.value, &charset);
    else
        ms_header_append_text(builder->charsets, out, &name, hint);
}

/* A part can be named in two places, and clients differ on which name they show. */
static void add_file_names(struct ms_builder *builder, const struct ms_entity *entity,
                           const struct ms_charset_label *hint)
{
    struct ms_fields *fields = &builder->mail.fields;
    GString *text = fields->text;
    size_t first = text->len;
    ms_fields_begin(fields, MS_FIELD_OTHER, nullptr, 0);
    append_file_name(builder, text, entity->disposition, "filename", hint);
    ms_fields_end(fields);

    size_t second = text->len;
    ms_fields_begin(fields, MS_FIELD_OTHER, nullptr, 0);
    append_file_name(builder, text, entity->type, "name", hint);
    size_t len = text->len - second;
    if (len == second - first && memcmp(text->str + first, text->str + second, len) == 0)
        g_string_truncate(text, second);
    ms_fields_end(fields);
}

/* Whether a mail client lists the part as a file. It does not for a signature, or for a picture
 * that the text shows by its Content-ID. */
static bool is_attachment(const struct ms_builder *builder, const struct ms_entity *entity,
                          bool has_name)
{
    bool is_declared = ms_span_is(ms_params_token(entity->disposition), "attachment");
    if (!is_declared && !has_name)
        return false;
    struct ms_span type = ms_params_token(entity->type);
    if (ms_span_is(type, "application/pgp-signature") ||
        ms_span_is(type, "application/pkcs7-signature") ||
        ms_span_is(type, "application/x-pkcs7-signature"))
        return false;
    bool may_be_shown = !is_declared && ms_span_is(ms_span_head(type, strlen("image/")), "image/");
    for (guint i = 0; may_be_shown && i < builder->headers->len; i++) {
        if (ms_span_is(g_array_index(builder->headers, struct ms_header, i).name, "content-id"))
            return false;
    }
    return true;
}

static void append_html(struct ms_builder *builder, GString *out, struct ms_span bytes,
                        const struct ms_charset_label *charset)
{
    g_string_truncate(builder->html, 0);
    struct ms_charset_label meta = {};
    if (!ms_charsets_know(builder->charsets, charset))
        meta = ms_html_charset(bytes);
    if (meta.name[0] != '\0')
        ms_charsets_append_unlabelled(builder->charsets, builder->html, bytes, &meta);
    else
        ms_charsets_append(builder->charsets, builder->html, bytes, charset);
    ms_html_append_text(out, ms_span_tail(builder->html, 0));
}

/* Adds an entity's body as HTML if it is that, and otherwise as plain text. */
static void add_text(struct ms_builder *builder, const struct ms_entity *entity)
{
    if (ms_body_is_full(&builder->body, &builder->settings))
        return;
    struct ms_span bytes =
        within_limit(builder, ms_transfer_decode(entity->transfer, entity->body, builder->decoded));
    struct ms_charset_label charset =
        ms_charset_label_of(get_param(builder, entity->type, "charset"));

    struct ms_fields *fields = &builder->mail.fields;
    size_t from = fields->text->len;
    ms_fields_begin(fields, MS_FIELD_BODY, nullptr, 0);
    if (entity->content == MS_CONTENT_HTML) {
        append_html(builder, fields->text, bytes, &charset);
    } else {
        ms_charsets_append(builder->charsets, fields->text, bytes, &charset);
        if (ms_span_is(get_param(builder, entity->type, "format"), "flowed"))
            ms_lines_unflow(fields->text, from,
                            ms_span_is(get_param(builder, entity->type, "delsp"), "yes"));
    }
    ms_body_end_field(&builder->body, &builder->settings, fields);
}

static struct ms_attachment_text decode_attachment(struct ms_builder *builder,
                                                   const struct ms_entity *entity,
                                                   const struct ms_charset_label *hint)
{
    struct ms_span bytes = ms_transfer_decode(entity->transfer, entity->body, builder->decoded);
    if (ms_span_is_empty(bytes))
        return (struct ms_attachment_text){.reading = MS_READING_DONE};
    struct ms_span token = ms_params_token(entity->type);
    g_autofree char *type = g_ascii_strdown(token.start, (gssize)ms_span_len(token));
    g_autoptr(GString) name = g_string_new(nullptr);
    append_file_name(builder, name, entity->disposition, "filename", hint);
    if (name->len == 0)
        append_file_name(builder, name, entity->type, "name", hint);
    struct ms_attachment part = {
        type, name->str, {(const uint8_t *)bytes.start, ms_span_len(bytes)}};
    return builder->decode(builder->decode_context, &part);
}

static void add_attachment(struct ms_builder *builder, const struct ms_entity *entity,
                           const struct ms_charset_label *hint)
{
    struct ms_fields *fields = &builder->mail.fields;
    if (builder->decode == nullptr || ms_body_is_full(&builder->body, &builder->settings) ||
        fields->text->len >= MS_MAIL_MAX_TEXT)
        return;
    struct ms_attachment_text decoded = decode_attachment(builder, entity, hint);
    if (decoded.reading != MS_READING_DONE)
        note_damage(builder, MS_DAMAGE_ATTACHMENT, decoded.cause);
    builder->mail.incomplete |= decoded.reading == MS_READING_DELAYED;
    if (decoded.text.len == 0)
        return;

    const char *start = (const char *)decoded.text.data;
    struct ms_span text = within_limit(builder, (struct ms_span){start, start + decoded.text.len});
    ms_fields_begin(fields, MS_FIELD_BODY, nullptr, 0);
    ms_charsets_append(builder->charsets, fields->text, text, &(struct ms_charset_label){"utf-8"});
    ms_body_end_field(&builder->body, &builder->settings, fields);
}

/* Where structure cannot be followed, what it holds is still searchable as it stands. */
static void add_as_text(struct ms_builder *builder, const struct ms_entity *entity,
                        const char *cause)
{
    note_damage(builder, MS_DAMAGE_PARSE, cause);
    add_text(builder, entity);
}

static void walk_parts(struct ms_builder *builder, const struct ms_entity *entity,
                       struct position position)
{
    g_autoptr(GString) boundary = g_string_new(nullptr);
    ms_params_get(entity->type, "boundary", boundary);
    struct ms_multipart multipart;
    if (!ms_multipart_open(&multipart, entity->body, ms_span_tail(boundary, 0),
                           &builder->dash_lines)) {
        add_as_text(builder, entity, "multipart without parts");
        return;
    }
    enum ms_content content =
        entity->content == MS_CONTENT_DIGEST ? MS_CONTENT_MESSAGE : MS_CONTENT_TEXT;
    for (struct ms_span part; ms_multipart_next(&multipart, &part);) {
        if (++builder->parts > MS_MAIL_MAX_PARTS) {
            struct ms_entity rest = *entity;
            rest.body.start = part.start;
            add_as_text(builder, &rest, "too many parts");
            return;
        }
        walk(builder, part, content, position);
    }
    if (!multipart.is_closed)
        note_damage(builder, MS_DAMAGE_PARSE, "multipart not closed");
}

static void walk_enclosed(struct ms_builder *builder, const struct ms_entity *entity,
                          struct position position)
{
    if (entity->transfer != MS_TRANSFER_NONE &&
        ++position.encoded_depth > MS_MAIL_MAX_ENCODED_DEPTH) {
        add_as_text(builder, entity, "encoded messages nested too deeply");
        return;
    }
    g_autoptr(GString) buffer = g_string_new(nullptr);
    struct ms_span message = ms_transfer_decode(entity->transfer, entity->body, buffer);
    walk(builder, ms_skip_envelope(message), MS_CONTENT_TEXT, position);
}

static void walk(struct ms_builder *builder, struct ms_span bytes, enum ms_content content,
                 struct position position)
{
    struct ms_entity entity = open_entity(builder, bytes, content, &position);
    guint unnamed = builder->mail.fields.list->len;
    add_file_names(builder, &entity, &position.hint);
    builder->mail.has_attachment |=
        is_attachment(builder, &entity, builder->mail.fields.list->len > unnamed);
    if (entity.content == MS_CONTENT_OTHER)
        add_attachment(builder, &entity, &position.hint);
    else if (entity.content == MS_CONTENT_TEXT || entity.content == MS_CONTENT_HTML)
        add_text(builder, &entity);
    else if (++position.depth > MS_MAIL_MAX_DEPTH || builder->dash_lines > MS_MAIL_MAX_DASH_LINES)
        add_as_text(builder, &entity, "parts nested too deeply");
    else if (entity.content == MS_CONTENT_MESSAGE)
        walk_enclosed(builder, &entity, position);
    else
        walk_parts(builder, &entity, position);
}

/* A copy with LF for each bare CR if that is how the message ends its lines, or else NULL. */
static char *copy_if_cr_ends_lines(struct ms_span message)
{
    struct ms_span rest = message;
    struct ms_span first_line = ms_span_take_line(&rest);
    if (ms_span_find(first_line, '\r') == first_line.end)
        return nullptr;
    size_t len = ms_span_len(message);
    char *copy = g_memdup2(message.start, len);
    for (size_t i = 0; i < len; i++) {
        if (copy[i] == '\r' && (i + 1 == len || copy[i + 1] != '\n'))
            copy[i] = '\n';
    }
    return copy;
}

/* Gives back the memory that an unusually large part took. */
static void shrink_buffer(GString **buffer)
{
    if ((*buffer)->allocated_len > KEPT_BUFFER_BYTES) {
        g_string_free(*buffer, TRUE);
        *buffer = g_string_new(nullptr);
    }
}

static const struct ms_mail *build(struct ms_builder *builder, const char *raw, size_t len,
                                   bool headers_only)
{
    ms_fields_reset(&builder->mail.fields);
    ms_fields_reset(&builder->mail.shown);
    builder->mail = (struct ms_mail){.fields = builder->mail.fields, .shown = builder->mail.shown};
    builder->mail.is_shallow = headers_only;
    builder->parts = 0;
    builder->dash_lines = 0;

    struct ms_span message = len > 0 ? (struct ms_span){raw, raw + len} : ms_span_of("");
    g_autofree char *copy = copy_if_cr_ends_lines(message);
    if (copy != nullptr)
        message = (struct ms_span){copy, copy + len};
    message = ms_skip_envelope(message);

    struct position top = {};
    if (headers_only) {
        open_entity(builder, message, MS_CONTENT_TEXT, &top);
    } else {
        walk(builder, message, MS_CONTENT_TEXT, top);
        if (builder->mail.fields.list->len == 0)
            note_damage(builder, MS_DAMAGE_EMPTY, "no headers and no text");
    }
    ms_body_clear(&builder->body);
    shrink_buffer(&builder->param);
    shrink_buffer(&builder->decoded);
    shrink_buffer(&builder->html);
    return &builder->mail;
}

const struct ms_mail *ms_builder_build(struct ms_builder *builder, const char *raw, size_t len)
{
    return build(builder, raw, len, false);
}

const struct ms_mail *ms_builder_build_headers(struct ms_builder *builder, const char *raw,
                                               size_t len)
{
    return build(builder, raw, len, true);
}

struct ms_builder *ms_builder_new(void)
{
    struct ms_builder *builder = g_new0(struct ms_builder, 1);
    ms_fields_init(&builder->mail.fields);
    ms_fields_init(&builder->mail.shown);
    builder->charsets = ms_charsets_new();
    builder->headers = g_array_new(FALSE, FALSE, sizeof(struct ms_header));
    builder->param = g_string_new(nullptr);
    builder->decoded = g_string_new(nullptr);
    builder->html = g_string_new(nullptr);
    return builder;
}

void ms_builder_configure(struct ms_builder *builder, const struct ms_builder_settings *settings,
                          ms_decode_fn *decode, void *context)
{
    builder->settings = *settings;
    builder->decode = decode;
    builder->decode_context = context;
}

void ms_builder_free(struct ms_builder **builder)
{
    if (*builder == nullptr)
        return;
    ms_fields_clear(&(*builder)->mail.fields);
    ms_fields_clear(&(*builder)->mail.shown);
    ms_charsets_free(&(*builder)->charsets);
    g_array_unref((*builder)->headers);
    g_string_free((*builder)->param, TRUE);
    g_string_free((*builder)->decoded, TRUE);
    g_string_free((*builder)->html, TRUE);
    g_clear_pointer(builder, g_free);
}
