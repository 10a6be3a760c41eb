/* The one normal form of text and search values; docs/search.md has the rules. Folding and
 * tokenizing fill tables that belong to the process, so only one thread may do either. */
#pragma once

#include <glib.h>

/* A few ligatures grow elevenfold. Folding gives up soon after `out` has passed this size. */
constexpr size_t MS_FOLD_MAX_BYTES = 128 << 20;

/* Appends the folded form of valid UTF-8 text to `out`: NFKC case folded, without Latin and Greek
 * accents, trimmed, each run of white space or control characters as one space.
 *
 * Stemmers need the accents. If `accented` is not NULL, each word of letters that lost some is
 * appended to it as well, case folded with its accents kept, and followed by a space. */
void ms_fold(const char *text, size_t len, GString *out, GString *accented);

/* Folds a text piece by piece: `out` holds what the pieces before this one gave, and a final space
 * stays in it. The text must be cut between clusters. */
void ms_fold_piece(const char *text, size_t len, GString *out);

/* The end of the cluster that starts at `text`: one character and those that join it, such as its
 * accents. Text that is cut between clusters folds to pieces of its folded form. */
const char *ms_fold_cluster_end(const char *text, const char *end);
