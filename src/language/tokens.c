/* Tokens are cut from a window of text that is first turned into bit masks, one bit a byte. */
#include "language/tokens.h"

#include "base/block.h"
#include "base/cpu.h"
#include "language/characters.h"

enum {
    WINDOW_BYTES = 64
};

struct window {
    uint64_t word;
    uint64_t glyph;
    uint64_t space;
    uint64_t edges; /* where the kind changes, a glyph starts or the text ends */
};

/* Returns the bytes that are not ASCII. */
static uint64_t mark_ascii(struct window *window, const char *text, size_t len)
{
    uint64_t others = 0;
    for (size_t at = 0; at < WINDOW_BYTES && at < len; at += MS_BLOCK_BYTES) {
        ms_block block = ms_block_load(text + at, len - at);
        window->word |= (uint64_t)ms_block_bits(ms_block_alnum(block)) << at;
        window->space |= (uint64_t)ms_block_bits(block == ' ') << at;
        others |= (uint64_t)ms_block_bits(block) << at;
    }
    return others;
}

static void mark_others(struct window *window, uint64_t others, const char *text, const char *end)
{
    while (others != 0) {
        int at = __builtin_ctzll(others);
        const char *next = text + at;
        enum ms_token_kind kind = ms_character_kind(ms_character_read(&next, end));
        uint64_t bytes = ((UINT64_C(1) << (next - text - at)) - 1) << at;
        if (kind == MS_TOKEN_WORD) {
            window->word |= bytes;
        } else if (kind == MS_TOKEN_GLYPH) {
            window->glyph |= bytes;
            window->edges |= UINT64_C(1) << at;
        }
        others &= ~bytes;
    }
}

static struct window window_at(const char *text, const char *end)
{
    size_t len = (size_t)(end - text);
    struct window window = {.edges = 1};
    mark_others(&window, mark_ascii(&window, text, len), text, end);
    window.edges |= (window.word ^ window.word << 1) | (window.glyph ^ window.glyph << 1);
    if (len < WINDOW_BYTES)
        window.edges |= UINT64_C(1) << len;
    return window;
}

static enum ms_token_kind kind_at(const struct window *window, int at)
{
    /* Arithmetic, since a branch here would be mispredicted all the time. */
    static_assert(MS_TOKEN_WORD == 0);
    uint64_t separator = ~(window->word | window->glyph);
    return (window->glyph >> at & 1) * MS_TOKEN_GLYPH + (separator >> at & 1) * MS_TOKEN_SEPARATOR;
}

/* Reads the tokens that end inside the next window, or else the one that overruns it. */
static size_t read_window(const struct ms_tokenizer *tokenizer, struct ms_token *tokens,
                          size_t room)
{
    const char *text = tokenizer->next;
    struct window window = window_at(text, tokenizer->end);
    uint64_t implied = window.space & (window.word << 1 | tokenizer->after_word) & window.word >> 1;
    uint64_t starts = window.edges & ~implied;
    uint64_t ends = window.edges & ~(implied << 1 | 1);

    if (ends == 0) {
        int start = __builtin_ctzll(starts);
        enum ms_token_kind kind = kind_at(&window, start);
        const char *end = ms_characters_run_end(text + start, tokenizer->end, kind);
        tokens[0] = (struct ms_token){text + start, (uint32_t)(end - text - start), kind};
        return 1;
    }
    size_t count = 0;
    for (; ends != 0 && count < room; starts &= starts - 1, ends &= ends - 1) {
        int start = __builtin_ctzll(starts);
        uint32_t len = (uint32_t)(__builtin_ctzll(ends) - start);
        tokens[count++] = (struct ms_token){text + start, len, kind_at(&window, start)};
    }
    return count;
}

MS_HOT_LOOP
size_t ms_tokenizer_read(struct ms_tokenizer *tokenizer, struct ms_token *tokens, size_t room)
{
    size_t count = 0;
    while (count < room && tokenizer->next < tokenizer->end) {
        count += read_window(tokenizer, tokens + count, room - count);
        const struct ms_token *last = &tokens[count - 1];
        tokenizer->next = last->text + last->len;
        tokenizer->after_word = last->kind == MS_TOKEN_WORD;
    }
    return count;
}
