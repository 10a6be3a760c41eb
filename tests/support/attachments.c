#include "support/attachments.h"

#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

const char *test_pdf(const char *text)
{
    g_autofree char *drawing = g_strdup_printf("BT /F1 12 Tf 20 700 Td (%s) Tj ET", text);
    g_autofree char *stream =
        g_strdup_printf("<</Length %zu>>\nstream\n%s\nendstream", strlen(drawing), drawing);
    const char *page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
                       "/Resources<</Font<</F1 5 0 R>>>>>>";
    const char *objects[] = {"<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>",
                             page, stream, "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"};
    GString *pdf = g_string_new("%PDF-1.4\n");
    g_autoptr(GString) table = g_string_new("xref\n0 6\n0000000000 65535 f \n");
    for (size_t i = 0; i < G_N_ELEMENTS(objects); i++) {
        g_string_append_printf(table, "%010zu 00000 n \n", pdf->len);
        g_string_append_printf(pdf, "%zu 0 obj\n%s\nendobj\n", i + 1, objects[i]);
    }
    g_string_append_printf(pdf, "%strailer\n<</Size 6/Root 1 0 R>>\nstartxref\n%zu\n%%%%EOF\n",
                           table->str, pdf->len);
    return test_keep(g_string_free(pdf, FALSE));
}

const char *test_mail_with(const char *body, const char *type, const char *name, const char *data)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)data, strlen(data));
    return test_keep(g_strdup_printf("From: Billing <billing@example.org>\nSubject: Enclosed\n"
                                     "Content-Type: multipart/mixed; boundary=b\n\n"
                                     "--b\n\n%s\n"
                                     "--b\nContent-Type: %s\nContent-Transfer-Encoding: base64\n"
                                     "Content-Disposition: attachment; filename=\"%s\"\n\n%s\n"
                                     "--b--\n",
                                     body, type, name, encoded));
}

static struct test_decoder mock;

/* Reads the part that follows the request, and answers it. */
static void answer_part(FILE *in, int fd, const char *request, size_t size)
{
    g_autofree char *part = g_malloc0(size + 1);
    if (fread(part, 1, size, in) != size)
        return;
    if (strstr(request, "probe.txt") == nullptr) {
        g_strlcpy(mock.last_request, request, sizeof mock.last_request);
        mock.parts++;
    }
    g_usleep(mock.delay_ms * G_TIME_SPAN_MILLISECOND);
    while (mock.is_held)
        g_usleep(G_TIME_SPAN_MILLISECOND);
    if (g_str_has_prefix(part, "reply:"))
        dprintf(fd, "%s", part + strlen("reply:"));
    else if (mock.protocol == TEST_TIKA)
        dprintf(fd, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n%s", size, part);
    else
        dprintf(fd, "OK\t%zu\n%s", size, part);
}

static void serve_script(FILE *in, int fd)
{
    char line[1024];
    if (fgets(line, sizeof line, in) == nullptr ||
        strcmp(line, "VERSION\tyarilo-fts-decoder\t1\n") != 0)
        return;
    dprintf(fd, "VERSION\t1\tOK\n");
    if (fgets(line, sizeof line, in) == nullptr)
        return;
    if (strcmp(line, "TYPES\n") == 0)
        dprintf(fd, "%s", mock.types);
    else
        answer_part(in, fd, line, strtoul(strrchr(line, '\t'), nullptr, 10));
}

static void serve_tika(FILE *in, int fd)
{
    g_autoptr(GString) head = g_string_new(nullptr);
    size_t size = 0;
    for (char line[1024]; fgets(line, sizeof line, in) != nullptr && *g_strchomp(line) != '\0';) {
        g_string_append_printf(head, "%s\n", line);
        if (g_str_has_prefix(line, "Content-Length:"))
            size = strtoul(strchr(line, ':') + 1, nullptr, 10);
    }
    if (head->len > 0)
        answer_part(in, fd, head->str, size);
}

static void *serve(void *connection)
{
    int fd = GPOINTER_TO_INT(connection);
    FILE *in = fdopen(fd, "r");
    if (!mock.is_down)
        (mock.protocol == TEST_TIKA ? serve_tika : serve_script)(in, fd);
    fclose(in);
    return nullptr;
}

static void *accept_all(void *)
{
    for (int fd; (fd = accept4(mock.listener, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
        mock.connections++;
        g_thread_unref(g_thread_new("serve", serve, GINT_TO_POINTER(fd)));
    }
    return nullptr;
}

static void listen_at(struct sockaddr *address, socklen_t len)
{
    mock.listener = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(bind(mock.listener, address, len), 0);
    ck_assert_int_eq(listen(mock.listener, SOMAXCONN), 0);
    ck_assert_int_eq(getsockname(mock.listener, address, &len), 0);
}

struct test_decoder *test_decoder_start(enum test_protocol protocol)
{
    signal(SIGPIPE, SIG_IGN);
    mock.protocol = protocol;
    mock.types = "ERROR\tunknown request\n";
    if (protocol == TEST_SCRIPT_UNIX) {
        struct sockaddr_un address = {.sun_family = AF_UNIX};
        g_strlcpy(address.sun_path, test_path("decoder"), sizeof address.sun_path);
        listen_at((struct sockaddr *)&address, sizeof address);
        mock.address = test_keep(g_strconcat("unix://", address.sun_path, nullptr));
    } else {
        struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        listen_at((struct sockaddr *)&address, sizeof address);
        mock.address = test_keep(g_strdup_printf(
            "%s127.0.0.1:%u", protocol == TEST_TIKA ? "http://" : "", ntohs(address.sin_port)));
    }
    g_thread_unref(g_thread_new("accept", accept_all, nullptr));
    return &mock;
}
