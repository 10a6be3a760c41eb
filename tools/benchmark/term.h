/* A search as a person means it, before folding, and its form in each contender's language. */
#pragma once

#include "query/query.h"

struct term {
    enum ms_query_kind kind;
    /* Of a value: */
    enum ms_search_field field;
    char *header;
    char *typed;
    /* Of the other kinds; NOT has only the left one: */
    struct term *left;
    struct term *right;
};

/* Copies both strings. `header` is NULL unless the field is MS_SEARCH_HEADER. */
struct term *term_new_value(enum ms_search_field field, const char *header, const char *typed);
/* Takes over the children. */
struct term *term_new_group(enum ms_query_kind kind, struct term *left, struct term *right);
void term_free(struct term *term);

/* The tree for the scan. It is built without the parser, which is among the things under test. */
struct ms_query *term_to_query(const struct term *term);
/* In mailseek's query language, as libmailseek writes it. The caller frees it. */
char *term_to_text(const struct term *term);
/* Appends an IMAP search key, with the values as non-synchronising literals. */
void term_to_imap(const struct term *term, GString *out);
