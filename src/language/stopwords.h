/* The commonest words of a language, which an index may leave out. */
#pragma once

#include <stddef.h>

struct ms_stopwords;

/* By two-letter code. NULL if the language has no list; otherwise the caller owns the result. */
struct ms_stopwords *ms_stopwords_new(const char *code);
void ms_stopwords_free(struct ms_stopwords **stopwords);

/* The codes that have a list, as text for a message. The caller frees it. */
char *ms_stopwords_codes(void);

bool ms_stopwords_contain(const struct ms_stopwords *stopwords, const char *folded, size_t len);
/* All of them, folded, ending with NULL. */
const char *const *ms_stopwords_words(const struct ms_stopwords *stopwords);
