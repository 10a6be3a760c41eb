/* The one normal form of text and search values; docs/search.md has the rules. */
#pragma once

#include <glib.h>

/* Appends the folded form of valid UTF-8 text to `out`: NFKC case folded, without Latin and Greek
 * accents, trimmed, each run of white space or control characters as one space.
 *
 * Stemmers need the accents. If `accented` is not NULL, each word of letters that lost some is
 * appended to it as well, case folded with its accents kept, and followed by a space. */
void ms_fold(const char *text, size_t len, GString *out, GString *accented);
