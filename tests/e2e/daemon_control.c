#include "e2e/daemon_control.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/file.h"

/* Fields of /proc/PID/stat, counted from the one after the name. */
enum {
    STAT_STATE = 0,
    STAT_PARENT = 1,
    STAT_USER_TICKS = 11,
    STAT_SYSTEM_TICKS = 12,
};

const char *test_deliver_many(const char *user, const char *folder, uint32_t count)
{
    const char *first = nullptr;
    for (uint32_t uid = 1; uid <= count; uid++) {
        g_autofree char *message = g_strdup_printf("Subject: Order %u\n\nOne quince.\n", uid);
        const char *path = test_deliver(user, folder, uid, message);
        first = first != nullptr ? first : path;
    }
    return first;
}

const char *test_daemon_matches(const struct test_daemon *daemon, const char *user,
                                const char *folder)
{
    const char *reply = test_daemon_ask(daemon, "SEARCH\t%s\t%s\t\t0\tquince", user, folder);
    ck_assert_msg(g_str_has_prefix(reply, "OK\t"), "SEARCH: %s", reply);
    const char *field = strstr(reply, "\tdefinite=");
    if (field == nullptr)
        return "";
    field += strlen("\tdefinite=");
    g_autofree char *uids = g_strndup(field, strcspn(field, "\t"));
    return g_intern_string(uids);
}

bool test_daemon_has_logged(const struct test_daemon *daemon, const char *text)
{
    g_autofree char *log = test_daemon_log(daemon);
    return strstr(log, text) != nullptr;
}

/* NULL if there is no such process. */
static char *read_proc(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = nullptr;
    return g_file_get_contents(path, &text, nullptr, nullptr) ? text : nullptr;
}

const char *test_process_status(pid_t pid)
{
    char *text = read_proc(pid, "status");
    ck_assert_ptr_nonnull(text);
    return test_keep(text);
}

static char **read_stat(pid_t pid)
{
    g_autofree char *text = read_proc(pid, "stat");
    const char *name_end = text != nullptr ? g_strrstr(text, ") ") : nullptr;
    return name_end != nullptr ? g_strsplit(name_end + 2, " ", -1) : nullptr;
}

static unsigned long stat_number(pid_t pid, int field)
{
    g_auto(GStrv) fields = read_stat(pid);
    return fields != nullptr ? strtoul(fields[field], nullptr, 10) : 0;
}

static char process_state(pid_t pid)
{
    g_auto(GStrv) fields = read_stat(pid);
    return fields != nullptr ? fields[STAT_STATE][0] : '\0';
}

unsigned long test_process_ticks(pid_t pid)
{
    return stat_number(pid, STAT_USER_TICKS) + stat_number(pid, STAT_SYSTEM_TICKS);
}

bool test_process_is_dead(pid_t pid)
{
    char state = process_state(pid);
    return state == '\0' || state == 'Z';
}

void test_process_hold(pid_t pid)
{
    ck_assert_int_eq(kill(pid, SIGSTOP), 0);
    wait_until(process_state(pid) == 'T');
}

void test_process_kill(pid_t pid)
{
    ck_assert_int_eq(kill(pid, SIGKILL), 0);
    wait_until(test_process_is_dead(pid));
}

GArray *test_daemon_workers(const struct test_daemon *daemon)
{
    GArray *workers = g_array_new(TRUE, FALSE, sizeof(pid_t));
    g_autoptr(GPtrArray) names = nullptr;
    assert_ok(ms_list_dir("/proc", &names, &err));
    for (guint i = 0; i < names->len; i++) {
        pid_t pid = (pid_t)strtol(names->pdata[i], nullptr, 10);
        if (pid > 0 && (pid_t)stat_number(pid, STAT_PARENT) == daemon->pid)
            g_array_append_val(workers, pid);
    }
    return workers;
}

static pid_t find_worker(const struct test_daemon *daemon, const char *role, pid_t except)
{
    g_autofree char *title = g_strconcat("mailseek-", role, nullptr);
    g_autoptr(GArray) workers = test_daemon_workers(daemon);
    for (const pid_t *pid = (pid_t *)workers->data; *pid != 0; pid++) {
        g_autofree char *command = read_proc(*pid, "cmdline");
        char state = process_state(*pid);
        if (*pid != except && g_strcmp0(command, title) == 0 && (state == 'S' || state == 'T'))
            return *pid;
    }
    return 0;
}

pid_t test_daemon_worker(const struct test_daemon *daemon, const char *role, pid_t except)
{
    pid_t pid;
    wait_until((pid = find_worker(daemon, role, except)) != 0);
    return pid;
}

int test_trap_set(const struct test_daemon *daemon, const char *path)
{
    int trap = inotify_init1(IN_CLOEXEC);
    ck_assert_int_eq(fcntl(trap, F_SETOWN, -daemon->pid), 0);
    ck_assert_int_eq(fcntl(trap, F_SETSIG, SIGSTOP), 0);
    ck_assert_int_eq(fcntl(trap, F_SETFL, O_ASYNC | O_NONBLOCK), 0);
    ck_assert_int_ge(inotify_add_watch(trap, path, IN_OPEN), 0);
    return trap;
}

pid_t test_trap_wait(const struct test_daemon *daemon, int trap, const char *role)
{
    struct inotify_event event;
    wait_until(read(trap, &event, sizeof event) > 0);
    pid_t worker = test_daemon_worker(daemon, role, 0);
    wait_until(process_state(worker) == 'T');
    g_autoptr(GArray) workers = test_daemon_workers(daemon);
    for (const pid_t *pid = (pid_t *)workers->data; *pid != 0; pid++) {
        if (*pid != worker)
            ck_assert_int_eq(kill(*pid, SIGCONT), 0);
    }
    ck_assert_int_eq(kill(daemon->pid, SIGCONT), 0);
    return worker;
}
