/* Scratch Maildirs as Dovecot keeps them. The strings last until the test ends. */
#pragma once

#include "support/test.h"

/* Every folder that test_deliver() makes has this UIDVALIDITY. */
#define TEST_UIDVALIDITY 1700000000

/* The root of the user's Maildir++ tree. */
const char *test_maildir(const char *user);
/* The GUID that test_deliver() gives a folder. */
const char *test_folder_guid(const char *folder);
/* Stores a raw message as Dovecot would, creating the folder if need be, and tells nobody. The
 * folder is "INBOX" or an ASCII name; its UIDs must come in ascending order. Returns the file. */
const char *test_deliver(const char *user, const char *folder, uint32_t uid, const char *message);
/* Renames a delivered file so that it has these letters as its flags. Returns the new path. */
const char *test_set_flags(const char *file, const char *letters);
