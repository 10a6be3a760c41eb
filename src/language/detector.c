#include "language/detector.h"

#include <sys/mman.h>
#include <textcat.h>

#include "base/scope.h"
#include "language/characters.h"

enum {
    RETRY_FACTOR = 4
};

struct ms_detector {
    void *textcat; /* NULL if none of the languages has a model */
    struct ms_detection_limits limits;
};

static const char *model_of(const char *code)
{
    static const char *const models[][2] = {
        {"ha", "ha-NG"},
        {"no", "nb"},
        {"sr", "sr-Cyrl"},
        {"zh", "zh-Hans"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        if (strcmp(models[i][0], code) == 0)
            return models[i][1];
    }
    return code;
}

/* Lines of "FILE NAME". A model's name is its index, so that an answer needs no lookup. */
static GString *list_models(const char *const *codes)
{
    GString *list = g_string_new(nullptr);
    for (size_t i = 0; codes[i] != nullptr; i++) {
        g_autofree char *path = g_strdup_printf(MS_TEXTCAT_DIR "/%s.lm", model_of(codes[i]));
        if (access(path, R_OK) == 0)
            g_string_append_printf(list, "%s.lm %zu\n", model_of(codes[i]), i);
    }
    return list;
}

/* The library takes its list from a file only. */
static enum ms_status load_models(const GString *list, void **textcat_r, struct ms_error *err)
{
    MS_AUTO_FD int fd = memfd_create("language models", MFD_CLOEXEC);
    if (fd < 0 || write(fd, list->str, list->len) != (ssize_t)list->len)
        return ms_fail_errno(err, "list the language models");
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    *textcat_r = special_textcat_Init(path, MS_TEXTCAT_DIR "/");
    if (*textcat_r == nullptr)
        return ms_fail(err, MS_FAILED, "cannot load the language models in " MS_TEXTCAT_DIR);
    return MS_OK;
}

enum ms_status ms_detector_new(const char *const *codes, struct ms_detection_limits limits,
                               struct ms_detector **detector_r, struct ms_error *err)
{
    if (access(MS_TEXTCAT_DIR, R_OK | X_OK) < 0)
        return ms_fail_errno(err, "language detection needs libexttextcat's data in %s",
                             MS_TEXTCAT_DIR);
    g_autoptr(GString) list = list_models(codes);
    void *textcat = nullptr;
    if (list->len > 0)
        MS_TRY(load_models(list, &textcat, err));
    *detector_r = g_new(struct ms_detector, 1);
    **detector_r = (struct ms_detector){textcat, limits};
    return MS_OK;
}

void ms_detector_free(struct ms_detector **detector)
{
    if (*detector == nullptr)
        return;
    g_clear_pointer(&(*detector)->textcat, textcat_Done);
    g_clear_pointer(detector, g_free);
}

static bool has_letters(const char *text, size_t len, uint32_t count)
{
    for (const char *end = text + len; text < end && count > 0;) {
        enum ms_character_class class = ms_character_class(ms_character_read(&text, end));
        count -= class == MS_CHARACTER_LETTER || class == MS_CHARACTER_GLYPH;
    }
    return count == 0;
}

/* Sets the likeliest language of the start of the text, if any is. Returns whether it is clear. */
static bool judge(struct ms_detector *detector, const char *text, size_t len, uint64_t sample_bytes,
                  uint32_t *language_r)
{
    /* The library reads up to a NUL, whatever length it is given. */
    g_autofree char *sample = g_strndup(text, MIN(len, sample_bytes));
    const char *end;
    g_utf8_validate(sample, -1, &end);
    size_t size = (size_t)(end - sample);
    sample[size] = '\0';
    if (!has_letters(sample, size, detector->limits.min_runes))
        return false;

    /* "[1]", "[1][0]" for a close call, or a word for no answer. */
    const char *answer = textcat_Classify(detector->textcat, sample, size);
    if (answer[0] != '[')
        return false;
    *language_r = (uint32_t)g_ascii_strtoull(answer + 1, nullptr, 10);
    return strchr(answer + 1, '[') == nullptr;
}

uint32_t ms_detector_detect(struct ms_detector *detector, const char *text, size_t len)
{
    uint64_t sample_bytes = detector->limits.sample_bytes;
    uint32_t language = 0;
    if (detector->textcat != nullptr && !judge(detector, text, len, sample_bytes, &language) &&
        len > sample_bytes)
        judge(detector, text, len, sample_bytes * RETRY_FACTOR, &language);
    return language;
}
