#include "buildmail/transfer.h"

#include <gmime/gmime.h>

enum {
    UUENCODE_LINE_BYTES = 63, /* the most that a line's length digit can announce */
    UUENCODE_LINE_CHARS = 1 + UUENCODE_LINE_BYTES / 3 * 4,
};

enum ms_transfer ms_transfer_named(struct ms_span name)
{
    if (ms_span_is(name, "base64"))
        return MS_TRANSFER_BASE64;
    if (ms_span_is(name, "quoted-printable"))
        return MS_TRANSFER_QUOTED_PRINTABLE;
    if (ms_span_starts(name, "x-uue") || ms_span_starts(name, "uue"))
        return MS_TRANSFER_UUENCODE;
    return MS_TRANSFER_NONE;
}

static ms_block not_base64(ms_block block)
{
    return ~(ms_block_alnum(block) | (block == '+') | (block == '/') | (block == '='));
}

bool ms_is_base64(struct ms_span text)
{
    ms_span_take_blocks(&text, not_base64);
    return ms_span_is_empty(text);
}

const char *ms_base64_probe(struct ms_span text, size_t run)
{
    size_t step = run - MS_BLOCK_BYTES + 1;
    for (size_t at = step - 1; at + MS_BLOCK_BYTES <= ms_span_len(text); at += step) {
        if (ms_block_bits(not_base64(ms_block_load(text.start + at, MS_BLOCK_BYTES))) == 0)
            return text.start + at;
    }
    return text.end;
}

/* GLib's decoder, since GMime's stops at the first padding. Each chunk gets exactly the padding
 * that it needs, so that a wrong amount cannot shift the chunks after it. */
void ms_base64_append(GString *out, struct ms_span encoded)
{
    size_t len = out->len;
    g_string_set_size(out, len + ms_span_len(encoded) + 3);
    guchar *bytes = (guchar *)out->str;
    while (!ms_span_is_empty(encoded)) {
        struct ms_span chunk = ms_span_take_until(&encoded, '=');
        int digits = 0;
        guint bits = 0;
        len += g_base64_decode_step(chunk.start, ms_span_len(chunk), bytes + len, &digits, &bits);
        if (digits >= 2)
            len += g_base64_decode_step("==", (gsize)(4 - digits), bytes + len, &digits, &bits);
    }
    g_string_truncate(out, len);
}

void ms_hex_escapes_append(GString *out, struct ms_span encoded, char escape)
{
    for (;;) {
        const char *at = ms_span_find(encoded, escape);
        ms_span_append(out, (struct ms_span){encoded.start, at});
        if (at == encoded.end)
            return;
        if (encoded.end - at >= 3 && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2])) {
            int byte = g_ascii_xdigit_value(at[1]) * 16 + g_ascii_xdigit_value(at[2]);
            g_string_append_c(out, (char)byte);
            encoded.start = at + 3;
        } else {
            g_string_append_c(out, escape);
            encoded.start = at + 1;
        }
    }
}

/* Mailing lists add their footer to a base64 body as it is. It starts at the first line that is
 * not base64 and either is a rule or comes after padding or an empty line. */
static const char *find_footer(struct ms_span body)
{
    bool may_end = false;
    while (!ms_span_is_empty(body)) {
        const char *start = body.start;
        struct ms_span line = ms_span_trim(ms_span_take_line(&body));
        bool is_rule = ms_span_starts(line, "--") || ms_span_starts(line, "__");
        if (is_rule || (may_end && !ms_is_base64(line)))
            return start;
        may_end = ms_span_is_empty(line) || line.end[-1] == '=';
    }
    return body.end;
}

static void decode_base64(GString *out, struct ms_span body)
{
    body = ms_span_trim(body);
    struct ms_span footer = {find_footer(body), body.end};
    ms_base64_append(out, (struct ms_span){body.start, footer.start});
    if (!ms_span_is_empty(footer)) {
        g_string_append_c(out, '\n');
        ms_span_append(out, footer);
    }
}

/* Blanks before a hard break stay, against RFC 2045: format=flowed senders leave them bare. */
static void decode_quoted_printable(GString *out, struct ms_span body)
{
    while (!ms_span_is_empty(body)) {
        const char *start = body.start;
        struct ms_span text = ms_span_trim(ms_span_take_line(&body));
        bool is_soft_break = !ms_span_is_empty(text) && text.end[-1] == '=';
        const char *end = is_soft_break ? text.end - 1 : body.start;
        ms_hex_escapes_append(out, (struct ms_span){start, end}, '=');
    }
}

/* A line at a time, with the trailing spaces put back that gateways strip. */
static void decode_uuencoded_line(GString *out, struct ms_span line)
{
    unsigned char padded[UUENCODE_LINE_CHARS];
    memset(padded, ' ', sizeof padded);
    memcpy(padded, line.start, MIN(ms_span_len(line), sizeof padded));
    size_t announced = (size_t)(padded[0] - ' ') & UUENCODE_LINE_BYTES;

    unsigned char bytes[UUENCODE_LINE_CHARS + 3];
    int state = GMIME_UUDECODE_STATE_INIT;
    guint32 saved = 0;
    size_t len =
        g_mime_encoding_uudecode_step(padded, 1 + (announced + 2) / 3 * 4, bytes, &state, &saved);
    g_string_append_len(out, (const char *)bytes, (gssize)len);
}

static void decode_uuencoded(GString *out, struct ms_span body)
{
    struct ms_span rest = body;
    while (!ms_span_starts(ms_span_take_line(&rest), "begin ")) {
        if (ms_span_is_empty(rest)) {
            ms_span_append(out, body);
            return;
        }
    }
    while (!ms_span_is_empty(rest)) {
        struct ms_span line = ms_span_take_line(&rest);
        if (ms_span_is(ms_span_trim(line), "end"))
            return;
        decode_uuencoded_line(out, line);
    }
}

struct ms_span ms_transfer_decode(enum ms_transfer transfer, struct ms_span body, GString *buffer)
{
    g_string_truncate(buffer, 0);
    switch (transfer) {
    case MS_TRANSFER_NONE:
        return body;
    case MS_TRANSFER_BASE64:
        decode_base64(buffer, body);
        break;
    case MS_TRANSFER_QUOTED_PRINTABLE:
        decode_quoted_printable(buffer, body);
        break;
    case MS_TRANSFER_UUENCODE:
        decode_uuencoded(buffer, body);
        break;
    }
    return ms_span_tail(buffer, 0);
}
