/* The files that a test's Dovecot starts from. Private to the fixture. */
#pragma once

#include "dovecot/dovecot_fixture.h"

/* The tree that Dovecot runs in, or "" for the system's own. */
const char *test_dovecot_root(void);
/* The start of a command line that runs a program with plugins, to be split as a shell would. */
const char *test_dovecot_launcher(const struct test_dovecot *dovecot);
void test_dovecot_configure(const struct test_dovecot *dovecot);
