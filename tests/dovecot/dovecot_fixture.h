/* A real Dovecot on loopback, with imapd, lmtpd and the indexer, in the running test's scratch
 * directory. It works for root and for an ordinary user. A call that cannot do its job fails the
 * test.
 *
 * It is the system's Dovecot, unless MAILSEEK_TEST_DOVECOT_ROOT names a tree to run it in. Then
 * the scratch directory must have the same path inside and outside; tools/test-dovecot-2.4 sees
 * to that. */
#pragma once

#include "e2e/daemon_control.h"

/* Of TEST_USER and TEST_OTHER_USER. */
#define TEST_PASSWORD "secret"

struct test_dovecot_options {
    const char *storage;        /* "maildir" (the default), "sdbox", "mdbox" or "mbox" */
    const char *plugins;        /* names, parted by spaces */
    const char *extra_config;   /* last in the file, so it can override the rest */
    bool uid_per_user;          /* where the test may change its uid */
    const char *added_plugin;   /* a file, to be found beside Dovecot's own plugins */
    const char *plugin_runtime; /* a library that each process with that plugin must preload */
};

/* The strings last until the test ends. */
struct test_dovecot {
    struct test_dovecot_options options;
    pid_t pid; /* the master, or 0 while it is not running */
    unsigned imap_port;
    const char *config_path;
    const char *log_path;
};

bool test_dovecot_is_2_4(void);
/* A group that Dovecot's mail processes have, though its users do not. */
gid_t test_dovecot_access_group(void);

/* Starts it and waits until it answers. It dies with the test. Mail outlives a stop. */
struct test_dovecot test_dovecot_start(struct test_dovecot_options options);
/* No process may have crashed, and no sanitizer may have reported. */
void test_dovecot_stop(struct test_dovecot *dovecot);
const char *test_dovecot_log(const struct test_dovecot *dovecot);

/* The user's home directory, with the mail in "mail". */
const char *test_dovecot_home(const char *user);
/* Writes a file that the mail processes can read, in directories that they can write. */
void test_dovecot_write(const char *path, const char *text);

/* By LMTP, into INBOX. Dovecot adds no header but Return-Path. */
void test_dovecot_deliver(const struct test_dovecot *dovecot, const char *user,
                          const char *message);

/* Runs doveadm with arguments that are quoted as for a shell. Returns its output and errors. */
const char *test_doveadm(const struct test_dovecot *dovecot, const char *arguments);
/* The same for a command that must fail. */
const char *test_doveadm_fails(const struct test_dovecot *dovecot, const char *arguments);
