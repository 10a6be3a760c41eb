/* A cluster is decomposed by NFKC_Casefold, our rules are applied, and it is composed again. */
#include "language/cluster.h"

#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/uscript.h>
#include <unicode/ustring.h>

#include "language/characters.h"

enum {
    COMBINING_DOT_ABOVE = 0x0307,
    COMBINING_DIAERESIS = 0x0308,
    CYRILLIC_IE = 0x0435,

    /* In UTF-16 units: */
    MAPPING_UNITS = 32, /* the most that ICU maps one character to */
    FLUSH_UNITS = 64,   /* far past the start of a cluster, where characters compose */
    BUFFER_UNITS = FLUSH_UNITS + 2 * (1 + MS_CLUSTER_MAX_MARKS),
};

/* Latin letters that Unicode does not take apart. */
static const struct {
    UChar32 code;
    const char *plain;
} plain_letters[] = {
    {u'æ', "ae"}, {u'ø', "o"}, {u'đ', "d"}, {u'ħ', "h"}, {u'ı', "i"}, {u'ł', "l"}, {u'œ', "oe"},
    {u'ŧ', "t"},  {u'ƀ', "b"}, {u'ƶ', "z"}, {u'ǥ', "g"}, {u'ɨ', "i"}, {u'ʉ', "u"},
};

struct cluster {
    enum ms_accents accents;
    bool has_accents;
    UChar32 base;   /* the last character that is no combining mark */
    unsigned marks; /* kept since then */
    UChar *units;   /* BUFFER_UNITS of decomposed text that is not yet in `out` */
    int32_t len;
    GString *out;
};

/* ICU's data is linked in and our buffers fit, so it fails only when memory runs out. */
static void require_success(UErrorCode status)
{
    if (U_FAILURE(status))
        g_error("ICU failed: %s", u_errorName(status));
}

static const UNormalizer2 *case_folder(void)
{
    UErrorCode status = U_ZERO_ERROR;
    const UNormalizer2 *folder = unorm2_getNFKCCasefoldInstance(&status);
    require_success(status);
    return folder;
}

bool ms_cluster_continues(gunichar code)
{
    return !unorm2_hasBoundaryBefore(case_folder(), (UChar32)code);
}

static void flush(struct cluster *cluster)
{
    UErrorCode status = U_ZERO_ERROR;
    UChar composed[BUFFER_UNITS];
    int32_t len = unorm2_normalize(unorm2_getNFCInstance(&status), cluster->units, cluster->len,
                                   composed, BUFFER_UNITS, &status);
    char utf8[3 * BUFFER_UNITS];
    u_strToUTF8WithSub(utf8, sizeof utf8, &len, composed, len, 0xfffd, nullptr, &status);
    require_success(status);
    g_string_append_len(cluster->out, utf8, len);
    cluster->len = 0;
}

static void put(struct cluster *cluster, UChar32 code)
{
    U16_APPEND_UNSAFE(cluster->units, cluster->len, code);
}

static bool is_accent(UChar32 base, UChar32 mark)
{
    UErrorCode status = U_ZERO_ERROR;
    UScriptCode script = uscript_getScript(base, &status);
    return script == USCRIPT_LATIN || script == USCRIPT_GREEK ||
           (base == CYRILLIC_IE && mark == COMBINING_DIAERESIS);
}

static void add_mark(struct cluster *cluster, UChar32 mark)
{
    /* What case folding leaves of the Turkish İ. Its stemmer expects a plain i. */
    if (cluster->base == 'i' && mark == COMBINING_DOT_ABOVE)
        return;
    if (is_accent(cluster->base, mark)) {
        cluster->has_accents = true;
        if (cluster->accents == MS_ACCENTS_DROP)
            return;
    }
    if (cluster->marks < MS_CLUSTER_MAX_MARKS) {
        cluster->marks++;
        put(cluster, mark);
    }
}

static const char *plain_form(UChar32 code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(plain_letters); i++) {
        if (plain_letters[i].code == code)
            return plain_letters[i].plain;
    }
    return nullptr;
}

static void add_base(struct cluster *cluster, UChar32 base)
{
    if (cluster->len >= FLUSH_UNITS)
        flush(cluster);
    cluster->base = base;
    cluster->marks = 0;

    const char *plain = plain_form(base);
    cluster->has_accents |= plain != nullptr;
    if (plain != nullptr && cluster->accents == MS_ACCENTS_DROP) {
        for (; *plain != '\0'; plain++)
            put(cluster, *plain);
    } else {
        put(cluster, u_isUWhiteSpace(base) || u_charType(base) == U_CONTROL_CHAR ? ' ' : base);
    }
}

static void add_decomposed(struct cluster *cluster, UChar32 code)
{
    if (u_getCombiningClass(code) != 0)
        add_mark(cluster, code);
    else
        add_base(cluster, code);
}

static void add_character(struct cluster *cluster, UChar32 code)
{
    UErrorCode status = U_ZERO_ERROR;
    UChar mapping[MAPPING_UNITS];
    int32_t len = unorm2_getDecomposition(case_folder(), code, mapping, MAPPING_UNITS, &status);
    require_success(status);
    if (len < 0)
        add_decomposed(cluster, code);
    for (int32_t at = 0; at < len;) {
        U16_NEXT_UNSAFE(mapping, at, code);
        add_decomposed(cluster, code);
    }
}

bool ms_cluster_fold(const char *text, const char *end, enum ms_accents accents, GString *out)
{
    UChar units[BUFFER_UNITS];
    struct cluster cluster = {.accents = accents, .units = units, .out = out};
    while (text < end)
        add_character(&cluster, (UChar32)ms_character_read(&text, end));
    flush(&cluster);
    return cluster.has_accents;
}
