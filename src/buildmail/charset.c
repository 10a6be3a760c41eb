/* ICU converts rather than iconv: it knows the aliases that mail uses and the vendor characters of
 * ISO-2022-JP, and it finds its footing again after a bad byte. */
#include "buildmail/charset.h"

#include <stdint.h>
#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>

#include "upper_halves.inc"

enum {
    MAX_CACHED_LABELS = 256,
    CHUNK = 4096,
};

enum charset_kind {
    CHARSET_UNKNOWN,
    CHARSET_WESTERN,
    CHARSET_UTF8,
    CHARSET_LATIN10, /* ISO-8859-16, which ICU lacks */
    CHARSET_OTHER,
};

struct charset {
    enum charset_kind kind;
    UConverter *converter; /* for CHARSET_OTHER alone */
};

struct ms_charsets {
    GHashTable *by_label; /* of struct charset */
    UConverter *utf8;
};

/* Senders name a standard and use its vendor's superset. Each row covers the label's aliases. */
static const struct {
    const char *label;
    const char *superset;
} SUPERSETS[] = {
    {"iso-8859-1", "windows-1252"},
    {"iso-8859-9", "windows-1254"},
    {"iso-8859-11", "windows-874"},
    {"tis-620", "windows-874"},
    {"cp874", "windows-874"},
    {"gb2312", "gb18030"},
    {"gb_2312-80", "gb18030"},
    {"gbk", "gb18030"},
    {"x-gbk", "gb18030"},
    {"big5", "big5-hkscs"},
    {"cn-big5", "big5-hkscs"},
    {"cp950", "windows-950"},
    {"euc-kr", "windows-949"},
    {"ks_c_5601-1987", "windows-949"},
    {"cp949", "windows-949"},
    {"uhc", "windows-949"},
    {"iso-2022-jp", "jis8"},
    {"iso-2022-jp-3", "jis8"},
    {"iso-2022-jp-ms", "jis8"},
    {"cp50220", "jis8"},
    {"cp50221", "jis8"},
};

static bool is_label_char(char byte)
{
    return g_ascii_isalnum(byte) || byte == '-' || byte == '_' || byte == '.' || byte == ':';
}

static bool is_label_padding(char byte)
{
    return ms_is_space(byte) || byte == '"' || byte == '\'';
}

struct ms_charset_label ms_charset_label_of(struct ms_span text)
{
    struct ms_charset_label label = {};
    ms_span_take_while(&text, is_label_padding);
    text = ms_span_head(text, sizeof label.name - 1);
    for (size_t i = 0; i < ms_span_len(text) && is_label_char(text.start[i]); i++)
        label.name[i] = g_ascii_tolower(text.start[i]);
    return label;
}

struct ms_charset_label ms_charset_label_find(struct ms_span text)
{
    while ((text.start = ms_span_search(text, "charset")) < text.end) {
        text.start += strlen("charset");
        ms_span_take_while(&text, ms_is_space);
        if (ms_span_take(&text, '='))
            break;
    }
    return ms_charset_label_of(text);
}

/* ICU's own name for a charset, or NULL. Only these reach ucnv_open(), which would take any other
 * name for that of a file. */
static const char *canonical_name(const char *label)
{
    UErrorCode status = U_ZERO_ERROR;
    return ucnv_getAlias(label, 0, &status);
}

static bool is_same_charset(const char *label, const char *other)
{
    const char *name = canonical_name(label);
    return name != nullptr ? g_strcmp0(name, canonical_name(other)) == 0
                           : strcmp(label, other) == 0;
}

/* An irregular sequence is two ISO-2022 escapes in a row, as where encoded words were joined. */
static void replace_bad_bytes(const void *context [[maybe_unused]], UConverterToUnicodeArgs *args,
                              const char *bytes [[maybe_unused]], int32_t len [[maybe_unused]],
                              UConverterCallbackReason reason, UErrorCode *status)
{
    static const UChar replacement = 0xfffd;
    if (reason > UCNV_IRREGULAR)
        return;
    *status = U_ZERO_ERROR;
    if (reason != UCNV_IRREGULAR)
        ucnv_cbToUWriteUChars(args, &replacement, 1, 0, status);
}

