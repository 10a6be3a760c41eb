#include "engine/flatcurve/omissions.h"

#include "language/characters.h"

static bool drops_long_words(const struct ms_engine_env *env)
{
    return env->settings->flatcurve.token_bytes > 0 || env->settings->flatcurve.address_bytes > 0;
}

static bool drops_stopwords(const struct ms_engine_env *env)
{
    return env->languages != nullptr && ms_languages_have_stopwords(env->languages);
}

bool ms_omissions_apply(const struct ms_engine_env *env)
{
    return env->settings->flatcurve.min_term_size > 1 || drops_long_words(env) ||
           drops_stopwords(env);
}

static bool is_word(const char *text, size_t len)
{
    return ms_character_kind(ms_character_read(&text, text + len)) == MS_TOKEN_WORD;
}

static bool is_short(const struct ms_engine_env *env, const char *text, size_t len)
{
    uint32_t least = env->settings->flatcurve.min_term_size;
    return len < (size_t)least * 4 && g_utf8_strlen(text, (gssize)len) < least;
}

/* A search tells from its own stems whether a short word could share one. */
static bool has_short_stems(const struct ms_engine_env *env, const struct ms_piece *word)
{
    if (!ms_stemmer_accepts(word->text, word->len))
        return true;
    for (uint32_t language = 0; language < ms_stemmer_count(env->stemmer); language++) {
        struct ms_stem stem = ms_stemmer_stem(env->stemmer, language, word->text, word->len);
        if (!is_short(env, stem.text, stem.len))
            return false;
    }
    return true;
}

static bool is_in_address(char byte)
{
    return g_ascii_isalnum(byte) || (byte != '\0' && strchr(".-_+=%", byte) != nullptr);
}

static void find_long_address(struct ms_sieve *sieve, const char *from)
{
    uint32_t longest = sieve->env->settings->flatcurve.address_bytes;
    const char *at;
    while (longest > 0 && (at = memchr(from, '@', (size_t)(sieve->end - from))) != nullptr) {
        const char *start = at;
        while (start > sieve->start && is_in_address(start[-1]))
            start--;
        for (from = at + 1; from < sieve->end && is_in_address(*from);)
            from++;
        if (start < at && from > at + 1 && (size_t)(from - start) > longest) {
            sieve->address = start;
            sieve->address_end = from;
            return;
        }
    }
    sieve->address = sieve->address_end = sieve->end;
}

struct ms_sieve ms_sieve_of(const struct ms_engine_env *env, const char *text, size_t len,
                            bool is_body)
{
    struct ms_sieve sieve = {.env = env, .start = text, .end = text + len};
    find_long_address(&sieve, text);
    if (is_body && drops_stopwords(env)) {
        sieve.language = ms_languages_choose(env->languages, text, len);
        sieve.stopwords = ms_languages_stopwords(env->languages, sieve.language);
    }
    return sieve;
}

enum ms_omission ms_sieve_sort(struct ms_sieve *sieve, const struct ms_piece *piece)
{
    if (!is_word(piece->text, piece->len))
        return MS_OMIT_NOTHING;
    while (sieve->address_end <= piece->text)
        find_long_address(sieve, sieve->address_end);
    uint32_t longest = sieve->env->settings->flatcurve.token_bytes;
    if (piece->text >= sieve->address || (longest > 0 && piece->len > longest))
        return MS_OMIT_LONG;
    if (is_short(sieve->env, piece->text, piece->len) && has_short_stems(sieve->env, piece))
        return MS_OMIT_SHORT;
    if (sieve->stopwords != nullptr &&
        ms_stopwords_contain(sieve->stopwords, piece->text, piece->len))
        return MS_OMIT_STOPWORD + sieve->language;
    return MS_OMIT_NOTHING;
}

static guint count_stems(const struct ms_condition *condition)
{
    return condition->stems != nullptr ? condition->stems->len : 0;
}

static bool short_word_could_meet(const struct ms_engine_env *env,
                                  const struct ms_condition *condition)
{
    for (guint i = 0; i < count_stems(condition); i++) {
        const struct ms_stem *stem = &g_array_index(condition->stems, struct ms_stem, i);
        if (is_short(env, stem->text, stem->len))
            return true;
    }
    return is_short(env, condition->pattern.text, condition->pattern.len);
}

static bool word_meets(const struct ms_engine_env *env, const char *word,
                       const struct ms_condition *condition)
{
    size_t len = strlen(word);
    for (guint i = 0; i < count_stems(condition); i++) {
        const struct ms_stem *sought = &g_array_index(condition->stems, struct ms_stem, i);
        struct ms_stem stem = ms_stemmer_stem(env->stemmer, sought->language, word, len);
        if (ms_stem_equal(&stem, sought))
            return true;
    }
    enum ms_fit fit;
    return ms_pattern_matches(&condition->pattern, word, len, &fit);
}

static bool stopword_meets(const struct ms_engine_env *env, uint32_t language,
                           const struct ms_condition *condition)
{
    const struct ms_stopwords *stopwords = ms_languages_stopwords(env->languages, language);
    if (stopwords == nullptr)
        return false;
    for (const char *const *word = ms_stopwords_words(stopwords); *word != nullptr; word++) {
        if (word_meets(env, *word, condition))
            return true;
    }
    return false;
}

static void add_mark(GArray *marks, enum ms_omission kind)
{
    struct ms_mark mark = ms_mark_of(kind);
    g_array_append_val(marks, mark);
}

GArray *ms_omissions_meeting(const struct ms_engine_env *env, const struct ms_condition *condition)
{
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(struct ms_mark));
    if (!condition->listed || !is_word(condition->pattern.text, condition->pattern.len))
        return marks;
    if (drops_long_words(env))
        add_mark(marks, MS_OMIT_LONG);
    if (short_word_could_meet(env, condition))
        add_mark(marks, MS_OMIT_SHORT);
    for (uint32_t i = 0; drops_stopwords(env) && i < ms_languages_count(env->languages); i++) {
        if (stopword_meets(env, i, condition))
            add_mark(marks, MS_OMIT_STOPWORD + i);
    }
    return marks;
}
