/* Watching and holding a test daemon's processes from outside, so that tests can fix the order of
 * events with no hook in the product and no reliance on timing. */
#pragma once

#include "e2e/daemon_fixture.h"

#define TEST_USER "user1@example.org"
#define TEST_OTHER_USER "user2@example.org"

/* Delivers UIDs 1 to `count`, each with "quince" in its body. Returns the first one's file. */
const char *test_deliver_many(const char *user, const char *folder, uint32_t count);
/* The definite matches of a SEARCH for "quince" in the folder, as "1:3,5". */
const char *test_daemon_matches(const struct test_daemon *daemon, const char *user,
                                const char *folder);
bool test_daemon_has_logged(const struct test_daemon *daemon, const char *text);

bool test_process_is_dead(pid_t pid);
/* The text of /proc/PID/status, which lasts until the test ends. */
const char *test_process_status(pid_t pid);
/* CPU time so far, in clock ticks. */
unsigned long test_process_ticks(pid_t pid);
/* Sends SIGSTOP and waits until it has taken effect. */
void test_process_hold(pid_t pid);
/* Sends SIGKILL and waits until the process is dead. */
void test_process_kill(pid_t pid);

/* Their pids, ending with 0. The caller owns the array. */
GArray *test_daemon_workers(const struct test_daemon *daemon);
/* Waits for a live worker of the role, other than `except`, that is past its start. */
pid_t test_daemon_worker(const struct test_daemon *daemon, const char *role, pid_t except);

/* Until the descriptor is closed, the kernel stops every process of the daemon at the moment that
 * one of them opens the file. */
int test_trap_set(const struct test_daemon *daemon, const char *path);
/* Waits for that, lets all go on but the one worker of the role, and returns it. */
pid_t test_trap_wait(const struct test_daemon *daemon, int trap, const char *role);
