/* Stems from libstemmer. */
#include "language/stemmer.h"

#include <libstemmer.h>

#include "base/bytes.h"
#include "language/characters.h"
#include "language/fold.h"

enum {
    MEMO_SLOTS = 1 << 14,
    MEMO_WORD_BYTES = 29,
};

/* A recent result. A scan meets the same few thousand words in every message. */
struct memo {
    uint32_t language;
    uint8_t word_len;
    uint8_t stem_len;
    char word[MEMO_WORD_BYTES];
    char stem[MEMO_WORD_BYTES]; /* with a NUL */
};

struct ms_stemmer {
    struct memo *memos;    /* MEMO_SLOTS of them, by the word's hash */
    GPtrArray *algorithms; /* of struct sb_stemmer, one for each language */
    GString *stem;
};

static void delete_algorithm(void *algorithm)
{
    sb_stemmer_delete(algorithm);
}

static enum ms_status fail_unknown(const char *language, struct ms_error *err)
{
    g_autofree char *shown = g_strescape(language, nullptr);
    g_autofree char *names = g_strjoinv(", ", (char **)sb_stemmer_list());
    return ms_fail(err, MS_INVALID,
                   "unknown language \"%.32s\"; use the name or ISO 639 code of one of: %s", shown,
                   names);
}

bool ms_stemmer_knows(const char *language)
{
    struct sb_stemmer *algorithm = sb_stemmer_new(language, "UTF_8");
    bool is_known = algorithm != nullptr;
    sb_stemmer_delete(algorithm);
    return is_known;
}

enum ms_status ms_stemmer_new(const char *const *languages, struct ms_stemmer **stemmer_r,
                              struct ms_error *err)
{
    *stemmer_r = nullptr;
    g_autoptr(GPtrArray) algorithms = g_ptr_array_new_with_free_func(delete_algorithm);
    for (; *languages != nullptr; languages++) {
        g_autofree char *name = g_ascii_strdown(*languages, -1);
        struct sb_stemmer *algorithm = sb_stemmer_new(name, "UTF_8");
        if (algorithm == nullptr)
            return fail_unknown(*languages, err);
        g_ptr_array_add(algorithms, algorithm);
    }
    struct ms_stemmer *stemmer = g_new(struct ms_stemmer, 1);
    stemmer->memos = g_new0(struct memo, MEMO_SLOTS);
    stemmer->algorithms = g_steal_pointer(&algorithms);
    stemmer->stem = g_string_new(nullptr);
    *stemmer_r = stemmer;
    return MS_OK;
}

void ms_stemmer_free(struct ms_stemmer **stemmer)
{
    if (*stemmer == nullptr)
        return;
    g_ptr_array_unref((*stemmer)->algorithms);
    g_string_free((*stemmer)->stem, TRUE);
    g_free((*stemmer)->memos);
    g_clear_pointer(stemmer, g_free);
}

uint32_t ms_stemmer_count(const struct ms_stemmer *stemmer)
{
    return stemmer->algorithms->len;
}

bool ms_stemmer_accepts(const char *word, size_t len)
{
    if (len == 0 || len > MS_STEMMER_MAX_WORD_BYTES)
        return false;
    for (const char *end = word + len; word < end;) {
        if (ms_character_class(ms_character_read(&word, end)) != MS_CHARACTER_LETTER)
            return false;
    }
    return true;
}

struct ms_stem ms_stemmer_stem_once(struct ms_stemmer *stemmer, uint32_t language, const char *word,
                                    size_t len)
{
    struct sb_stemmer *algorithm = g_ptr_array_index(stemmer->algorithms, language);
    const sb_symbol *raw = sb_stemmer_stem(algorithm, (const sb_symbol *)word, (int)len);
    if (raw == nullptr)
        g_error("out of memory in libstemmer");

    GString *stem = g_string_truncate(stemmer->stem, 0);
    ms_fold((const char *)raw, (size_t)sb_stemmer_length(algorithm), stem, nullptr);
    /* Some algorithms strip a word that is all suffix. Such words have nothing in common. */
    if (stem->len == 0)
        ms_fold(word, len, stem, nullptr);
    return (struct ms_stem){.language = language, .text = stem->str, .len = stem->len};
}

struct ms_stem ms_stemmer_stem(struct ms_stemmer *stemmer, uint32_t language, const char *word,
                               size_t len)
{
    struct memo *memo = &stemmer->memos[(ms_hash(word, len, 0) + language) % MEMO_SLOTS];
    if (memo->word_len == len && memo->language == language && memcmp(memo->word, word, len) == 0)
        return (struct ms_stem){.language = language, .text = memo->stem, .len = memo->stem_len};

    struct ms_stem stem = ms_stemmer_stem_once(stemmer, language, word, len);
    if (len <= sizeof memo->word && stem.len < sizeof memo->stem) {
        memo->language = language;
        memo->word_len = (uint8_t)len;
        memo->stem_len = (uint8_t)stem.len;
        memcpy(memo->word, word, len);
        memcpy(memo->stem, stem.text, stem.len + 1);
    }
    return stem;
}
