/* The distinct terms of a batch, numbered from 0 in order of arrival. It allocates nothing for a
 * term that it has seen, which is nearly every token. */
#pragma once

#include "engine/vocabulary.h"

struct ms_term_table;

struct ms_term_table *ms_term_table_new(void);
void ms_term_table_free(struct ms_term_table **table);

/* The term's number. A new term is copied, and its number is the count before the call. */
uint32_t ms_term_table_intern(struct ms_term_table *table, const char *text, size_t len);

uint32_t ms_term_table_count(const struct ms_term_table *table);
/* The length of all terms together. */
size_t ms_term_table_bytes(const struct ms_term_table *table);

/* The term, with its number as the ordinal. Its text lasts until the next term is added. */
struct ms_word ms_term_table_get(const struct ms_term_table *table, uint32_t number);

/* All numbers, in the byte order of their terms. The caller frees the array. */
uint32_t *ms_term_table_sort(const struct ms_term_table *table);
