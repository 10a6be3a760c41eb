/* "Did you mean ...?" for misspelt keys, options and folder names. */
#pragma once

/* The one of `names`, which ends with NULL, that `word` most likely stands for: it differs by
 * letter case and a few slips, or holds the word. NULL if none comes close. */
const char *ms_nearest_name(const char *word, const char *const *names);
