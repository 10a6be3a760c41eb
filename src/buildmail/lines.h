/* Filters that work on lines. Each shrinks the text from the offset `from` on, in place. */
#pragma once

#include "buildmail/span.h"

/* Joins the soft line breaks of format=flowed (RFC 3676). A paragraph keeps the quote marks of its
 * first line. */
void ms_lines_unflow(GString *text, size_t from, bool delsp);

/* Puts one space in place of each encoded blob: three or more lines in a row that each hold 60 or
 * more base64 characters and, but for white space around them, nothing else. */
void ms_lines_drop_blobs(GString *text, size_t from);

/* Makes a header's value one line. */
void ms_lines_unfold(GString *text, size_t from);

/* Drops white space at both ends. */
void ms_lines_trim(GString *text, size_t from);
