#include "e2e/cli_fixture.h"

#include <jansson.h>
#include <linux/capability.h>
#include <pty.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/scope.h"

#define PROGRAM TEST_BINARY_DIR "/bin/mailseek"

const char *target[6];
struct test_daemon server;

void use_mail(const char *path)
{
    const char *options[] = {"--mail", path, "--index", test_path("in:dex %%u"), nullptr};
    memcpy(target, options, sizeof options);
}

void use_daemon(const char *extra_config)
{
    server = test_daemon_start(extra_config);
    const char *options[] = {"-c", server.config_path, "-u", USER, nullptr};
    memcpy(target, options, sizeof options);
}

void use(enum mode mode)
{
    if (mode == EMBEDDED)
        use_mail(test_maildir(USER));
    else
        use_daemon(nullptr);
}

void finish(void)
{
    if (server.pid != 0)
        test_daemon_stop(&server);
}

char **command(const char *words)
{
    g_auto(GStrv) own = nullptr;
    ck_assert(g_shell_parse_argv(words, nullptr, &own, nullptr));
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add(argv, PROGRAM);
    g_strv_builder_addv(argv, target);
    g_strv_builder_addv(argv, (const char **)own);
    return g_strv_builder_end(argv);
}

struct run run_program(char **argv)
{
    g_autofree char *out = nullptr;
    g_autofree char *err = nullptr;
    int status = 0;
    ck_assert(
        g_spawn_sync(nullptr, argv, nullptr, 0, nullptr, nullptr, &out, &err, &status, nullptr));
    ck_assert_msg(WIFEXITED(status) && strstr(err, "Sanitizer") == nullptr, "%.2000s", err);
    return (struct run){WEXITSTATUS(status), g_intern_string(out), g_intern_string(err)};
}

struct run run(const char *words)
{
    g_auto(GStrv) argv = command(words);
    return run_program(argv);
}

const char *output_of(const char *words)
{
    struct run result = run(words);
    ck_assert_msg(result.status == 0, "%s: %s", words, result.err);
    return result.out;
}

void assert_refused(const char *words, int status, const char *error)
{
    struct run result = run(words);
    assert_has(result.err, error);
    ck_assert_int_eq(result.status, status);
}

const char *on_terminal(const char *words)
{
    MS_AUTO_FD int master = -1;
    MS_AUTO_FD int slave = -1;
    ck_assert_int_eq(openpty(&master, &slave, nullptr, nullptr, &(struct winsize){.ws_col = 60}),
                     0);
    g_auto(GStrv) argv = command(words);
    ck_assert(g_spawn_async_with_fds(nullptr, argv, nullptr, 0, nullptr, nullptr, nullptr, -1,
                                     slave, -1, nullptr));
    ms_close_fd(&slave);
    g_autoptr(GString) screen = g_string_new(nullptr);
    char block[512];
    for (ssize_t len; (len = read(master, block, sizeof block)) > 0;)
        g_string_append_len(screen, block, len);
    g_string_replace(screen, "\r\n", "\n", 0);
    return g_intern_string(screen->str);
}

const char *hits(const char *words)
{
    g_autofree char *all_words = g_strconcat("search --format json --sort date ", words, nullptr);
    g_auto(GStrv) lines = g_strsplit(output_of(all_words), "\n", -1);
    g_autoptr(GString) list = g_string_new(nullptr);
    for (char **line = lines; *line != nullptr && **line != '\0'; line++) {
        json_auto_t *hit = json_loads(*line, 0, nullptr);
        const char *folder = nullptr;
        int uid = 0;
        ck_assert_int_eq(json_unpack(hit, "{ss si}", "folder", &folder, "uid", &uid), 0);
        g_string_append_printf(list, "%s:%d ", folder, uid);
    }
    return g_intern_string(g_strchomp(list->str));
}

const char *deliver(const char *folder, uint32_t uid, const char *subject, const char *body)
{
    g_autofree char *message = g_strdup_printf(
        "From: Billing <billing@example.org>\nSubject: %s\nDate: 1 Apr 2025 12:%02u:00 +0000\n"
        "Content-Type: text/plain; charset=utf-8\n\n%s\n",
        subject, uid % 60, body);
    return test_deliver(USER, folder, uid, message);
}

void deliver_three(void)
{
    deliver("INBOX", 1, "Invoice", "The due date is near.");
    deliver("INBOX", 2, "Draft", "A date is due. We are migrating.");
    deliver("Archive", 3, "Report", "Nothing is due.");
}

void obey_permissions(void)
{
    if (geteuid() != 0)
        return;
    ck_assert_int_eq(prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE), 0);
    ck_assert_int_eq(prctl(PR_CAPBSET_DROP, CAP_DAC_READ_SEARCH), 0);
}
