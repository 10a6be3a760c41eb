/* The flags in the names of a Maildir's files. Capital letters are IMAP's flags, and small ones
 * stand for the keywords that Dovecot lists in a file. */
#pragma once

#include "source/maildir_files.h"

#define MS_KEYWORDS_NAME "dovecot-keywords"

/* A new table with the flags that `flags`, which may be NULL, has for those UIDs. */
GHashTable *ms_maildir_flags_of(GHashTable *flags, const struct ms_uids *uids);

/* Adds the flags that the files of `records`, in UID order, had at the last scan. The file of
 * keywords is at `keywords_path` beneath `root`, and may be missing. */
enum ms_status ms_maildir_flags_add(GHashTable *flags, const struct ms_maildir_files *files,
                                    const GArray *records, const struct ms_root *root,
                                    const char *keywords_path, struct ms_error *err);
