/* A word is a rank in the frequency list, and its spelling is a hash of that rank. */
#include "prose.h"

#include <math.h>

#include "base/bytes.h"

/* As in large corpora, frequency falls as 1/rank in a core vocabulary, and faster in a tail that
 * has no end. The number of distinct words then grows with about the square root of the text. */
#define CORE_WORDS 8000
#define TAIL_SHARE 0.1
#define TAIL_EXPONENT 1.8
#define MAX_RANK 1e15

#define FIRST_HAN 0x4e00
#define HAN_CHARACTERS 5000
#define WORDS_PER_LINE 11
#define WORDS_PER_SENTENCE 14
#define SENTENCES_PER_PARAGRAPH 3
#define ENDING_ONE_IN 5

struct letters {
    const gunichar *list; /* a frequent letter is listed several times */
    size_t count;
};

#define LETTERS(text) {text, G_N_ELEMENTS(text) - 1}

static const struct {
    struct letters vowels;
    struct letters consonants;
} alphabets[SCRIPT_HAN] = {
    [SCRIPT_ASCII] = {LETTERS(U"eeeeaaaoooiiiuy"), LETTERS(U"ttttnnnsssrrrhhlldddccmmfpgwbvkxjqz")},
    [SCRIPT_ACCENTED] = {LETTERS(U"eeeeaaaooiiiuuéèäöü"), LETTERS(U"nnnsssrrtttlldhcmgbfpvzçß")},
    [SCRIPT_CYRILLIC] = {LETTERS(U"оооеееааииуяыю"), LETTERS(U"нннтттссррввллкмдпгзбчйхжш")},
    [SCRIPT_GREEK] = {LETTERS(U"αααοοιιεεηυωάέί"), LETTERS(U"τττσσννρρκκπμλγδθχφβ")},
    [SCRIPT_ARABIC] = {LETTERS(U"ااايييوو"), LETTERS(U"لللممننررتبعدسفهكقحجش")},
};

static uint64_t draw_rank(GRand *rand)
{
    double point = g_rand_double(rand);
    if (point >= TAIL_SHARE)
        return (uint64_t)pow(CORE_WORDS, (point - TAIL_SHARE) / (1 - TAIL_SHARE));
    double rank = CORE_WORDS * pow(point / TAIL_SHARE, -1 / (TAIL_EXPONENT - 1));
    return (uint64_t)MIN(rank, MAX_RANK);
}

/* Takes a number below `limit` out of the bits. */
static size_t take(uint64_t *bits, size_t limit)
{
    size_t taken = *bits % limit;
    *bits /= limit;
    return taken;
}

static void spell_han(uint64_t rank, uint64_t bits, GString *out)
{
    for (size_t left = 1 + (rank > 30) + (rank > CORE_WORDS); left > 0; left--) {
        /* The smaller of two, so that some characters are much more frequent than others. */
        size_t first = take(&bits, HAN_CHARACTERS), second = take(&bits, first + 1);
        g_string_append_unichar(out, FIRST_HAN + (gunichar)second);
    }
}

/* The rarer a word, the longer it is. */
static void spell(enum script script, uint64_t rank, uint64_t bits, GString *out)
{
    size_t length = 2 + MIN(g_bit_storage(rank), 16) / 3 + take(&bits, 3);
    size_t start = take(&bits, 2);
    for (size_t i = start; i < start + length; i++) {
        const struct letters *letters =
            i % 2 == 1 ? &alphabets[script].vowels : &alphabets[script].consonants;
        g_string_append_unichar(out, letters->list[take(&bits, letters->count)]);
    }
}

static void append_word(GRand *rand, enum script script, GString *out)
{
    static const char *const endings[] = {"s", "s", "ed", "ing"};
    uint64_t rank = draw_rank(rand);
    uint64_t bits = ms_hash(&rank, sizeof rank, script);
    if (script == SCRIPT_HAN)
        spell_han(rank, bits, out);
    else
        spell(script, rank, bits, out);
    /* Work for the stemmer. */
    if (script == SCRIPT_ASCII && rank > 100 && g_rand_int(rand) % ENDING_ONE_IN == 0)
        g_string_append(out, endings[g_rand_int(rand) % G_N_ELEMENTS(endings)]);
}

void prose_words(GRand *rand, enum script script, int count, GString *out)
{
    for (int i = 0; i < count; i++) {
        if (i > 0 && script != SCRIPT_HAN)
            g_string_append_c(out, ' ');
        append_word(rand, script, out);
    }
}

/* What follows a word inside a sentence. Most often that is a space. */
static void append_joint(GRand *rand, enum script script, GString *out)
{
    static const char *const joints[] = {", ", ", ", ", ", "-", "'", "/", ": ", " 2", " 10 "};
    guint32 choice = g_rand_int(rand) % (8 * G_N_ELEMENTS(joints));
    if (script == SCRIPT_HAN)
        g_string_append(out, choice < G_N_ELEMENTS(joints) ? "，" : "");
    else
        g_string_append(out, choice < G_N_ELEMENTS(joints) ? joints[choice] : " ");
}

void prose_paragraphs(GRand *rand, enum script script, int words, GString *out)
{
    bool capital = true;
    for (int i = 1; i <= words; i++) {
        size_t start = out->len;
        append_word(rand, script, out);
        if (capital)
            out->str[start] = g_ascii_toupper(out->str[start]);
        capital = i == words || g_rand_int(rand) % WORDS_PER_SENTENCE == 0;
        if (capital)
            g_string_append(out, script == SCRIPT_HAN ? "。" : ".");

        if (i == words || i % WORDS_PER_LINE == 0)
            g_string_append_c(out, '\n');
        else if (capital)
            g_string_append(out, g_rand_int(rand) % SENTENCES_PER_PARAGRAPH == 0 ? "\n\n" : " ");
        else
            append_joint(rand, script, out);
    }
}
