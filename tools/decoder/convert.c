#include "convert.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "decoder/builtin.h"
#include "decoder/settings.h"
#include "office.h"

enum {
    MAX_MEMORY = 512 << 20,
    MAX_FILES = 64,
};

/* A limit that is lower already stays. */
static enum ms_status limit(int resource, rlim_t value, struct ms_error *err)
{
    struct rlimit now;
    if (getrlimit(resource, &now) < 0)
        return ms_fail_errno(err, "read a resource limit");
    value = MIN(value, now.rlim_max);
    if (setrlimit(resource, &(struct rlimit){value, value}) < 0)
        return ms_fail_errno(err, "set a resource limit");
    return MS_OK;
}

/* All of it outlasts an exec. */
static enum ms_status confine(unsigned timeout_secs, struct ms_error *err)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
        return ms_fail_errno(err, "give up privileges");
    alarm(timeout_secs);
    /* For a process that has been made to ignore the alarm. */
    MS_TRY(limit(RLIMIT_CPU, timeout_secs + 1, err));
    MS_TRY(limit(RLIMIT_CORE, 0, err));
    MS_TRY(limit(RLIMIT_FSIZE, 2 * MS_DECODER_MAX_TEXT, err));
    return limit(RLIMIT_NOFILE, MAX_FILES, err);
}

static enum ms_status confine_memory(struct ms_error *err)
{
    MS_TRY(limit(RLIMIT_NPROC, 0, err));
    return limit(RLIMIT_AS, MAX_MEMORY, err);
}

static enum ms_status become_pdftotext(struct ms_error *err)
{
    /* The caller takes the end of output for our exit, so hold it open even if stdout is closed. */
    if (dup(STDOUT_FILENO) < 0)
        return ms_fail_errno(err, "duplicate standard output");
    g_autofree char *program = g_find_program_in_path(MS_BUILTIN_PDF_PROGRAM);
    if (program == nullptr)
        return ms_fail(err, MS_FAILED, "no " MS_BUILTIN_PDF_PROGRAM "; install poppler-utils");
    MS_TRY(confine_memory(err));
    execl(program, program, "-q", "-enc", "UTF-8", "-", "-", nullptr);
    return ms_fail_errno(err, "run %s", program);
}

static enum ms_status convert_zip(struct ms_error *err)
{
#ifndef __SANITIZE_ADDRESS__ /* it needs terabytes of address space, and a process at exit */
    MS_TRY(confine_memory(err));
#endif
    g_autoptr(GString) text = g_string_new(nullptr);
    /* The text before a fault is still worth having. */
    enum ms_status status = office_read(STDIN_FILENO, text, err);
    MS_TRY(ms_write_all(STDOUT_FILENO, text->str, text->len, "standard output", err));
    return status;
}

enum ms_status convert(unsigned timeout_secs, struct ms_error *err)
{
    MS_TRY(confine(timeout_secs, err));
    uint8_t head[MS_CONTAINER_HEAD_BYTES];
    ssize_t len = pread(STDIN_FILENO, head, sizeof head, 0);
    if (len < 0)
        return ms_fail_errno(err, "read standard input");
    switch (ms_container_of((struct ms_bytes){head, (size_t)len})) {
    case MS_CONTAINER_PDF:
        return become_pdftotext(err);
    case MS_CONTAINER_ZIP:
        return convert_zip(err);
    case MS_CONTAINER_UNKNOWN:
        break;
    }
    return ms_fail(err, MS_INVALID, "this is no PDF, Office Open XML or OpenDocument file");
}
