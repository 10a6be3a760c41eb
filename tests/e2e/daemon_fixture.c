#include "e2e/daemon_fixture.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/scope.h"

const char *const test_engines[TEST_ENGINE_COUNT] = {"flatcurve", "lmdb"};

const char *test_engine_line(const char *engine)
{
    return test_keep(g_strdup_printf("  fts_engine: %s\n", engine));
}

struct test_daemon test_daemon_configure(const char *extra_config)
{
    struct test_daemon daemon = {
        .config_path = test_path("mailseek.yaml"),
        .socket_path = test_path("run/sock"),
        .address = test_keep(g_strconcat("unix:", test_path("run/sock"), nullptr)),
        .log_path = test_path("daemon.log"),
    };
    const char *extra = extra_config != nullptr ? extra_config : "";
    g_autofree char *config = g_strdup_printf(
        "fts:\n"
        "  fts_listen: %s\n"
        "  fts_mail_location: maildir:%s\n"
        "  fts_state_dir: %s\n"
        "%s%s",
        daemon.address, test_maildir("%u"), test_path("state"),
        strstr(extra, "fts_engine:") == nullptr ? "  fts_engine: flatcurve\n" : "", extra);
    test_write(daemon.config_path, config, -1);
    return daemon;
}

static int try_connect(const struct test_daemon *daemon)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, daemon->socket_path, sizeof address.sun_path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_ge(fd, 0);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        ms_close_fd(&fd);
    return fd;
}

static bool is_listening(const struct test_daemon *daemon)
{
    if (waitpid(daemon->pid, nullptr, WNOHANG) != 0)
        ck_abort_msg("the daemon did not start: %.2000s", test_daemon_log(daemon));
    MS_AUTO_FD int fd = try_connect(daemon);
    return fd >= 0;
}

static void set_up_child(void *)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void test_daemon_run(struct test_daemon *daemon)
{
    MS_AUTO_FD int log_fd = open(daemon->log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    ck_assert_int_ge(log_fd, 0);
    const char *argv[] = {TEST_DAEMON_PROGRAM, "-c", daemon->config_path, nullptr};
    g_autoptr(GError) error = nullptr;
    if (!g_spawn_async_with_fds(nullptr, (char **)argv, nullptr, G_SPAWN_DO_NOT_REAP_CHILD,
                                set_up_child, nullptr, &daemon->pid, -1, log_fd, log_fd, &error))
        ck_abort_msg("%s", error->message);
    wait_until(is_listening(daemon));
    ck_assert_str_eq(test_daemon_ask(daemon, "VERSION\t1"), "VERSION\t1\tOK");
}

struct test_daemon test_daemon_start(const char *extra_config)
{
    struct test_daemon daemon = test_daemon_configure(extra_config);
    test_daemon_run(&daemon);
    return daemon;
}

static int end_with(struct test_daemon *daemon, int signal_number)
{
    int status;
    ck_assert_int_gt(daemon->pid, 0);
    ck_assert_int_eq(kill(daemon->pid, signal_number), 0);
    ck_assert_int_eq(waitpid(daemon->pid, &status, 0), daemon->pid);
    daemon->pid = 0;
    return status;
}

void test_daemon_stop(struct test_daemon *daemon)
{
    int status = end_with(daemon, SIGTERM);
    g_autofree char *log = test_daemon_log(daemon);
    const char *report = strstr(log, "Sanitizer");
    if (report == nullptr)
        report = strstr(log, "runtime error");
    ck_assert_msg(report == nullptr, "%.3000s", report);
    ck_assert_msg(status == 0, "wait status %#x: %.3000s", status, log);
}

void test_daemon_kill(struct test_daemon *daemon)
{
    end_with(daemon, SIGKILL);
}

char *test_daemon_log(const struct test_daemon *daemon)
{
    char *log;
    ck_assert(g_file_get_contents(daemon->log_path, &log, nullptr, nullptr));
    return log;
}

uint32_t test_daemon_checkpoint(const struct test_daemon *daemon, const char *user,
                                const char *folder)
{
    const char *reply = test_daemon_ask(daemon, "STATUS\t%s\t%s\t\t0", user, folder);
    ck_assert_msg(g_str_has_prefix(reply, "OK\t"), "STATUS: %s", reply);
    return (uint32_t)strtoul(reply + strlen("OK\t"), nullptr, 10);
}

void test_daemon_wait_indexed(const struct test_daemon *daemon, const char *user,
                              const char *folder, uint32_t uid)
{
    wait_until(test_daemon_checkpoint(daemon, user, folder) >= uid);
}

void test_daemon_index(const struct test_daemon *daemon, const char *user, const char *folder,
                       uint32_t uid)
{
    ck_assert_str_eq(test_daemon_ask(daemon, "INDEX\t%s\t%s\t\t0\t%u\t0", user, folder, uid), "OK");
    test_daemon_wait_indexed(daemon, user, folder, uid);
}

const char *test_daemon_ask(const struct test_daemon *daemon, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *request = g_strdup_vprintf(format, args);
    va_end(args);
    MS_AUTO_FD int fd = test_daemon_connect(daemon);
    test_send(fd, "%s\n", request);
    const char *reply = test_receive(fd);
    ck_assert_msg(reply != nullptr, "no reply to %.200s", request);
    return reply;
}

int test_daemon_connect(const struct test_daemon *daemon)
{
    int fd = try_connect(daemon);
    ck_assert_int_ge(fd, 0);
    return fd;
}

void test_send(int fd, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    assert_ok(ms_write_all(fd, text, strlen(text), "socket", &err));
}

const char *test_receive(int fd)
{
    g_autoptr(GString) line = g_string_new(nullptr);
    for (;;) {
        /* Peeks first, to leave the next line in the socket. */
        char chunk[4096];
        ssize_t len = recv(fd, chunk, sizeof chunk, MSG_PEEK);
        if (len <= 0) {
            ck_assert_msg(line->len == 0, "the reply was cut short: %.200s", line->str);
            return nullptr;
        }
        const char *end = memchr(chunk, '\n', (size_t)len);
        if (end != nullptr)
            len = end - chunk + 1;
        ck_assert_int_eq(read(fd, chunk, (size_t)len), len);
        g_string_append_len(line, chunk, end != nullptr ? len - 1 : len);
        if (end != nullptr)
            return g_intern_string(line->str);
    }
}
