/* Stems from libstemmer. */
#include "language/stemmer.h"

#include <libstemmer.h>

#include "base/scope.h"
#include "language/characters.h"
#include "language/fold.h"

struct ms_stemmer {
    GPtrArray *algorithms; /* of struct sb_stemmer, one for each language */
    GString *stem;
};

static void delete_algorithm(void *algorithm)
{
    sb_stemmer_delete(algorithm);
}

static enum ms_status fail_unknown(const char *language, struct ms_error *err)
{
    g_autofree char *shown = g_strescape(language, NULL);
    g_autofree char *names = g_strjoinv(", ", (char **)sb_stemmer_list());
    return ms_fail(err, MS_INVALID,
                   "unknown language \"%.32s\"; use the name or ISO 639 code of one of: %s", shown,
                   names);
}

enum ms_status ms_stemmer_new(const char *const *languages, struct ms_stemmer **stemmer_r,
                              struct ms_error *err)
{
    *stemmer_r = NULL;
    MS_AUTO(ms_stemmer_free) struct ms_stemmer *stemmer = g_new(struct ms_stemmer, 1);
    stemmer->algorithms = g_ptr_array_new_with_free_func(delete_algorithm);
    stemmer->stem = g_string_new(NULL);
    for (; *languages != NULL; languages++) {
        g_autofree char *name = g_ascii_strdown(*languages, -1);
        struct sb_stemmer *algorithm = sb_stemmer_new(name, "UTF_8");
        if (algorithm == NULL)
            return fail_unknown(*languages, err);
        g_ptr_array_add(stemmer->algorithms, algorithm);
    }
    *stemmer_r = g_steal_pointer(&stemmer);
    return MS_OK;
}

void ms_stemmer_free(struct ms_stemmer **stemmer)
{
    if (*stemmer == NULL)
        return;
    g_ptr_array_unref((*stemmer)->algorithms);
    g_string_free((*stemmer)->stem, TRUE);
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

struct ms_stem ms_stemmer_stem(struct ms_stemmer *stemmer, uint32_t language, const char *word,
                               size_t len)
{
    struct sb_stemmer *algorithm = g_ptr_array_index(stemmer->algorithms, language);
    const sb_symbol *raw = sb_stemmer_stem(algorithm, (const sb_symbol *)word, (int)len);
    if (raw == NULL)
        g_error("out of memory in libstemmer");

    GString *stem = g_string_truncate(stemmer->stem, 0);
    ms_fold((const char *)raw, (size_t)sb_stemmer_length(algorithm), stem, NULL);
    /* Some algorithms strip a word that is all suffix. Such words have nothing in common. */
    if (stem->len == 0)
        ms_fold(word, len, stem, NULL);
    return (struct ms_stem){.language = language, .text = stem->str, .len = stem->len};
}
