/* A real daemon and a client that pushes to it. Strings last until the test ends. */
#pragma once

#include "client/mock.h"
#include "e2e/daemon_control.h"

#define GUID_A "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define GUID_B "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"
#define BOX(name, guid, uidvalidity) (&(struct mailseek_mailbox){(name), (guid), (uidvalidity)})
#define FRUIT BOX("Fruit", GUID_A, 7)
#define QUINCE "Subject: Fruit\r\n\r\nA ripe quince.\r\n"

extern struct test_daemon server;
extern struct mailseek *client;

enum store {
    PUSHED_ONLY,
    WITH_MAILDIR,
};

int engine_count(void);
/* `engine` is an index into ms_engine_drivers. */
void pusher_start(int engine, enum store store, const char *extra_config);
void pusher_stop(void);
/* Changes a text in the config file. */
void pusher_reconfigure(const char *from, const char *to);

void push(const struct mailseek_mailbox *box, uint32_t uid, const char *message);
/* The definite matches of "quince", as "1:3,5". */
const char *matches(const struct mailseek_mailbox *box);
uint32_t checkpoint(const struct mailseek_mailbox *box);
/* The user's folders with their numbers of indexed messages, as "Fruit=2 Trash=0 ". */
const char *folders(void);
/* The fields of a DECLARE for FRUIT in; its reply from "checkpoint=" on out. */
const char *declare(const char *fields);
/* The user's index directory. */
const char *index_dir(void);

/* A decoder's socket that has the kernel stop the daemon the moment that a worker connects, which
 * is in the middle of a message that has an attachment. */
#define WITH_ATTACHMENT                                                               \
    "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nquince\n--b\nContent-Type: " \
    "application/pdf\n\n%PDF-1.4\n--b--\n"
/* Starts a daemon that has the trap, and one index worker. The caller closes the trap. */
int pusher_start_with_trap(int engine, enum store store);
/* Waits for that, lets all go on but the worker, and returns it. */
pid_t trapped_worker(int trap);
