/* Folding at speed. ASCII goes a block at a time, other characters that stand alone come from a
 * table, and only clusters of several characters meet the rules in cluster.c each time. */
#include "language/fold.h"

#include "base/block.h"
#include "language/characters.h"
#include "language/cluster.h"
#include "language/stemmer.h"

/* What one character folds to when nothing joins it. */
struct folding {
    bool known : 1;
    bool continues : 1; /* it joins the cluster before it */
    uint8_t len;        /* 0 if the table cannot hold the result */
    char text[6];
    uint8_t accented_len; /* 0 if it has no accents */
    char accented[3];
};

/* Filled as characters are met. Only the pages that are used take memory. */
static struct folding foldings[MS_CODE_POINTS];

struct folder {
    const char *next;
    const char *end;
    GString *out; /* not terminated while we write */
    size_t start; /* of our text in `out` */

    GString *accented;
    bool in_word;      /* `accented` ends in an unfinished word, */
    size_t word_start; /* which starts here */
    size_t copied;     /* and stands for `out` up to here */
};

static void learn(struct folding *folding, gunichar code)
{
    char utf8[6];
    const char *end = utf8 + g_unichar_to_utf8(code, utf8);
    g_autoptr(GString) text = g_string_new(nullptr);
    g_autoptr(GString) accented = g_string_new(nullptr);
    if (ms_cluster_fold(utf8, end, MS_ACCENTS_DROP, text))
        ms_cluster_fold(utf8, end, MS_ACCENTS_KEEP, accented);

    *folding = (struct folding){.known = true, .continues = ms_cluster_continues(code)};
    if (text->len > sizeof folding->text || accented->len > sizeof folding->accented ||
        (text->len > 1 && strchr(text->str, ' ') != nullptr))
        return;
    folding->len = (uint8_t)text->len;
    memcpy(folding->text, text->str, text->len);
    folding->accented_len = (uint8_t)accented->len;
    memcpy(folding->accented, accented->str, accented->len);
}

static inline const struct folding *read_folding(const char **next, const char *end)
{
    gunichar code = ms_character_read(next, end);
    if (G_UNLIKELY(!foldings[code].known))
        learn(&foldings[code], code);
    return &foldings[code];
}

const char *ms_fold_cluster_end(const char *text, const char *end)
{
    ms_character_read(&text, end);
    const char *next = text;
    while (next < end && read_folding(&next, end)->continues)
        text = next;
    return text;
}

/* Returns the end of the string, with space for `room` more bytes. */
static inline char *make_room(GString *out, size_t room)
{
    size_t len = out->len;
    if (G_UNLIKELY(out->allocated_len - len <= room)) {
        g_string_set_size(out, len + room);
        out->len = len;
    }
    return out->str + len;
}

/* Whether a space at `at` in the output would be one too many. */
static inline bool follows_space(const struct folder *folder, size_t at)
{
    return at == folder->start || folder->out->str[at - 1] == ' ';
}

/* Copies the rest of the unfinished accented word from the output, and returns whether the word
 * is still going at `limit`. */
static bool continue_word(struct folder *folder, size_t limit)
{
    const char *from = folder->out->str + folder->copied;
    const char *to = ms_characters_run_end(from, folder->out->str + limit, MS_TOKEN_WORD);
    g_string_append_len(folder->accented, from, to - from);
    return to == folder->out->str + limit;
}

static void finish_word(struct folder *folder)
{
    GString *accented = folder->accented;
    if (ms_stemmer_accepts(accented->str + folder->word_start, accented->len - folder->word_start))
        g_string_append_c(accented, ' ');
    else
        g_string_truncate(accented, folder->word_start);
    folder->in_word = false;
}

/* The output from `at` on has lost accents. Lists its word up to there; the caller appends the
 * accented form. */
static void list_word_up_to(struct folder *folder, size_t at)
{
    if (folder->in_word && !continue_word(folder, at))
        finish_word(folder);
    if (!folder->in_word) {
        const char *to = folder->out->str + at;
        const char *from =
            ms_characters_run_start(folder->out->str + folder->start, to, MS_TOKEN_WORD);
        folder->in_word = true;
        folder->word_start = folder->accented->len;
        g_string_append_len(folder->accented, from, to - from);
    }
    folder->copied = folder->out->len;
}

