/* The flags in the names of a Maildir's files. Capital letters are IMAP's flags, and small ones
 * stand for the keywords that Dovecot lists in a file. */
#pragma once

#include "source/maildir_files.h"

#define MS_KEYWORDS_NAME "dovecot-keywords"

/* Sets the listing's flags to those of `records` at the last scan. The file of keywords is at
 * `keywords_path` beneath `root`, and may be missing. */
enum ms_status ms_maildir_flags_list(const struct ms_maildir_files *files, const GArray *records,
                                     const struct ms_root *root, const char *keywords_path,
                                     struct ms_listing *listing, struct ms_error *err);
