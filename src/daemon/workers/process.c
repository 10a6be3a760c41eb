#include "daemon/workers/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "daemon/workers/title.h"

enum {
    CHANNEL_FD = STDERR_FILENO + 1
};

static bool set_up_child(const char *role, pid_t supervisor, int channel)
{
    /* The second test covers a supervisor that died before the first. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != supervisor)
        return false;
    /* A terminal or a service manager signals the whole group, but a commit should finish. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    if (dup2(channel, CHANNEL_FD) < 0 || fcntl(CHANNEL_FD, F_SETFD, FD_CLOEXEC) < 0)
        return false;
    closefrom(CHANNEL_FD + 1);

    g_autofree char *title = g_strconcat("mailseek-", role, nullptr);
    ms_title_set(title);
    return true;
}

enum ms_status ms_process_start(const char *role, ms_worker_main *run,
                                const struct ms_config *config, struct ms_process *process_r,
                                struct ms_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return ms_fail_errno(err, "create a socket pair");
    MS_AUTO_FD int ours = ends[0];
    MS_AUTO_FD int theirs = ends[1];
    if (fcntl(ours, F_SETFL, O_NONBLOCK) < 0)
        return ms_fail_errno(err, "set up a socket pair");
    struct ms_worker_page *page =
        mmap(nullptr, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return ms_fail_errno(err, "map shared memory");

    /* Until the child has its own handlers, ours would report its signals as the supervisor's. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t supervisor = getpid();
    pid_t pid = fork();
    if (pid == 0 && !set_up_child(role, supervisor, theirs))
        _exit(EXIT_FAILURE);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    if (pid == 0) {
        ms_metrics_use(&page->metrics);
        exit(run(CHANNEL_FD, page, config));
    }
    if (pid < 0) {
        ms_error_set_errno(err, "fork");
        munmap(page, sizeof *page);
        return MS_FAILED;
    }

    madvise(page, sizeof *page, MADV_DONTFORK); /* later workers have no business with it */
    *process_r = (struct ms_process){pid, g_steal_fd(&ours), page};
    return MS_OK;
}

void ms_process_kill(struct ms_process *process)
{
    kill(process->pid, SIGKILL);
    munmap(process->page, sizeof *process->page);
    process->page = nullptr;
}
