/* GMime 3.2.13 loses the encoded words that follow a padded one, so we decode them here. */
#include "buildmail/header_text.h"

#include <gmime/gmime.h>

#include "buildmail/lines.h"
#include "buildmail/transfer.h"

enum {
    MAX_DATE_LEN = 256
};

/* "=?charset?encoding?payload?=" */
struct word {
    struct ms_span whole;
    struct ms_span payload;
    struct ms_charset_label charset;
    bool is_base64;
};

static bool is_charset_char(char byte)
{
    return byte != '?' && !ms_is_space(byte);
}

/* Finds the first encoded word. As in mail clients, its payload may hold spaces and '?'. */
static bool find_word(struct ms_span text, struct word *word_r)
{
    while ((text.start = ms_span_search(text, "=?")) < text.end) {
        word_r->whole.start = text.start;
        text.start += 2;
        struct ms_span rest = text;
        struct ms_span charset = ms_span_take_while(&rest, is_charset_char);
        word_r->is_base64 = ms_span_starts(rest, "?b?");
        if (!word_r->is_base64 && !ms_span_starts(rest, "?q?"))
            continue;
        rest.start += 3;
        word_r->payload = (struct ms_span){rest.start, ms_span_search(rest, "?=")};
        if (word_r->payload.end == rest.end)
            return false;
        word_r->whole.end = word_r->payload.end + 2;
        word_r->charset = ms_charset_label_of(charset);
        return true;
    }
    return false;
}

static void append_payload(GString *bytes, const struct word *word)
{
    struct ms_span rest = word->payload;
    if (word->is_base64) {
        ms_base64_append(bytes, rest);
        return;
    }
    for (;;) {
        struct ms_span piece = ms_span_take_until(&rest, '_');
        ms_hex_escapes_append(bytes, piece, '=');
        if (piece.end == rest.end)
            return;
        g_string_append_c(bytes, ' ');
    }
}

/* Appends `word` and the encoded words that follow it with only white space between, and returns
 * their end. Words in one charset are converted together: senders split characters between them. */
static const char *append_words(struct ms_charsets *charsets, GString *out, struct word word,
                                const char *value_end)
{
    g_autoptr(GString) bytes = g_string_new(nullptr);
    for (;;) {
        append_payload(bytes, &word);
        struct ms_span rest = {word.whole.end, value_end};
        ms_span_take_while(&rest, ms_is_space);
        struct word next;
        bool goes_on =
            ms_span_starts(rest, "=?") && find_word(rest, &next) && next.whole.start == rest.start;
        if (!goes_on || strcmp(next.charset.name, word.charset.name) != 0) {
            ms_charsets_append(charsets, out, ms_span_tail(bytes, 0), &word.charset);
            g_string_truncate(bytes, 0);
        }
        if (!goes_on)
            return word.whole.end;
        word = next;
    }
}

static bool holds_addresses(struct ms_span name)
{
    static const char *const names[] = {"from", "sender", "reply-to", "to", "cc", "bcc"};
    if (ms_span_starts(name, "resent-"))
        name.start += strlen("resent-");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (ms_span_is(name, names[i]))
            return true;
    }
    return false;
}

/* Other backslashes stay: in "DOMAIN\user" the sender meant one. */
static void drop_escapes(GString *text, size_t from)
{
    size_t to = from;
    for (size_t at = from; at < text->len; at++) {
        if (text->str[at] == '\\' && at + 1 < text->len && strchr("\"\\()", text->str[at + 1]))
            at++;
        text->str[to++] = text->str[at];
    }
    g_string_truncate(text, to);
}

void ms_header_append_text(struct ms_charsets *charsets, GString *out,
                           const struct ms_header *header, const struct ms_charset_label *hint)
{
    size_t from = out->len;
    struct ms_span rest = header->value;
    while (!ms_span_is_empty(rest)) {
        struct word word;
        bool has_word = find_word(rest, &word);
        struct ms_span plain = {rest.start, has_word ? word.whole.start : rest.end};
        size_t plain_from = out->len;
        ms_charsets_append_unlabelled(charsets, out, plain, hint);
        if (ms_span_find(plain, '\\') < plain.end && holds_addresses(header->name))
            drop_escapes(out, plain_from);
        rest.start = has_word ? append_words(charsets, out, word, rest.end) : rest.end;
    }
    if (memchr(out->str + from, '\n', out->len - from) != nullptr) {
        ms_lines_drop_blobs(out, from);
        ms_lines_unfold(out, from);
    }
    ms_lines_trim(out, from);
}

gint64 ms_header_parse_date(struct ms_span value)
{
    g_autofree char *text = g_strndup(value.start, MIN(ms_span_len(value), MAX_DATE_LEN));
    g_autoptr(GDateTime) date = g_mime_utils_header_decode_date(text);
    return date != nullptr ? g_date_time_to_unix(date) : 0;
}
