#include "dovecot/dovecot_fixture.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "base/scope.h"
#include "dovecot/dovecot_config.h"
#include "support/yarilo.h"

/* The caller frees the command line. */
static char **command(const struct test_dovecot *dovecot, const char *launcher, const char *program,
                      const char *arguments)
{
    const char *root = test_dovecot_root();
    g_autofree char *quoted_root = g_shell_quote(root);
    g_autofree char *line = g_strdup_printf(
        "%s %s %s%s -c '%s' %s", root[0] != '\0' ? "/usr/sbin/chroot" : "",
        root[0] != '\0' ? quoted_root : "", launcher, program, dovecot->config_path, arguments);
    char **argv;
    ck_assert(g_shell_parse_argv(line, nullptr, &argv, nullptr));
    return argv;
}

/* Returns -1 if nothing listens yet. */
static int connect_lmtp(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, test_path("dovecot/run/lmtp"), sizeof address.sun_path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        ms_close_fd(&fd);
    return fd;
}

const char *test_dovecot_log(const struct test_dovecot *dovecot)
{
    char *log;
    ck_assert(g_file_get_contents(dovecot->log_path, &log, nullptr, nullptr));
    return test_keep(log);
}

/* The master writes its pid once all sockets listen. */
static bool is_listening(const struct test_dovecot *dovecot)
{
    if (waitpid(dovecot->pid, nullptr, WNOHANG) != 0)
        ck_abort_msg("Dovecot did not start: %.2000s", test_dovecot_log(dovecot));
    return g_file_test(test_path("dovecot/run/master.pid"), G_FILE_TEST_EXISTS);
}

static void set_up_child(void *)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

struct test_dovecot test_dovecot_start(struct test_dovecot_options options)
{
    struct test_dovecot dovecot = {
        .options = options,
        .imap_port = test_reserve_port(),
        .config_path = test_path("dovecot/dovecot.conf"),
        .log_path = test_path("dovecot.log"),
    };
    test_dovecot_configure(&dovecot);
    unlink(test_path("dovecot/run/master.pid"));

    MS_AUTO_FD int log_fd = open(dovecot.log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    ck_assert_int_ge(log_fd, 0);
    g_auto(GStrv) argv = command(&dovecot, "", "/usr/sbin/dovecot", "-F");
    g_autoptr(GError) error = nullptr;
    if (!g_spawn_async_with_fds(nullptr, argv, nullptr, G_SPAWN_DO_NOT_REAP_CHILD, set_up_child,
                                nullptr, &dovecot.pid, -1, log_fd, log_fd, &error))
        ck_abort_msg("%s", error->message);
    wait_until(is_listening(&dovecot));
    return dovecot;
}

static void assert_no_crash(const char *output)
{
    const char *signs[] = {"Panic: ", "killed with signal", "Sanitizer", "runtime error"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        const char *report = strstr(output, signs[i]);
        ck_assert_msg(report == nullptr, "%.3000s", report);
    }
}

void test_dovecot_stop(struct test_dovecot *dovecot)
{
    ck_assert_int_gt(dovecot->pid, 0);
    assert_no_crash(test_dovecot_log(dovecot));
    /* An orderly stop takes a second or more. */
    ck_assert_int_eq(kill(-dovecot->pid, SIGKILL), 0);
    ck_assert_int_eq(waitpid(dovecot->pid, nullptr, 0), dovecot->pid);
    dovecot->pid = 0;
}

static void expect_reply(const struct test_dovecot *dovecot, int fd, const char *code)
{
    const char *line;
    do
        line = test_receive(fd);
    while (line != nullptr && strlen(line) > 3 && line[3] == '-');
    ck_assert_msg(line != nullptr && g_str_has_prefix(line, code), "LMTP: %s\n%.2000s", line,
                  test_dovecot_log(dovecot));
}

static const char *as_lmtp_data(const char *message)
{
    GString *data = g_string_new(nullptr);
    for (const char *line = message; *line != '\0';) {
        const char *end = strchrnul(line, '\n');
        bool has_cr = *end == '\n' && end > line && end[-1] == '\r';
        g_string_append(data, *line == '.' ? "." : "");
        g_string_append_len(data, line, end - line - has_cr);
        g_string_append(data, "\r\n");
        line = end + (*end == '\n');
    }
    return test_keep(g_string_free(data, FALSE));
}

void test_dovecot_deliver(const struct test_dovecot *dovecot, const char *user, const char *message)
{
    MS_AUTO_FD int fd = connect_lmtp();
    ck_assert_int_ge(fd, 0);
    expect_reply(dovecot, fd, "220");
    test_send(fd, "LHLO example.org\r\n");
    expect_reply(dovecot, fd, "250");
    test_send(fd, "MAIL FROM:<>\r\nRCPT TO:<%s>\r\nDATA\r\n", user);
    expect_reply(dovecot, fd, "250");
    expect_reply(dovecot, fd, "250");
    expect_reply(dovecot, fd, "354");
    test_send(fd, "%s.\r\nQUIT\r\n", as_lmtp_data(message));
    expect_reply(dovecot, fd, "250");
    expect_reply(dovecot, fd, "221");
}

static const char *run_doveadm(const struct test_dovecot *dovecot, const char *arguments,
                               bool should_succeed)
{
    g_auto(GStrv) argv =
        command(dovecot, test_dovecot_launcher(dovecot), "/usr/bin/doveadm", arguments);
    g_autofree char *printed = nullptr;
    g_autofree char *errors = nullptr;
    int status;
    ck_assert(g_spawn_sync(nullptr, argv, nullptr, 0, nullptr, nullptr, &printed, &errors, &status,
                           nullptr));
    const char *output = test_keep(g_strconcat(printed, errors, nullptr));
    assert_no_crash(output);
    ck_assert_msg(WIFEXITED(status) && (status == 0) == should_succeed,
                  "doveadm %s: wait status %#x: %.2000s", arguments, status, output);
    return output;
}

const char *test_doveadm(const struct test_dovecot *dovecot, const char *arguments)
{
    return run_doveadm(dovecot, arguments, true);
}

const char *test_doveadm_fails(const struct test_dovecot *dovecot, const char *arguments)
{
    return run_doveadm(dovecot, arguments, false);
}
