/* The distinct terms of a batch, numbered from 0 in order of arrival. It allocates nothing for a
 * term that it has seen, which is nearly every token. A term is not empty and holds no NUL. */
#pragma once

#include "engine/vocabulary.h"
#include "language/tokens.h"

struct ms_term_table;

struct ms_term_table *ms_term_table_new(void);
void ms_term_table_free(struct ms_term_table **table);

/* The term's number. A new term is copied, and its number is the count before the call. */
uint32_t ms_term_table_intern(struct ms_term_table *table, const char *text, size_t len);
/* The same for many, and several times faster. The tokens lie in a text that ends at `end`. */
void ms_term_table_intern_tokens(struct ms_term_table *table, const struct ms_token *tokens,
                                 size_t count, const char *end, uint32_t *numbers);

uint32_t ms_term_table_count(const struct ms_term_table *table);
/* The memory that the terms' texts take. */
size_t ms_term_table_bytes(const struct ms_term_table *table);

/* The term, with its number as the ordinal. Its text lasts until the next term is added. */
struct ms_word ms_term_table_get(const struct ms_term_table *table, uint32_t number);
/* Has the processor fetch a term that will soon be asked for. */
void ms_term_table_announce(const struct ms_term_table *table, uint32_t number);

/* All numbers, in the byte order of their terms. The caller frees the array. */
uint32_t *ms_term_table_sort(const struct ms_term_table *table);