/* Some mailers shorten "windows-1251" and its like to "win-1251". */
static char *spelled_out(const char *label)
{
    const char *number = g_str_has_prefix(label, "win") ? label + strlen("win") : "";
    number += *number == '-';
    return g_ascii_isdigit(*number) ? g_strconcat("windows-", number, nullptr) : g_strdup(label);
}

static struct charset charset_open(const char *label)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SUPERSETS); i++) {
        if (is_same_charset(label, SUPERSETS[i].label)) {
            label = SUPERSETS[i].superset;
            break;
        }
    }
    if (ucnv_compareNames(label, "iso-8859-16") == 0)
        return (struct charset){.kind = CHARSET_LATIN10};
    if (canonical_name(label) == nullptr || is_same_charset(label, "us-ascii"))
        return (struct charset){.kind = CHARSET_UNKNOWN};
    if (is_same_charset(label, "windows-1252"))
        return (struct charset){.kind = CHARSET_WESTERN};
    if (is_same_charset(label, "utf-8"))
        return (struct charset){.kind = CHARSET_UTF8};

    UErrorCode status = U_ZERO_ERROR;
    UConverter *converter = ucnv_open(canonical_name(label), &status);
    ucnv_setToUCallBack(converter, replace_bad_bytes, nullptr, nullptr, nullptr, &status);
    return (struct charset){converter != nullptr ? CHARSET_OTHER : CHARSET_UNKNOWN, converter};
}

static void charset_free(void *data)
{
    struct charset *charset = data;
    ucnv_close(charset->converter);
    g_free(charset);
}

/* The result lasts until the next call. */
static const struct charset *charset_get(struct ms_charsets *charsets, const char *label)
{
    struct charset *charset = g_hash_table_lookup(charsets->by_label, label);
    if (charset != nullptr)
        return charset;
    if (g_hash_table_size(charsets->by_label) == MAX_CACHED_LABELS)
        g_hash_table_remove_all(charsets->by_label);
    charset = g_new(struct charset, 1);
    g_autofree char *name = spelled_out(label);
    *charset = charset_open(name);
    g_hash_table_insert(charsets->by_label, g_strdup(label), charset);
    return charset;
}

struct ms_charsets *ms_charsets_new(void)
{
    struct ms_charsets *charsets = g_new(struct ms_charsets, 1);
    charsets->by_label = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, charset_free);
    UErrorCode status = U_ZERO_ERROR;
    charsets->utf8 = ucnv_open("UTF-8", &status);
    return charsets;
}

void ms_charsets_free(struct ms_charsets **charsets)
{
    if (*charsets == nullptr)
        return;
    g_hash_table_unref((*charsets)->by_label);
    ucnv_close((*charsets)->utf8);
    g_clear_pointer(charsets, g_free);
}

bool ms_charsets_know(struct ms_charsets *charsets, const struct ms_charset_label *label)
{
    return charset_get(charsets, label->name)->kind != CHARSET_UNKNOWN;
}

gunichar ms_windows_1252_char(guchar byte)
{
    return WINDOWS_1252[byte - 0x80];
}

static ms_block not_ascii(ms_block block)
{
    return block <= 0;
}

/* Takes ASCII other than NUL from the front. Nearly all mail is that, so it goes by blocks. */
static struct ms_span take_ascii(struct ms_span *rest)
{
    return ms_span_take_blocks(rest, not_ascii);
}

/* Takes valid UTF-8 other than NUL from the front. */
static struct ms_span take_utf8(struct ms_span *rest)
{
    const char *start = take_ascii(rest).start;
    g_utf8_validate_len(rest->start, ms_span_len(*rest), &rest->start);
    return (struct ms_span){start, rest->start};
}

bool ms_is_utf8(struct ms_span bytes)
{
    take_utf8(&bytes);
    return ms_span_is_empty(bytes);
}

/* Whether multi-byte characters outnumber bad bytes: a Latin-1 footer or a cut character does not
 * make the rest Latin-1, and a chance pair of bytes does not make the rest UTF-8. */
