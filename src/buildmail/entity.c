#include "buildmail/entity.h"

#include "buildmail/params.h"

static enum ms_content content_of(struct ms_span type)
{
    if (ms_span_is(type, "text/html"))
        return MS_CONTENT_HTML;
    if (ms_span_is(type, "multipart/digest"))
        return MS_CONTENT_DIGEST;
    if (ms_span_starts(type, "multipart/"))
        return MS_CONTENT_MULTIPART;
    if (ms_span_is(type, "message/rfc822") || ms_span_is(type, "message/global") ||
        ms_span_is(type, "message/news"))
        return MS_CONTENT_MESSAGE;
    /* RFC 2045 makes a malformed type plain text. */
    if (ms_span_starts(type, "text/") || ms_span_starts(type, "message/") ||
        ms_span_find(type, '/') == type.end)
        return MS_CONTENT_TEXT;
    return MS_CONTENT_OTHER;
}

static void keep_first(struct ms_span *value, const struct ms_header *header, const char *name)
{
    if (ms_span_is(header->name, name) && ms_span_is_empty(*value))
        *value = header->value;
}

struct ms_entity ms_entity_parse(struct ms_span bytes, enum ms_content content, GArray *headers,
                                 size_t max_headers)
{
    struct ms_span none = ms_span_head(bytes, 0);
    struct ms_entity entity = {.type = none, .disposition = none, .date = none};
    struct ms_span encoding = none;

    g_array_set_size(headers, 0);
    struct ms_header_block block = {.rest = bytes};
    for (struct ms_header header; ms_header_block_next(&block, &header);) {
        keep_first(&entity.type, &header, "content-type");
        keep_first(&entity.disposition, &header, "content-disposition");
        keep_first(&encoding, &header, "content-transfer-encoding");
        keep_first(&entity.date, &header, "date");
        if (headers->len < max_headers)
            g_array_append_val(headers, header);
        else
            entity.repair = "too many headers";
    }
    if (entity.repair == nullptr)
        entity.repair = block.repair;
    entity.head = (struct ms_span){bytes.start, block.rest.start};
    entity.body = block.rest;
    entity.transfer = ms_transfer_named(ms_params_token(encoding));
    entity.content =
        ms_span_is_empty(entity.type) ? content : content_of(ms_params_token(entity.type));

    /* A bad last header line was taken for the start of the body. In base64 it cannot be that, and
     * it would garble all that follows. */
    struct ms_span rest = entity.body;
    if (entity.transfer == MS_TRANSFER_BASE64 && block.repair != nullptr &&
        !ms_is_base64(ms_span_trim(ms_span_take_line(&rest))) &&
        ms_span_is_empty(ms_span_take_line(&rest)))
        entity.body = rest;
    return entity;
}
