/* CPU time comes from the kernel's account of the children that we waited for. Memory is sampled
 * from /proc instead, because ru_maxrss counts what a child inherited from us before its exec. */
#include "system.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/scope.h"

#define SAMPLE_INTERVAL_US 10000
#define IDLE_INTERVAL_US 10000
/* Of CPU time in such an interval: enough for timers, too little for work. */
#define IDLE_MAX_NS 500000

enum ms_status write_file(const char *path, const char *data, gssize len, struct ms_error *err)
{
    g_autoptr(GError) error = nullptr;
    if (!g_file_set_contents_full(path, data, len, G_FILE_SET_CONTENTS_NONE, 0600, &error))
        return ms_fail(err, MS_FAILED, "%s", error->message);
    return MS_OK;
}

void evict_files(const char *path)
{
    g_autoptr(GPtrArray) names = nullptr;
    struct ms_error ignored;
    if (g_file_test(path, G_FILE_TEST_IS_DIR) && ms_list_dir(path, &names, &ignored) == MS_OK) {
        for (guint i = 0; i < names->len; i++) {
            g_autofree char *child = g_build_filename(path, names->pdata[i], nullptr);
            evict_files(child);
        }
        return;
    }
    /* The kernel keeps pages that are still to be written. */
    MS_AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && fdatasync(fd) == 0)
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

char *program_path(const char *name)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", nullptr);
    g_autofree char *dir = g_path_get_dirname(self);
    return g_build_filename(dir, name, nullptr);
}

static void end_with_parent(void *)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

enum ms_status process_start(const char *const *argv, GSubprocessFlags flags, const char *log,
                             GSubprocess **process_r, struct ms_error *err)
{
    int log_fd = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (log_fd < 0)
        return ms_fail_errno(err, "open %s", log);
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(flags);
    g_subprocess_launcher_take_stderr_fd(launcher, log_fd);
    g_subprocess_launcher_set_child_setup(launcher, end_with_parent, nullptr, nullptr);
    g_autoptr(GError) error = nullptr;
    *process_r = g_subprocess_launcher_spawnv(launcher, argv, &error);
    return *process_r != nullptr ? MS_OK : ms_fail(err, MS_FAILED, "%s", error->message);
}

enum ms_status process_wait(GSubprocess *process, const char *log, struct ms_error *err)
{
    g_autoptr(GError) error = nullptr;
    if (!g_subprocess_wait_check(process, nullptr, &error))
        return ms_fail(err, MS_FAILED, "%s; see %s", error->message, log);
    return MS_OK;
}

enum ms_status process_run(const char *const *argv, const char *log, struct ms_error *err)
{
    g_autoptr(GSubprocess) process = nullptr;
    MS_TRY(process_start(argv, G_SUBPROCESS_FLAGS_STDOUT_SILENCE, log, &process, err));
    return process_wait(process, log, err);
}

struct meter {
    struct cost cost; /* the times are those at the start */
    GThread *sampler;
    gint stopping;
    double end; /* 0 while the clock runs */
};

static double children_cpu_seconds(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/* Empty if the process has ended. The caller frees it. */
static char *read_proc(const char *pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%s/task/%s/%s", pid, pid, name);
    char *text;
    return g_file_get_contents(path, &text, nullptr, nullptr) ? text : g_strdup("");
}

static char **children_of(const char *pid)
{
    g_autofree char *list = read_proc(pid, "children");
    return g_strsplit(g_strstrip(list), " ", -1);
}

/* Adds up the nanoseconds that the living descendants of a process have run. Returns whether any of
 * them is running or waits for the disk. */
static bool add_activity(const char *pid, uint64_t *nanoseconds)
{
    bool active = false;
    g_auto(GStrv) children = children_of(pid);
    for (char **child = children; *child != nullptr; child++) {
        g_autofree char *schedule = read_proc(*child, "schedstat");
        *nanoseconds += g_ascii_strtoull(schedule, nullptr, 10);
        g_autofree char *status = read_proc(*child, "status");
        active |= strstr(status, "State:\tR") != nullptr || strstr(status, "State:\tD") != nullptr;
        active |= add_activity(*child, nanoseconds);
    }
    return active;
}

void descendants_wait_idle(double seconds)
{
    g_autofree char *pid = g_strdup_printf("%d", getpid());
    uint64_t before = 0;
    for (double since = seconds_now(); seconds_now() < since + seconds;) {
        g_usleep(IDLE_INTERVAL_US);
        uint64_t now = 0;
        if (add_activity(pid, &now) || now - before > IDLE_MAX_NS)
            since = seconds_now();
        before = now;
    }
}

double descendants_cpu_seconds(void)
{
    g_autofree char *pid = g_strdup_printf("%d", getpid());
    uint64_t nanoseconds = 0;
    add_activity(pid, &nanoseconds);
    return children_cpu_seconds() + (double)nanoseconds / 1e9;
}

static void raise_peak(uint64_t *peak, const char *status, const char *key)
{
    const char *line = strstr(status, key);
    if (line != nullptr)
        *peak = MAX(*peak, g_ascii_strtoull(line + strlen(key), nullptr, 10) * 1024);
}

static void sample_descendants(struct cost *cost, const char *pid, const char *our_name)
{
    g_auto(GStrv) children = children_of(pid);
    for (char **child = children; *child != nullptr; child++) {
        g_autofree char *status = read_proc(*child, "status");
        /* Until its exec, a child has our name and our memory. */
        if (strstr(status, our_name) != nullptr)
            continue;
        raise_peak(&cost->peak_bytes, status, "VmHWM:");
        raise_peak(&cost->peak_own_bytes, status, "RssAnon:");
        sample_descendants(cost, *child, our_name);
    }
}

static void *sample_until_stopped(void *context)
{
    struct meter *meter = context;
    g_autofree char *pid = g_strdup_printf("%d", getpid());
    g_autofree char *our_name = read_proc(pid, "comm");
    while (!g_atomic_int_get(&meter->stopping)) {
        sample_descendants(&meter->cost, pid, our_name);
        g_usleep(SAMPLE_INTERVAL_US);
    }
    return nullptr;
}

struct meter *meter_start(void)
{
    struct meter *meter = g_new0(struct meter, 1);
    meter->cost.cpu_seconds = children_cpu_seconds();
    meter->cost.wall_seconds = seconds_now();
    meter->sampler = g_thread_new("sampler", sample_until_stopped, meter);
    return meter;
}

void meter_stop_clock(struct meter *meter)
{
    if (meter->end == 0)
        meter->end = seconds_now();
}

struct cost meter_stop(struct meter *meter)
{
    meter_stop_clock(meter);
    g_atomic_int_set(&meter->stopping, 1);
    g_thread_join(meter->sampler);
    struct cost cost = meter->cost;
    cost.cpu_seconds = children_cpu_seconds() - cost.cpu_seconds;
    cost.wall_seconds = meter->end - cost.wall_seconds;
    g_free(meter);
    return cost;
}