static void fold_cluster(struct folder *folder)
{
    const char *text = folder->next;
    folder->next = ms_fold_cluster_end(text, folder->end);

    GString *out = folder->out;
    size_t start = out->len;
    bool has_accents = ms_cluster_fold(text, folder->next, MS_ACCENTS_DROP, out);
    size_t len = start;
    for (size_t at = start; at < out->len; at++) {
        if (out->str[at] != ' ' || !follows_space(folder, len))
            out->str[len++] = out->str[at];
    }
    out->len = len;

    if (has_accents && folder->accented != nullptr) {
        list_word_up_to(folder, start);
        ms_cluster_fold(text, folder->next, MS_ACCENTS_KEEP, folder->accented);
    }
}

static inline void put_folding(struct folder *folder, const struct folding *folding)
{
    GString *out = folder->out;
    size_t start = out->len;
    if (folding->text[0] == ' ' && follows_space(folder, start))
        return;
    memcpy(make_room(out, sizeof folding->text), folding->text, sizeof folding->text);
    out->len = start + folding->len;

    if (folding->accented_len != 0 && folder->accented != nullptr) {
        list_word_up_to(folder, start);
        g_string_append_len(folder->accented, folding->accented, folding->accented_len);
    }
}

static inline bool starts_ascii_run(const char *text, const char *end)
{
    return end - text >= 4 && (ms_load_u32(text) & 0x80808080) == 0;
}

/* Folds one cluster or more, until the text ends or turns to ASCII. */
static void fold_characters(struct folder *folder)
{
    static const struct folding nothing;
    const char *end = folder->end;
    const char *ahead = folder->next;
    const struct folding *following = read_folding(&ahead, end);
    do {
        const struct folding *current = following;
        const char *current_end = ahead;
        following = ahead < end ? read_folding(&ahead, end) : &nothing;
        if (current->len == 0 || following->continues) {
            fold_cluster(folder);
            return;
        }
        put_folding(folder, current);
        folder->next = current_end;
    } while (folder->next < end && !starts_ascii_run(folder->next, end));
}

/* Writes the block's first `count` bytes but those in `dropped`, and returns their end. May write
 * to all of a block's length. */
static inline char *put_block(char *to, ms_block block, uint32_t count, uint32_t dropped)
{
    memcpy(to, &block, sizeof block);
    if (dropped == 0)
        return to + count;
    for (uint32_t i = 0; i < count; i++) {
        *to = (char)block[i];
        to += (~dropped >> i) & 1;
    }
    return to;
}

/* Stops before the last ASCII character ahead of any other, which might be its accent. */
static void fold_ascii(struct folder *folder)
{
    const char *next = folder->next;
    size_t left = (size_t)(folder->end - next);
    char *to = make_room(folder->out, left + MS_BLOCK_BYTES);
    uint32_t after_space = follows_space(folder, folder->out->len);
    uint32_t count = MS_BLOCK_BYTES;
    while (count == MS_BLOCK_BYTES && left > 0) {
        ms_block block = ms_block_load(next, left);
        uint32_t others = ms_block_bits(block);
        if (left > MS_BLOCK_BYTES && (next[MS_BLOCK_BYTES] & 0x80) != 0)
            others |= 1U << MS_BLOCK_BYTES;
        if (others != 0 || left < MS_BLOCK_BYTES)
            count = (uint32_t)__builtin_ctz(others | others >> 1 | 1U << MIN(left, MS_BLOCK_BYTES));

        ms_block blank = (block <= ' ') | (block == 0x7f);
        block = (ms_block_lower(block) & ~blank) | (blank & ' ');
        uint32_t spaces = ms_block_bits(blank) & ((1U << count) - 1);
        to = put_block(to, block, count, spaces & (spaces << 1 | after_space));
        after_space = spaces >> (MS_BLOCK_BYTES - 1);
        next += count;
        left -= count;
    }
    folder->next = next;
    folder->out->len = (size_t)(to - folder->out->str);
}

static void fold_all(struct folder *folder)
{
    while (folder->next < folder->end && folder->out->len < MS_FOLD_MAX_BYTES) {
        fold_ascii(folder);
        if (folder->next < folder->end)
            fold_characters(folder);
    }
    folder->out->str[folder->out->len] = '\0';
}

void ms_fold(const char *text, size_t len, GString *out, GString *accented)
{
    if (len == 0)
        return;
    struct folder folder = {
        .next = text, .end = text + len, .out = out, .start = out->len, .accented = accented};
    fold_all(&folder);
    if (folder.in_word) {
        continue_word(&folder, out->len);
        finish_word(&folder);
    }
    if (out->len > folder.start && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
}

void ms_fold_piece(const char *text, size_t len, GString *out)
{
    fold_all(&(struct folder){.next = text, .end = text + len, .out = out});
}
