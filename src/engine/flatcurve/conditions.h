/* A search value as conditions on terms, all of which a matching message meets. */
#pragma once

#include "engine/vocabulary.h"
#include "query/query.h"

struct ms_condition {
    struct ms_pattern pattern;
    uint32_t where;      /* a mask of MS_IN_ values */
    uint32_t follower;   /* a bit that the wdf must have as well, or 0 */
    bool listed;         /* else the pattern is a term that no vocabulary has */
    bool only_narrows;   /* the messages that meet it will be scanned */
    const GArray *stems; /* a word with one of these will do as well; may be NULL */
};

struct ms_conditions {
    GArray *list;      /* of struct ms_condition, those likely to be rarest first; not empty */
    bool sufficient;   /* a message that meets them all matches */
    char *header_term; /* owned, for the condition that the header is present */
};

/* Borrows from the value. The caller clears the result. */
struct ms_conditions ms_conditions_of(const struct ms_value *value);
void ms_conditions_clear(struct ms_conditions *conditions);
