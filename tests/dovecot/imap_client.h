/* An IMAP session with a test's Dovecot, through libcurl. A call that cannot do its job fails the
 * test. Replies last until the test ends. */
#pragma once

#include "dovecot/dovecot_fixture.h"

struct test_imap;

/* The session is one connection, and so one process of Dovecot's, until it is closed. */
struct test_imap *test_imap_open(const struct test_dovecot *dovecot, const char *user);
void test_imap_close(struct test_imap **imap);

/* Runs a command that must succeed, and returns all lines of the reply. */
const char *test_imap(struct test_imap *imap, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The folder's name is ASCII. */
void test_imap_append(struct test_imap *imap, const char *folder, const char *message);
/* The UIDs in the selected folder that match, as "1:3,5". */
const char *test_imap_search(struct test_imap *imap, const char *keys);
