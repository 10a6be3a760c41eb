/* Folding keeps no offsets, so we find a span again by folding the text up to it in pieces. */
#include "query/excerpt.h"

#include "language/characters.h"
#include "language/fold.h"

enum {
    CUT_SLACK_BYTES = 32, /* how far a cut moves to get out of a word */
    STRIDE_BYTES = 1024,
    MAX_CLUSTER_BYTES = 32,
};

static size_t step_back(const GString *folded, size_t at, unsigned characters)
{
    for (; at > 0 && characters > 0; characters--)
        at = (size_t)(g_utf8_prev_char(folded->str + at) - folded->str);
    return at;
}

static size_t step_forward(const GString *folded, size_t at, unsigned characters)
{
    for (; at < folded->len && characters > 0; characters--)
        at = (size_t)(g_utf8_next_char(folded->str + at) - folded->str);
    return at;
}

/* Moves a cut forward, at most to `limit`: past a space if one is near, else out of a word. */
static size_t cut_start(const GString *folded, size_t at, size_t limit)
{
    if (at == 0)
        return at;
    const char *text = folded->str;
    const char *space = memchr(text + at - 1, ' ', MIN(limit - at + 1, CUT_SLACK_BYTES));
    if (space != nullptr)
        return (size_t)(space + 1 - text);
    size_t edge = (size_t)(ms_characters_run_end(text + at, text + limit, MS_TOKEN_WORD) - text);
    return edge - at < CUT_SLACK_BYTES && edge < limit ? edge : at;
}

/* The same backward. */
static size_t cut_end(const GString *folded, size_t at, size_t limit)
{
    if (at == folded->len || at <= limit)
        return at;
    const char *text = folded->str;
    size_t reach = MIN(at - limit, CUT_SLACK_BYTES);
    const char *space = memrchr(text + at - reach, ' ', reach + 1);
    if (space != nullptr)
        return (size_t)(space - text);
    size_t edge = (size_t)(ms_characters_run_start(text + limit, text + at, MS_TOKEN_WORD) - text);
    return at - edge < CUT_SLACK_BYTES && edge > limit ? edge : at;
}

struct ms_span ms_excerpt_around(const GString *folded, struct ms_span match)
{
    size_t start = step_back(folded, match.start, MS_EXCERPT_LEAD);
    size_t end = step_forward(folded, start, MS_EXCERPT_CHARACTERS);
    if (end == folded->len)
        start = step_back(folded, end, MS_EXCERPT_CHARACTERS);
    return (struct ms_span){cut_start(folded, start, match.start), cut_end(folded, end, match.end)};
}

/* Folds a text a piece at a time, and keeps only the last piece. */
struct walk {
    const char *next;
    const char *end;
    size_t offset;  /* of `next` in the folded text */
    GString *piece; /* starts with the byte before it, which says whether a space counts */
};

/* Returns the length that the text up to `to` folds to. */
static size_t fold_ahead(struct walk *walk, const char *to)
{
    g_string_truncate(walk->piece, 1);
    ms_fold_piece(walk->next, (size_t)(to - walk->next), walk->piece);
    return walk->piece->len - 1;
}

/* Moves past what fold_ahead() folded. */
static void advance(struct walk *walk, const char *to)
{
    walk->next = to;
    walk->offset += walk->piece->len - 1;
    walk->piece->str[0] = walk->piece->str[walk->piece->len - 1];
}

static void stride_towards(struct walk *walk, size_t offset)
{
    while (walk->end - walk->next > STRIDE_BYTES) {
        const char *to =
            ms_fold_cluster_end(g_utf8_prev_char(walk->next + STRIDE_BYTES), walk->end);
        if (walk->offset + fold_ahead(walk, to) > offset)
            return;
        advance(walk, to);
    }
}

/* White space, controls and endless piles of marks are better shown folded. */
static void append_cluster(const struct walk *walk, const char *to, struct ms_span part,
                           GString *text)
{
    gunichar first = g_utf8_get_char(walk->next);
    if (g_unichar_isspace(first) || g_unichar_iscntrl(first) || to - walk->next > MAX_CLUSTER_BYTES)
        g_string_append_len(text, walk->piece->str + 1 + (part.start - walk->offset),
                            (gssize)(part.end - part.start));
    else
        g_string_append_len(text, walk->next, to - walk->next);
}

static void highlight(GArray *highlights, size_t start, size_t end)
{
    if (highlights->len > 0) {
        struct ms_highlight *last =
            &g_array_index(highlights, struct ms_highlight, highlights->len - 1);
        if (last->start + last->len == start) {
            last->len = (uint32_t)(end - last->start);
            return;
        }
    }
    struct ms_highlight added = {(uint32_t)start, (uint32_t)(end - start)};
    g_array_append_val(highlights, added);
}

void ms_excerpt_append(const char *shown, size_t len, struct ms_span span, const bool *marked,
                       GString *text, GArray *highlights)
{
    g_autoptr(GString) piece = g_string_new(" ");
    struct walk walk = {.next = shown, .end = shown + len, .piece = piece};
    stride_towards(&walk, span.start);
    while (walk.next < walk.end && walk.offset < span.end) {
        const char *to = ms_fold_cluster_end(walk.next, walk.end);
        size_t end = walk.offset + fold_ahead(&walk, to);
        struct ms_span part = {MAX(walk.offset, span.start), MIN(end, span.end)};
        if (part.start < part.end) {
            size_t start = text->len;
            append_cluster(&walk, to, part, text);
            if (memchr(marked + (part.start - span.start), true, part.end - part.start) != nullptr)
                highlight(highlights, start, text->len);
        }
        advance(&walk, to);
    }
}
