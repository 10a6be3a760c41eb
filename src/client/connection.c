#include "client/connection.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/deadline.h"
#include "client/failure.h"
#include "proto/line.h"

enum {
    FIRST_READ = 2048,
    LATER_READS = 256 * 1024,
};

enum mailseek_status ms_connection_fail(int cause, struct mailseek_error *err)
{
    if (cause == ETIMEDOUT)
        return ms_client_fail(err, MAILSEEK_TIMEOUT, "the daemon did not answer in time");
    errno = cause;
    return ms_client_fail(err, MAILSEEK_DISCONNECTED, "the connection to the daemon broke: %m");
}

bool ms_connection_may_try_again(int cause)
{
    return cause == EAGAIN || cause == EINTR;
}

static enum mailseek_status send_all(int fd, const char *data, size_t len, int64_t deadline,
                                     struct mailseek_error *err)
{
    while (len > 0) {
        ssize_t sent = send(fd, data, len, MSG_NOSIGNAL);
        if (sent >= 0) {
            data += sent;
            len -= (size_t)sent;
            continue;
        }
        int cause =
            ms_connection_may_try_again(errno) ? ms_deadline_poll(fd, POLLOUT, deadline) : errno;
        if (cause != 0)
            return ms_connection_fail(cause, err);
    }
    return MAILSEEK_OK;
}

/* Appends at least one byte. */
static enum mailseek_status receive_some(int fd, struct ms_buffer *buffer, int64_t deadline,
                                         struct mailseek_error *err)
{
    size_t size = buffer->len < FIRST_READ ? FIRST_READ : LATER_READS;
    char *room = ms_buffer_reserve(buffer, size);
    if (room == NULL)
        return ms_client_no_memory(err);
    for (;;) {
        int cause = ms_deadline_poll(fd, POLLIN, deadline);
        if (cause != 0)
            return ms_connection_fail(cause, err);
        ssize_t len = recv(fd, room, size, 0);
        if (len > 0) {
            ms_buffer_commit(buffer, (size_t)len);
            return MAILSEEK_OK;
        }
        if (len == 0)
            return ms_client_fail(err, MAILSEEK_DISCONNECTED, "the daemon closed the connection");
        if (!ms_connection_may_try_again(errno))
            return ms_connection_fail(errno, err);
    }
}

static enum mailseek_status receive_line(int fd, struct ms_buffer *line, int64_t deadline,
                                         struct mailseek_error *err)
{
    char *end = NULL;
    while (end == NULL) {
        size_t start = line->len;
        MS_CLIENT_TRY(receive_some(fd, line, deadline, err));
        end = memchr(line->text + start, '\n', line->len - start);
        if (line->len - (end != NULL) > MS_REPLY_LINE_MAX)
            return ms_client_fail(err, MAILSEEK_BAD_REPLY,
                                  "the reply is longer than %zu bytes; ask for fewer hits",
                                  MS_REPLY_LINE_MAX);
    }
    if (end != line->text + line->len - 1)
        return ms_client_fail(err, MAILSEEK_BAD_REPLY, "the peer sent more than one reply");
    *end = '\0';
    line->len--;
    return MAILSEEK_OK;
}

static bool starts_with_fields(const char *line, const char *fields)
{
    size_t len = strlen(fields);
    return strncmp(line, fields, len) == 0 && (line[len] == '\0' || line[len] == '\t');
}

enum mailseek_status ms_exchange_judge(const struct ms_exchange *exchange,
                                       struct mailseek_error *err)
{
    const char *line = exchange->reply.text;
    bool is_text = strlen(line) == exchange->reply.len;
    if (is_text && starts_with_fields(line, exchange->success))
        return MAILSEEK_OK;
    if (is_text && starts_with_fields(line, "NO"))
        return ms_client_fail(err, MAILSEEK_REFUSED, "%s",
                              line[2] != '\0' ? line + 3 : "refused with no reason");
    return ms_client_fail(err, MAILSEEK_BAD_REPLY,
                          "the reply is neither OK nor NO; is the peer a mailseek daemon?");
}

enum mailseek_status ms_connection_exchange(int fd, struct ms_exchange *exchange, int64_t deadline,
                                            struct mailseek_error *err)
{
    MS_CLIENT_TRY(send_all(fd, exchange->request, exchange->request_len, deadline, err));
    MS_CLIENT_TRY(send_all(fd, exchange->payload, exchange->payload_len, deadline, err));
    MS_CLIENT_TRY(receive_line(fd, &exchange->reply, deadline, err));
    return ms_exchange_judge(exchange, err);
}

struct ms_exchange ms_exchange_hello(void)
{
    static const char request[] = MS_VERSION_REQUEST "\n";
    return (struct ms_exchange){request, sizeof request - 1, .success = MS_VERSION_REPLY};
}

enum mailseek_status ms_connection_open(const struct ms_address *address, int64_t deadline,
                                        int *fd_r, struct mailseek_error *err)
{
    MS_CLIENT_TRY(ms_address_connect(address, deadline, fd_r, err));
    struct ms_exchange hello = ms_exchange_hello();
    struct mailseek_error cause;
    enum mailseek_status status = ms_connection_exchange(*fd_r, &hello, deadline, &cause);
    ms_buffer_clear(&hello.reply);
    if (status == MAILSEEK_OK)
        return MAILSEEK_OK;

    close(*fd_r);
    *fd_r = -1;
    if (status != MAILSEEK_BAD_REPLY && status != MAILSEEK_NO_MEMORY)
        status = MAILSEEK_UNREACHABLE; /* the caller's request was never sent */
    return ms_client_fail(err, status, "no handshake with %s: %s", address->text, cause.text);
}

bool ms_connection_is_idle(int fd)
{
    struct pollfd entry = {.fd = fd, .events = POLLIN};
    return poll(&entry, 1, 0) == 0;
}
