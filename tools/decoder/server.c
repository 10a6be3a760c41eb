/* A process for each connection, which hands the part to the `builtin` driver. */
#include "server.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "base/log.h"
#include "base/scope.h"
#include "decoder/driver.h"
#include "decoder/link.h"
#include "decoder/script.h"

enum {
    MAX_CLIENTS = 16, /* the others wait */
    MAX_PART_BYTES = 256 << 20,
};

/* The contents decide, so the list only has to let every likely part through. */
static const char types[] =
    "application/octet-stream\n"
    "application/zip\n"
    "application/pdf\t.pdf\n"
    "application/x-pdf\n"
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document\t.docx\t.docm\t.dotx\n"
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet\t.xlsx\t.xlsm\t.xltx\n"
    "application/vnd.openxmlformats-officedocument.presentationml.presentation"
    "\t.pptx\t.pptm\t.ppsx\t.potx\n"
    "application/vnd.oasis.opendocument.text\t.odt\t.ott\n"
    "application/vnd.oasis.opendocument.spreadsheet\t.ods\t.ots\n"
    "application/vnd.oasis.opendocument.presentation\t.odp\t.otp\n"
    "application/vnd.oasis.opendocument.graphics\t.odg\n";

static void renew_patience(struct ms_link *link, const struct ms_decoder_settings *settings)
{
    link->patience.deadline = g_get_monotonic_time() + settings->timeout_secs * G_TIME_SPAN_SECOND;
}

static enum ms_status answer_decode(struct ms_link *link,
                                    const struct ms_decoder_settings *settings,
                                    const char *size_text, struct ms_error *err)
{
    guint64 size;
    if (!g_ascii_string_to_unsigned(size_text, 10, 0, MAX_PART_BYTES, &size, nullptr))
        return ms_link_printf(link, err, "ERROR\tthe size is malformed or too large\n");
    g_autoptr(GString) data = g_string_new(nullptr);
    MS_TRY(ms_link_read(link, size, data, err));

    g_autoptr(GString) text = g_string_new(nullptr);
    struct ms_decode_job job = {
        settings, {"", "", ms_bytes_of(data)}, link->patience, .text = text};
    if (!ms_builtin_driver.accepts(&job.part, nullptr))
        return ms_link_printf(link, err, "SKIP\n");
    enum ms_decoded decoded = ms_builtin_driver.decode(&job);
    renew_patience(link, settings);
    if (decoded != MS_DECODED_TEXT && (decoded != MS_DECODED_UNREADABLE || text->len == 0))
        return ms_link_printf(link, err, "ERROR\t%s\n", job.err.text);
    MS_TRY(ms_link_printf(link, err, "OK\t%zu\n", text->len));
    return ms_link_write(link, ms_bytes_of(text), err);
}

static enum ms_status serve(struct ms_link *link, const struct ms_decoder_settings *settings,
                            struct ms_error *err)
{
    renew_patience(link, settings);
    const char *line;
    MS_TRY(ms_link_read_line(link, &line, err));
    if (strcmp(line, MS_SCRIPT_HELLO) != 0)
        return ms_link_printf(link, err, "ERROR\tunsupported protocol version\n");
    MS_TRY(ms_link_printf(link, err, MS_SCRIPT_WELCOME "\n"));
    MS_TRY(ms_link_read_line(link, &line, err));
    if (strcmp(line, "TYPES") == 0)
        return ms_link_printf(link, err, "%s\n", types);
    if (g_str_has_prefix(line, "DECODE\t"))
        return answer_decode(link, settings, strrchr(line, '\t') + 1, err);
    return ms_link_printf(link, err, "ERROR\tunknown request\n");
}

static bool is_abandoned_socket(const struct sockaddr_un *address)
{
    struct stat file;
    MS_AUTO_FD int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return probe >= 0 && lstat(address->sun_path, &file) == 0 && S_ISSOCK(file.st_mode) &&
           connect(probe, (const struct sockaddr *)address, sizeof *address) < 0 &&
           errno == ECONNREFUSED;
}

static enum ms_status listen_on(const char *text, int *fd_r, struct ms_error *err)
{
    const char *path = ms_script_socket_path(text);
    if (path == nullptr)
        return ms_fail(err, MS_INVALID, "--listen takes unix:PATH, with a short absolute path");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    if (is_abandoned_socket(&address))
        unlink(path);
    umask(0117);
    *fd_r = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (*fd_r < 0 || bind(*fd_r, (const struct sockaddr *)&address, sizeof address) < 0 ||
        listen(*fd_r, SOMAXCONN) < 0)
        return ms_fail_errno(err, "listen on %s", path);
    return MS_OK;
}

enum ms_status server_run(const char *address, unsigned timeout_secs, struct ms_error *err)
{
    struct ms_decoder_settings settings = {.timeout_secs = timeout_secs};
    MS_TRY(ms_builtin_driver.check(&settings, err));
    MS_AUTO_FD int listener = -1;
    MS_TRY(listen_on(address, &listener, err));
    ms_log(MS_LOG_INFO, "listening", "address", address, nullptr);

    for (unsigned clients = 0;;) {
        while (clients > 0 && waitpid(-1, nullptr, clients < MAX_CLIENTS ? WNOHANG : 0) > 0)
            clients--;
        MS_AUTO(ms_link_close)
        struct ms_link link = {.fd = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC)};
        if (link.fd < 0)
            return ms_fail_errno(err, "accept a connection");
        pid_t pid = fork();
        if (pid == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            ms_close_fd(&listener);
            _exit(serve(&link, &settings, err) == MS_OK ? EXIT_SUCCESS : EXIT_FAILURE);
        }
        clients += pid > 0;
    }
}
