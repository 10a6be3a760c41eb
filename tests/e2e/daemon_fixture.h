/* A real mailseekd on scratch Maildirs, and raw sockets to it. Everything lives in the running
 * test's scratch directory; a call that cannot do its job fails the test. */
#pragma once

#include <sys/types.h>

#include "support/maildir.h"

#define TEST_DAEMON_PROGRAM (TEST_BINARY_DIR "/bin/mailseekd")

#define TEST_ENGINE_COUNT 2
extern const char *const test_engines[TEST_ENGINE_COUNT];
/* The line of an extra config that picks the engine, which is otherwise flatcurve. */
const char *test_engine_line(const char *engine);

/* The strings last until the test ends. */
struct test_daemon {
    pid_t pid; /* the supervisor, or 0 while it is not running */
    const char *config_path;
    const char *socket_path;
    const char *address; /* "unix:" and the socket's path */
    const char *log_path;
};

/* Writes the config and starts nothing. `extra_config` is NULL, or further lines of its `fts:`
 * section, each indented by two spaces. */
struct test_daemon test_daemon_configure(const char *extra_config);
/* Starts the daemon, or starts it again, and waits until it answers. It leads a process group
 * of its own, and dies with the test. */
void test_daemon_run(struct test_daemon *daemon);
/* Both of the above. */
struct test_daemon test_daemon_start(const char *extra_config);

/* SIGTERM. The daemon must exit with 0, and no sanitizer may have reported on any process. */
void test_daemon_stop(struct test_daemon *daemon);
/* SIGKILL to the supervisor. */
void test_daemon_kill(struct test_daemon *daemon);

/* What the daemon has logged so far. The caller frees it. */
char *test_daemon_log(const struct test_daemon *daemon);

/* Sends INDEX and waits as below. */
void test_daemon_index(const struct test_daemon *daemon, const char *user, const char *folder,
                       uint32_t uid);
/* Waits until the folder's checkpoint has reached the UID. */
void test_daemon_wait_indexed(const struct test_daemon *daemon, const char *user,
                              const char *folder, uint32_t uid);
uint32_t test_daemon_checkpoint(const struct test_daemon *daemon, const char *user,
                                const char *folder);

/* One request on a connection of its own. Neither line has its LF. The reply lasts until the
 * test ends. */
const char *test_daemon_ask(const struct test_daemon *daemon, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* A blocking socket, which the caller closes. */
int test_daemon_connect(const struct test_daemon *daemon);
/* Sends the text as it is. */
void test_send(int fd, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The next line without its LF, which lasts until the test ends; NULL at the end of input. */
const char *test_receive(int fd);

/* Polls the condition, and fails the test if it stays false for a minute. */
#define wait_until(condition)                                                          \
    for (gint64 deadline_ = g_get_monotonic_time() + G_TIME_SPAN_MINUTE; !(condition); \
         g_usleep(2 * G_TIME_SPAN_MILLISECOND))                                        \
    ck_assert_msg(g_get_monotonic_time() < deadline_, "never true: %s", #condition)