static bool is_mostly_utf8(struct ms_span bytes)
{
    ptrdiff_t balance = 0;
    for (take_ascii(&bytes); !ms_span_is_empty(bytes); take_ascii(&bytes)) {
        struct ms_span character = ms_span_head(bytes, (size_t)g_utf8_skip[(guchar)*bytes.start]);
        bool is_valid = ms_is_utf8(character);
        if (*bytes.start != '\0')
            balance += is_valid ? 1 : -1;
        bytes.start = is_valid ? character.end : bytes.start + 1;
    }
    return balance > 0;
}

/* Copies the runs that `take` accepts, and reads each byte between them by the table. */
static void append_runs(GString *out, struct ms_span bytes,
                        struct ms_span (*take)(struct ms_span *), const gunichar *upper_half)
{
    for (;;) {
        ms_span_append(out, take(&bytes));
        if (ms_span_is_empty(bytes))
            return;
        guchar byte = (guchar)*bytes.start++;
        g_string_append_unichar(out, byte == 0 ? ' ' : upper_half[byte - 0x80]);
    }
}

static void append_converted(struct ms_charsets *charsets, GString *out, struct ms_span bytes,
                             UConverter *converter)
{
    UChar pivot[CHUNK];
    UChar *pivot_source = pivot;
    UChar *pivot_target = pivot;
    UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
    size_t from = out->len;
    for (bool is_first = true; status == U_BUFFER_OVERFLOW_ERROR; is_first = false) {
        char chunk[CHUNK];
        char *end = chunk;
        status = U_ZERO_ERROR;
        ucnv_convertEx(charsets->utf8, converter, &end, chunk + CHUNK, &bytes.start, bytes.end,
                       pivot, &pivot_source, &pivot_target, pivot + CHUNK, (UBool)is_first, true,
                       &status);
        ms_span_append(out, (struct ms_span){chunk, end});
    }
    for (size_t i = from; i < out->len; i++) {
        if (out->str[i] == '\0')
            out->str[i] = ' ';
    }
}

/* ISO-2022-JP passes for ASCII, so it often goes unlabelled; its escape gives it away. */
static bool has_jis_escape(struct ms_span bytes)
{
    bytes.start = ms_span_find(bytes, '\x1b');
    return !ms_span_is_empty(bytes) &&
           memmem(bytes.start, ms_span_len(bytes), "\x1b$B", 3) != nullptr;
}

void ms_charsets_append(struct ms_charsets *charsets, GString *out, struct ms_span bytes,
                        const struct ms_charset_label *label)
{
    const char *name = label->name;
    if (ms_span_starts(bytes, "\xef\xbb\xbf")) {
        bytes.start += 3;
        name = "utf-8";
    } else if (ms_span_starts(bytes, "\xfe\xff") || ms_span_starts(bytes, "\xff\xfe")) {
        name = g_str_has_prefix(name, "utf-32") ? "utf-32" : "utf-16";
    }

    const struct charset *charset = charset_get(charsets, name);
    if (charset->kind != CHARSET_OTHER && has_jis_escape(bytes)) {
        struct ms_span rest = bytes;
        take_ascii(&rest);
        if (ms_span_is_empty(rest))
            charset = charset_get(charsets, "iso-2022-jp");
    }
    if (charset->kind == CHARSET_OTHER) {
        append_converted(charsets, out, bytes, charset->converter);
        return;
    }
    ms_span_append(out, take_ascii(&bytes));
    bool is_utf8 = charset->kind == CHARSET_UTF8 || is_mostly_utf8(bytes);
    append_runs(out, bytes, is_utf8 ? take_utf8 : take_ascii,
                charset->kind == CHARSET_LATIN10 ? ISO_8859_16 : WINDOWS_1252);
}

void ms_charsets_append_unlabelled(struct ms_charsets *charsets, GString *out, struct ms_span bytes,
                                   const struct ms_charset_label *hint)
{
    static const struct ms_charset_label none;
    bool is_utf8 = ms_is_utf8(bytes);
    if (is_utf8 && !has_jis_escape(bytes)) {
        ms_span_append(out, bytes);
        return;
    }
    /* The hint was read as ASCII from the same bytes or beside them, so UTF-16 cannot be right. */
    const struct charset *hinted = charset_get(charsets, hint->name);
    bool is_wide = hinted->kind == CHARSET_OTHER && ucnv_getMinCharSize(hinted->converter) > 1;
    ms_charsets_append(charsets, out, bytes, is_utf8 || is_wide ? &none : hint);
}
