/* A Dovecot with the plugin, and the daemon behind it. A call that cannot do its job fails the
 * test.
 *
 * Dovecot's scan knows no stems, so STEM_KEY finds MAIL_WITH_STEM only if the index answers. */
#pragma once

#include "base/scope.h"
#include "dovecot/imap_client.h"

#define MAIL_WITH_STEM "Subject: Parcels\r\n\r\nThree deliveries are due.\r\n"
#define MAIL_WITH_WORD "Subject: Parcel\r\n\r\nOne delivery is due.\r\n"
#define MAIL_WITHOUT "Subject: Lunch\r\n\r\nSoup at noon.\r\n"
#define STEM_KEY "BODY delivery"

#define AUTO_IMAP MS_AUTO(test_imap_close)

struct setup {
    const char *storage;
    const char *engine;        /* "lmdb" by default */
    const char *daemon_config; /* lines of its fts section */
    const char *plugins;       /* besides fts and ours */
    const char *settings;      /* lines that 2.3 has in its plugin section, and 2.4 at the top */
    const char *extra_config;  /* lines of dovecot.conf */
    bool uid_per_user;
    bool by_tcp;
};

extern struct test_daemon mailseekd;
extern struct test_dovecot dovecot;
extern const char *daemon_address; /* as the plugin has it */

void start(struct setup setup);
/* Starts Dovecot anew, on the same mail and daemon. */
void restart_dovecot(struct setup setup);
/* Dovecot may have logged no error. */
void finish(void);
void finish_despite_errors(void);

/* Chooses by Dovecot's version. */
const char *by_version(const char *for_2_3, const char *for_2_4);
/* A session of TEST_USER's. */
struct test_imap *open_folder(const char *name);
void deliver(const char *message);

/* What the daemon itself finds in all the user's folders, as "INBOX=1:3 Sent=2", by name. A folder
 * that it has and that holds no match shows as "Sent=". */
const char *daemon_finds(const char *user, const char *query);
/* Stops the daemon, removes its indexes, and starts it again. */
void lose_indexes(void);
