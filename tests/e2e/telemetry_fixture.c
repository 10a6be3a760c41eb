#include "e2e/telemetry_fixture.h"

#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>

#include "base/scope.h"

unsigned test_telemetry_port(const struct test_daemon *daemon)
{
    g_autofree char *log = test_daemon_log(daemon);
    const char *line = g_strrstr(log, "serving telemetry");
    ck_assert_ptr_nonnull(line);
    return (unsigned)strtoul(strpbrk(strstr(line, "port"), "0123456789"), nullptr, 10);
}

int test_http_connect(unsigned port)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_ge(fd, 0);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        ms_close_fd(&fd);
    return fd;
}

struct test_response test_http(unsigned port, const char *request, const char *headers,
                               const char *body)
{
    MS_AUTO_FD int fd = test_http_connect(port);
    if (fd < 0)
        return (struct test_response){0, ""};
    test_send(fd, "%s HTTP/1.0\r\n%sContent-Length: %zu\r\n\r\n%s", request, headers, strlen(body),
              body);
    g_autoptr(GString) text = g_string_new(nullptr);
    char chunk[4096];
    for (ssize_t len; (len = read(fd, chunk, sizeof chunk)) > 0;)
        g_string_append_len(text, chunk, len);
    const char *blank_line = strstr(text->str, "\r\n\r\n");
    ck_assert_msg(blank_line != nullptr, "no reply to %s", request);
    return (struct test_response){(int)strtol(text->str + strlen("HTTP/1.0 "), nullptr, 10),
                                  test_keep(g_strdup(blank_line + 4))};
}

struct test_response test_telemetry_get(const struct test_daemon *daemon, const char *path)
{
    g_autofree char *request = g_strconcat("GET ", path, nullptr);
    return test_http(test_telemetry_port(daemon), request, "", "");
}

double test_metric(const struct test_daemon *daemon, const char *series)
{
    g_autofree char *start = g_strconcat("\n", series, " ", nullptr);
    const char *line = strstr(test_telemetry_get(daemon, "/metrics").body, start);
    ck_assert_msg(line != nullptr, "no series %s", series);
    return g_ascii_strtod(line + strlen(start), nullptr);
}

static double reloads(const struct test_daemon *daemon)
{
    return test_metric(daemon, "mailseek_reloads_total{outcome=\"ok\"}") +
           test_metric(daemon, "mailseek_reloads_total{outcome=\"failed\"}");
}

void test_daemon_reload(const struct test_daemon *daemon, const char *extra_config)
{
    double before = reloads(daemon);
    test_daemon_configure(extra_config);
    /* To the whole group, as a closing terminal sends it. */
    ck_assert_int_eq(kill(-daemon->pid, SIGHUP), 0);
    wait_until(reloads(daemon) > before);
}
