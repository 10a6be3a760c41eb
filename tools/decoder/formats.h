/* Which members of a document's ZIP archive hold text, and how each is read. */
#pragma once

#include "xml_text.h"

/* The context of all rules. */
struct document {
    GString *text;
    GString *strings; /* a workbook's shared strings, each with a NUL after it */
    GArray *starts;   /* of guint: where each of them starts */
    size_t cell_start;
    char cell_type; /* 's' for a shared string, 'n' for a number, or 0 */
};

/* NULL for a member with no text to show. It writes to document->text. */
const struct xml_rules *rules_for_text(const char *member);
/* The same for the member that must be read before all others. It writes to document->strings. */
const struct xml_rules *rules_for_strings(const char *member);
