/* Borrowed stretches of a message, and its lines. */
#pragma once

#include "base/block.h"

/* Any bytes, NUL included. Neither pointer is ever NULL. */
struct ms_span {
    const char *start;
    const char *end;
};

static inline struct ms_span ms_span_of(const char *text)
{
    return (struct ms_span){text, text + strlen(text)};
}

/* The string from an offset on. It lasts until the string grows. */
static inline struct ms_span ms_span_tail(const GString *string, size_t from)
{
    return (struct ms_span){string->str + from, string->str + string->len};
}

static inline size_t ms_span_len(struct ms_span span)
{
    return (size_t)(span.end - span.start);
}

static inline bool ms_span_is_empty(struct ms_span span)
{
    return span.start == span.end;
}

/* At most the first `len` bytes. */
static inline struct ms_span ms_span_head(struct ms_span span, size_t len)
{
    return (struct ms_span){span.start, span.start + MIN(len, ms_span_len(span))};
}

static inline void ms_span_append(GString *out, struct ms_span span)
{
    ms_put_fixed(out, span.start, ms_span_len(span));
}

/* The first such byte, or the span's end. */
static inline const char *ms_span_find(struct ms_span span, char byte)
{
    const char *found = memchr(span.start, byte, ms_span_len(span));
    return found != nullptr ? found : span.end;
}

/* These three ignore ASCII letter case; the text that they are given is in lower case. */
static inline bool ms_span_starts(struct ms_span span, const char *prefix)
{
    for (const char *at = span.start; *prefix != '\0'; at++, prefix++) {
        if (at == span.end || ms_ascii_lower(*at) != *prefix)
            return false;
    }
    return true;
}

static inline bool ms_span_is(struct ms_span span, const char *text)
{
    return ms_span_len(span) == strlen(text) && ms_span_starts(span, text);
}

/* Where the text first occurs, or the span's end. */
static inline const char *ms_span_search(struct ms_span span, const char *text)
{
    for (;; span.start++) {
        if (!g_ascii_isalpha(text[0]))
            span.start = ms_span_find(span, text[0]);
        if (ms_span_is_empty(span) || ms_span_starts(span, text))
            return span.start;
    }
}

/* Takes bytes from the front for as long as they pass the test. */
static inline struct ms_span ms_span_take_while(struct ms_span *rest, bool (*test)(char))
{
    const char *start = rest->start;
    const char *at = start;
    while (at < rest->end && test(*at))
        at++;
    rest->start = at;
    return (struct ms_span){start, at};
}

/* The same a block at a time, up to the first byte that `stops` marks. */
static inline struct ms_span ms_span_take_blocks(struct ms_span *rest, ms_block (*stops)(ms_block))
{
    const char *start = rest->start;
    const char *at = start;
    uint32_t found = 0;
    size_t left = ms_span_len(*rest);
    for (; left >= MS_BLOCK_BYTES; at += MS_BLOCK_BYTES, left -= MS_BLOCK_BYTES) {
        found = ms_block_bits(stops(ms_block_load(at, MS_BLOCK_BYTES)));
        if (found != 0)
            break;
    }
    if (left < MS_BLOCK_BYTES)
        found = ms_block_bits(stops(ms_block_load(at, left))) | 1U << left;
    rest->start = at + __builtin_ctz(found);
    return (struct ms_span){start, rest->start};
}

/* Takes the byte from the front, if it is there. */
static inline bool ms_span_take(struct ms_span *rest, char byte)
{
    if (ms_span_is_empty(*rest) || *rest->start != byte)
        return false;
    rest->start++;
    return true;
}

/* Takes what comes before the byte, and the byte. Takes all if there is none. */
static inline struct ms_span ms_span_take_until(struct ms_span *rest, char byte)
{
    struct ms_span taken = {rest->start, ms_span_find(*rest, byte)};
    rest->start = taken.end < rest->end ? taken.end + 1 : rest->end;
    return taken;
}

/* Takes a line and returns it without its end: LF, after any number of CRs. */
static inline struct ms_span ms_span_take_line(struct ms_span *rest)
{
    struct ms_span line = ms_span_take_until(rest, '\n');
    while (line.end > line.start && line.end[-1] == '\r')
        line.end--;
    return line;
}

static inline bool ms_is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static inline bool ms_is_space(char byte)
{
    return g_ascii_isspace(byte);
}

static inline struct ms_span ms_span_trim(struct ms_span span)
{
    ms_span_take_while(&span, ms_is_space);
    while (span.end > span.start && ms_is_space(span.end[-1]))
        span.end--;
    return span;
}

/* For filters that shrink a string in place: moves the span down to `to`, and returns its end. */
static inline char *ms_span_move(char *to, struct ms_span span)
{
    if (to != span.start)
        memmove(to, span.start, ms_span_len(span));
    return to + ms_span_len(span);
}
