/* Where a value is in a message, for a person. Whether it matches is for the scan to say. */
#pragma once

#include "language/document.h"
#include "query/query.h"

enum ms_finding_kind {
    MS_FINDING_NONE,
    MS_FINDING_LITERAL,
    MS_FINDING_STEM,
    MS_FINDING_ELSEWHERE, /* no match, but a field that is not searched holds the text */
    MS_FINDING_INSIDE,    /* no match, as the text is inside a word and the value was narrowed */
};

/* All text is folded. The strings are NULL where they do not apply. */
struct ms_finding {
    enum ms_finding_kind kind;
    char *field;   /* as ms_field_label() gives it */
    char *excerpt; /* a line's worth around the place */
    char *word;    /* of the message, which shares `stem` with the value */
    char *stem;
};

/* `value` is a node of MS_QUERY_VALUE. The caller clears the finding. */
struct ms_finding ms_explain_value(const struct ms_query *value, const struct ms_document *document,
                                   struct ms_stemmer *stemmer);
void ms_finding_clear(struct ms_finding *finding);

/* "body", "header", or "part" for what else a part or an enclosed message has. */
const char *ms_field_kind_name(enum ms_field_kind kind);
/* That, and a header's name: "header subject". The caller frees it. */
char *ms_field_label(const struct ms_fields *fields, const struct ms_field *field);
