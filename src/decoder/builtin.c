/* The `builtin` driver: a new mailseek-decoder for each part, so that a hostile document can harm
 * that process alone. The program sets its own limits before it reads a byte. */
#include "decoder/builtin.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/scope.h"
#include "decoder/driver.h"
#include "decoder/link.h"

enum {
    EXIT_LOADER_FAILED = 127
};

enum ms_container ms_container_of(struct ms_bytes data)
{
    if (data.len >= 4 && memcmp(data.data, "PK\3\4", 4) == 0)
        return MS_CONTAINER_ZIP;
    if (memmem(data.data, MIN(data.len, MS_CONTAINER_HEAD_BYTES), "%PDF-", 5) != nullptr)
        return MS_CONTAINER_PDF;
    return MS_CONTAINER_UNKNOWN;
}

static char *program_path(const struct ms_decoder_settings *settings)
{
    if (settings->builtin_program != nullptr)
        return g_strdup(settings->builtin_program);
    g_autofree char *running = g_file_read_link("/proc/self/exe", nullptr);
    g_autofree char *dir = g_path_get_dirname(running != nullptr ? running : "/");
    return g_build_filename(dir, MS_BUILTIN_PROGRAM, nullptr);
}

static enum ms_status builtin_check(const struct ms_decoder_settings *settings,
                                    struct ms_error *err)
{
    g_autofree char *program = program_path(settings);
    if (!g_path_is_absolute(program) || access(program, X_OK) < 0)
        return ms_fail(err, MS_INVALID,
                       "cannot run %s; install it, or give its absolute path in "
                       "fts_decoder_builtin_program",
                       program);
    g_autofree char *pdf_program = g_find_program_in_path(MS_BUILTIN_PDF_PROGRAM);
    if (pdf_program == nullptr)
        return ms_fail(err, MS_INVALID,
                       "builtin needs " MS_BUILTIN_PDF_PROGRAM " in PATH; install poppler-utils");
    return MS_OK;
}

static bool builtin_accepts(const struct ms_attachment *part, [[maybe_unused]] GHashTable *wanted)
{
    return ms_container_of(part->data) != MS_CONTAINER_UNKNOWN;
}

/* The child gets these two descriptors and PATH, and nothing else of ours. */
static enum ms_status spawn(const struct ms_decoder_settings *settings, int input, int output,
                            pid_t *pid_r, struct ms_error *err)
{
    MS_AUTO(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

    g_autofree char *program = program_path(settings);
    g_autofree char *timeout = g_strdup_printf("--timeout=%u", settings->timeout_secs);
    const char *path = g_getenv("PATH");
    g_autofree char *path_setting = path != nullptr ? g_strconcat("PATH=", path, nullptr) : nullptr;
    errno = posix_spawn(pid_r, program, &actions, nullptr, (char *[]){program, timeout, nullptr},
                        (char *[]){path_setting, nullptr});
    return errno != 0 ? ms_fail_errno(err, "run %s", program) : MS_OK;
}

/* The part goes in a file in memory, since both formats are read from their end. */
static enum ms_status start(struct ms_decode_job *job, struct ms_link *link, pid_t *pid_r)
{
    MS_AUTO_FD int input = memfd_create("attachment", MFD_CLOEXEC);
    int ends[2];
    if (input < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return ms_fail_errno(&job->err, "set up the decoder's input and output");
    link->fd = ends[0];
    MS_AUTO_FD int output = ends[1];
    MS_TRY(ms_write_all(input, job->part.data.data, job->part.data.len, "memory", &job->err));
    return spawn(job->settings, input, output, pid_r, &job->err);
}

static enum ms_decoded judge_exit(int status, struct ms_error *err)
{
    if (status == 0)
        return MS_DECODED_TEXT;
    if (WIFSIGNALED(status)) {
        ms_error_set(err, MS_FAILED, "it was stopped: %s", g_strsignal(WTERMSIG(status)));
        /* These come from outside: from an operator, or a kernel that is short of memory. */
        bool passing = WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM ||
                       WTERMSIG(status) == SIGHUP || WTERMSIG(status) == SIGINT;
        return passing ? MS_DECODED_FAILED : MS_DECODED_UNREADABLE;
    }
    if (WEXITSTATUS(status) == EX_UNAVAILABLE || WEXITSTATUS(status) == EXIT_LOADER_FAILED) {
        ms_error_set(err, MS_FAILED,
                     MS_BUILTIN_PROGRAM " or " MS_BUILTIN_PDF_PROGRAM " cannot run");
        return MS_DECODED_DOWN;
    }
    ms_error_set(err, MS_FAILED, "the document is damaged, encrypted or past a limit");
    return MS_DECODED_UNREADABLE;
}

static enum ms_decoded builtin_decode(struct ms_decode_job *job)
{
    MS_AUTO(ms_link_close) struct ms_link link = {.fd = -1, .patience = job->patience};
    pid_t pid = 0;
    if (start(job, &link, &pid) != MS_OK)
        return MS_DECODED_DOWN;
    enum ms_status reading = ms_link_read(&link, MS_DECODER_MAX_TEXT, job->text, &job->err);
    /* Its output ends as it exits, when the status is fixed. One that lingers is not waited for. */
    kill(pid, SIGKILL);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    if (reading == MS_NOT_FOUND)
        return judge_exit(status, &job->err);
    return reading == MS_OK ? MS_DECODED_TEXT : MS_DECODED_UNREADABLE;
}

const struct ms_decoder_driver ms_builtin_driver = {
    .name = "builtin",
    .check = builtin_check,
    .accepts = builtin_accepts,
    .decode = builtin_decode,
};
