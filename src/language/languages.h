/* The configured languages, each with what its filters give it: stems, stopwords, both or none. */
#pragma once

#include <glib.h>

#include "language/detector.h"
#include "language/stemmer.h"
#include "language/stopwords.h"

#define MS_LANGUAGES_MAX 64

/* The two-letter code for an ISO 639 code or an English name in any letter case, or else the name
 * under which libstemmer knows the language. NULL if it is none. The caller frees it. */
char *ms_language_code(const char *name);

/* MS_INVALID unless all are "lowercase", "stopwords" or "snowball". The list ends with NULL. */
enum ms_status ms_language_check_filters(char *const *filters, struct ms_error *err);
bool ms_language_has_filter(char *const *filters, const char *name);

struct ms_language_settings {
    char *const *codes; /* from ms_language_code(); at least one */
    char *const *filters;
    GHashTable *overrides; /* from a code to the filters that it has instead; may be NULL */
    struct ms_detection_limits detection;
};

struct ms_languages;

/* On MS_OK the caller owns *languages_r, which borrows nothing. */
enum ms_status ms_languages_new(const struct ms_language_settings *settings,
                                struct ms_languages **languages_r, struct ms_error *err);
void ms_languages_free(struct ms_languages **languages);

uint32_t ms_languages_count(const struct ms_languages *languages);
/* The codes of those that have stems, as ms_stemmer_new() takes them. */
const char *const *ms_languages_stemmed(const struct ms_languages *languages);
/* NULL if the language drops no words. */
const struct ms_stopwords *ms_languages_stopwords(const struct ms_languages *languages,
                                                  uint32_t language);
bool ms_languages_have_stopwords(const struct ms_languages *languages);

/* The language whose stopwords apply to a text. Detects only if there is a choice. */
uint32_t ms_languages_choose(struct ms_languages *languages, const char *text, size_t len);

/* Loads the models that tell the languages apart, unless that is done or there is only one. */
enum ms_status ms_languages_start_detector(struct ms_languages *languages, struct ms_error *err);
/* The language of a text; the first if the detector was not started. */
uint32_t ms_languages_detect(struct ms_languages *languages, const char *text, size_t len);

/* Appends all that decides which stopwords a text loses. */
void ms_languages_describe_stopwords(const struct ms_languages *languages, GString *out);
