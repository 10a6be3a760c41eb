#include "language/languages.h"

#include <unicode/uloc.h>
#include <unicode/ustring.h>

#include "base/bytes.h"
#include "base/scope.h"
#include "base/spelling.h"

struct ms_languages {
    char **codes;
    uint32_t count;
    const char *stemmed[MS_LANGUAGES_MAX + 1];
    struct ms_stopwords *stopwords[MS_LANGUAGES_MAX];
    struct ms_detection_limits detection;
    struct ms_detector *detector; /* NULL until its answer is needed */
};

static const char *const filter_names[] = {"lowercase", "stopwords", "snowball", nullptr};

static bool has_english_name(const char *code, const char *name)
{
    UChar wide[ULOC_FULLNAME_CAPACITY];
    char english[ULOC_FULLNAME_CAPACITY];
    UErrorCode status = U_ZERO_ERROR;
    int32_t len = uloc_getDisplayLanguage(code, "en", wide, G_N_ELEMENTS(wide), &status);
    u_strToUTF8(english, sizeof english, nullptr, wide, len, &status);
    return U_SUCCESS(status) && g_ascii_strcasecmp(english, name) == 0;
}

char *ms_language_code(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    const char *const *codes = uloc_getISOLanguages();
    if (*lower == '\0')
        return nullptr;
    if (strlen(lower) == 2 && g_strv_contains(codes, lower))
        return g_steal_pointer(&lower);
    for (const char *const *code = codes; *code != nullptr; code++) {
        if (strcmp(uloc_getISO3Language(*code), lower) == 0 ||
            (strlen(lower) > 3 && has_english_name(*code, lower)))
            return g_strdup(*code);
    }
    return ms_stemmer_knows(lower) ? g_steal_pointer(&lower) : nullptr;
}

bool ms_language_has_filter(char *const *filters, const char *name)
{
    for (; *filters != nullptr; filters++) {
        if (g_ascii_strcasecmp(*filters, name) == 0)
            return true;
    }
    return false;
}

enum ms_status ms_language_check_filters(char *const *filters, struct ms_error *err)
{
    for (; *filters != nullptr; filters++) {
        if (ms_language_has_filter((char *const *)filter_names, *filters))
            continue;
        const char *nearest = ms_nearest_name(*filters, filter_names);
        return ms_fail(err, MS_INVALID, "unknown filter \"%.64s\"; use %s", *filters,
                       nearest != nullptr ? nearest : "lowercase, stopwords or snowball");
    }
    return MS_OK;
}

static enum ms_status apply_filters(struct ms_languages *languages, uint32_t language,
                                    char *const *filters, struct ms_error *err)
{
    const char *code = languages->codes[language];
    if (ms_language_has_filter(filters, "snowball") && ms_stemmer_knows(code))
        languages->stemmed[g_strv_length((char **)languages->stemmed)] = code;
    if (!ms_language_has_filter(filters, "stopwords"))
        return MS_OK;
    languages->stopwords[language] = ms_stopwords_new(code);
    if (languages->stopwords[language] != nullptr)
        return MS_OK;
    g_autofree char *listed = ms_stopwords_codes();
    return ms_fail(err, MS_INVALID,
                   "there are no stopwords for \"%s\", only for %s; give it other filters in "
                   "fts_language_filters_override",
                   code, listed);
}

enum ms_status ms_languages_new(const struct ms_language_settings *settings,
                                struct ms_languages **languages_r, struct ms_error *err)
{
    MS_AUTO(ms_languages_free) struct ms_languages *languages = g_new0(struct ms_languages, 1);
    languages->codes = g_strdupv((char **)settings->codes);
    languages->count = g_strv_length(languages->codes);
    languages->detection = settings->detection;
    if (languages->count > MS_LANGUAGES_MAX)
        return ms_fail(err, MS_LIMIT, "there are more than %d languages", MS_LANGUAGES_MAX);
    for (uint32_t i = 0; i < languages->count; i++) {
        char **own = settings->overrides != nullptr
                         ? g_hash_table_lookup(settings->overrides, languages->codes[i])
                         : nullptr;
        MS_TRY(apply_filters(languages, i, own != nullptr ? own : settings->filters, err));
    }
    if (ms_languages_have_stopwords(languages))
        MS_TRY(ms_languages_start_detector(languages, err));
    *languages_r = g_steal_pointer(&languages);
    return MS_OK;
}

void ms_languages_free(struct ms_languages **languages)
{
    if (*languages == nullptr)
        return;
    for (size_t i = 0; i < MS_LANGUAGES_MAX; i++)
        ms_stopwords_free(&(*languages)->stopwords[i]);
    ms_detector_free(&(*languages)->detector);
    g_strfreev((*languages)->codes);
    g_clear_pointer(languages, g_free);
}

uint32_t ms_languages_count(const struct ms_languages *languages)
{
    return languages->count;
}

const char *const *ms_languages_stemmed(const struct ms_languages *languages)
{
    return languages->stemmed;
}

const struct ms_stopwords *ms_languages_stopwords(const struct ms_languages *languages,
                                                  uint32_t language)
{
    return languages->stopwords[language];
}

bool ms_languages_have_stopwords(const struct ms_languages *languages)
{
    for (uint32_t i = 0; i < languages->count; i++) {
        if (languages->stopwords[i] != nullptr)
            return true;
    }
    return false;
}

enum ms_status ms_languages_start_detector(struct ms_languages *languages, struct ms_error *err)
{
    if (languages->count == 1 || languages->detector != nullptr)
        return MS_OK;
    return ms_detector_new((const char *const *)languages->codes, languages->detection,
                           &languages->detector, err);
}

uint32_t ms_languages_choose(struct ms_languages *languages, const char *text, size_t len)
{
    return ms_languages_have_stopwords(languages) ? ms_languages_detect(languages, text, len) : 0;
}

uint32_t ms_languages_detect(struct ms_languages *languages, const char *text, size_t len)
{
    return languages->detector != nullptr ? ms_detector_detect(languages->detector, text, len) : 0;
}

void ms_languages_describe_stopwords(const struct ms_languages *languages, GString *out)
{
    if (!ms_languages_have_stopwords(languages))
        return;
    for (uint32_t i = 0; i < languages->count; i++) {
        ms_put_string(out, languages->codes[i]);
        if (languages->stopwords[i] == nullptr)
            continue;
        for (const char *const *word = ms_stopwords_words(languages->stopwords[i]); *word; word++)
            ms_put_string(out, *word);
    }
    if (languages->detector != nullptr) {
        ms_put_varint(out, languages->detection.sample_bytes);
        ms_put_varint(out, languages->detection.min_runes);
    }
}
